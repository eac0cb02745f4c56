"""Predictions as values, which is how mappers and reducers emit them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify.block import Block, Floats, Ints, Text
from mrclassify.frozen import frozen
from mrclassify.table.arrays import from_numpy


@frozen
class Predictions:
    """What a classifier says of one block of rows."""

    ids: tuple[pa.Array, ...]  # string columns that name the rows
    empty: NDArray[np.bool_] | None  # (rows,): the rows in which no cell is filled
    winners: Ints  # (rows,): places among the sorted labels
    shares: Floats  # (rows, classes)
    reasons: tuple[Text, ...] = ()  # columns that, side by side, explain each row
    positive: int | None = None  # the class whose probability is given, if not the winner

    @classmethod
    def of(
        cls, rows: Block, winners: Ints, shares: Floats, reasons: Sequence[Text] = (), positive: int | None = None
    ) -> Self:
        return cls(rows.ids, rows.empty, winners, shares, tuple(reasons), positive)

    @property
    def probabilities(self) -> Floats:
        """(rows,)."""
        return self.shares[np.arange(len(self)), self.winners if self.positive is None else self.positive]

    def __len__(self) -> int:
        return len(self.winners)

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            ids=tuple(column.take(from_numpy(rows)) for column in self.ids),
            empty=None if self.empty is None else self.empty[rows],
            winners=self.winners[rows],
            shares=self.shares[rows],
            reasons=tuple(column.take(rows) for column in self.reasons),
        )
