"""A few columns that stand in for many: distances between sketches are floors for the true ones.

A point's sketch is its gaps g from an origin, times a matrix V that lengthens no vector. With lengths |.| in the
metric's own norm, |V'(x - q)| <= |x - q|. Gaps are first clipped to what float32 can hold, which only brings
points closer, and categories pass through unchanged.

In float32 each cell of a sketch is a sum of n products of rounded factors, so with unit roundoff u it errs by at
most (n + 4) u times the sum of their sizes. For Manhattan each column goes into one cell, and the whole sketch
errs by at most (n + 4) u |g|. For Euclidean, by Cauchy and Schwarz, each of the m cells does. Call the total
e |g|. A row at length r from a query q has |g| <= |q| + r, so their sketches are at most r + e (2 |q| + r) apart.
Doubling u covers the rounding of V and of |q|; _UNDERFLOW covers products too small for float32.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import sqrt

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.knn.distance import Distance, Reals
from mrclassify.knn.points import Points, chunks
from mrclassify.knn.shard import Shard
from mrclassify.knn.shortlist import Shortlist, kth_least
from mrclassify.knn.tile import Estimates, Pairs

_LARGEST = 2.0**40
_UNDERFLOW = 2.0**-100


@dataclass(frozen=True)
class Sketch:
    source: Distance
    origin: np.ndarray  # (numeric columns,)
    axes: Reals  # (numeric columns, width), float32: V

    @property
    def distance(self) -> Distance:
        """Between sketches."""
        return Distance(np.ones(self.axes.shape[1]), self.source.power)

    def of(self, points: Points) -> Points:
        numbers = np.empty((len(points), self.axes.shape[1]), np.float32)
        for chunk in chunks(len(points), points.columns, 1 << 18):
            np.matmul(clipped_gaps(points.take(chunk), self.origin, self.source), self.axes, out=numbers[chunk])
        return Points(numbers, points.categories)

    @property
    def error(self) -> float:
        columns, width = self.axes.shape
        return (columns + 4) * float(np.finfo(np.float32).eps) * (sqrt(width) if self.source.power == 2 else 1)

    def slacks(self, queries: Points) -> Floats:
        """(queries,): 2e |q|, the part of the error that does not depend on the row."""
        norms = np.empty(len(queries))
        for chunk in chunks(len(queries), queries.columns):
            norms[chunk] = self.source.norms(clipped_gaps(queries.take(chunk), self.origin, self.source).astype(float))
        return 2 * self.error * norms ** (1 / self.source.power) + _UNDERFLOW


@np.errstate(all="ignore")
def clipped_gaps(points: Points, origin: np.ndarray, distance: Distance) -> Reals:
    gaps = distance.gaps(points.numbers, origin, np.float32)
    if gaps.min() >= -_LARGEST and gaps.max() <= _LARGEST:
        return gaps
    return distance.gaps(points.numbers, origin).clip(-_LARGEST, _LARGEST).astype(np.float32)


class SketchShortlist(Shortlist):
    """Sifts estimates between sketches. They give no ceilings, so the most promising pairs are measured early.

    A pair's ceiling is inf until it is measured, and then its exact distance.
    """

    CROWD = 16
    EARLY = 2

    def __init__(self, shard: Shard, queries: Points, k: int, sketch: Sketch) -> None:
        super().__init__(shard, queries, k)
        self._sketch, self._slacks = sketch, sketch.slacks(queries)

    def _pairs_within(self, estimates: Estimates, places: Ints, reach: Floats) -> Pairs:
        pairs = super()._pairs_within(estimates, places, reach)
        pairs.ceilings.fill(np.inf)
        return pairs

    def _draw_in_by_tile(self, estimates: Estimates) -> None:
        reach = np.minimum(estimates.kth_ceilings(self._k), self.reach[estimates.queries])
        self._draw_in(self._pairs_within(estimates, estimates.stacks_within(reach), reach))

    def _draw_in(self, pairs: Pairs) -> None:
        promising = np.full(len(self.reach), np.inf)
        queries, floors = kth_least(pairs.queries, pairs.floors, self.EARLY * self._k)
        promising[queries] = floors
        self._measure(pairs, pairs.floors <= promising[pairs.queries])
        super()._draw_in(pairs)

    def _distances(self, pairs: Pairs) -> Floats:
        self._measure(pairs, np.True_)
        return pairs.ceilings

    def _measure(self, pairs: Pairs, wanted: np.ndarray | np.bool_) -> None:
        unknown = np.flatnonzero(wanted & np.isinf(pairs.ceilings))
        pairs.ceilings[unknown] = super()._distances(pairs.take(unknown))

    def _highest_floors(self, queries: Ints, distances: Floats) -> Floats:
        power = self._sketch.source.power
        return (distances ** (1 / power) * (1 + self._sketch.error) + self._slacks[queries]) ** power
