"""How telling an attribute is: its mutual information with the class, in bits, on the training rows.

A column of many rare codes seems to tell much by chance alone, so what shuffled labels would give is taken off.
"""

import math
from statistics import NormalDist

import numpy as np

from mrclassify.bayes.likelihood import likelihood_of
from mrclassify.bayes.model import Model, shares_of
from mrclassify.bayes.tables import Categories, Gaussians
from mrclassify.bayes.words import Words
from mrclassify.block import Floats
from mrclassify.report.words import word_information
from mrclassify.summaries.runs import chunks

QUANTILES = np.array([NormalDist().inv_cdf((step + 0.5) / 48) for step in range(48)])
SMALL_CELL = 20  # rows expected
MOST_CURVES = 16  # values are drawn from so many classes' curves, however many there are


def information(model: Model, place: int, unit: float = 1) -> float:
    """A missing cell tells nothing, so an attribute with gaps earns only its share. unit: one observation's weight."""
    table = model.tables[place]
    if isinstance(table, Words):
        total = word_information(table, model, unit)
    else:
        total = _of_curves(table, model, unit) if isinstance(table, Gaussians) else _of_counts(table, unit)
    return max(float(total / model.classes.counts.sum()), 0.0)


def _of_counts(table: Categories, unit: float) -> float:
    """Bits, summed over the filled cells."""
    labels, categories, counts = table.counts.labels.codes, table.counts.categories.codes, table.counts.counts
    if not len(counts):
        return 0
    by_label, by_category = (np.bincount(codes, counts).astype(np.float64) for codes in (labels, categories))
    expected = by_label[labels] * by_category[categories] / counts.sum()
    rows = [np.rint(sizes / unit) for sizes in (by_label, by_category)]  # only whole rows can be shuffled
    return counts @ np.log2(counts / expected) - _by_chance(*rows) * unit


def _by_chance(by_label: Floats, by_category: Floats) -> float:
    """The mean of those bits over all shuffles of the labels, given each label's and each category's cells."""
    (across, labels), (down, categories) = (
        np.unique(sizes[sizes > 0], return_counts=True) for sizes in (by_label, by_category)
    )
    nats = [
        labels[few] @ _cell_by_chance(across[few, None], down, max(by_label.sum(), by_category.sum())) @ categories
        for few in chunks(len(across), len(down))
    ]
    return math.fsum(nats) / math.log(2)


def _cell_by_chance(label: Floats, category: Floats, total: float) -> Floats:
    """The mean of n ln(n / mean) for a cell whose label and category have so many rows. n is hypergeometric."""
    label, category = np.broadcast_arrays(label, category)
    nats = (total - label) * (total - category) / (2 * total * max(total - 1, 1))  # its limit for large cells
    small = label * category < SMALL_CELL * total
    label, category = label[small][:, None], category[small][:, None]
    ns = np.maximum(label + category - total, 0) + np.arange(3 * SMALL_CELL)
    rises = (label - ns) * (category - ns) / ((ns + 1) * (total - label - category + ns + 1))  # P(n + 1) / P(n)
    chances = np.cumprod(np.insert(rises[:, :-1], 0, 1, axis=1), axis=1)
    terms = ns * np.log(np.maximum(ns, 1) * total / (label * category))
    nats[small] = (chances * terms).sum(axis=1) / chances.sum(axis=1)
    return nats


def _of_curves(table: Gaussians, model: Model, unit: float) -> float:
    """The same for the fitted curves: how far values drawn from them move belief away from the priors."""
    curves = table.curves(model.labels)
    if curves is None:
        return 0
    means, deviations = curves
    drawn = np.argsort(-model.priors, kind="stable")[:: -(-len(means) // MOST_CURVES)]
    values = means[drawn, None] + deviations[drawn, None] * QUANTILES
    scores = likelihood_of("", table, model.labels, model.alpha, 0).logs(values.ravel()) + np.log(model.priors)
    beliefs = shares_of(scores - scores.max(axis=1, keepdims=True))
    moved = (beliefs * np.log2(np.maximum(beliefs, 1e-300) / model.priors)).sum(axis=1)
    bits = np.average(moved.reshape(values.shape).mean(axis=1), weights=model.priors[drawn])
    by_chance = (len(means) - 1) / math.log(2)  # half a nat for each extra mean and deviation
    return bits * table.moments.moments.counts.sum() - by_chance * unit
