"""The probabilities given to the positive class, beside how often it was the true one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints
from mrclassify.decision import SLACK
from mrclassify.evaluation.ranking import shares

STEPS = 100
UNIT = 1 << 24  # probabilities are summed as whole numbers of 1 / UNIT, so that their order cannot matter
THRESHOLDS = (1, 5, 10, 20, 30, 50, 70, 90, 99)  # in steps


@dataclass(frozen=True)
class Chances:
    """Arrays of (STEPS + 1,), by the greatest hundredth that the probability reaches."""

    rows: Ints
    hits: Ints  # those of the positive class
    sums: Ints  # of the probabilities

    @classmethod
    def of(cls, probabilities: Floats, hits: NDArray[np.bool_]) -> Self:
        steps = (probabilities * (STEPS * SLACK)).astype(np.intp)
        misses, found = np.bincount(steps + hits * (STEPS + 1), minlength=2 * (STEPS + 1)).reshape(2, -1)
        sums = np.bincount(steps, np.rint(probabilities * UNIT), STEPS + 1)
        return cls(misses + found, found, sums.astype(np.int64))

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        nothing = np.zeros((3, STEPS + 1), np.int64)
        return cls(*sum((np.array([part.rows, part.hits, part.sums]) for part in parts), nothing))

    def at_thresholds(self) -> tuple[Floats, Ints, Floats, Floats]:
        """List a few thresholds, the rows that reach each, and their precision and recall."""
        steps = np.array(THRESHOLDS)
        rows, hits = (np.cumsum(part[::-1])[::-1][steps] for part in (self.rows, self.hits))
        return steps / STEPS, rows, shares(hits, rows), shares(hits, np.full(len(steps), self.hits.sum()))

    def reliability(self) -> tuple[Ints, Floats, Ints]:
        """For each tenth of probability that has rows: how many, their mean probability, and their hits."""
        tenths = np.arange(0, STEPS, STEPS // 10)
        rows, hits, sums = (np.add.reduceat(part, tenths) for part in (self.rows, self.hits, self.sums))
        filled = rows > 0
        return rows[filled], sums[filled] / UNIT / rows[filled], hits[filled]
