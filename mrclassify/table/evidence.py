"""What the cells of a table's columns looked like: all that their kinds are judged on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.table import forms, units

FEW = 20  # distinct values, up to which numbers among words are categories
EXAMPLE_LENGTH = 100

Examples = dict[tuple[int, int], dict[str, int]]


@dataclass(frozen=True)
class Evidence:
    """Columns that Arrow converts by itself count as WHOLE and MISSING, and leave no examples."""

    counts: NDArray[np.int64]  # (columns, forms)
    examples: Examples  # for a column and a form: up to FEW + 1 cells, each with the first file that has it

    @classmethod
    def none(cls, columns: int) -> Self:
        return cls(np.zeros((columns, forms.UNIT + 1), np.int64), {})

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        examples: Examples = {}
        for part in parts:
            for key, cells in part.examples.items():
                known = examples.setdefault(key, cells)
                if not cells.items() <= known.items():
                    both = sorted([*known.items(), *cells.items()], key=lambda item: item[::-1])
                    files = dict(reversed(both))
                    distinct = list(dict(both))
                    if key[1] == forms.UNIT:
                        distinct = list({units.of(cell): cell for cell in reversed(distinct)}.values())
                    examples[key] = {cell: files[cell] for cell in distinct[: FEW + 1]}
        counts = [part.counts for part in parts if part.counts.size]
        return cls(sum(counts[1:], counts[0]), examples) if counts else cls.none(0)

    def recalling(self, earlier: Self) -> Self:
        """These counts, with the examples of an earlier look at the same table too."""
        counts = self.counts if self.counts.size else np.zeros_like(earlier.counts)
        return type(self)(counts, self.merge([self, earlier]).examples)

    def count(self, column: int, wanted: list[int]) -> int:
        return sum(map(self.counts[column].tolist().__getitem__, wanted))

    def cells(self, column: int, wanted: list[int]) -> list[str]:
        """Distinct cells of these forms: all of them, if there are no more than FEW."""
        return [cell for form in wanted for cell in self.examples.get((column, form), ())]

    def units(self, column: int) -> dict[str, str]:
        """Each unit that the column's numbers have, with a cell that shows it."""
        return {unit: cell for cell in sorted(self.cells(column, [forms.UNIT])) if (unit := units.of(cell))}

    def first(self, column: int, wanted: list[int]) -> tuple[int, str] | None:
        """A file's number, and a cell in it of one of these forms."""
        found = (self.examples.get((column, form), {}) for form in wanted)
        return min(((file, cell) for cells in found for cell, file in cells.items()), default=None)
