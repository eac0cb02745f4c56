"""Rows or queries as the search sees them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Ints


@dataclass(frozen=True)
class Points:
    """Some rows of a table, with no missing number."""

    numbers: NDArray[np.number]  # (rows, numeric columns), unscaled and finite, of any type and memory order
    categories: Ints  # (rows, categorical columns): -1 is the category "missing", -2 one that only queries have

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Ints | slice) -> Self:
        return type(self)(self.numbers[rows], self.categories[rows])
