"""Comparing predictions with some rows' labels. Naive Bayes scores every class, and k-NN only a few for each row."""

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Amounts, Floats, Ints, Text, numbered
from mrclassify.evaluation.chances import Chances
from mrclassify.evaluation.judged import LOSS_BITS, Outcome
from mrclassify.evaluation.ranking import LEVEL_BITS, Ranking, keys_of, levels_of
from mrclassify.summaries.counts import Counts, narrow
from mrclassify.summaries.moments import weighted_totals
from mrclassify.summaries.runs import chunks

LEAST_PROBABILITY = np.finfo(np.float64).eps  # as in scikit-learn, so one row's loss is at most 36


class Judge:
    """Holds the rows' actual labels, and makes an `Outcome` of each setting's predictions."""

    def __init__(self, actual: Text, labels: list[str], positive: int | None, amounts: Amounts | None = None) -> None:
        """amounts: (rows,), the rows' own weights."""
        self._actual, self._labels, self._positive, self._amounts = actual, labels, positive, amounts
        self.places = actual.recode(numbered(labels)).astype(np.intp)  # (rows,): -1 for a label that training lacks

    def of_scores(self, winners: Ints, scores: Floats, dropped: int = 0) -> Outcome:
        """winners: (rows,). scores: (rows, classes), logarithms whose greatest in each row is 0.

        dropped: the bits dropped by a ranking that this will be merged with. Dropping them at once is quicker.
        """
        rows, classes = scores.shape
        everyone = self._positive is None
        firsts = narrow(np.arange(classes + 1) << (LEVEL_BITS + 1 - dropped))[:-1]  # each class's least key
        lesser, keys = np.empty(rows), np.empty((rows, classes if everyone else 0), firsts.dtype)
        for chunk in chunks(rows, classes):
            weights = np.exp(scores[chunk])
            # Taking the greatest weight, 1, from the total would lose all the others if they were tiny.
            tops = np.floor(weights)
            lesser[chunk] = _row_sums(weights - tops) + (_row_sums(tops) - 1)
            if everyone:
                others = np.subtract(1, weights, out=tops)
                others += lesser[chunk, None]
                np.add(levels_of(_odds(weights, others)) >> dropped, firsts, out=keys[chunk], casting="unsafe")
        known, own = np.flatnonzero(self.places >= 0), np.zeros(rows)
        own[known] = np.exp(scores[known, self.places[known]])
        own /= 1 + lesser
        if everyone:
            keys[known, self.places[known]] += 1 << (LEVEL_BITS - dropped)
            amounts = None if self._amounts is None else self._amounts.repeat(classes)
            return self._outcome(winners, own, Ranking(classes, keys.ravel(), amounts, dropped))
        weights = np.exp(scores[:, self._positive])
        return self._outcome(winners, own, *self._of_positive(weights, 1 - weights + lesser))

    def of_votes(self, winners: Ints, owners: Ints, classes: Ints, votes: Floats) -> Outcome:
        """winners: (rows,). The rest are (candidates,): a row, a class, and that class's votes in that row."""
        rows = len(winners)
        hits, totals = classes == self.places.take(owners), np.bincount(owners, votes, rows)
        own = _by_row(rows, owners, votes, hits) / totals
        if self._positive is None:
            keys = keys_of(classes, hits, _odds(votes, totals.take(owners) - votes))
            amounts = None if self._amounts is None else self._amounts.take(owners)
            return self._outcome(winners, own, Ranking(len(self._labels), keys, amounts))
        given = _by_row(rows, owners, votes, classes == self._positive)
        return self._outcome(winners, own, *self._of_positive(given, totals - given))

    def confusion(self, winners: Ints) -> Counts:
        return Counts.of(self._actual, Text(self._labels, winners), self._amounts)

    def _of_positive(self, weights: Floats, others: Floats) -> tuple[Ranking, Chances]:
        """Both are (rows,): the weight of the positive class, and that of all the other classes."""
        hits = self.places == self._positive
        ranking = Ranking(1, keys_of(0, hits, _odds(weights, others)), self._amounts)
        return ranking, Chances.of(weights / (weights + others), hits, self._amounts)

    def _outcome(self, winners: Ints, own: Floats, ranking: Ranking, chances: Chances | None = None) -> Outcome:
        """own: (rows,), the probability of each row's actual label."""
        losses = np.rint(np.log(np.maximum(own, LEAST_PROBABILITY)) * -(1 << LOSS_BITS)).astype(np.int64)
        (loss,) = weighted_totals(losses, np.zeros(len(losses), np.int8), 1, self._amounts)
        return Outcome(self.confusion(winners), loss, ranking, chances)


def _row_sums(cells: Floats) -> Floats:
    return np.einsum("ij->i", cells)  # several times quicker than sum, on short rows


def _by_row(rows: int, owners: Ints, votes: Floats, wanted: NDArray[np.bool_]) -> Floats:
    """(rows,): the votes of each row's one wanted candidate, or 0."""
    found, places = np.zeros(rows), np.flatnonzero(wanted)
    found[owners[places]] = votes[places]
    return found


def _odds(weights: Floats, others: Floats) -> Floats:
    with np.errstate(divide="ignore", over="ignore"):
        return weights / others
