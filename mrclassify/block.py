"""A block of rows as arrays: the unit that every mapper and estimator works on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow as pa

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]

MISSING = -1


def numbered(values: Sequence[str]) -> dict[str, int]:
    return dict(zip(values, range(len(values)), strict=True))


def look_up(values: Sequence[str], numbers: Mapping[str, int], absent: int) -> Ints:
    return np.fromiter(map(numbers.get, values, repeat(absent)), np.intp, len(values))


@dataclass(frozen=True)
class Text:
    """A column of text, as its distinct values and a code for each row."""

    values: list[str]  # distinct, in any order; some may be unused
    codes: Ints  # (rows,), signed: a place in values, or MISSING

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        values = list(dict.fromkeys(chain.from_iterable(part.values for part in parts)))
        numbers = numbered(values)
        return cls(values, np.concatenate([part.recode(numbers) for part in parts]))

    def recode(self, numbers: Mapping[str, int], unseen: int = MISSING) -> Ints:
        """Each row's code in another numbering of the values."""
        # MISSING is -1, so it picks the entry put last.
        return np.append(look_up(self.values, numbers, unseen), MISSING).astype(np.int32).take(self.codes)

    def take(self, rows: Ints | slice) -> Self:
        codes = self.codes[rows]
        if len(self.values) <= len(codes):
            return type(self)(self.values, codes)
        used, codes = np.unique(np.append(codes, MISSING), return_inverse=True)
        return type(self)([self.values[code] for code in used[1:].tolist()], codes[:-1].astype(np.int32) - 1)


@dataclass(frozen=True)
class Block:
    """Some rows of a table. Attributes of one kind keep the schema's order."""

    # (rows, numeric attributes), in either memory order: float64 with NaN for a missing cell, or, where
    # all cells are whole and present, perhaps an integer type of at most 32 bits.
    numbers: NDArray[np.number]
    categories: tuple[Text, ...] = ()
    labels: Text | None = None  # never missing; None in rows to score
    groups: Text | None = None  # the --group column
    folds: Ints | None = None  # (rows,)
    ids: tuple[pa.Array, ...] = ()  # string columns without nulls, to be written out as typed
    empty: NDArray[np.bool_] | None = None  # (rows,): rows to score in which no cell is filled
    position: tuple[int, ...] = ()  # sorts blocks into input order

    def __len__(self) -> int:
        return len(self.numbers)
