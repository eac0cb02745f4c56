"""A compiled k-d tree, for rows that spread in so few dimensions that its tiny leaves beat tiles.

It holds the rows unscaled, and measures them with the exact distance's own terms, so no offset costs it any digits.
A box's floor has the same terms for the box's nearest point, and rounding keeps order. Only the order of the
additions differs, which the shortlist's margin allows for.
"""

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.knn.index.costs import Costs
from mrclassify.knn.index.scan import QueryBatch
from mrclassify.knn.index.shortlist import MOST_PAIRS
from mrclassify.knn.index.sketch import View
from mrclassify.knn.index.tree import Tree
from mrclassify.knn.points import Points
from mrclassify.machine_code import Kernel, Loader, Program
from mrclassify.summaries.runs import chunks, spans, stable_order

# Its sizes are the nanoseconds that the tree might save.
LOADER = Loader(Program("mrclassify.knn.index.kd_kernel", load_from=5e6, compile_from=3e7, unstored_from=3e9))

_MOST_CELLS = 1 << 24  # the tree keeps a float64 copy of the rows
_MOST_COLUMNS = 64  # and reads all the columns of each row that it meets, one at a time
_MOST_K = 256  # it keeps each query's rows in a sorted list
_CACHED_CELLS = 1 << 17
_STACK = 256
_TRIAL_ROWS = 2048
_TRIAL_QUERIES = 32
_BREAK_EVEN = {1: 25_000, 2: 7_000}  # by power: tiles win if a query takes more nanoseconds, for a small k
_LEAST_SCAN = 1500  # nanoseconds, to sort and shortlist one query's estimates


class KdTree:
    def __init__(self, rows: View, k: int, kernel: Kernel, tiles: Tree | None = None) -> None:
        """tiles: searches for the queries that this tree gives up on. Only a trial can do without."""
        self._k, self._kernel, self._tiles = k, kernel, tiles
        self._scale, self._power = np.ascontiguousarray(rows.distance.scale, np.float64), rows.distance.power
        self._table = np.array(rows.points.take(slice(None)).numbers, np.float64, order="C")
        count, width = self._table.shape
        self._numbers, nodes = np.arange(count, dtype=np.int32), np.empty((2 * count + 1, 4), np.int32)
        scratch = np.empty(_STACK, np.int32), np.empty(count, np.int32)
        size = kernel.call("grow", self._table, self._numbers, count, width, self._scale, nodes, *scratch)
        self._nodes, self._boxes = nodes[:size].copy(), np.empty((size, 2, width))
        kernel.call("enclose", self._table, width, self._nodes, size, self._boxes)
        self._fair_work = int(_BREAK_EVEN[self._power] * (0.9 + k / 50) / (1.5 + 0.4 * width))

    def search(self, batch: QueryBatch) -> None:
        queries, widening = batch.views[-1].points, np.array(batch.shortlist.widening)
        active, costly = np.arange(len(batch)), []
        for room in (4 * self._k + 20, 16 * self._k + 200):  # the second is for the queries with many ties
            sizes = np.empty(len(active), np.int32)
            for chunk in chunks(len(active), room, 2 * MOST_PAIRS):
                found, sizes[chunk], _ = self._listed(queries.take(active[chunk]), room, widening, 30 * self._fair_work)
                listed = np.maximum(sizes[chunk], 0)
                rows = self._numbers.take(found.take(spans(np.arange(len(found)) * room, listed)))
                batch.shortlist.accept(active[chunk].repeat(listed), rows)
            costly.append(active[sizes == -2])
            active = active[sizes == -1]
        if len(left := np.sort(np.concatenate([active, *costly]))):
            assert self._tiles is not None
            self._tiles.search(batch, left)

    def beats_tiles(self, queries: Points, growth: float = 1) -> bool:
        """Whether it answers these few quickly, even if each took `growth` times the work."""
        *_, work = self._listed(queries, self._k, np.array([1.0, 0.0]), 4 * self._fair_work)
        return work * growth <= len(queries) * self._fair_work

    def _listed(self, queries: Points, room: int, widening: Floats, most_work: int) -> tuple[Ints, Ints, int]:
        """Run the kernel's search. Returns places in the table (queries, room), how many each has, and the work."""
        numbers = np.ascontiguousarray(queries.numbers, np.float64)
        order = _grid_order(numbers * self._scale) if self._table.size > _CACHED_CELLS else np.arange(len(numbers))
        found, sizes = np.empty((len(numbers), room), np.int32), np.empty(len(numbers), np.int32)
        tree = self._table, self._table.shape[1], self._nodes, self._boxes, self._scale, self._power
        asked = numbers, order.astype(np.int32), len(numbers), self._k, widening, most_work
        scratch = np.empty(room), np.empty(_STACK, np.int32), np.empty(_STACK)
        return found, sizes, self._kernel.call("search", *tree, *asked, room, found, sizes, *scratch)


def quick_kd_tree(rows: View, queries: Points, asked: int, k: int, tiles: Tree) -> KdTree | None:
    """Build the tree, if so many queries could pay for it and it answers these few quickly. Try a small one first."""
    count, columns = len(rows.points), rows.points.columns
    if rows.points.categories.size or columns > _MOST_COLUMNS or count * columns > _MOST_CELLS or k > _MOST_K:
        return None
    # In nanoseconds: what it saves beside a tree of tiles, against copying its cells. A trial must be cheap, too.
    saving, scans = 4000 * asked + 50 * count, Costs.of(rows).scan(count, asked)
    if saving < 3 * count * columns or scans < 200 * _TRIAL_ROWS * columns:
        return None
    if not (kernel := LOADER.kernel_for(saving)):
        return None
    queries = queries.take(slice(_TRIAL_QUERIES))
    handicap = max(_BREAK_EVEN[rows.distance.power] / (_LEAST_SCAN + 3 * scans / asked), 1)  # few rows are soon scanned
    if count > 2 * _TRIAL_ROWS:
        small = KdTree(View(rows.points.sample(_TRIAL_ROWS), rows.distance), k, kernel)
        if not small.beats_tiles(queries, growth=handicap * (count / _TRIAL_ROWS) ** 0.1):
            return None
    tree = KdTree(rows, k, kernel, tiles)
    return tree if tree.beats_tiles(queries, handicap) else None


@np.errstate(all="ignore")
def _grid_order(points: Floats) -> Ints:
    """An order that keeps near points together, so that one query leaves in the cache what the next one needs."""
    sample = points[:: len(points) // 64 + 1]
    low, widths = sample.min(axis=0), np.ptp(sample, axis=0)
    cells = np.zeros(len(points), np.int64)
    for column in np.argsort(-widths)[:3]:
        cells = cells * 32 + ((points[:, column] - low[column]) * (32 / widths[column])).astype(np.int64).clip(0, 31)
    return stable_order(cells)
