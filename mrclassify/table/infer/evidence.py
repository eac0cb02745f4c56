"""What the cells of a table's columns looked like: all that their kinds are decided on."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.bag import Extent, widest
from mrclassify.block import Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.table.cells import forms, spelling
from mrclassify.table.infer import distinct

FEW = 20  # distinct values, up to which numbers among words are categories
EXACT = 2.0**53  # larger whole numbers may share a float

EARLIER = -1  # the number of the file that stands for an earlier model's rows

# Counted beside the forms. DOUBLES is 0 unless some vector needs float64.
STUCK, SPACES, DOUBLES, UNLABELLED = range(len(forms.ALL), len(forms.ALL) + 4)
# A file's habits in a column: its spelling.Styles, then whether it has a fraction, and each of the TELLING forms.
TELLING = [*forms.MARKED, forms.NA, forms.NULL]
STYLES, FRACTION, SEEN, MARKS = slice(0, 8), 8, slice(9, 15), slice(9, 13)


@frozen
class Evidence:
    """Numbers that a format parsed itself count as WHOLE, and leave no examples or marks."""

    counts: Ints  # (columns, forms + 4)
    ranges: Floats  # (columns, 2): the least number, negated, and the greatest
    habits: dict[int, NDArray[np.int8]] = field(default_factory=dict)  # for each file: (columns, 15)
    units: dict[tuple[int, str], int] = field(default_factory=dict)  # the cells of each column and unit
    examples: dict[tuple[int, int], list[str]] = field(default_factory=dict)  # FEW + 1 of each column and form
    sketch: Ints = field(default_factory=lambda: distinct.merge([]))
    coarse: tuple[int, ...] = ()  # the columns whose sketches came in part from a model
    lengths: dict[int, dict[int, int]] = field(default_factory=dict)  # each column's vectors by length; 0 if faulty
    extents: dict[int, Extent | None] = field(default_factory=dict)  # of each column of sparse rows

    @classmethod
    def none(cls, columns: int = 0, file: int | None = None) -> Self:
        habits = np.tile(np.append(spelling.UNKNOWN, [0] * 7).astype(np.int8), (columns, 1))
        counts = np.zeros((columns, UNLABELLED + 1), np.int64)
        return cls(counts, np.full((columns, 2), -np.inf), {} if file is None else {file: habits})

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        parts = [part for part in parts if part.counts.size]
        if len(parts) < 2:
            return parts[0] if parts else cls.none()
        habits, examples, units = dict(parts[0].habits), dict(parts[0].examples), Counter(parts[0].units)
        for part in parts[1:]:
            units.update(part.units)
            habits |= {file: np.maximum(own, habits.get(file, own)) for file, own in part.habits.items()}
            for key, cells in part.examples.items():
                known = examples.setdefault(key, cells)
                examples[key] = known if known == cells else sorted({*known, *cells})[: FEW + 1]
        counts, ranges = reduce(np.add, (p.counts for p in parts)), reduce(np.maximum, (p.ranges for p in parts))
        sketch, coarse = distinct.merge([part.sketch for part in parts]), sum((part.coarse for part in parts), ())
        lengths = {
            column: dict(sum((Counter(part.lengths.get(column)) for part in parts), Counter()))
            for column in {column for part in parts for column in part.lengths}
        }
        extents = {at: widest(p.extents.get(at) for p in parts) for at in {at for p in parts for at in p.extents}}
        return cls(counts, ranges, habits, dict(units), examples, sketch, coarse, lengths, extents)

    def recalling(self, earlier: Self) -> Self:
        """Add what an earlier pass over the same table saw, and this one's quicker parsing may have hidden."""
        blank = self.none(len(earlier.counts), 0)
        is_seen = np.arange(SEEN.stop) >= SEEN.start
        seen = {file: np.where(is_seen, own, blank.habits[0]) for file, own in earlier.habits.items()}
        return self.merge([self, replace(blank, habits=seen, examples=earlier.examples)])

    def forms_seen(self, file: int, columns: list[int] | slice) -> set[int]:
        """Which of the TELLING forms a file has shown in some columns."""
        seen = np.any(self.habits[file][columns, SEEN], axis=0).tolist() if file in self.habits else []
        return set(compress(TELLING, seen))

    @cached_property
    def columns(self) -> list[ColumnEvidence]:
        units: defaultdict[int, dict[str, int]] = defaultdict(dict)
        for (column, unit), count in sorted(self.units.items(), key=lambda item: (-item[1], item[0])):
            units[column][unit] = count
        habits = np.stack([*self.habits.values(), self.none(len(self.counts), 0).habits[0]], axis=1)
        flags = np.column_stack([habits[:, :, FRACTION].any(axis=1), habits[:, :, MARKS].any(axis=(1, 2))])
        rows = enumerate(zip(self.counts.tolist(), self.ranges.tolist(), flags.tolist(), strict=True))
        return [
            ColumnEvidence(self, at, counts, -low, high, fractions, marked, units[at], habits[at, :, STYLES])
            for at, (counts, (low, high), (fractions, marked)) in rows
        ]


@dataclass
class ColumnEvidence:
    table: Evidence
    column: int
    counts: list[int]
    low: float
    high: float
    fractions: bool
    is_marked: bool  # some number was seen to have a decimal or a grouping mark
    units: dict[str, int]  # the commonest first
    styles: spelling.Styles  # (files, 8)

    def count(self, wanted: list[int]) -> int:
        return sum(map(self.counts.__getitem__, wanted))

    def examples(self, wanted: list[int]) -> list[str]:
        """Distinct cells of these forms: all of them, if there are no more than FEW."""
        return [cell for form in wanted for cell in self.table.examples.get((self.column, form), ())]

    @property
    def registers(self) -> np.ndarray:
        return distinct.registers_of(self.table.sketch, self.column)

    @property
    def lengths(self) -> dict[int, int]:
        return self.table.lengths.get(self.column, {})

    @property
    def extent(self) -> Extent | None:
        """Sparse rows have at least one position, even if none is filled."""
        found = self.table.extents.get(self.column)
        return found and (found[0], max(found))

    @property
    def is_binary(self) -> bool:
        return 0 <= self.low <= self.high <= 1 and not self.fractions

    @property
    def is_long(self) -> bool:
        """Whether it holds 64-bit integers that floats cannot tell apart."""
        return not self.fractions and EXACT <= max(self.high, -self.low) <= 2.0**64
