"""A k-d tree whose leaves are tiles. All the queries go down it together, and it grows only where that pays."""

from __future__ import annotations

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.knn.cells import Cell, Cut
from mrclassify.knn.scan import Batch, Scanner, Tiles

KEPT_BYTES = 192 << 20  # tiles beyond this are made afresh for each batch of queries

_Visit = tuple[Cell, Ints, Floats]  # the queries that may have a neighbour in a cell, and their floors for it


class Tree:
    """Threads may search it at the same time: a cut, once recorded, never changes."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner, self._rows = scanner, scanner.views[0]
        self._root = Cell(np.arange(len(self._rows.points), dtype=np.int32))
        self._cuts: dict[Cell, Cut] = {}
        self._tiles: dict[Cell, Tiles] = {}
        self._kept_bytes = 0

    def search(self, batch: Batch) -> None:
        homes = self._search_homes(batch)
        batch.shortlist.tighten()
        self._search_beyond(homes, batch)

    def _search_homes(self, batch: Batch) -> dict[Cell, Ints]:
        """Scan the leaf that each query falls in, for a first reach. Returns the queries of each such leaf."""
        homes, fewest = {}, 2 * self._scanner.k
        # In many dimensions most queries go on to visit most leaves, so each cut costs them all one more visit.
        visits = len(batch) * self._scanner.costs.query * min(self._rows.points.columns / 100, 1) ** 2
        stack: list[tuple[Cell, Ints]] = [(self._root, np.arange(len(batch)))]
        while stack:
            cell, active = stack.pop()
            if not self._is_inner(cell) and not self._is_busy(cell, active, visits):
                homes[cell] = active
                self._scan(cell, batch, active)
                continue
            cut = self._cuts.get(cell) or self._record(cell, self._cut(cell))
            if min(len(cut.below.rows), len(cut.above.rows)) < fewest:  # too few to give a reach
                stack.append((max(cut.below, cut.above, key=lambda half: len(half.rows)), active))
                continue
            low = batch.views[0].points.column(cut.column, active) <= cut.middle
            stack += [visit for visit in ((cut.below, active[low]), (cut.above, active[~low])) if len(visit[1])]
        return homes

    def _search_beyond(self, homes: dict[Cell, Ints], batch: Batch) -> None:
        """Scan every other leaf that is within a query's reach."""
        away = np.ones(len(batch), bool)
        stack: list[_Visit] = [(self._root, np.arange(len(batch)), np.zeros(len(batch)))]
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
            else:
                self._scan(cell, batch, active)

    def _halves(self, visit: _Visit, batch: Batch) -> list[_Visit]:
        """The visits to the cell's halves, or none if it is better scanned whole."""
        cell, active, floors = visit
        costs, distance = self._scanner.costs, self._rows.distance
        is_inner = self._is_inner(cell)
        if not is_inner and not self._is_busy(cell, active):
            return []
        cut = self._cuts.get(cell) or (self._record(cell, self._cut(cell)) if is_inner else self._cut(cell))
        values, reach = batch.views[0].points.column(cut.column, active), batch.reach(0, active)
        if cut.column in cell.extents:
            floors = floors - cell.floor_terms(cut.column, values, distance)
        halves: list[_Visit] = []
        for half in cut.below, cut.above:
            higher = floors + half.floor_terms(cut.column, values, distance)
            near = (~(higher > reach)).nonzero()[0]  # after an overflow, inf - inf leaves NaN
            halves.append((half, active[near], higher[near]))
        if is_inner:
            return halves
        saving = costs.scan(len(cell.rows), len(active)) - sum(costs.scan(len(h.rows), len(a)) for h, a, _ in halves)
        pays = saving > costs.cell + (cell in self._tiles) * len(cell.rows) * costs.row
        return halves if pays and self._record(cell, cut) is cut else []

    def _is_inner(self, cell: Cell) -> bool:
        return cell in self._cuts or len(cell.rows) > self._scanner.largest_tile

    def _is_busy(self, cell: Cell, active: Ints, extra_cost: float = 0) -> bool:
        """Whether the cell has rows to spare, and so much work to do that a cut might pay."""
        costs = self._scanner.costs
        work = len(cell.rows) * costs.pair  # for each query
        has_spare_rows = len(cell.rows) >= 8 * self._scanner.k and work > 2 * costs.query
        return has_spare_rows and work * len(active) > 4 * costs.cell + extra_cost

    def _cut(self, cell: Cell) -> Cut:
        return Cut.through(cell, self._rows.points, self._rows.distance)

    def _record(self, cell: Cell, cut: Cut) -> Cut:
        """The cell's cut from now on: this one, unless another thread was first."""
        self._kept_bytes -= _bytes(self._tiles.pop(cell, {}))
        return self._cuts.setdefault(cell, cut)

    def _scan(self, cell: Cell, batch: Batch, active: Ints) -> None:
        kept = self._tiles.get(cell, {})
        tiles = kept.copy()
        self._scanner.scan(cell.rows, tiles, batch, active)
        if tiles != kept and self._kept_bytes < KEPT_BYTES:
            self._tiles[cell] = tiles
            self._kept_bytes += _bytes(tiles) - _bytes(kept)


def _bytes(tiles: Tiles) -> int:
    return sum(tile.nbytes for tile in tiles.values())
