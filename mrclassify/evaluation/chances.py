"""The probabilities given to the positive class, beside how often it was the true one."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Amounts, Floats
from mrclassify.decision import SLACK
from mrclassify.evaluation.ranking import shares
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import as_counts, totals_by
from mrclassify.summaries.magnitudes import FINEST_BITS
from mrclassify.summaries.moments import Integers, weighted_totals

STEPS = 100
UNIT = 1 << 24  # probabilities are summed as whole numbers of 1 / UNIT, so that their order cannot matter
THRESHOLDS = (1, 5, 10, 20, 30, 50, 70, 90, 99)  # in steps


@frozen
class Chances:
    """Arrays of (STEPS + 1,), by the greatest hundredth that the probability reaches."""

    rows: Amounts
    hits: Amounts  # those of the positive class
    sums: Integers  # of the probabilities, as `weighted_totals` gives them

    @classmethod
    def of(cls, probabilities: Floats, hits: NDArray[np.bool_], weights: Amounts | None = None) -> Self:
        steps = (probabilities * (STEPS * SLACK)).astype(np.intp)
        misses, found = totals_by(steps + hits * (STEPS + 1), weights, 2 * (STEPS + 1)).reshape(2, -1)
        sums = weighted_totals(np.rint(probabilities * UNIT), steps, STEPS + 1, weights)
        return cls(misses + found, found, sums)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        rows, hits = as_counts(sum((np.array([part.rows, part.hits]) for part in parts), np.zeros((2, STEPS + 1))))
        return cls(rows, hits, sum((part.sums for part in parts), np.zeros(STEPS + 1, object)))

    def at_thresholds(self) -> tuple[Floats, Amounts, Floats, Floats]:
        """List a few thresholds, the rows that reach each, and their precision and recall."""
        steps = np.array(THRESHOLDS)
        rows, hits = (np.cumsum(part[::-1])[::-1][steps] for part in (self.rows, self.hits))
        return steps / STEPS, rows, shares(hits, rows), shares(hits, np.full(len(steps), self.hits.sum()))

    def reliability(self) -> tuple[Amounts, Floats, Amounts]:
        """For each tenth of probability that has rows: how many, their mean probability, and their hits."""
        tenths = np.arange(0, STEPS, STEPS // 10)
        rows, hits, sums = (np.add.reduceat(part, tenths) for part in (self.rows, self.hits, self.sums))
        filled = rows > 0
        return rows[filled], (sums[filled] / (UNIT << FINEST_BITS)).astype(np.float64) / rows[filled], hits[filled]
