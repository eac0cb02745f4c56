"""SciPy's k-d tree, for rows that spread in so few dimensions that its tiny leaves beat tiles.

It holds each point's gaps g from an origin, every cell within two roundings. With lengths |.| in the metric's own
norm, a row at length r from a query q has |g| <= |q| + r, so its length in the tree errs by at most
2**-52 (2 |q| + r). The part with |q| is the *slack*. The part with r and SciPy's own rounding are a small share of
the length, which the shortlist allows for. _UNDERFLOW covers squares too small for float64.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache
from time import thread_time
from typing import Any

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.knn.distance import Reals
from mrclassify.knn.index.scan import QueryBatch
from mrclassify.knn.index.shortlist import MOST_PAIRS
from mrclassify.knn.index.sketch import View
from mrclassify.knn.points import Points
from mrclassify.summaries.runs import chunks, stable_order

_SAFE_NORM = 2.0**1018
_UNDERFLOW = 2.0**-500
_MOST_CELLS = 1 << 23  # the tree keeps a float64 copy of the rows
_MOST_COLUMNS = 32  # and reads all the columns of each row that it meets, one at a time
_TRIAL_ROWS = 1024
_TIMED_QUERIES = 64
_BREAK_EVEN_ROWS = {1: 140, 2: 50}  # by power: tiles win if a query takes longer than indexing so many rows


class KdTree:
    @np.errstate(all="ignore")
    def __init__(self, rows: View, k: int) -> None:
        self._distance, self._k = rows.distance, k
        points = rows.points.take(slice(None))
        self._origin = points.numbers[len(points) // 2]
        gaps = self._distance.gaps(points.numbers, self._origin)
        self._rows = _grid_order(gaps)
        self._tree = _build_tree(gaps.take(self._rows, axis=0))

    def search(self, batch: QueryBatch) -> None:
        gaps = self._distance.gaps(batch.views[-1].points.numbers, self._origin)
        norms = self._distance.norms(gaps)
        slacks = 2.0**-50 * norms ** (1 / self._distance.power) + _UNDERFLOW
        unsafe = ~(norms < _SAFE_NORM)
        gaps[unsafe], slacks[unsafe] = 0, np.inf
        # One row more than k shows whether the k-th is tied. Where it may be, ask again for more.
        active, count = np.arange(len(batch)), (self._k + 1) * (2 if self._ties_are_common(gaps) else 1)
        while len(active):
            shares = (active[chunk] for chunk in chunks(len(active), count, MOST_PAIRS))
            active = np.concatenate([self._shortlist(batch, some, gaps[some], slacks[some], count) for some in shares])
            count *= 3

    def beats_tiles(self, queries: Points, growth: float = 1) -> bool:
        """Whether it answers these few quickly, even if each took `growth` times as long."""
        gaps, power = np.nan_to_num(self._distance.gaps(queries.numbers, self._origin)), self._distance.power
        self._tree.query(gaps[:1], 2)  # so that the cold start is not timed
        allowance = _TIMED_QUERIES * _BREAK_EVEN_ROWS[power] * _build_seconds_per_row() / growth

        def in_time(some: Reals) -> bool:
            return _seconds(self._tree.query, some, self._k + 1, p=power) <= allowance

        # A very poor fit shows on a few, before it has cost much. A busy machine gets a second chance.
        return in_time(gaps[:8]) and (in_time(gaps[:_TIMED_QUERIES]) or in_time(gaps[-_TIMED_QUERIES:]))

    def _ties_are_common(self, gaps: Reals) -> bool:
        lengths, _ = self._tree.query(gaps[:: len(gaps) // 32 + 1], [self._k, self._k + 1], p=self._distance.power)
        return bool(np.mean(lengths[:, 1] <= lengths[:, 0] * (1 + 1e-9)) > 0.4)

    def _shortlist(self, batch: QueryBatch, queries: Ints, gaps: Reals, slacks: Floats, count: int) -> Ints:
        """Shortlist the rows of each query for which the nearest `count` are enough. Returns the other queries."""
        count, power = min(count, self._tree.n), self._distance.power
        lengths, rows = self._query(gaps, count)
        if count >= self._k:
            batch.shortlist.limit(queries, (lengths[:, self._k - 1] + slacks) ** power)
        within = lengths <= (batch.shortlist.reach[queries] ** (1 / power) + slacks)[:, None]
        unfinished = within[:, -1] & (count < self._tree.n)
        within[unfinished] = False
        pairs = within.ravel().nonzero()[0]
        batch.shortlist.accept(queries[pairs // count], self._rows[rows.take(pairs)])
        return queries[unfinished]

    def _query(self, gaps: Reals, count: int) -> tuple[Floats, Ints]:
        """Find the lengths, nearest first, and the rows. Both are (queries, count)."""
        order = _grid_order(gaps)
        lengths, rows = np.empty((len(gaps), count)), np.empty((len(gaps), count), np.intp)
        found = self._tree.query(gaps.take(order, axis=0), range(1, count + 1), p=self._distance.power)
        lengths[order], rows[order] = found
        return lengths, rows


def _may_pay_off(rows: View, asked: int) -> bool:
    """Whether so many queries, if they suit it, would pay for building the tree and perhaps importing SciPy."""
    points = rows.points
    if points.categories.size or points.columns > _MOST_COLUMNS or len(points) * points.columns > _MOST_CELLS:
        return False
    # In nanoseconds: what it saves on a query, against what it loses on a row and in starting up.
    return 2000 * asked > 100 * len(points) + (1e6 if "scipy.spatial" in sys.modules else 3e8)


def quick_kd_tree(rows: View, queries: Points, asked: int, k: int) -> KdTree | None:
    """Build the tree, if so many queries could pay for it and it answers these few quickly. Try a small one first."""
    if len(queries) < _TIMED_QUERIES or not _may_pay_off(rows, asked):
        return None
    if not KdTree(View(rows.points.sample(_TRIAL_ROWS), rows.distance), k).beats_tiles(queries, growth=2):
        return None
    tree = KdTree(rows, k)
    return tree if tree.beats_tiles(queries) else None


@cache
def _build_seconds_per_row() -> float:
    """Measure the machine's speed, independently of the table."""
    planes = np.random.default_rng(0).random((3, _TRIAL_ROWS, 2))
    return min(_seconds(_build_tree, plane) for plane in planes) / _TRIAL_ROWS


def _seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = thread_time()
    work(*arguments, **options)
    return thread_time() - start


def _grid_order(gaps: Reals) -> Ints:
    """An order that keeps near points together, in which a tree is both built and searched faster."""
    sample = gaps[:: len(gaps) // 64 + 1]
    low, spans = sample.min(axis=0), np.ptp(sample, axis=0)
    cells = np.zeros(len(gaps), np.int64)
    for column in np.argsort(-spans)[:3]:
        cells = cells * 64 + ((gaps[:, column] - low[column]) * (64 / spans[column])).astype(np.int64).clip(0, 63)
    return stable_order(cells)


def _build_tree(gaps: Reals) -> Any:
    from scipy.spatial import cKDTree  # takes 0.3 s

    return cKDTree(gaps, leafsize=24, balanced_tree=False)
