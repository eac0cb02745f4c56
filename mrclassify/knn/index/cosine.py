"""Cosine distance as a Euclidean one: 1 - cos is half the squared distance between unit vectors.

All-zero rows lie along one extra axis and all-zero queries along another, at right angles to everything.
"""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.knn.distance import Distance, row_sums
from mrclassify.knn.points import Points
from mrclassify.summaries.runs import chunks

# Rounding leaves the unit vectors of parallel rows about 2**-104 apart.
PARALLEL = 2.0**-90
_TINY_NORM = 2.0**-900  # below this, squares may have underflowed


def between_directions(columns: int) -> Distance:
    return Distance(np.full(columns + 2, np.sqrt(0.5)), 2, PARALLEL)


@frozen
class Directions(Points):
    """Points that become unit vectors as they are taken. Converting a whole table of bytes would take 8x the memory."""

    scale: Floats  # (numeric columns,)
    blank_axis: int

    @classmethod
    def of(cls, points: Points, scale: Floats, *, are_queries: bool) -> Self:
        return cls(points.numbers, points.categories[:, :0], scale, len(scale) + are_queries)

    @cached_property
    def lengths(self) -> Floats:
        """(rows,), after scaling; inf for an all-zero row. Only a tree needs them all."""
        lengths = np.empty(len(self))
        for chunk in chunks(len(self), len(self.scale)):
            lengths[chunk] = _lengths(_scaled(self.numbers[chunk], self.scale))
        return lengths

    @property
    def columns(self) -> int:
        return len(self.scale) + 2

    def take(self, rows: Ints | slice) -> Points:
        taken = super().take(rows)
        vectors = _scaled(taken.numbers, self.scale)
        lengths = self.lengths[rows] if "lengths" in vars(self) else _lengths(vectors)
        units = np.empty((len(taken), self.columns))
        np.divide(vectors, lengths[:, None], out=units[:, :-2], dtype=np.float64)
        units[:, -2:] = 0
        units[:, self.blank_axis] = np.isinf(lengths)
        return Points(units, taken.categories)

    def rough_cosines(self, rows: slice, unit: Floats) -> NDArray:
        """Compute, as precisely as float32 does, the cosines with a unit vector. It is NaN for an extreme length."""
        vectors = _scaled(self.numbers[rows], self.scale)
        vectors = vectors if vectors.dtype == np.float64 else vectors.astype(np.float32, copy=False)
        norms = np.vecdot(vectors, vectors)
        cosines = vectors @ unit[:-2].astype(vectors.dtype) / np.sqrt(norms)
        return np.where((norms > 1e-30) & (norms < 1e30), cosines, np.nan)

    def column(self, column: int, rows: Ints) -> Floats:
        if column >= len(self.scale):
            return np.isinf(self.lengths[rows]) * float(column == self.blank_axis)
        return super().column(column, rows) * self.scale[column] / self.lengths[rows]


def _scaled(numbers: NDArray, scale: Floats) -> NDArray:
    return numbers if (scale == 1).all() else np.multiply(numbers, scale, dtype=np.float64)


def _lengths(vectors: NDArray) -> Floats:
    norms = row_sums(np.square(vectors, dtype=np.float64, order="C"))
    lengths = np.sqrt(norms)
    extreme = np.flatnonzero((norms < _TINY_NORM) | np.isinf(norms))
    lengths[extreme] = np.hypot.reduce(
        vectors[extreme], axis=1, dtype=np.float64, initial=0
    )  # slow, but it squares nothing
    return np.where(lengths > 0, lengths, np.inf)
