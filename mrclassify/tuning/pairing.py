"""Which pairs of attributes are worth counting together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import isqrt, log, sqrt
from typing import Any

import numpy as np

from mrclassify.bayes.pairs import MOST_LEVELS, Pair, Side
from mrclassify.block import Floats, Ints, Text
from mrclassify.tuning.left_out import pair_logs

MOST_BINS = 32
FEW_CELLS = 1024  # a pair's table may always have so many, however few the rows
AT_ONCE = 16
PARTNERS_AT_ONCE = 4  # the pairs of one attribute tend to say the same thing
FINALISTS = 300


class Pairing:
    """The candidate pairs, counted on the sample. Each call to `best` takes some of them away."""

    def __init__(self, columns: dict[int, Any], labels: Ints, amounts: Ints, classes: int) -> None:
        """columns: those that may be paired, by place. labels, amounts: (rows,)."""
        self._labels, self._amounts, self._classes = labels, amounts.astype(np.float64), classes
        rows = int(amounts.sum())
        fine = min(max(isqrt(rows // classes), 3), MOST_BINS)
        sides = [
            [side_of(place, column, amounts, bins) for bins in (fine, max(fine // 3, 2))]
            for place, column in sorted(columns.items())
        ]
        self._codes = {side: side.codes(columns[side.place]) for each in sides for side in each if side.levels > 1}
        pairs = dict.fromkeys(pair for two in combinations(sides, 2) for pair in zip(*two, strict=True))
        most_cells = max(8 * len(labels), FEW_CELLS)
        self._candidates = [
            (first, second)
            for first, second in pairs
            if min(first.levels, second.levels) > 1 and classes * first.levels * second.levels <= most_cells
        ]
        self._least_score = sqrt(log(max(len(self._candidates), 3)))  # the more there are, the more win by chance

    def best(self, shares: Floats, room: int) -> Iterator[tuple[Pair, Floats]]:
        """Yield the pairs that would cut the log loss most surely, with their log lifts (classes, rows).

        shares: (classes, rows), the probabilities so far, for the first rows of the sample.
        """
        scores = np.round(
            [self._score(self._counted(sides, shares.shape[1])[1], shares) for sides in self._candidates], 6
        )
        ranked = [(scores[at], self._candidates[at]) for at in np.argsort(-scores, kind="stable")[:FINALISTS]]
        partners: Counter[int] = Counter()
        self._candidates, room = [], min(room, AT_ONCE)
        for score, sides in ranked:
            if room and score > self._least_score and all(partners[side.place] < PARTNERS_AT_ONCE for side in sides):
                partners.update(side.place for side in sides)
                room -= 1
                yield self._counted(sides, shares.shape[1])
            else:
                self._candidates.append(sides)

    def _counted(self, sides: tuple[Side, Side], rows: int) -> tuple[Pair, Floats]:
        first, second = sides
        pair = Pair.blank(first, second, self._classes)
        cells = pair.cells(self._codes[first], self._codes[second])
        pair = pair.plus(cells, self._labels, self._amounts)
        return pair, pair_logs(pair, cells[:rows], self._labels[:rows], self._amounts[:rows] > 0)

    def _score(self, logs: Floats, shares: Floats) -> float:
        """How fast a small weight on these lifts cuts the loss, in standard errors."""
        rows = np.arange(shares.shape[1])
        gains = logs[self._labels[rows], rows] - np.einsum("cr,cr->r", logs, shares)
        amounts = self._amounts[: len(rows)]
        return float(gains @ amounts / np.sqrt(gains**2 @ amounts + 1e-9))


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
