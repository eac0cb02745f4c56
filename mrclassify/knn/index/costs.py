"""What each step of a search costs. The figures only choose between exact methods, and only their ratios matter."""

from typing import Self

from mrclassify.frozen import frozen
from mrclassify.knn.index.sketch import View


@frozen
class Costs:
    """Rough nanoseconds on one core."""

    pair: float  # to estimate one distance in a tile
    query: float  # to bring one query to one tile
    row: float  # to put one row in a tile
    measure: float  # to find one exact distance, and to shortlist the pair
    tree: float  # to take one row down to its leaf
    compiled_tree: float  # to put one row in the compiled tree, beyond what a tile takes
    cell: float = 200_000  # for Python to make and to visit one cell of a tree

    @classmethod
    def of(cls, view: View) -> Self:
        numeric, columns = len(view.distance.scale), view.points.columns
        pair = 0.12 + numeric * (0.018 if view.distance.power == 2 else 0.25) + (columns - numeric) * 0.08
        query, row, measure = 50 + 1.5 * columns, 20 + 1.5 * columns, 100 + 1.2 * columns
        return cls(pair, query, row, measure, tree=max(150, 3 * columns), compiled_tree=10 * columns)

    def scan(self, rows: int, queries: int) -> float:
        return queries * (rows * self.pair + self.query)
