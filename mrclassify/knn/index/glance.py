"""Bounds on one query's distance from every row. For so few queries, making tiles would be most of the work.

With n columns and float32's unit roundoff u, g = (4n + 24) u bounds both errors below.

- A sum of terms of gaps from the query cancels nothing, so it errs by less than g times itself, plus any underflow.
- A cosine is a product with a unit vector, over a length. By Cauchy and Schwarz it errs by less than g.

A row for which either could overflow, or has no direction, gets the bounds 0 and inf.
"""

import numpy as np

from mrclassify.block import Floats
from mrclassify.knn.index.cosine import Directions
from mrclassify.knn.index.sketch import View
from mrclassify.knn.points import Points
from mrclassify.summaries.runs import chunks

_CACHED_CELLS = 1 << 17
_FLOAT32 = np.finfo(np.float32)


def glance(rows: View, query: Points) -> tuple[Floats, Floats]:
    """Find the floors and the ceilings, (rows,) each."""
    points, distance = rows.points, rows.distance
    estimates, error = np.empty(len(points)), (2 * points.columns + 12) * float(_FLOAT32.eps)
    for chunk in chunks(len(points), points.columns, _CACHED_CELLS):
        if isinstance(points, Directions):
            estimates[chunk] = 1 - points.rough_cosines(chunk, query.numbers[0])
            continue
        estimates[chunk] = distance.norms(distance.gaps(points.numbers[chunk], query.numbers[0], np.float32))
        if query.categories.size:
            estimates[chunk] += distance.of_categories(points.categories[chunk], query.categories)
    slacks = error if isinstance(points, Directions) else error * estimates + points.columns * float(_FLOAT32.tiny)
    unknown = ~np.isfinite(estimates)
    return np.where(unknown, 0, estimates - slacks), np.where(unknown, np.inf, estimates + slacks)
