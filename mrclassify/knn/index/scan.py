"""Scanning some rows for some queries: through ever wider sketches, if there are any, and then in full."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.knn.index.byte_product import LOADER, QUERIES_AT_ONCE
from mrclassify.knn.index.byte_tile import BYTES_GAIN, ByteTile, suits_bytes
from mrclassify.knn.index.costs import Costs
from mrclassify.knn.index.glance import glance
from mrclassify.knn.index.shortlist import Shortlist
from mrclassify.knn.index.sketch import Projection, View
from mrclassify.knn.index.tile import Estimates, Tile
from mrclassify.knn.points import Points
from mrclassify.summaries.runs import chunks

_MOST_SCORES = 1 << 20
_MOST_CELLS = 1 << 21
_CACHED_CELLS = 1 << 19
_MOST_ROWS = 1 << 13

_FAR = 2.0**10  # times a tile's radius
_LARGEST_RADIUS = 1e30  # beyond it, the rows may be what overflows
_MOST_GLANCES = 2
_LEAST_BYTE_ROWS = 512
_LEAST_BYTE_QUERIES = 192  # to pay for making a tile
_BYTES_ON_TRUST = 5e5  # the nanoseconds that bytes may lose before they are given up

Tiles = dict[tuple[int, type], Tile]  # the same rows in each view and type that has been needed so far


@frozen
class QueryBatch:
    """The queries of one search, in each view, with their shortlist."""

    views: list[View]
    shortlist: Shortlist
    far: NDArray[np.bool_]  # (queries,): those found to lie too far from the rows for float32

    def __len__(self) -> int:
        return len(self.shortlist.reach)

    def effort(self, queries: Ints) -> int:
        """Count these queries, each far one as the many ordinary ones that take as long to scan."""
        return len(queries) + 15 * int(np.count_nonzero(self.far[queries]))

    def reach(self, view: int, queries: Ints) -> Floats:
        return self.views[view].highest_floors(queries, self.shortlist.reach[queries])


class Scanner:
    def __init__(self, rows: View, k: int, projection: Projection | None) -> None:
        self.k, self.projection = k, projection
        self.views = self._views(rows)
        self._full = len(self.views) - 1  # the view of the full rows
        self.costs = Costs.of(self.views[max(self._full - 1, 0)])  # of the view in which most work is done
        self.full_costs = Costs.of(rows)
        self._bytes_saved = _BYTES_ON_TRUST
        self.largest_tile = min(_MOST_CELLS // max(rows.points.columns, 1), max(_MOST_ROWS, 4 * k))

    def batch(self, queries: Points, shortlist: Shortlist) -> QueryBatch:
        return QueryBatch(self._views(View(queries, self.views[-1].distance)), shortlist, np.zeros(len(queries), bool))

    def search(self, batch: QueryBatch) -> None:
        """Scan every row, and keep nothing for later."""
        rows, active = self.views[-1].points, np.arange(len(batch))
        if len(batch) <= _MOST_GLANCES and len(rows) > self.k:
            active = active[[not self._glance(batch, query) for query in range(len(batch))]]
        # For a few queries, making the tiles is most of the work, and goes fastest within the cache.
        size = min(max(_CACHED_CELLS // max(rows.columns, 1), 8 * len(batch), 4 * self.k), self.largest_tile)
        for chunk in chunks(len(rows) if len(active) else 0, 1, size):
            self.scan(np.arange(chunk.start, chunk.stop), {}, batch, active)

    def _glance(self, batch: QueryBatch, query: int) -> bool:
        """Answer one query without tiles, unless that leaves too many rows to measure."""
        floors, ceilings = glance(self.views[-1], batch.views[-1].points.take(slice(query, query + 1)))
        batch.shortlist.limit(np.array([query]), np.partition(ceilings, self.k - 1)[self.k - 1 : self.k])
        rows = np.flatnonzero(floors <= batch.shortlist.reach[query])
        if is_answered := len(rows) <= len(floors) // 8 + self.k:
            batch.shortlist.accept(np.full(len(rows), query), rows)
        return is_answered

    def scan(self, rows: Ints, tiles: Tiles, batch: QueryBatch, active: Ints, may_cut: bool = False) -> Ints:
        """Offer the shortlist each pair of these rows and queries that may be within reach. Fills in `tiles`.

        If the rows may be cut, the queries that need smaller tiles are left undone, and returned.
        """
        is_far = batch.far[active]
        for_smaller, for_finer, active = [active[:0]], [active[is_far]], active[~is_far]
        if self._full and np.isfinite(batch.shortlist.reach[active[:1]]).all():  # sketches need a reach to compare with
            for view in range(self._full - 1):
                active = self._filter_queries(view, rows, tiles, batch, active)
            active = self._measure_scattered(self._full - 1, rows, tiles, batch, active)
        if self._bytes_pay(len(rows), len(active)):
            active = self._scan_bytes(rows, tiles, batch, active)
        shortlist, costs = batch.shortlist, self.full_costs
        for estimates in self._estimates(self._full, rows, tiles, batch, active):
            places, crowded = shortlist.admitted(estimates, estimates.stacks / 2)
            if np.count_nonzero(crowded) * len(rows) * costs.measure / 4 < 2 * costs.cell + len(rows) * costs.row:
                shortlist.add(estimates, places)
                continue
            shortlist.add(estimates, places, crowded)
            radius = tiles[self._full, np.float32].radius
            far = (estimates.slacks > _FAR * estimates.error * radius) & (0 < radius < _LARGEST_RADIUS)
            blurred = estimates.are_blurred(shortlist.reach[estimates.queries]) & ~far & may_cut
            batch.far[estimates.queries[crowded & far]] = True
            for_smaller.append(estimates.queries[crowded & blurred])
            for_finer.append(estimates.queries[crowded & ~blurred])
        self._scan_crowded(rows, tiles, batch, np.concatenate(for_finer))
        return np.concatenate(for_smaller)

    def _scan_crowded(self, rows: Ints, tiles: Tiles, batch: QueryBatch, active: Ints) -> None:
        if len(active):
            tile = self._tile(self._full, rows, tiles, batch, np.float64)
            active = batch.shortlist.add_whole(active, tile.rows, *tile.bounds(batch.views[-1].points, active))
        for estimates in self._estimates(self._full, rows, tiles, batch, active, np.float64):
            batch.shortlist.add_crowded(estimates)

    def _bytes_pay(self, rows: int, queries: int) -> bool:
        is_large = rows >= max(_LEAST_BYTE_ROWS, 16 * self.k) and queries >= _LEAST_BYTE_QUERIES
        suits = is_large and self._bytes_saved > 0 and suits_bytes(self.views[-1])
        return suits and LOADER.kernel_for(int(self.full_costs.scan(rows, queries))) is not None

    def _scan_bytes(self, rows: Ints, tiles: Tiles, batch: QueryBatch, active: Ints) -> Ints:
        """Scan a tile of bytes. Returns the queries for which it is too rough."""
        costs, is_new = self.full_costs, (self._full, np.int8) not in tiles
        tile = self._tile(self._full, rows, tiles, batch, np.int8)
        most = max(costs.scan(len(rows), 1) / costs.measure, 12 * self.k)
        size = max(_MOST_SCORES // len(rows) // QUERIES_AT_ONCE, 1) * QUERIES_AT_ONCE
        left = [active[:0]]
        for start in range(0, len(active), size):
            if self._bytes_saved <= 0:
                return np.concatenate([*left, active[start:]])
            estimates = tile.estimates(batch.views[-1].points, active[start : start + size])
            places, crowded = batch.shortlist.admitted(estimates, min(most, estimates.stacks / 2))
            batch.shortlist.add(estimates, places, crowded)
            left.append(estimates.queries[crowded])
            spared = (int(np.sum(~crowded)) - len(crowded) / BYTES_GAIN) * len(rows) * costs.pair * tile.varying_share
            extra_pairs = max(len(places) - self.k * len(crowded), 0)
            self._bytes_saved += spared - extra_pairs * costs.measure / 3 - len(crowded) * costs.query
        self._bytes_saved -= is_new * len(rows) * costs.row
        return np.concatenate(left)

    def _filter_queries(self, view: int, rows: Ints, tiles: Tiles, batch: QueryBatch, active: Ints) -> Ints:
        """Keep the queries that have some row within reach in this sketch."""
        left = [active[:0]]
        for estimates in self._estimates(view, rows, tiles, batch, active):
            left.append(estimates.queries[estimates.any_within(batch.reach(view, estimates.queries))])
        return np.concatenate(left)

    def _measure_scattered(self, view: int, rows: Ints, tiles: Tiles, batch: QueryBatch, active: Ints) -> Ints:
        """Measure the pairs that this sketch admits. Returns the queries with so many that a full tile is quicker."""
        costs, left = self.full_costs, [active[:0]]
        for estimates in self._estimates(view, rows, tiles, batch, active):
            reach = batch.reach(view, estimates.queries)
            places = estimates.stacks_within(reach)
            if (self._full, np.float32) in tiles or 2 * len(places) * costs.measure > len(rows) * costs.row:
                owners = places % len(reach)
                too_many = min(costs.scan(len(rows), 1) / costs.measure, estimates.stacks / 2)
                crowded = np.bincount(owners, minlength=len(reach)) > too_many
                places = places[~crowded[owners]]
                left.append(estimates.queries[crowded])
            batch.shortlist.measure(estimates.pairs(places, reach))
        return np.concatenate(left)

    def _estimates(
        self, view: int, rows: Ints, tiles: Tiles, batch: QueryBatch, active: Ints, kind: type = np.float32
    ) -> Iterator[Estimates]:
        queries = batch.views[view].points
        for chunk in chunks(len(active), len(rows) + queries.columns, _MOST_SCORES):
            yield self._tile(view, rows, tiles, batch, kind).estimates(queries, active[chunk])

    def _tile(self, view: int, rows: Ints, tiles: Tiles, batch: QueryBatch, kind: type) -> Tile:
        """Get a tile of int8, float32 or float64, making it if need be. The last is for counting crowds."""
        if (view, kind) not in tiles:
            points, distance = self.views[view].points, self.views[view].distance
            if kind is np.float64:
                tiles[view, kind] = Tile(points, batch.shortlist.shard.in_order(rows), distance, self.k, np.float64)
            else:
                tiles[view, kind] = (ByteTile if kind is np.int8 else Tile)(points, rows, distance, self.k, np.float32)
        return tiles[view, kind]

    def _views(self, full: View) -> list[View]:
        return [*self.projection.sketch(full), full] if self.projection else [full]
