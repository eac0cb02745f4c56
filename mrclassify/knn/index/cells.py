"""Cutting a cell of rows in two, along one column."""

from math import isqrt
from typing import Self

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.knn.distance import Distance
from mrclassify.knn.points import Points


class Cell:
    def __init__(self, rows: Ints, extents: dict[int, tuple[float, float]]) -> None:
        """rows: in rising order. extents: the least and greatest value in each column cut so far."""
        self.rows, self.size, self.extents = rows, len(rows), extents

    @classmethod
    def of_all(cls, points: Points) -> Self:
        return cls(np.arange(len(points), dtype=np.int32), {})

    def floor_terms(self, column: int, values: Floats, distance: Distance) -> Floats:
        """The least that a column adds to the distance from each of these values to any row of the cell.

        It is the exact distance's own term for the nearest value in the cell's extent, and rounding keeps order.
        """
        least, greatest = self.extents[column]
        gaps = np.minimum(np.maximum(values, least), greatest)
        gaps -= values
        if column >= len(distance.scale):
            return (gaps != 0) * (
                1.0 if distance.penalties is None else distance.penalties[column - len(distance.scale)]
            )
        gaps *= distance.scale[column]
        return distance.terms(gaps)


@frozen
class Cut:
    column: int
    below: Cell
    above: Cell

    @classmethod
    def through(cls, cell: Cell, points: Points, distance: Distance, far: Points | None = None) -> Self:
        """Cut a cell at the mean of a sample, which falls between clusters and separates outliers.

        far: some queries that lie far out, and gain most from a cut in the column that puts them there.
        """
        sample = cell.rows[:: isqrt(cell.size) // 2 + 1]
        some = points.take(sample)
        column = int((_gains_from_afar(some, far, distance) if far else _separations(some, distance)).argmax())
        values = points.column(column, cell.rows)
        low = values <= points.column(column, sample).sum() / len(sample)
        sides = [low.nonzero()[0], (~low).nonzero()[0]]
        if not all(map(len, sides)):
            sides = np.array_split(np.arange(len(values)), 2)
        return cls(column, *(Cell(cell.rows[side], cell.extents | {column: _extent(values[side])}) for side in sides))

    @property
    def middle(self) -> float:
        return self.below.extents[self.column][1] / 2 + self.above.extents[self.column][0] / 2


def _separations(sample: Points, distance: Distance) -> Floats:
    """(columns,): roughly what a cut at the mean would add to the floors of the pairs that it separates."""
    weights = np.full(len(sample), 1 / len(sample))
    gaps = distance.gaps(sample.numbers, sample.numbers[0])
    gaps -= weights @ gaps
    high = gaps > 0
    share = weights @ high
    # Nothing lies near the mean of a column of two values or two clusters, so its cut is worth more than its spread.
    clearance = np.where(high, gaps, np.inf).min(axis=0) - np.where(high, -np.inf, gaps).max(axis=0)
    separations = weights @ distance.terms(gaps) + 3 * np.fmax(distance.terms(clearance) * share * (1 - share), 0)
    if sample.categories.size:
        share = weights @ (sample.categories > weights @ sample.categories)
        return np.append(
            separations, 4 * share * (1 - share) * (1 if distance.penalties is None else distance.penalties)
        )
    return separations


def _gains_from_afar(sample: Points, queries: Points, distance: Distance) -> Floats:
    """(numeric columns,): how far out the queries lie in each, times the rows' spread in it."""
    spreads, offsets = (np.abs(distance.gaps(each.numbers, sample.numbers[0])) for each in (sample, queries))
    return spreads.mean(axis=0) * (offsets / offsets.max(axis=1, keepdims=True)).mean(axis=0)


def _extent(values: Floats) -> tuple[float, float]:
    return float(values.min()), float(values.max())
