"""Projections onto a few columns. Distances between sketches are floors for the true ones.

A point's sketch is its gaps g from an origin, times a matrix V that lengthens no vector. With lengths |.| in the
metric's own norm, |V'(x - q)| <= |x - q|. Gaps are first clipped to what float32 can hold, which only brings
points closer, and categories pass through unchanged.

In float32 each cell of a sketch is a sum of n products of rounded factors, so with unit roundoff u it errs by at
most (n + 4) u times the sum of their sizes. For Manhattan each column goes into one cell, and the whole sketch
errs by at most (n + 4) u |g|. For Euclidean, by Cauchy and Schwarz, each of the m cells does. Call the total
e |g|. A row at length r from a query q has |g| <= |q| + r, so their sketches are at most r + e (2 |q| + r) apart.
Doubling u covers the rounding of |q| and of that sum; _UNDERFLOW covers values too small for float32.
"""

from math import sqrt

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.knn.distance import Distance, Reals
from mrclassify.knn.points import Points
from mrclassify.summaries.runs import chunks

_LARGEST = 2.0**40
_UNDERFLOW = 2.0**-50


@frozen
class View:
    """Points and the distance between them: the true ones, or their sketches."""

    points: Points
    distance: Distance

    def highest_floors(self, queries: Ints, reach: Floats) -> Floats:
        """The greatest distance in this view from each of these points to a row that is within reach."""
        return reach


@frozen
class Sketches(View):
    error: float  # e
    lengths: Floats  # (points,): |g|

    def highest_floors(self, queries: Ints, reach: Floats) -> Floats:
        power = self.distance.power
        length = reach ** (1 / power)
        return (length + self.error * (2 * self.lengths[queries] + length) + _UNDERFLOW) ** power


@frozen
class Projection:
    origin: NDArray  # (numeric columns,)
    axes: list[Reals]  # V for each sketch, narrowest first: (numeric columns, width), float32

    def sketch(self, view: View) -> list[Sketches]:
        points, power = view.points, view.distance.power
        tables = [np.empty((len(points), axes.shape[1]), np.float32) for axes in self.axes]
        lengths = np.empty(len(points))
        for chunk in chunks(len(points), points.columns, 1 << 18):
            gaps, norms = clipped_gaps(points.take(chunk), self.origin, view.distance)
            lengths[chunk] = norms ** (1 / power)
            for axes, table in zip(self.axes, tables, strict=True):
                np.matmul(gaps, axes, out=table[chunk])
        sketches = []
        for table in tables:
            width = table.shape[1]
            error = (len(self.origin) + 4) * float(np.finfo(np.float32).eps) * (sqrt(width) if power == 2 else 1)
            distance = Distance(np.ones(width), power, penalties=view.distance.penalties)
            sketches.append(Sketches(Points(table, points.categories), distance, error, lengths))
        return sketches


@np.errstate(all="ignore")
def clipped_gaps(points: Points, origin: NDArray, distance: Distance) -> tuple[Reals, Floats]:
    """The gaps in float32, and their norms."""
    gaps = distance.gaps(points.numbers, origin, np.float32)
    norms = distance.norms(gaps)
    if norms.max() <= _LARGEST**distance.power:
        return gaps, norms
    gaps = distance.gaps(points.numbers, origin).clip(-_LARGEST, _LARGEST).astype(np.float32)
    return gaps, distance.norms(gaps)
