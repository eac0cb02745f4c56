"""Choosing a sketch for a table, by trying some on a sample."""

from __future__ import annotations

from collections.abc import Iterator
from math import sqrt

import numpy as np

from mrclassify.knn.distance import Distance, Reals
from mrclassify.knn.points import Points
from mrclassify.knn.scan import Costs, Scanner
from mrclassify.knn.sketch import Sketch, clipped_gaps
from mrclassify.knn.tile import Tile

_WIDTHS = (8, 16, 32, 64, 96, 128, 192, 256, 320)
_SAMPLE_ROWS = 2048
_TRIAL_QUERIES = 48
_SCANNED = 0.3  # a guess at the share of the rows that a tree leaves to be scanned


def may_repay_a_sketch(scanner: Scanner, queries: int) -> bool:
    """Whether scanning for so many queries would cost well more than choosing a sketch and making it."""
    rows, costs = len(scanner.rows), scanner.costs
    columns = len(scanner.distance.scale)
    to_sketch = Costs.of(columns, 0, 2).scan(rows + 8 * _SAMPLE_ROWS, min(columns // 2, _WIDTHS[-1]))
    # With narrow rows, an estimate costs too little beside a measure for any sketch to win.
    return costs.pair > 1.2 and _SCANNED * costs.scan(rows, queries) > max(to_sketch, 1e8) and columns >= 2 * _WIDTHS[0]


def best_sketch(scanner: Scanner, queries: Points) -> Sketch | None:
    """The sketch that promises the quickest search, or None if the rows themselves do."""
    rows, distance = scanner.rows, scanner.distance
    trial_rows, trial_queries = rows.sample(_SAMPLE_ROWS, seed=1), queries.sample(_TRIAL_QUERIES)
    # The fewer the rows, the lower the rank that stands for k; a sketch lets in rows in proportion to that rank.
    thinning = sqrt(len(rows) / len(trial_rows))
    rank = min(max(round(scanner.k / thinning), 2), len(trial_rows))
    reach = np.sort(_rough_distances(trial_rows, trial_queries, distance), axis=0)[rank - 1]
    best, least = None, _SCANNED * len(rows) * scanner.costs.pair * 0.8
    for sketch in candidate_sketches(rows, distance):
        costs = Costs.of(sketch.axes.shape[1], rows.categories.shape[1], distance.power)
        floors = _rough_distances(sketch.of(trial_rows), sketch.of(trial_queries), sketch.distance)
        let_in = np.count_nonzero(~(floors > reach)) / len(reach) / rank * scanner.k * thinning
        cost = _SCANNED * len(rows) * costs.pair + let_in * scanner.costs.measure
        if cost < least:
            best, least = sketch, cost
    return best


def _rough_distances(rows: Points, queries: Points, distance: Distance) -> Reals:
    """(rows, queries)."""
    tile = Tile(rows, np.arange(len(rows)), distance, len(rows), np.float32)
    return tile.estimates(queries, np.arange(len(queries))).all()


def candidate_sketches(rows: Points, distance: Distance) -> Iterator[Sketch]:
    """Narrowest first."""
    sample = rows.sample(_SAMPLE_ROWS)
    widths = [width for width in _WIDTHS if width <= min(sample.numbers.shape) / 2]
    if not widths:
        return
    origin = np.sort(sample.numbers[:32], axis=0)[min(len(sample), 32) // 2]  # a median, in the rows' own type
    gaps = clipped_gaps(sample, origin, distance)
    gaps -= gaps.mean(axis=0)
    gaps /= np.abs(gaps).max() or 1
    if distance.power == 2:
        components = _principal_components(gaps, widths[-1])
        yield from (Sketch(distance, origin, np.ascontiguousarray(components[:, :width])) for width in widths)
    else:
        yield from (Sketch(distance, origin, _column_groups(gaps, width)) for width in widths)


def _principal_components(gaps: Reals, width: int) -> Reals:
    """(columns, width), widest first: one step of subspace iteration, as any orthogonal axes will give floors."""
    basis = np.linalg.qr(gaps.T @ (gaps @ gaps[:width].T))[0]
    turned = gaps @ basis
    axes = basis.astype(np.float64) @ np.linalg.eigh(turned.T @ turned)[1][:, ::-1]
    # By Gershgorin's theorem, this is at least the most by which the axes lengthen a vector.
    stretch = sqrt(np.abs(axes.T @ axes).sum(axis=1).max())
    return (axes / stretch).astype(np.float32)


def _column_groups(gaps: Reals, width: int) -> Reals:
    """(columns, width), with one 1 or -1 for each column: k-means on the columns, as a sum of like ones loses least."""
    sizes = np.linalg.norm(gaps, axis=0)
    centres = gaps[:, np.searchsorted(np.cumsum(sizes), np.arange(width) / width * sizes.sum())]
    for _ in range(3):
        likeness = gaps.T @ (centres / (np.linalg.norm(centres, axis=0) + 1e-30))
        columns, groups = np.arange(len(likeness)), np.abs(likeness).argmax(axis=1)
        axes = np.zeros_like(likeness)
        axes[columns, groups] = np.copysign(1, likeness[columns, groups])
        centres = gaps @ axes
    return axes
