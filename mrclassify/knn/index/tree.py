"""A k-d tree whose leaves are tiles. All the queries go down it together, and it grows only where that pays.

A query's floor for a cell adds up one term for each column cut so far. A deeper cut in the same column swaps that
term for one no smaller, so the sum's rounding stays a small part of it, which the shortlist allows for.
"""

from functools import cached_property

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.knn.index.cells import Cell, Cut
from mrclassify.knn.index.scan import QueryBatch, Scanner, Tiles
from mrclassify.knn.points import Points

KEPT_BYTES = 160 << 20  # tiles beyond this are rebuilt for each batch of queries

_Visit = tuple[Cell, Ints, Floats]  # the queries that may have a neighbour in a cell, and their floors for it


class Tree:
    """Threads may search it at the same time: a cut, once recorded, never changes."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner, self._rows = scanner, scanner.views[0]
        self._cuts: dict[Cell, Cut] = {}
        self._tiles: dict[Cell, Tiles] = {}
        self._kept_bytes = 0

    @cached_property
    def _root(self) -> Cell:
        root = Cell.of_all(self._rows.points)
        stack = [root]
        while stack:
            cell = stack.pop()
            if cell.size > self._scanner.largest_tile:
                cut = self._record(cell, self._cut(cell))
                stack += [cut.below, cut.above]
                del cell.rows  # it is never scanned whole, and every level of the tree would list all the rows
        return root

    def search(self, batch: QueryBatch, active: Ints | None = None) -> None:
        """Search for these queries of the batch, or for all."""
        active = np.arange(len(batch)) if active is None else active
        root = self._root  # two threads may each make one at first
        homes = self._search_homes(root, batch, active)
        batch.shortlist.tighten()
        self._search_beyond(root, homes, batch, active)

    def _search_homes(self, root: Cell, batch: QueryBatch, active: Ints) -> dict[Cell, Ints]:
        """Scan the leaf that each query falls in, for a first reach. Returns the queries of each such leaf."""
        homes, fewest = {}, 2 * self._scanner.k
        # In many dimensions most queries go on to visit most leaves, so each cut costs them all one more visit.
        visits = len(active) * self._scanner.costs.query * min(self._rows.points.columns / 100, 1) ** 2
        stack: list[tuple[Cell, Ints]] = [(root, active)]
        while stack:
            cell, active = stack.pop()
            if cell not in self._cuts and not self._is_busy(cell, len(active), visits):
                left = self._scan(cell, batch, active)
                homes[cell] = np.setdiff1d(active, left, assume_unique=True) if len(left) else active
                if not len(active := left):
                    continue
            cut = self._cuts.get(cell) or self._record(cell, self._cut(cell))
            if min(cut.below.size, cut.above.size) < fewest:  # too few to give a reach
                stack.append((max(cut.below, cut.above, key=lambda half: half.size), active))
                continue
            low = batch.views[0].points.column(cut.column, active) <= cut.middle
            stack += [visit for visit in ((cut.below, active[low]), (cut.above, active[~low])) if len(visit[1])]
        return homes

    def _search_beyond(self, root: Cell, homes: dict[Cell, Ints], batch: QueryBatch, active: Ints) -> None:
        """Scan every other leaf that is within a query's reach."""
        away = np.ones(len(batch), bool)
        stack: list[_Visit] = [(root, active, np.zeros(len(active)))]
        while stack:
            cell, active, floors = stack.pop()
            if cell in homes:
                away[homes[cell]] = False
                others = away[active]
                away[homes[cell]] = True
                active, floors = active[others], floors[others]
            if not len(active):
                continue
            if halves := self._halves((cell, active, floors), batch):
                stack += halves
            elif len(left := self._scan(cell, batch, active)):
                undone = np.isin(active, left)
                cut = self._record(cell, self._cut(cell))
                stack += self._divided((cell, active[undone], floors[undone]), cut, batch)

    def _halves(self, visit: _Visit, batch: QueryBatch) -> list[_Visit]:
        """The visits to the cell's halves, or none if it is better scanned whole."""
        cell, active, _ = visit
        if cut := self._cuts.get(cell):
            return self._divided(visit, cut, batch)
        effort, far = batch.effort(active), active[batch.far[active]]
        if not self._is_busy(cell, effort):
            return []
        cut = self._cut(cell, batch.views[0].points.take(far[:: len(far) // 32 + 1]) if len(far) else None)
        costs = self._scanner.costs
        halves = self._divided(visit, cut, batch)
        saving = costs.scan(cell.size, effort) - sum(
            costs.scan(half.size, batch.effort(near)) for half, near, _ in halves
        )
        pays = saving > costs.cell + (cell in self._tiles) * cell.size * costs.row
        return halves if pays and self._record(cell, cut) is cut else []

    def _divided(self, visit: _Visit, cut: Cut, batch: QueryBatch) -> list[_Visit]:
        cell, active, floors = visit
        distance = self._rows.distance
        values, reach = batch.views[0].points.column(cut.column, active), batch.reach(0, active)
        if cut.column in cell.extents:
            floors = floors - cell.floor_terms(cut.column, values, distance)
        halves: list[_Visit] = []
        for half in cut.below, cut.above:
            higher = floors + half.floor_terms(cut.column, values, distance)
            near = (~(higher > reach)).nonzero()[0]  # after an overflow, inf - inf leaves NaN
            halves.append((half, active[near], higher[near]))
        return halves

    def _is_busy(self, cell: Cell, queries: int, extra_cost: float = 0) -> bool:
        """Whether the cell has rows to spare, and so much work to do that a cut might pay."""
        costs = self._scanner.costs
        work = cell.size * costs.pair  # for each query
        has_spare_rows = cell.size >= 8 * self._scanner.k and work > 2 * costs.query
        return has_spare_rows and work * queries > 4 * costs.cell + extra_cost

    def _cut(self, cell: Cell, far: Points | None = None) -> Cut:
        return Cut.through(cell, self._rows.points, self._rows.distance, far)

    def _record(self, cell: Cell, cut: Cut) -> Cut:
        """Record a cell's cut, unless another thread was first. Returns the recorded cut."""
        self._kept_bytes -= _bytes(self._tiles.pop(cell, {}))
        return self._cuts.setdefault(cell, cut)

    def _scan(self, cell: Cell, batch: QueryBatch, active: Ints) -> Ints:
        """Scan a leaf. Returns the queries that were left undone because it must be cut for them."""
        kept = self._tiles.get(cell, {})
        tiles = kept.copy()
        left = self._scanner.scan(cell.rows, tiles, batch, active, may_cut=cell.size >= 8 * self._scanner.k)
        if tiles != kept and self._kept_bytes < KEPT_BYTES:
            self._tiles[cell] = tiles
            self._kept_bytes += _bytes(tiles) - _bytes(kept)
        return left


def _bytes(tiles: Tiles) -> int:
    return sum(tile.nbytes for tile in tiles.values())
