"""Choosing the axes on which to sketch a table, by trying some on a sample."""

from math import sqrt

import numpy as np

from mrclassify.knn.distance import Reals
from mrclassify.knn.index.byte_product import LOADER
from mrclassify.knn.index.byte_tile import BYTES_GAIN, suits_bytes
from mrclassify.knn.index.cells import Cell, Cut
from mrclassify.knn.index.costs import Costs
from mrclassify.knn.index.sketch import Projection, View, clipped_gaps
from mrclassify.knn.index.tile import Tile
from mrclassify.knn.points import Points

_WIDTHS = (8, 16, 32, 64, 128, 192, 256)
_MOST_CELLS = 32_000_000  # in the widest sketch of all the rows
_SAMPLE_ROWS = 2048
_TRIAL_QUERIES = 48
_LEAF_ROWS = 600
_SKETCHES_SCANNED = 0.3  # a guess at the share of the rows that a tree of sketches leaves to be scanned


def _may_pay_off(rows: View, asked: int, scanned: float = 1) -> bool:
    """Whether so many queries, each scanning this share of the rows, would cost much more than sketching the rows."""
    widths, costs = _widths(rows), Costs.of(rows)
    if not widths:
        return False
    to_sketch = (len(rows.points) + 10 * _SAMPLE_ROWS) * (costs.row + 0.018 * rows.points.columns * widths[-1])
    return scanned * costs.scan(len(rows.points), asked) > 2 * to_sketch + 2e8


def best_projection(rows: View, queries: Points, asked: int, k: int) -> Projection | None:
    """Choose the projection that is fastest on these few queries, or None if searching the full rows is faster."""
    if not _may_pay_off(rows, asked):
        return None
    gain = (
        BYTES_GAIN if suits_bytes(rows) and LOADER.kernel_for(int(Costs.of(rows).scan(len(rows.points), asked))) else 1
    )
    if not _may_pay_off(rows, asked, 1 / gain):
        return None
    count, costs = len(rows.points), Costs.of(rows)
    trial_rows = View(rows.points.sample(_SAMPLE_ROWS, seed=1), rows.distance)
    trial_queries = View(queries.sample(_TRIAL_QUERIES), rows.distance)
    thinning = count / len(trial_rows.points)
    rank = min(max(round(k / thinning), 1), len(trial_rows.points))  # the sample's equivalent of k
    reach = np.sort(_rough_distances(trial_rows, trial_queries), axis=0)[rank - 1]
    scanned = _share_scanned(trial_rows, trial_queries.points, reach, max(_LEAF_ROWS / thinning, 48))
    if not _may_pay_off(rows, asked, scanned / gain):
        return None

    def total_cost(sketches: View, query_sketches: View) -> float:
        # The sample's reach is too long, so its count is scaled up by less than the thinning.
        admitted = (~(_rough_distances(sketches, query_sketches) > reach)).sum(axis=0) * sqrt(thinning * k / rank)
        # Those rows are measured one by one, or else the tiles that they lie in are scanned in full.
        in_their_tiles = np.minimum(2 * np.sqrt(admitted * count), count)
        afterwards = np.minimum(admitted * costs.measure, in_their_tiles * costs.pair).mean()
        return min(scanned, _SKETCHES_SCANNED) * count * Costs.of(sketches).pair + float(afterwards)

    candidates = every_width(rows)
    totals = [*map(total_cost, candidates.sketch(trial_rows), candidates.sketch(trial_queries))]
    if min(totals) > 0.6 * scanned * count * costs.pair / gain:
        return None
    best = candidates.axes[int(np.argmin(totals))]
    # A far narrower sketch goes first, and rules out most tiles for most queries.
    narrower = [axes for axes in candidates.axes if 16 <= axes.shape[1] <= best.shape[1] / 4]
    return Projection(candidates.origin, [*narrower[-1:], best])


def every_width(rows: View) -> Projection:
    """Build axes for each width worth trying. The rows must be wide enough for at least one."""
    widths, sample = _widths(rows), rows.points.sample(_SAMPLE_ROWS)
    few = np.sort(sample.numbers[:32], axis=0)
    origin = few[len(few) // 2]  # a median, in the rows' own type
    gaps, _ = clipped_gaps(sample, origin, rows.distance)
    gaps -= gaps.mean(axis=0)
    gaps /= np.abs(gaps).max() or 1
    if rows.distance.power == 1:
        return Projection(origin, [_column_groups(gaps, width) for width in widths])
    components = _principal_components(gaps, widths[-1])
    return Projection(origin, [components[:, :width].copy() for width in widths])


def _widths(rows: View) -> list[int]:
    count = len(rows.points)
    return [
        width for width in _WIDTHS if 2 * width <= min(count, len(rows.distance.scale)) and count * width <= _MOST_CELLS
    ]


def _rough_distances(rows: View, queries: View) -> Reals:
    """Estimate every distance. The result is (rows, queries)."""
    tile = Tile(rows.points, np.arange(len(rows.points)), rows.distance, 1, np.float32)
    return tile.estimates(queries.points, np.arange(len(queries.points))).all()


def _share_scanned(rows: View, queries: Points, reach: Reals, leaf_rows: float) -> float:
    """The share of all pairs that a tree with such leaves could not rule out."""
    pairs, everyone = 0, np.arange(len(queries))
    cells = [Cell.of_all(rows.points)]
    while cells:
        cell = cells.pop()
        floors = sum(cell.floor_terms(c, queries.column(c, everyone), rows.distance) for c in cell.extents)
        near = np.count_nonzero(floors <= reach)
        if near and cell.size > leaf_rows:
            cut = Cut.through(cell, rows.points, rows.distance)
            cells += [cut.below, cut.above]
        else:
            pairs += int(near) * cell.size
    return pairs / len(queries) / len(rows.points)


def _principal_components(gaps: Reals, width: int) -> Reals:
    """Find axes (columns, width), widest first. One step of subspace iteration is enough: any such axes give floors."""
    basis = np.linalg.qr(gaps.T @ (gaps @ gaps[:width].T))[0]
    turned = gaps @ basis
    axes = basis.astype(np.float64) @ np.linalg.eigh(turned.T @ turned)[1][:, ::-1]
    # By Gershgorin's theorem, this is at least the most by which the axes lengthen a vector.
    stretch = sqrt(np.abs(axes.T @ axes).sum(axis=1).max())
    return (axes / stretch).astype(np.float32)


def _column_groups(gaps: Reals, width: int) -> Reals:
    """Group similar columns by k-means, as their sum loses least. Axes are (columns, width), one ±1 for each column."""
    sizes = np.linalg.norm(gaps, axis=0)
    centres = gaps[:, np.searchsorted(np.cumsum(sizes), np.arange(width) / width * sizes.sum())]
    for _ in range(3):
        similarity = gaps.T @ (centres / (np.linalg.norm(centres, axis=0) + 1e-30))
        columns, groups = np.arange(len(similarity)), np.abs(similarity).argmax(axis=1)
        axes = np.zeros_like(similarity)
        axes[columns, groups] = np.copysign(1, similarity[columns, groups])
        centres = gaps @ axes
    return axes
