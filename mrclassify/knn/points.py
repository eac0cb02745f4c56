"""Rows or queries as the search sees them."""

from dataclasses import field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.bag import Bag
from mrclassify.block import Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.summaries.runs import chunks


@frozen
class Points:
    """Some rows of a table, with no missing number."""

    numbers: NDArray[np.number]  # (rows, numeric columns), unscaled and finite, of any type and memory order
    categories: Ints  # (rows, categorical columns): -1 is the category "missing", -2 one that only queries have
    bags: tuple[Bag, ...] = field(default=(), kw_only=True)  # as knn/bags.py makes them; not among the `columns`
    reach: Floats | None = field(default=None, kw_only=True)  # (queries,): each has k rows so near, in other shards

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def columns(self) -> int:
        return self.numbers.shape[1] + self.categories.shape[1]

    @property
    def width(self) -> int:
        """How many cells an average row has, counting the entries of its bags."""
        return self.columns + sum(len(bag.codes) for bag in self.bags) // max(len(self), 1)

    def take(self, rows: Ints | slice) -> Points:
        bags = tuple(bag.take(rows) for bag in self.bags)
        reach = None if self.reach is None else self.reach[rows]
        return Points(_take(self.numbers, rows), _take(self.categories, rows), bags=bags, reach=reach)

    def column(self, column: int, rows: Ints) -> NDArray[np.float64]:
        """Get one column of these rows. The categorical columns are numbered after the numeric ones."""
        numeric = self.numbers.shape[1]
        values = self.numbers[:, column] if column < numeric else self.categories[:, column - numeric]
        return values[rows].astype(np.float64, copy=False)

    def sample(self, size: int, seed: int = 0) -> Points:
        """Choose random rows, the same ones every time."""
        return self.take(np.random.default_rng(seed).choice(len(self), min(size, len(self)), replace=False))

    def in_row_order(self) -> Self:
        """Copy into row order if need be, so that scattered rows are quick to take."""
        return replace(self, numbers=_in_row_order(self.numbers), categories=_in_row_order(self.categories))


def _take(table: NDArray, rows: Ints | slice) -> NDArray:
    if isinstance(rows, slice):
        return table[rows]
    if not table.shape[1]:
        return table[:0].reshape(len(rows), 0)
    # On short rows, take is several times faster than indexing. In any other order it copies the whole table.
    return table.take(rows, axis=0) if table.flags.c_contiguous else table[rows]


def _in_row_order(table: NDArray) -> NDArray:
    if table.flags.c_contiguous:
        return table
    copy = np.empty(table.shape, table.dtype)
    for chunk in chunks(len(table), table.shape[1], 1 << 17):  # in one piece, a transposition misses the cache
        copy[chunk] = table[chunk]
    return copy
