"""Exact nearest neighbours within one shard of rows. docs/search.md explains the methods and why they agree.

A method only decides which pairs of a query and a row get measured. Every method measures all the pairs that
could matter, with the same arithmetic, so the choice among them cannot change the answer.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import Protocol, Self
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np
lazy from threadpoolctl import threadpool_limits

from mrclassify.block import Amounts, Floats, Ints, Text
from mrclassify.frozen import frozen
from mrclassify.knn.index.axes import best_projection
from mrclassify.knn.index.duplicates import Copies, chance_of_a_copy
from mrclassify.knn.index.kdtree import KdTree, quick_kd_tree
from mrclassify.knn.index.scan import Scanner
from mrclassify.knn.index.shard import Shard
from mrclassify.knn.index.shortlist import MOST_ENTRIES, MOST_PAIRS, Shortlist, TooManyEntriesError
from mrclassify.knn.index.sketch import Projection
from mrclassify.knn.index.tree import Tree
from mrclassify.knn.points import Points
from mrclassify.summaries.neighbours import Neighbours
from mrclassify.summaries.runs import chunks, starts_of, weighed_chunks
lazy from mrclassify.knn.index.sparse import SparseScan  # which imports SciPy

_BATCH_CELLS = 1 << 23
_SHORT_SEARCH = 1.5e7  # nanoseconds: in less, trying to cut tiles costs about as much as it can save
_SHORT_VISIT = 2000  # nanoseconds for each query
_SHORT_PRODUCT = 1e8  # multiplications
_FEW_QUERIES = 256  # enough for a trial, but not worth a thread or a search for copies

# glibc returns large blocks to the system until it has seen a larger one freed, and faulting them in again can take
# a third of a search. This one is never touched, so it takes no memory.
np.empty(30 << 20, np.uint8)


@cache
def _touch_blas_buffer() -> None:
    """Fault in the pages that OpenBLAS prefetches from, by one product with a long side.

    A product with a few hundred queries or fewer never writes to them, and on some processors a prefetch from an
    absent page is so slow that a wide scan takes three times as long.
    """
    np.ones((48, 320), np.float32) @ np.ones((320, 700), np.float32)


class Search(Protocol):
    def nearest(self, queries: Points) -> Neighbours: ...


@frozen
class Method:
    """One way to search a shard: a plain scan, a tree of tiles with or without sketches, or the compiled tree."""

    shard: Shard
    scanner: Scanner
    tree: Tree | KdTree | None

    @classmethod
    def scan(cls, shard: Shard, k: int) -> Self:
        return cls(shard, Scanner(shard.rows, k, None), None)

    @classmethod
    @np.errstate(all="ignore")
    def tiles(cls, shard: Shard, k: int, projection: Projection | None = None) -> Self:
        scanner = Scanner(shard.rows, k, projection)
        return cls(shard, scanner, Tree(scanner))

    @np.errstate(all="ignore")  # each method handles overflow itself
    def nearest(self, queries: Points) -> Neighbours:
        reach, queries = queries.reach, self.shard.comparable(queries)
        shortlist = Shortlist(self.shard, queries, self.scanner.k)
        if reach is not None:
            shortlist.limit(np.arange(len(reach)), reach)
        if len(queries):
            (self.tree or self.scanner).search(self.scanner.batch(queries, shortlist))
        return shortlist.neighbours()


class Index:
    """Finds nearest rows. It builds its structures lazily, once the queries so far would have paid for them."""

    def __init__(
        self,
        rows: Points,
        labels: Ints,
        scale: Floats,
        metric: str,
        ids: Text | None = None,
        threads: int = 1,
        weights: Floats | None = None,
        amounts: Amounts | None = None,
    ) -> None:
        """labels: (rows,), codes from 0. scale: (numeric columns,), 0 for a column that adds nothing. See `Space`."""
        self._rows, self._labels, self._ids = rows, labels, ids
        self._weights, self._amounts = weights, amounts
        self._scale, self._metric, self._threads = np.asarray(scale, np.float64), metric, threads
        self._method: Method | None = None
        self._asked = self._calls = self._next_trial = 0

    def nearest(self, queries: Points, k: int) -> Neighbours:
        return Neighbours.join([*self.in_parts(queries, k)])

    def in_parts(self, queries: Points, k: int) -> Iterator[Neighbours]:
        """Answer the queries in order, in one part or more. A part stays small however many classes tie."""
        self._asked, self._calls = self._asked + len(queries), self._calls + 1
        if self._asked * len(self._rows) * self._rows.columns > _SHORT_PRODUCT:
            _touch_blas_buffer()
        method: Search
        if self._rows.bags:
            method = SparseScan(self._sparse_shard, k)
        else:
            method = self._method = self._choose(queries, k)
            if self._is_short_visit(method, queries) or (isinstance(method.tree, Tree) and not self._tiles_pay(method)):
                method = replace(method, tree=None)
        size = min(MOST_PAIRS // 2 // k, _BATCH_CELLS // max(queries.width, 1))
        batches = [*chunks(len(queries), 1, size)]
        for part in map(queries.take, batches) if len(batches) > 1 else [queries]:
            yield from self._answer(method, part.in_row_order())

    def _answer(self, method: Search, queries: Points) -> Iterator[Neighbours]:
        copies = Copies.among(queries, np.zeros(len(queries), np.int8)) if len(queries) > _FEW_QUERIES else None
        if copies and len(copies.counts) == len(queries):
            copies = None
        try:
            found = _in_threads(method, _distinct(queries, copies) if copies else queries, self._threads)
        except TooManyEntriesError:
            found = None  # leaving the handler frees what was found
        if found is None:
            for chunk in chunks(len(queries), 1, len(queries) // 8):
                yield from self._answer(method, queries.take(chunk))
        elif copies:
            groups = copies.groups
            yield from (found.take(groups[chunk]) for chunk in weighed_chunks(found.sizes[groups], MOST_ENTRIES))
        else:
            yield found

    @np.errstate(all="ignore")
    def _choose(self, queries: Points, k: int) -> Method:
        """Choose a method, switching to a faster one if it would by now have paid for itself."""
        method = self._method
        if method is None or method.scanner.k != k:
            method, self._next_trial = Method.scan(self._shard(gather_copies=False), k), 0
        if not (len(queries) and len(self._rows) and self._rows.columns):
            return method
        if method.tree is None and self._some_tree_may_pay(method):
            has_copies = self._chance_of_a_copy * len(self._rows) > 2
            self._rows = self._rows.in_row_order()
            method = Method.tiles(self._shard(has_copies), k)
        if self._is_short_visit(method, queries):
            return method
        if isinstance(method.tree, Tree) and not method.scanner.projection and self._asked >= self._next_trial:
            self._next_trial = 3 * self._asked
            return self._best_in_trials(method, queries, k)
        return method

    def _best_in_trials(self, tiles: Method, queries: Points, k: int) -> Method:
        shard = tiles.shard
        some = shard.comparable(queries.sample(_FEW_QUERIES))
        assert isinstance(tiles.tree, Tree)
        if tree := quick_kd_tree(shard.rows, some, self._asked, k, tiles.tree):
            return replace(tiles, tree=tree)
        if projection := best_projection(shard.rows, some, self._asked, k):
            return Method.tiles(shard, k, projection)
        return tiles

    def _is_short_visit(self, method: Method, queries: Points) -> bool:
        """Queries that bring a reach lie outside the rows, where a tree rules out little and a scan keeps little."""
        return queries.reach is not None and method.scanner.costs.scan(len(method.shard.labels), 1) < _SHORT_VISIT

    def _some_tree_may_pay(self, method: Method) -> bool:
        costs = method.scanner.costs
        compiled = np.inf if self._rows.categories.size else costs.compiled_tree
        return self._cost_of_scans(method) > len(self._rows) * min(costs.tree + costs.row, compiled)

    def _tiles_pay(self, method: Method) -> bool:
        costs = method.scanner.costs
        return self._cost_of_scans(method) > max(len(self._rows) * (costs.tree + costs.row), _SHORT_SEARCH)

    def _cost_of_scans(self, method: Method) -> float:
        """The nanoseconds that plain scans would have taken for all the queries so far."""
        costs = method.scanner.costs
        per_query = costs.pair + self._chance_of_a_copy * costs.measure
        return len(self._rows) * ((self._calls - 1) * costs.row + self._asked * per_query)

    @cached_property
    def _chance_of_a_copy(self) -> float:
        return chance_of_a_copy(self._rows)

    @cached_property
    def _sparse_shard(self) -> Shard:
        shard = self._shard(gather_copies=True)
        self._rows = self._rows.take(slice(0))  # the shard has its own copy
        return shard

    def _shard(self, gather_copies: bool) -> Shard:
        return Shard(
            self._rows,
            self._labels,
            self._scale,
            self._metric,
            self._ids,
            self._weights,
            self._amounts,
            gather_copies=gather_copies,
        )


def _distinct(queries: Points, copies: Copies) -> Points:
    """One query of each group, with its widest reach. Copies may differ in categories that only other shards have."""
    reach = queries.reach
    reach = None if reach is None else np.maximum.reduceat(reach[copies.members], starts_of(copies.counts))
    return replace(queries.take(copies.firsts), reach=reach)


def _in_threads(method: Search, queries: Points, threads: int) -> Neighbours:
    shares = [*chunks(len(queries), 1, max(-(-len(queries) // threads), _FEW_QUERIES))]
    if len(shares) <= 1:
        return method.nearest(queries)
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        return Neighbours.join([*pool.map(method.nearest, map(queries.take, shares))])
