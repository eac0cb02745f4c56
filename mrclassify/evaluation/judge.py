"""Comparing predictions with some rows' labels. Naive Bayes scores every class, and k-NN only a few for each row."""

import numpy as np

from mrclassify.block import Floats, Ints, Text, numbered
from mrclassify.evaluation.chances import Chances
from mrclassify.evaluation.judged import LOSS_UNIT, Outcome
from mrclassify.evaluation.ranking import LEVEL_BITS, Ranking, keys_of
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.runs import chunks

LEAST_PROBABILITY = np.finfo(np.float64).eps  # as in scikit-learn, so one row's loss is at most 36


class Judge:
    """Holds the rows' actual labels, and makes an `Outcome` of each setting's predictions."""

    def __init__(self, actual: Text, labels: list[str], positive: int | None) -> None:
        self._actual, self._labels, self._positive = actual, labels, positive
        self.places = actual.recode(numbered(labels)).astype(np.intp)  # (rows,): -1 for a label that training lacks

    def of_scores(self, winners: Ints, scores: Floats) -> Outcome:
        """winners: (rows,). scores: (rows, classes), logarithms whose greatest in each row is 0."""
        rows, classes = scores.shape
        own, keys, given = np.empty(rows), [], np.empty((2, rows))
        for chunk in chunks(rows, 1, max((1 << 16) // classes, 16)):
            weights, places = np.exp(scores[chunk].T, order="C"), self.places[chunk]  # (classes, rows)
            # Taking the greatest weight, 1, from the total would lose all the others if they were tiny.
            is_top = weights == 1
            lesser = (weights - is_top).sum(axis=0) + (is_top.view(np.uint8).sum(axis=0, dtype=np.uint16) - 1)
            known = np.flatnonzero(places >= 0)
            cells = places[known] * len(places) + known
            own[chunk] = 0
            own[chunk][known] = weights.take(cells) / (1 + lesser[known])
            if self._positive is None:
                others = 1 - weights
                others += lesser
                keys.append(keys_of(np.arange(classes)[:, None], False, _odds(weights, others)).ravel())
                keys[-1][cells] += 1 << LEVEL_BITS
            else:
                given[:, chunk] = weights[self._positive], 1 - weights[self._positive] + lesser
        if self._positive is None:
            return self._outcome(winners, own, Ranking(classes, np.concatenate(keys)))
        return self._outcome(winners, own, *self._of_positive(*given))

    def of_votes(self, winners: Ints, owners: Ints, classes: Ints, votes: Floats) -> Outcome:
        """winners: (rows,). The rest are (candidates,): a row, a class, and that class's votes in that row."""
        rows, voted = len(winners), np.flatnonzero(votes > 0)
        if len(voted) < len(votes):
            owners, classes, votes = owners[voted], classes[voted], votes[voted]
        hits, totals = classes == self.places[owners], np.bincount(owners, votes, rows)
        own = np.bincount(owners, votes * hits, rows) / totals
        if self._positive is None:
            keys = keys_of(classes, hits, _odds(votes, totals[owners] - votes))
            return self._outcome(winners, own, Ranking(len(self._labels), keys))
        given = np.bincount(owners, votes * (classes == self._positive), rows).astype(np.float64, copy=False)
        return self._outcome(winners, own, *self._of_positive(given, totals - given))

    def confusion(self, winners: Ints) -> Counts:
        return Counts.of(self._actual, Text(self._labels, winners))

    def _of_positive(self, weights: Floats, others: Floats) -> tuple[Ranking, Chances]:
        """Both are (rows,): the weight of the positive class, and that of all the other classes."""
        hits = self.places == self._positive
        return Ranking(1, keys_of(0, hits, _odds(weights, others))), Chances.of(weights / (weights + others), hits)

    def _outcome(self, winners: Ints, own: Floats, ranking: Ranking, chances: Chances | None = None) -> Outcome:
        """own: (rows,), the probability of each row's actual label."""
        losses = np.rint(np.log(np.maximum(own, LEAST_PROBABILITY)) * -LOSS_UNIT).astype(np.int64)
        return Outcome(self.confusion(winners), int(losses.sum()), ranking, chances)


def _odds(weights: Floats, others: Floats) -> Floats:
    with np.errstate(divide="ignore", over="ignore"):
        return np.divide(weights, others)
