"""Which pairs of attributes are worth counting together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import isqrt, log, sqrt
from typing import Any

import numpy as np

from mrclassify.bayes.pairs import ADDED, MOST_LEVELS, Pair, Side
from mrclassify.block import Floats, Ints, Text
from mrclassify.tuning.left_out import pair_logs
from mrclassify.tuning.observations import Observations

MOST_BINS = 32
FEW_CELLS = 1024  # a pair's table may always have so many, however few the rows
AT_ONCE = 16
PARTNERS_AT_ONCE = 4  # the pairs of one attribute tend to say the same thing
FINALISTS = 300


class Pairing:
    """The candidate pairs, counted on the sample. Each call to `best` takes some of them away."""

    def __init__(self, columns: dict[int, Any], seen: Observations, classes: int) -> None:
        """columns: those that may be paired, by place."""
        self._seen, self._totals, self._classes = seen, seen.copies * seen.weights, classes
        rows = int(seen.copies.sum())
        fine = min(max(isqrt(rows // classes), 3), MOST_BINS)
        sides = [
            [side_of(place, column, seen.copies, bins) for bins in (fine, max(fine // 3, 2))]
            for place, column in sorted(columns.items())
        ]
        self._codes = {side: side.codes(columns[side.place]) for each in sides for side in each if side.levels > 1}
        pairs = dict.fromkeys(pair for two in combinations(sides, 2) for pair in zip(*two, strict=True))
        most_cells = max(8 * len(seen), FEW_CELLS)
        self._candidates = [
            (first, second)
            for first, second in pairs
            if min(first.levels, second.levels) > 1 and classes * first.levels * second.levels <= most_cells
        ]
        self._least_lead = sqrt(log(max(len(self._candidates), 3)))  # the more there are, the more win by chance

    def best(self, shares: Floats, room: int) -> Iterator[tuple[Pair, Floats]]:
        """Yield the pairs that would cut the log loss most surely, with their log lifts (classes, rows).

        shares: (classes, rows), the probabilities so far, for the first rows of the sample.
        """
        first_rows = self._seen.take(slice(shares.shape[1]))

        def score(sides: tuple[Side, Side]) -> float:
            """How fast a small weight on this pair cuts the loss."""
            _, logs = self._counted(sides, first_rows)
            return first_rows.lead(first_rows.own(logs) - np.einsum("cr,cr->r", logs, shares))

        scores = np.array([*map(score, self._candidates)])
        ranked = [(scores[at], self._candidates[at]) for at in np.argsort(-scores, kind="stable")[:FINALISTS]]
        partners: Counter[int] = Counter()
        self._candidates, room = [], min(room, AT_ONCE)
        for lead, sides in ranked:
            if room and lead > self._least_lead and all(partners[side.place] < PARTNERS_AT_ONCE for side in sides):
                partners.update(side.place for side in sides)
                room -= 1
                yield self._counted(sides, first_rows)
            else:
                self._candidates.append(sides)

    def _counted(self, sides: tuple[Side, Side], scored: Observations) -> tuple[Pair, Floats]:
        pair = Pair.blank(*sides, self._classes, ADDED * self._seen.unit)
        cells = pair.cells(*(self._codes[side] for side in sides))
        pair = pair.plus(cells, self._seen.labels, self._totals)
        return pair, pair_logs(pair, cells[: len(scored)], scored)


def side_of(place: int, column: Text | np.ndarray, amounts: Ints, bins: int) -> Side:
    """Reduce a column to its commonest categories, or to some bins that hold about equal numbers of rows."""
    if isinstance(column, Text):
        column = column.sorted()
        totals = np.bincount(column.codes + 1, amounts, len(column.values) + 1)[1:]
        commonest = np.sort(np.argsort(-totals, kind="stable")[:MOST_LEVELS])
        return Side(place, categories=tuple(column.values[code] for code in commonest if totals[code]))
    filled = ~np.isnan(column) & (amounts > 0)
    values, codes = np.unique(column[filled] + 0.0, return_inverse=True)
    lasts: Sequence[int] | Ints = range(len(values) - 1)
    if len(values) > bins:
        below = np.cumsum(np.bincount(codes, amounts[filled]))
        lasts = np.unique(np.searchsorted(below, below[-1] * np.arange(1, bins) / bins).clip(0, len(values) - 2))
    return Side(place, cuts=tuple(values[list(lasts)].tolist()))
