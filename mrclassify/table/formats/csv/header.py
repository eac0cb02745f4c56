"""Finding where a file's table begins, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, takewhile
from typing import Self

from mrclassify.frozen import frozen
from mrclassify.table.cells import forms
from mrclassify.table.formats.csv.dialect import RULE, Dialect
from mrclassify.table.formats.csv.sniff import Grid
from mrclassify.table.names import TARGET_NAMES, folded

MOST_TITLES = 50


@frozen
class Top:
    """A reading of a file's first lines."""

    grid: Grid
    titles: int  # lines above the table
    header: list[str] | None  # a cell for each column
    guessed: bool = False  # nothing shows that it is a header but that its words do not recur

    @classmethod
    def guess(cls, grid: Grid, header: bool | None, known: Sequence[str] = (), surely: bool = False) -> Self:
        """`known` are names that the user gave. With `surely`, a header needs more than words that do not recur."""
        places, rows = filled_places(grid), grid.rows
        if comments := _comments(grid, places):
            places, rows = [at for at in places if at >= comments], [[]] * comments + rows[comments:]
        full = grid.width - _spare(rows, grid.width)
        # A title leaves cells empty. So may the first cell of a header.
        last = next((at for at in places if len(rows[at]) == grid.width and all(rows[at][1:full])), places[-1])
        fitting = [(at, cells) for at in places if at <= last and len(cells := fitted(grid, at)) == grid.width]
        if header is not False:
            given = set(map(folded, known))
            named = (item for item in fitting if given and not given.isdisjoint(map(folded, item[1])))
            likely = (item for item in reversed(fitting) if _heads(item[1], item[0], rows, full, surely))
            asked = sorted(fitting, key=lambda item: _filled(item[1]) * 2 <= full) if header else []
            for place, cells in chain(named, likely, asked):
                proven = (
                    header or _heads(cells, place, rows, full, True) or {*given, *TARGET_NAMES} & {*map(folded, cells)}
                )
                return cls(grid, place, cells, not (proven or _names_text(cells, rows[place + 1 :])))
        titles = comments
        for place in places:
            row = grid.rows[place]
            if len(row) * 2 > grid.width or forms.rough(row[0]) != forms.WORD:
                break
            titles = place + 1
        return cls(grid, titles, None)

    @property
    def width(self) -> int:
        return len(self.header) if self.header else self.grid.width

    @property
    def rows(self) -> list[list[str]]:
        return self.grid.rows[self.titles + bool(self.header) :]

    @property
    def may_hide_header(self) -> bool:
        """Whether its first row is a lone word above lines that nearly all have several."""
        first, *others = [" ".join(row) for row in self.rows if any(row)] or [""]
        return not self.header and first.isidentifier() and sum(" " in line for line in others) > 0.9 * len(others)

    @property
    def spare(self) -> int:
        """How many of the last columns have neither names nor cells."""
        return min(_spare([*self.rows, self.header or []], self.width), self.width - 1)

    @property
    def dialect(self) -> Dialect:
        grid, titles = self.grid, tuple(self.grid.lines[: self.titles])
        header = grid.lines[self.titles] if self.header else None
        below = "".join(grid.lines[self.titles + 1 : self.titles + 2]) if self.header and self.width > 1 else ""
        rule = below if re.fullmatch(RULE, below.replace(grid.delimiter, "|")) else None
        return Dialect(self.width, grid.delimiter, "double", titles, header, rule, grid.quotes_text)


def filled_places(grid: Grid) -> list[int]:
    """The first lines that hold something."""
    return list(islice((place for place, row in enumerate(grid.rows) if any(row)), MOST_TITLES)) or [0]


def fitted(grid: Grid, place: int) -> list[str]:
    """A line as names, made as wide as the rows below it where the difference has a known cause."""
    cells = grid.rows[place]
    below = [row for row in grid.rows[place + 1 : place + MOST_TITLES] if any(row)]
    width = Counter(map(len, below)).most_common(1)[0][0] if below else len(cells)
    if cells and cells[0].startswith("# ") and len(cells) == width:  # as NumPy writes it
        return [cells[0][2:], *cells[1:]]
    if cells[:1] == ["#"] and len(cells) == width + 1:
        return cells[1:]
    if len(cells) > width and not any(cells[width:]):
        return cells[:width]
    if len(cells) < width and not any(cell for row in below for cell in row[len(cells) :]):
        return cells + [""] * (width - len(cells))
    if len(cells) == width - 1 and all(cell.startswith('"') for cell in [*grid.raw[place], *grid.raw[place + 1][:1]]):
        return ["", *cells]  # R's write.table gives its row names no heading
    if len(cells) == width - 1 and all(cells) and _counts_rows(cells, below):
        return ["", *cells]
    return cells


def _comments(grid: Grid, places: list[int]) -> int:
    """How many lines at the top are comments. The last may be a header, as NumPy's is, unless another follows."""
    marked = list(takewhile(lambda at: grid.lines[at].startswith(("# ", "% ", "##")), places))
    if len(marked) in (0, len(places)):
        return 0
    after = places[len(marked)]
    cells = fitted(grid, after)
    below = [row for row in grid.rows[after + 1 :] if len(row) == len(cells)]
    return after if all(cells[1:]) and _is_header(cells, below, False) else marked[-1]


def _counts_rows(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a line of names stands above rows that begin 1, 2, 3..."""
    counting = [row[0] for row in below] == [str(number + 1) for number in range(len(below))]
    return counting and len(below) > 1 and len(cells) > 1 and set(map(forms.rough, cells)) == {forms.WORD}


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _heads(cells: list[str], place: int, rows: list[list[str]], width: int, surely: bool) -> bool:
    below = [row for row in rows[place + 1 :] if len(row) == len(cells) and row != cells]
    # Lines that might be rows are passed over only for a clear header, with no name left blank.
    doubtful = any(_might_be_row(row, width) for row in rows[:place])
    return (not doubtful or all(cells[1:width])) and _is_header(cells, below, surely or doubtful)


def _names_text(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether a lone word stands above a column of many cells, nearly all of which have three or more."""
    lone = [place for place, cell in enumerate(cells) if cell.isidentifier()]
    rows = [row for row in rows if len(row) == len(cells)]
    return any(sum(row[place].count(" ") > 1 for row in rows) > 0.95 * len(rows) >= 19 for place in lone)


def _might_be_row(row: list[str], width: int) -> bool:
    return _filled(row) > max(width // 2, 1) or (len(row) >= width and forms.WHOLE in map(forms.rough, row))


def _spare(rows: list[list[str]], width: int) -> int:
    rows = [row for row in rows if len(row) == width]
    return next((spare for spare in range(width) if any(row[-1 - spare] for row in rows)), 0)


def _is_header(cells: list[str], rows: list[list[str]], surely: bool) -> bool:
    kinds = list(map(forms.rough, cells))
    above_numbers = above_categories = recurring = 0
    for cell, kind, column in zip(cells, kinds, zip(*rows, strict=True), strict=False):
        if kind != forms.WORD:
            continue
        distinct = dict.fromkeys(column)
        first = [forms.rough(value) for value in islice(distinct, 6)]
        if cell in distinct:
            recurring += 1
        elif first.count(forms.WHOLE) > first.count(forms.WORD):
            above_numbers += not cell[0].isdigit()  # 12kg is a slip, not a name
        else:
            above_categories += len(distinct) < len(column)
    numbers = [cell for cell, kind in zip(cells, kinds, strict=True) if kind == forms.WHOLE]
    if numbers:
        # 0,1 may well be a row, unless it stands above a word.
        above_words = all(forms.rough(row[-1]) == forms.WORD for row in rows[:6]) and len(cells) == 2 and bool(rows)
        counting = len(numbers) > 2 - above_words and numbers == list(map(str, range(len(numbers))))
        counting |= any(folded(cell) in TARGET_NAMES for cell in cells)  # beside wavelengths, say
        years = len(numbers) > 1 and all(re.fullmatch(r"(19|20)\d\d", number) for number in numbers)
        return not recurring and (above_numbers > 0 or counting or (years and above_categories > 0))
    if above_numbers:
        return above_numbers + above_categories >= recurring
    return not surely and forms.WORD in kinds and (not recurring or above_categories > recurring)
