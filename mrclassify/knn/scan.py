"""Passing tiles of rows through a shortlist, and what that costs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from mrclassify.block import Ints
from mrclassify.knn.distance import Distance, Precision
from mrclassify.knn.points import Points, chunks
from mrclassify.knn.shortlist import Shortlist
from mrclassify.knn.tile import Tile

_MOST_SCORES = 1 << 20
_MOST_CELLS = 1 << 19
_MOST_ROWS = 1 << 13


@dataclass(frozen=True)
class Costs:
    """Rough nanoseconds on one core. They only steer between exact methods, and only their ratios matter."""

    pair: float  # to estimate one distance
    query: float  # to bring one query to one tile
    row: float  # to put one row in a tile
    measure: float  # to shortlist one pair and find its exact distance
    tree: float = 150  # to take one row down to its leaf
    cell: float = 200_000  # for Python to make and to visit one cell of a tree

    @classmethod
    def of(cls, numeric: int, categorical: int, power: int) -> Self:
        columns = numeric + categorical
        pair = 0.12 + numeric * (0.018 if power == 2 else 0.25) + categorical * 0.08
        return cls(pair, query=50 + 1.5 * columns, row=20 + 2 * columns, measure=100 + 1.2 * columns)

    def scan(self, rows: int, queries: int) -> float:
        return queries * (rows * self.pair + self.query)


class Scanner:
    def __init__(self, rows: Points, distance: Distance, k: int) -> None:
        self.rows, self.distance, self.k = rows, distance, k
        categorical = rows.categories.shape[1]
        self.costs = Costs.of(rows.columns - categorical, categorical, distance.power)
        self.largest_tile = max(min(_MOST_CELLS // max(rows.columns, 1), _MOST_ROWS), 512, 4 * k)

    def tile(self, rows: Ints, precision: Precision = np.float32) -> Tile:
        """rows: their numbers, in rising order."""
        adjacent = rows[-1] - rows[0] == len(rows) - 1
        points = self.rows.take(slice(rows[0], rows[-1] + 1) if adjacent else rows)
        return Tile(points, rows, self.distance, self.k, precision)

    def scan(self, tile: Tile, queries: Points, active: Ints, shortlist: Shortlist) -> Tile:
        """Sift the pairs of the tile's rows and the active queries. Returns the tile, or a finer one that served."""
        for chunk in chunks(len(active), len(tile.rows) + queries.columns, _MOST_SCORES):
            points = queries.take(active[chunk])
            while not shortlist.sift(tile.estimates(points, active[chunk])):
                tile = self.tile(tile.rows, np.float64)
        return tile

    def search(self, queries: Points, shortlist: Shortlist) -> None:
        """Scan every row, and keep nothing for later."""
        for chunk in chunks(len(self.rows), 1, self.largest_tile):
            self.scan(self.tile(np.arange(chunk.start, chunk.stop)), queries, np.arange(len(queries)), shortlist)
