"""Finding known columns in a file: by name if it has a header, and else by its width."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from mrclassify.errors import UserError
from mrclassify.table import forms, names
from mrclassify.table.dialect import Grid, grids
from mrclassify.table.head import Head
from mrclassify.table.header import Top, filled_places, fitted
from mrclassify.table.options import TableOptions
from mrclassify.wording import counted, listed


@dataclass(frozen=True)
class Expected:
    """The columns that a file should have."""

    orders: list[Sequence[str]]  # that they may come in without a header; the first has them all
    required: Sequence[str]
    named: bool  # whether the names came from a header
    numeric: Sequence[str] = ()

    def in_header(self, header: Sequence[str], file: str) -> list[str]:
        """A name for each of a header's columns, spelt as expected where it is."""
        own = names.distinct(header)
        found = names.places(self.orders[0], own)
        absent = [name for name in self.required if name not in found]
        if absent and not self.named:
            return self.by_width(len(own), len(header) - len(_without_spare(header)), file)
        if absent:
            raise UserError(
                f"{file} lacks the {'column' if len(absent) == 1 else 'columns'} {listed(absent)}; it has {listed(own)}"
            )
        for name, place in found.items():
            own[place] = name
        return own

    def by_width(self, width: int, spare: int, file: str) -> list[str]:
        """A name for each column of a file without a header, whose last `spare` seem empty."""
        by_width = {len(order): order for order in reversed(self.orders)}
        fitting = [by_width[size] for size in range(width, width - spare - 1, -1) if size in by_width]
        if not fitting:
            sizes = " or ".join(map(str, sorted(by_width)))
            raise UserError(
                f"{file} has {counted(width, 'column')} and no header that names {listed(self.required)}; "
                f"add that header, or give {sizes} columns in the training order"
            )
        if any(list(order) != list(fitting[0][: len(order)]) for order in fitting):
            raise UserError(f"{file} has no header, and its last column is empty or a trailing separator; add a header")
        return names.distinct([*fitting[0], *[""] * (width - len(fitting[0]))])

    def top(self, head: Head, hints: TableOptions) -> Top:
        tried: list[Grid] = []
        for grid in grids(head, hints):
            tried.append(grid)
            if top := self._naming(grid, len(self.required), hints):
                return top
        widths = set(map(len, self.orders))
        unnamed = (Top.guess(grid, hints.header, surely=True) for grid in tried if grid.agreement >= 0.5)
        fitting = (top for top in unnamed if widths & set(range(top.width - top.spare, top.width + 1)))
        partly = (self._naming(grid, 1, hints) for grid in tried)
        return next(filter(None, chain(partly, fitting)), None) or Top.guess(tried[0], hints.header, surely=True)

    def _naming(self, grid: Grid, fewest: int, hints: TableOptions) -> Top | None:
        """The reading in which a header names so many of the required columns."""
        full_rows = 0
        for place in filled_places(grid) if hints.header is not False else ():
            cells = fitted(grid, place)
            found = names.places(self.required, names.distinct(cells))
            if len(found) < len(self.required) or full_rows:  # a cell may chance to be a column's name
                below = [row for row in grid.rows[place + 1 :] if len(row) == len(cells) and row != cells]
                words = {name: at for name, at in found.items() if forms.rough(cells[at]) == forms.WORD}
                found = {name: at for name, at in words.items() if all(row[at] != cells[at] for row in below)}
            if len(found) >= fewest and any(cells[at] for at in found.values()) and len(cells) >= min(grid.width, 2):
                return Top(grid, place, cells)
            if len(cells) == grid.width and all(cells):
                # One full line of words may group the columns. After that the rows have begun.
                full_rows += 1
                if full_rows > 1 or fewest < len(self.required) or forms.WHOLE in map(forms.rough, cells):
                    break
        return None


def _without_spare(header: Sequence[str]) -> Sequence[str]:
    return header[: max((place + 1 for place, cell in enumerate(header) if cell), default=0)]
