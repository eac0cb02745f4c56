"""Columns of vectors, each of whose positions is a column of `Block.numbers`."""

from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from mrclassify import limits
from mrclassify.block import MISSING
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.table.arrays import Mask
from mrclassify.table.cells.cells import CellRules
from mrclassify.table.formats.batch import Need
from mrclassify.table.infer.evidence import DOUBLES, ColumnEvidence
from mrclassify.table.kinds.attribute import Attribute
from mrclassify.table.kinds.number import Number
from mrclassify.table.kinds.sparse import number_faults
from mrclassify.table.lists import Lists
from mrclassify.wording import counted, quoted

FLOAT32_MOST = float(np.finfo(np.float32).max)


@frozen
class Coordinate(Number):
    scaled = False


@frozen
class Vector(Attribute):
    kind = "vector"
    plural = "vectors"
    feature: ClassVar[type[Number]] = Coordinate

    length: int = 1
    single: bool = False  # every training value was a float32, or one as it is printed, so all are read as float32
    first: int = 0  # position

    def __post_init__(self) -> None:
        if not (type(self.length) is type(self.first) is int and self.length > 0 and self.first in (0, 1)):
            raise ValueError("a vector's positions are impossible")
        if self.length > limits.COLUMNS:
            raise UserError(
                f"{quoted(self.name)} has {self.length:,} positions, and at most {limits.COLUMNS:,} can be columns; "
                "cut it down to those that matter, or give sparse rows without --numeric, which have no limit"
            )

    @classmethod
    def of(cls, name: str, evidence: ColumnEvidence, rules: CellRules) -> Self:
        """The commonest length is the right one or, of several, the greatest."""
        lengths = evidence.lengths
        return cls(
            name,
            max(filter(None, lengths), key=lambda each: (lengths[each], each), default=1),
            not evidence.count([DOUBLES]),
        )

    @cached_property
    def features(self) -> tuple[Attribute, ...]:
        return tuple(self.feature(f"{self.name}[{self.first + place}]") for place in range(self.length))

    def need(self, evidence: ColumnEvidence) -> Need:
        return Need.LISTS

    def departure(self, earlier: Self) -> str | None:
        if (self.first, self.length) != (earlier.first, earlier.length):
            return f"now has {self.length:,} positions, and had {earlier.length:,}"
        return None if self.single == earlier.single else "now holds float64, and was read as float32"

    def takes(self, lists: Lists) -> bool:
        return lists.extent is None

    def faults(self, lists: Lists) -> dict[str, Mask]:
        """Say what is wrong with some rows. Each mask is (rows,)."""
        faults = number_faults(lists)
        if self.single and not lists.largest <= FLOAT32_MOST:
            huge = np.abs(lists.values) > FLOAT32_MOST
            faults["which is too large for the column's float32"] = lists.holding(huge) & ~lists.unusable
        wrong = (lists.lengths != self.length) & (lists.lengths != MISSING) & (lists.extent is None)
        for length in np.unique(lists.lengths[wrong]).tolist():
            fault = f"which has {counted(length, 'number')} where the column's vectors have {self.length:,}"
            faults[fault if length else "which is no list of numbers"] = lists.lengths == length
        return faults

    def convert(self, lists: Lists, faulty: Mask) -> NDArray[np.floating]:
        """(rows, length), with NaN throughout for a missing or faulty cell."""
        with np.errstate(over="ignore"):
            values = lists.values.astype(np.float32, copy=False) if self.single else lists.doubles
        bits = values.view(f"i{values.itemsize}")
        if bits.min(initial=0) == np.iinfo(bits.dtype).min:
            values = values + 0  # -0.0 becomes 0.0, as in every format
        absent = faulty | (lists.lengths == MISSING)
        if lists.positions is None and not absent.any():
            return values.reshape(-1, self.length)
        matrix, places = np.zeros((len(lists), self.length), values.dtype), lists.places
        inside = (places >= self.first) & (places < self.first + self.length)
        matrix[lists.owners[inside], places[inside] - self.first] = values[inside]
        matrix[absent] = np.nan
        return matrix


@frozen
class Positions(Vector):
    """Vectors or sparse rows that were given to --numeric, so that each position is a column like any other."""

    kind = "positions"
    plural = "a number at each position"
    feature = Number

    legend: str | None = None  # see `InputFile.legend`

    @classmethod
    def of(cls, name: str, evidence: ColumnEvidence, rules: CellRules) -> Self:
        if evidence.extent is None:
            return replace(super().of(name, evidence, rules), single=False)
        first, last = evidence.extent
        return cls(name, last - first + 1, first=first)

    def takes(self, lists: Lists) -> bool:
        return True
