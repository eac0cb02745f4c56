"""Scanning some rows for some queries: through ever wider sketches, if there are any, and then in full."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.knn.distance import Precision
from mrclassify.knn.index.costs import Costs
from mrclassify.knn.index.shortlist import Shortlist
from mrclassify.knn.index.sketch import Projection, View
from mrclassify.knn.index.tile import Estimates, Tile
from mrclassify.knn.points import Points
from mrclassify.summaries.runs import chunks

_MOST_SCORES = 1 << 20
_MOST_CELLS = 1 << 21
_CACHED_CELLS = 1 << 19
_MOST_ROWS = 1 << 13

Tiles = dict[int, Tile]  # the same rows in each view that has been needed so far


@dataclass(frozen=True)
class QueryBatch:
    """The queries of one search, in each view, with their shortlist."""

    views: list[View]
    shortlist: Shortlist

    def __len__(self) -> int:
        return len(self.shortlist.reach)

    def reach(self, view: int, queries: Ints) -> Floats:
        return self.views[view].highest_floors(queries, self.shortlist.reach[queries])


class Scanner:
    def __init__(self, rows: View, k: int, projection: Projection | None) -> None:
        self.k, self.projection = k, projection
        self.views = self._views(rows)
        self._full = len(self.views) - 1  # the view of the full rows
        self.costs = Costs.of(self.views[max(self._full - 1, 0)])  # of the view in which most work is done
        self.largest_tile = min(_MOST_CELLS // max(rows.points.columns, 1), max(_MOST_ROWS, 4 * k))

    def batch(self, queries: Points, shortlist: Shortlist) -> QueryBatch:
        return QueryBatch(self._views(View(queries, self.views[-1].distance)), shortlist)

    def search(self, batch: QueryBatch) -> None:
        """Scan every row, and keep nothing for later."""
        rows = self.views[-1].points
        # For a few queries, making the tiles is most of the work, and goes fastest within the cache.
        size = min(max(_CACHED_CELLS // max(rows.columns, 1), 8 * len(batch), 4 * self.k), self.largest_tile)
        for chunk in chunks(len(rows), 1, size):
            self.scan(np.arange(chunk.start, chunk.stop), {}, batch, np.arange(len(batch)))

    def scan(self, rows: Ints, tiles: Tiles, batch: QueryBatch, active: Ints) -> None:
        """Offer the shortlist each pair of these rows and queries that may be within reach. Fills in `tiles`."""
        if self._full and np.isfinite(batch.shortlist.reach[active[0]]):  # sketches need a reach to compare with
            for view in range(self._full - 1):
                active = self._filter_queries(view, rows, tiles, batch, active)
            active = self._measure_scattered(self._full - 1, rows, tiles, batch, active)
        for estimates in self._estimates(self._full, rows, tiles, batch, active):
            if not batch.shortlist.add_estimates(estimates):
                finer = tiles[self._full] = self._tile(self._full, rows, np.float64)
                batch.shortlist.add_estimates(finer.estimates(batch.views[-1].points, estimates.queries))

    def _filter_queries(self, view: int, rows: Ints, tiles: Tiles, batch: QueryBatch, active: Ints) -> Ints:
        """Keep the queries that have some row within reach in this sketch."""
        left = [active[:0]]
        for estimates in self._estimates(view, rows, tiles, batch, active):
            left.append(estimates.queries[estimates.any_within(batch.reach(view, estimates.queries))])
        return np.concatenate(left)

    def _measure_scattered(self, view: int, rows: Ints, tiles: Tiles, batch: QueryBatch, active: Ints) -> Ints:
        """Measure the pairs that this sketch admits. Returns the queries with so many that a full tile is quicker."""
        costs, left = Costs.of(self.views[-1]), [active[:0]]
        for estimates in self._estimates(view, rows, tiles, batch, active):
            reach = batch.reach(view, estimates.queries)
            places = estimates.stacks_within(reach)
            if self._full in tiles or 2 * len(places) * costs.measure > len(rows) * costs.row:
                owners = places % len(reach)
                too_many = min(costs.scan(len(rows), 1) / costs.measure, estimates.stacks / 2)
                crowded = np.bincount(owners, minlength=len(reach)) > too_many
                places = places[~crowded[owners]]
                left.append(estimates.queries[crowded])
            batch.shortlist.measure(estimates.pairs(places, reach))
        return np.concatenate(left)

    def _estimates(self, view: int, rows: Ints, tiles: Tiles, batch: QueryBatch, active: Ints) -> Iterator[Estimates]:
        queries = batch.views[view].points
        for chunk in chunks(len(active), len(rows) + queries.columns, _MOST_SCORES):
            if view not in tiles:
                tiles[view] = self._tile(view, rows, np.float32)
            yield tiles[view].estimates(queries, active[chunk])

    def _tile(self, view: int, rows: Ints, precision: Precision) -> Tile:
        return Tile(self.views[view].points, rows, self.views[view].distance, self.k, precision)

    def _views(self, full: View) -> list[View]:
        return [*self.projection.sketch(full), full] if self.projection else [full]
