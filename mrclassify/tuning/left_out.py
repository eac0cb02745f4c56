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

LEAST_LOG = -100.0  # in place of minus infinity, and of a narrow Gaussian's far tail


def attribute_logs(model: Model, place: int, cells: Any, labels: Ints) -> Floats:
    """(classes, rows): an attribute's log likelihoods, with each row left out, and less each row's greatest."""
    table, rows = model.tables[place], np.arange(len(labels))
    with np.errstate(divide="ignore", invalid="ignore"):
        if isinstance(table, Words):
            logs = _word_logs(model, place, table, cells, labels)
        else:
            logs = np.array(np.broadcast_to(model.likelihoods[place].logs(cells), (len(rows), len(model.labels))))
        if isinstance(table, Categories):
            divisors = table.smoothing(model.labels, model.alpha)[1][labels]
            others = np.maximum((np.exp(logs[rows, labels]) * divisors - 1).round(6), 0)
            logs[rows, labels] = np.log(others / (divisors - 1))
            totals = np.bincount(table.counts.categories.codes, table.counts.counts, len(table.names) + 1)
            logs[totals.take(cells) <= 1] = 0  # missing, or unseen but for this row
        logs = logs.T - np.fmax.reduce(logs, axis=1)
    logs = np.nan_to_num(logs, nan=0, neginf=LEAST_LOG)
    return logs if isinstance(table, Words) else np.maximum(logs, LEAST_LOG)


def _word_logs(model: Model, place: int, table: Words, cells: Located, labels: Ints) -> Floats:
    """(rows, classes). Only the size of the vocabulary still counts the row."""
    counts, classes, bag = table.counts, len(model.labels), cells.bag
    rows, places, values = bag.owners, cells.places[bag.codes], 1 if bag.values is None else bag.values
    keys: Any = counts.places.astype(np.int64) * classes + counts.labels.recode(numbered(model.labels))
    wanted: Any = places.astype(np.int64) * classes + labels[rows]
    others = np.maximum(np.append(counts.amounts, 0)[find_terms(keys, wanted)] - values, 0)
    added, divisors = (part[labels] for part in table.smoothing(model.labels, model.alpha))
    divisors -= np.bincount(rows, values * (places >= 0), len(labels))
    if not counts.extent:
        novel = model.alpha * np.bincount(rows, (places >= 0) & (others == 0), len(labels))
        added, divisors = np.maximum(added - novel / table.width, 0), divisors - novel
        # A word that no other row holds would be skipped.
        totals = np.bincount(counts.places, counts.amounts, len(counts.terms) + 2)
        cells = Located(bag, np.where(totals[cells.places] > 1, cells.places, UNSEEN))
    own = np.where(cells.places[bag.codes] == UNSEEN, 0, values * np.log((others + added[rows]) / divisors[rows]))
    logs = model.likelihoods[place].logs(cells)
    logs[np.arange(len(labels)), labels] = np.bincount(rows, own, len(labels))
    return logs


def pair_logs(pair: Pair, cells: Ints, labels: Ints, counted: Any = slice(None)) -> Floats:
    """(classes, rows): a pair's log lifts. counted: the rows that are among its counts, and so are left out."""
    logs, rows = pair.log_lifts().take(cells, axis=1), np.arange(len(labels))[counted]
    logs[labels[rows], rows] = pair.log_lifts(less=1)[labels[rows], cells[rows]]
    return logs
