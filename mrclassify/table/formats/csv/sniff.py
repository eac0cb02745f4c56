"""Finding a file's delimiter: the one that gives most of its lines one width."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Self

from mrclassify.frozen import frozen
from mrclassify.table.cells import forms
from mrclassify.table.formats.csv import quotes
from mrclassify.table.options import TableOptions

DELIMITERS = "\t;|,\x01"  # of two that fit alike the earlier is taken, as it is less likely inside a cell
MOST_LINES = 1000
MOST_CHARACTERS = 1 << 16
FEWEST_LINES = 30


@frozen
class Grid:
    """The first lines of a file, cut at one delimiter."""

    delimiter: str
    lines: list[str]

    @classmethod
    def of(cls, text: str, whole: bool, delimiter: str) -> Self:
        text = quotes.whole_rows(text, delimiter, whole)
        blank = len(text) - len(text.lstrip())
        count = min(max(text.count("\n", 0, blank + MOST_CHARACTERS), FEWEST_LINES), MOST_LINES + blank)
        return cls(delimiter, text.split("\n", count)[:-1])

    @cached_property
    def raw(self) -> list[list[str]]:
        return [quotes.split(line, self.delimiter) for line in self.lines]

    @cached_property
    def rows(self) -> list[list[str]]:
        return [
            list(map(quotes.unquoted if '"' in line else str.strip, cells))
            for line, cells in zip(self.lines, self.raw, strict=True)
        ]

    @cached_property
    def _widths(self) -> Counter[int]:
        blank = f" \t{self.delimiter}"
        return Counter(len(cells) for line, cells in zip(self.lines, self.raw, strict=True) if line.strip(blank))

    @cached_property
    def width(self) -> int:
        """The commonest. Lines of one cell are titles, if any line has more."""
        widths = self._widths or Counter(map(len, self.raw))
        return max(widths, key=lambda width: (width > 1, widths[width], width), default=1)

    @property
    def agreement(self) -> float:
        return self._widths[self.width] / max(self._widths.total(), 1)

    @cached_property
    def _last_cells(self) -> list[tuple[str, int]]:
        return [(cell, forms.rough(quotes.unquoted(cell))) for row in self.raw[-10:] for cell in row[:50]]

    @property
    def share_of_numbers(self) -> float:
        return [form for _, form in self._last_cells].count(forms.WHOLE) / max(len(self._last_cells), 1)

    @property
    def loose_marks(self) -> int:
        """How many would-be delimiters it leaves that are in neither quotes nor numbers."""
        words = "".join(cell for cell, form in self._last_cells if form == forms.WORD and not _is_quoted(cell))
        return sum(map(words.count, DELIMITERS))

    @property
    def quotes_text(self) -> bool:
        """Whether all its words are in quotes, even some that have no need to be."""
        needless = False
        if not any('"' in line for line in self.lines):
            return False
        for cell in (cell.strip() for row in self.raw if len(row) == self.width for cell in row):
            if cell.startswith('"'):
                needless = needless or cell[1:-1].isidentifier()
            elif forms.rough(cell) == forms.WORD:
                return False
        return needless


def grids(text: str, whole: bool, options: TableOptions) -> Iterator[Grid]:
    """The ways to cut a file, likeliest first. The last is for a file of one column."""
    if options.delimiter:
        yield Grid.of(text, whole, options.delimiter)
        return
    cut = [Grid.of(text, whole, delimiter) for delimiter in DELIMITERS if delimiter in text]
    ranked = [grid for grid in cut if grid.width > 1]
    if len(ranked) > 1:
        ranked.sort(key=lambda grid: (-grid.agreement, grid.loose_marks, -grid.share_of_numbers))
    if re.search("[ \t]", text) and (spaced := Grid.of(text, whole, " ")).width > 1 and not _is_prose(spaced):
        ranked.insert(0 if not ranked or _beats(spaced, ranked[0]) else len(ranked), spaced)
    yield from ranked
    yield _one_column(text, whole, options)


def _is_prose(spaced: Grid) -> bool:
    return spaced.agreement <= 0.5 and not spaced.share_of_numbers


def _beats(spaced: Grid, best: Grid) -> bool:
    """Spaces abound in text, so they must do clearly better than a mark."""
    if best.delimiter == "\t":
        return spaced.agreement > best.agreement and spaced.width >= best.width
    if spaced.agreement < best.agreement:
        return False
    wider, more_numbers = spaced.width > best.width, spaced.share_of_numbers > best.share_of_numbers
    if spaced.agreement > best.agreement and (best.agreement < 0.5 or (wider and more_numbers)):
        return True
    return (wider or more_numbers) and not spaced.loose_marks


def _is_quoted(cell: str) -> bool:
    return bool(re.fullmatch(quotes.QUOTED, cell.strip()))


def _one_column(text: str, whole: bool, options: TableOptions) -> Grid:
    """With commas as its delimiter, a row of two cells is refused. But its commas may be decimal."""
    lines = islice((line.strip() for line in text.split("\n") if "," in line and '"' not in line), MOST_LINES)
    numbers = {forms.rough(line) for line in lines}
    return Grid.of(text, whole, ";" if options.decimal == "," or numbers == {forms.WHOLE} else ",")
