"""Scanning a shard that has text or sparse rows, beside any other columns.

Any number of rows can tie there, as when a query shares no word with them. Such a *crowd* is not measured pair by
pair. If a pair's floor and ceiling lie within one tie, so does its exact distance, and the pair is only counted.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.knn.distance import Precision
from mrclassify.knn.index.products import BagColumn, BagTile
from mrclassify.knn.index.shard import Shard
from mrclassify.knn.index.shortlist import MOST_PAIRS, Shortlist
from mrclassify.knn.index.tile import Estimates, Tile, layers_for
from mrclassify.knn.points import Points
from mrclassify.summaries.neighbours import Neighbours, sort_keys, tie_bounds
from mrclassify.summaries.runs import changes, weighed_chunks

_MOST_ROWS = 1 << 13
_MOST_CELLS = 1 << 22
_MOST_SCORES = 1 << 20  # counting each shared term as one more
_FLOAT32_NORM = 1e30  # sums of anything larger could overflow
_ROUNDING = 2.0**-44  # more than that of an exact distance, which is added up pairwise


@dataclass(frozen=True)
class SparseScan:
    shard: Shard  # in order of label and id
    k: int

    @np.errstate(all="ignore")
    def nearest(self, queries: Points) -> Neighbours:
        rows = len(self.shard.labels)
        if not (rows and len(queries)):
            return self.shard.neighbours(self.k, len(queries), np.empty(0, int), np.empty(0, int), np.empty(0))
        search = _Search(self.shard, queries, self.k)
        size = max(min(_MOST_ROWS, _MOST_CELLS // max(queries.columns, 1)), 4 * self.k)
        tiles = -(-rows // size)
        for first in range(tiles):  # each tile takes rows of every label, so that the first gives a close reach
            search.scan(np.arange(first, rows, tiles))
        return search.neighbours()


class _Search(Shortlist):
    def __init__(self, shard: Shard, queries: Points, k: int) -> None:
        super().__init__(shard, shard.comparable(replace(queries, bags=())), k)
        columns = zip(shard.bags, queries.bags, shard.bag_weights, strict=True)
        self._columns = [BagColumn(rows, own, shard.rows.distance.power, weight) for rows, own, weight in columns]
        self._work = 1 + sum((column.shared for column in self._columns), np.zeros(len(queries)))
        largest = max(norms.max() for column in self._columns for norms in (column.row_norms, column.query_norms))
        self._precision: Precision = np.float32 if largest < _FLOAT32_NORM else np.float64
        self._crowds: list[tuple[np.ndarray, ...]] = []  # keys, labels, counts, and any fractional weights

    def scan(self, rows: Ints) -> None:
        crowded = []
        for estimates in self._estimates(rows, np.arange(len(self.reach)), self._precision):
            places = self.admitted(estimates)
            owners = places % len(estimates.queries)
            many = np.bincount(owners, minlength=len(estimates.queries)) > max(estimates.stacks // 4, 2 * self._k)
            self.offer(estimates.pairs(places[~many[owners]], self.reach[estimates.queries]))
            crowded.append(estimates.queries[many])
        for estimates in self._estimates(rows, np.concatenate(crowded), np.float64):
            self.add_estimates(self._without_crowds(estimates))

    def neighbours(self) -> Neighbours:
        self._count_crowds()
        return super().neighbours()

    def _estimates(self, rows: Ints, active: Ints, precision: Precision) -> Iterator[Estimates]:
        """Add up the estimates of each bag and of the other columns, for a chunk of the queries at a time."""
        if not len(active):
            return
        layers, others = layers_for(len(rows), self._k), self._shard.rows
        width = len(rows) + -len(rows) % layers
        tiles = [BagTile(column, rows, width, precision) for column in self._columns]
        tile = Tile(others.points, rows, others.distance, self._k, precision) if others.points.columns else None
        for chunk in weighed_chunks(self._work[active] * width + others.points.columns, _MOST_SCORES):
            queries = active[chunk]
            scores, bases, slacks, error = tiles[0].estimates(queries)
            parts = [each.estimates(queries) for each in tiles[1:]]
            if tile:
                own = tile.estimates(self._queries, queries)
                parts.append((own.scores.reshape(width, -1).T, own.bases, own.slacks, own.error))
            for part in parts:
                scores += part[0]
                bases, slacks, error = bases + part[1], slacks + part[2], max(error, part[3])
            spare = 1 + len(parts)  # pays for adding the parts
            stacked = scores.reshape(len(queries), layers, -1).transpose(1, 2, 0)
            yield Estimates(rows, queries, stacked, bases, slacks * spare, error * spare)

    def _without_crowds(self, estimates: Estimates) -> Estimates:
        """Count the rows that surely tie with each query's k-th in this tile. The first k stay, to be named."""
        ties = np.abs(estimates.kth_ceilings(self._k))
        self.limit(estimates.queries, ties)
        low, high = tie_bounds(ties)
        lowest, highest = estimates.scores_within(low * (1 + _ROUNDING), high * (1 - _ROUNDING))
        scores = estimates.scores.transpose(2, 0, 1).reshape(len(ties), -1)[:, : len(estimates.rows)]
        tied = (scores > lowest[:, None]) & (scores < highest[:, None])
        tied &= np.cumsum(tied, axis=1, dtype=np.int32) > self._k
        np.copyto(scores, np.inf, where=tied)

        labels = self._shard.labels[estimates.rows]
        firsts = np.flatnonzero(changes(labels))
        amounts = (each[estimates.rows] for each in (self._shard.counts, self._shard.fractional) if each is not None)
        totals = [np.add.reduceat(tied * each, firsts, axis=1) for each in amounts]
        owners, runs = totals[0].nonzero()
        keys = sort_keys(estimates.queries, ties)[owners]
        self._crowds.append((keys, labels[firsts[runs]], *(each[owners, runs] for each in totals)))
        if sum(len(crowd[0]) for crowd in self._crowds) > MOST_PAIRS:
            self._count_crowds()
        return replace(estimates)  # which finds the least of each stack again

    def _count_crowds(self) -> None:
        if self._crowds:
            keys, labels, counts, *weights = map(np.concatenate, zip(*self._crowds, strict=True))
            self.count(Neighbours.of(self._k, len(self.reach), keys, labels, counts, None, *weights))
            self._crowds = []

    def _distances(self, queries: Ints, rows: Ints) -> Floats:
        return sum((column.between(rows, queries) for column in self._columns), super()._distances(queries, rows))
