"""How telling an attribute is: its mutual information with the class, in bits, on the training rows."""

from statistics import NormalDist

import numpy as np

from mrclassify.bayes.likelihood import likelihood_of
from mrclassify.bayes.model import Model, shares_of
from mrclassify.bayes.tables import Categories, Gaussians
from mrclassify.bayes.words import Words
from mrclassify.report.words import word_information

QUANTILES = np.array([NormalDist().inv_cdf((step + 0.5) / 48) for step in range(48)])
MOST_CURVES = 16  # values are drawn from so many classes' curves, however many there are


def information(model: Model, place: int) -> float:
    """A missing cell tells nothing, so an attribute with gaps earns only its share."""
    table = model.tables[place]
    if isinstance(table, Words):
        total = word_information(table, model)
    else:
        total = _of_curves(table, model) if isinstance(table, Gaussians) else _of_counts(table)
    return max(float(total / model.classes.counts.sum()), 0.0)


def _of_counts(table: Categories) -> float:
    """Bits, summed over the filled cells."""
    labels, categories, counts = table.counts.labels.codes, table.counts.categories.codes, table.counts.counts
    if not len(counts):
        return 0
    expected = np.bincount(labels, counts)[labels] * np.bincount(categories, counts)[categories] / counts.sum()
    return counts @ np.log2(counts / expected)


def _of_curves(table: Gaussians, model: Model) -> float:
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
    return bits * table.moments.moments.counts.sum()
