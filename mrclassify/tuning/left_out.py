"""What a model's tables would say of a training row, had they not counted it.

Tables flatter the rows that they counted, and weights fitted to that would trust rare categories and words too much.
"""

from typing import Any

import numpy as np

from mrclassify.bag import find_terms
from mrclassify.bayes.model import Model
from mrclassify.bayes.pairs import Pair
from mrclassify.bayes.tables import Categories
from mrclassify.bayes.word_likelihood import UNSEEN, Located
from mrclassify.bayes.words import Words
from mrclassify.block import Floats, Ints, numbered
from mrclassify.tuning.observations import Observations

LEAST_LOG = -100.0  # in place of minus infinity, and of a narrow Gaussian's far tail


def attribute_logs(model: Model, place: int, cells: Any, seen: Observations) -> Floats:
    """(classes, rows): an attribute's log likelihoods, with each row left out, and less each row's greatest."""
    table, rows, labels = model.tables[place], np.arange(len(seen)), seen.labels
    with np.errstate(divide="ignore", invalid="ignore"):
        if isinstance(table, Words):
            logs = _word_logs(model, place, table, cells, seen)
        else:
            logs = np.array(np.broadcast_to(model.likelihoods[place].logs(cells), (len(rows), len(model.labels))))
        if isinstance(table, Categories):
            divisors = table.smoothing(model.labels, model.alpha)[1][labels]
            others = _less(np.exp(logs[rows, labels]) * divisors, seen.weights)
            logs[rows, labels] = np.log(others / _less(divisors, seen.weights))
            totals = np.bincount(table.counts.categories.codes, table.counts.counts, len(table.names) + 1)
            logs[_less(totals.take(cells), seen.weights) == 0] = 0  # missing, or unseen but for this row
        logs = logs.T - np.fmax.reduce(logs, axis=1)
    logs = np.nan_to_num(logs, nan=0, neginf=LEAST_LOG)
    return logs if isinstance(table, Words) else np.maximum(logs, LEAST_LOG)


def _word_logs(model: Model, place: int, table: Words, cells: Located, seen: Observations) -> Floats:
    """(rows, classes). Only the size of the vocabulary still counts the row."""
    counts, classes, bag, labels = table.counts, len(model.labels), cells.bag, seen.labels
    rows, places, values = bag.owners, cells.places[bag.codes], 1 if bag.values is None else bag.values
    keys: Any = counts.places.astype(np.int64) * classes + counts.labels.recode(numbered(model.labels))
    wanted: Any = places.astype(np.int64) * classes + labels[rows]
    counted = values * seen.weights[rows] * (places >= 0)
    others = _less(np.append(counts.amounts, 0)[find_terms(keys, wanted)], counted)
    added, divisors = (part[labels] for part in table.smoothing(model.labels, model.alpha))
    divisors -= np.bincount(rows, counted, len(labels))
    if not counts.extent:
        novel = model.alpha * np.bincount(rows, (places >= 0) & (others == 0), len(labels))
        added, divisors = np.maximum(added - novel / table.width, 0), divisors - novel
        # A word that no other row holds would be skipped.
        totals, known = np.bincount(counts.places, counts.amounts, len(counts.terms) + 2), cells.places.copy()
        known[bag.codes[_less(totals[places], counted) == 0]] = UNSEEN
        cells = Located(bag, known)
    own = np.where(cells.places[bag.codes] == UNSEEN, 0, values * np.log((others + added[rows]) / divisors[rows]))
    logs = model.likelihoods[place].logs(cells)
    logs[np.arange(len(labels)), labels] = np.bincount(rows, own, len(labels))
    return logs


def pair_logs(pair: Pair, cells: Ints, seen: Observations) -> Floats:
    """(classes, rows): a pair's log lifts. Its counts include the rows that have any copies."""
    logs = pair.log_lifts().take(cells, axis=1)
    logs[seen.labels, np.arange(len(seen))] = pair.logs_without(cells, seen.labels, seen.weights * (seen.copies > 0))
    return logs


def _less(totals: np.ndarray, weights: Floats) -> Floats:
    """Subtract, and leave 0 in place of a rounding error."""
    left = totals - weights
    return np.where(left > 1e-6 * weights, left, 0)
