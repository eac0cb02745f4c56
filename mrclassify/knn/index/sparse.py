"""Scanning a shard that has text or sparse rows, beside any other columns."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.knn.distance import Precision
from mrclassify.knn.index.products import BagColumn, BagTile
from mrclassify.knn.index.shard import Shard
from mrclassify.knn.index.shortlist import Shortlist
from mrclassify.knn.index.tile import Estimates, Tile, layers_for
from mrclassify.knn.points import Points
from mrclassify.summaries.neighbours import Neighbours
from mrclassify.summaries.runs import weighed_chunks

_MOST_ROWS = 1 << 13
_MOST_CELLS = 1 << 22
_MOST_SCORES = 1 << 20  # counting each shared term as one more
_FLOAT32_NORM = 1e30  # sums of anything larger could overflow


@frozen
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

    def scan(self, rows: Ints) -> None:
        crowded = []
        for estimates in self._estimates(rows, np.arange(len(self.reach)), self._precision):
            places, many = self.admitted(estimates, estimates.stacks // 4)
            self.add(estimates, places, many)
            crowded.append(estimates.queries[many])
        for estimates in self._estimates(rows, np.concatenate(crowded), np.float64):
            self.add_crowded(estimates)

    def _estimates(self, rows: Ints, active: Ints, precision: Precision) -> Iterator[Estimates]:
        """Add up the estimates of each bag and of the other columns, for a chunk of the queries at a time."""
        if not len(active):
            return
        layers, others = layers_for(len(rows), self._k), self.shard.rows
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

    def _distances(self, queries: Ints, rows: Ints) -> Floats:
        return sum((column.between(rows, queries) for column in self._columns), super()._distances(queries, rows))
