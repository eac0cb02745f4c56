"""Exact nearest neighbours within one shard of rows. docs/search.md explains the methods and why they agree.

A method only decides which pairs of a query and a row get measured. Every method measures all the pairs that
could matter, with the same arithmetic, so the choice among them cannot change the answer.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from mrclassify.block import Floats, Ints, Text
from mrclassify.knn.axes import best_sketch, may_repay_a_sketch
from mrclassify.knn.duplicates import Copies, chance_of_a_copy
from mrclassify.knn.points import Points, chunks
from mrclassify.knn.scan import Scanner
from mrclassify.knn.shard import Shard
from mrclassify.knn.shortlist import MOST_PAIRS, Shortlist
from mrclassify.knn.sketch import Sketch, SketchShortlist
from mrclassify.knn.tree import Tree
from mrclassify.summaries.neighbours import Neighbours

METRICS = ("euclidean", "manhattan", "cosine")

_BATCH_CELLS = 1 << 23
_FEW_QUERIES = 256  # up to this many are not worth a thread, or a look for copies


class Method:
    """One way to search a shard: its rows or their sketches, scanned in full or through a tree."""

    def __init__(self, shard: Shard, k: int, *, tree: bool, sketch: Sketch | None = None) -> None:
        self.shard, self.k, self.sketch = shard, k, sketch
        rows, distance = (sketch.of(shard.rows), sketch.distance) if sketch else (shard.rows, shard.distance)
        self.scanner = Scanner(rows, distance, k)
        self.tree = Tree(self.scanner) if tree else None

    @np.errstate(all="ignore")  # tiles and trees look out for overflow themselves
    def nearest(self, queries: Points) -> Neighbours:
        queries = self.shard.comparable(queries)
        if self.sketch:
            shortlist: Shortlist = SketchShortlist(self.shard, queries, self.k, self.sketch)
            queries = self.sketch.of(queries)
        else:
            shortlist = Shortlist(self.shard, queries, self.k)
        if len(queries):
            (self.tree or self.scanner).search(queries, shortlist)
        return shortlist.neighbours()


class Index:
    """Builds nothing until it is asked, and then only what the queries so far would have repaid."""

    def __init__(
        self, rows: Points, labels: Ints, scale: Floats, metric: str, ids: Text | None = None, threads: int = 1
    ) -> None:
        """labels: (rows,), codes from 0. scale: (numeric columns,), 0 for a column that adds nothing."""
        self._rows, self._labels, self._ids = rows, labels, ids
        self._scale, self._metric, self._threads = np.asarray(scale, np.float64), metric, threads
        self._method: Method | None = None
        self._asked = self._calls = 0
        self._tried_sketches = False

    @np.errstate(all="ignore")
    def nearest(self, queries: Points, k: int) -> Neighbours:
        self._asked, self._calls = self._asked + len(queries), self._calls + 1
        method = self._method = self._choose(queries, k)
        size = min(MOST_PAIRS // 2 // k, _BATCH_CELLS // max(queries.columns, 1))
        batches = [*chunks(len(queries), 1, size)] or [slice(0)]
        return Neighbours.join([self._answer(method, queries.take(batch).in_row_order()) for batch in batches])

    def _answer(self, method: Method, queries: Points) -> Neighbours:
        if len(queries) <= _FEW_QUERIES:
            return method.nearest(queries)
        copies = Copies.among(queries, np.zeros(len(queries), np.int8))
        if len(copies.counts) == len(queries):
            return _in_threads(method, queries, self._threads)
        return _in_threads(method, queries.take(copies.firsts), self._threads).take(copies.groups)

    def _choose(self, queries: Points, k: int) -> Method:
        method = self._method
        if method is None or method.k != k:
            method, self._tried_sketches = Method(self._shard(self._rows), k, tree=False), False
        if not (len(queries) and len(self._rows) and self._rows.columns):
            return method
        if not method.tree and self._scans_cost_more_than_a_tree(method):
            has_copies = self._chance_of_a_copy * len(self._rows) > 2
            method = Method(self._shard(self._rows.in_row_order(), has_copies), k, tree=True)
        if not self._tried_sketches and may_repay_a_sketch(method.scanner, self._asked):
            self._tried_sketches = True
            if sketch := best_sketch(method.scanner, method.shard.comparable(queries.sample(_FEW_QUERIES))):
                method = Method(method.shard, k, tree=True, sketch=sketch)
        return method

    def _scans_cost_more_than_a_tree(self, method: Method) -> bool:
        costs = method.scanner.costs
        per_query = costs.pair + self._chance_of_a_copy * costs.measure
        return (self._calls - 1) * costs.row + self._asked * per_query > costs.tree

    @cached_property
    def _chance_of_a_copy(self) -> float:
        return chance_of_a_copy(self._rows)

    def _shard(self, rows: Points, gather_copies: bool = False) -> Shard:
        return Shard(rows, self._labels, self._scale, self._metric, self._ids, gather_copies=gather_copies)


def _in_threads(method: Method, queries: Points, threads: int) -> Neighbours:
    shares = [*map(queries.take, chunks(len(queries), 1, max(-(-len(queries) // threads), _FEW_QUERIES)))]
    if len(shares) == 1:
        return method.nearest(queries)
    # Imported late, as most searches have one thread.
    from concurrent.futures import ThreadPoolExecutor

    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        return Neighbours.join([*pool.map(method.nearest, shares)])
