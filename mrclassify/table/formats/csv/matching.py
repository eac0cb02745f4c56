"""Finding the table in a file's first lines, with the help of any columns that are known already."""

import re
from collections.abc import Sequence
from itertools import chain

from mrclassify.table import names
from mrclassify.table.cells import forms
from mrclassify.table.formats.csv import quotes
from mrclassify.table.formats.csv.header import Top, filled_places, fitted
from mrclassify.table.formats.csv.sniff import Grid, grids
from mrclassify.table.formats.expected import Expected
from mrclassify.table.options import TableOptions

UNUSED = "\x01"  # a delimiter that text does not have
# A mark between cells, but not the punctuation of "Hi, Al" or "1,000". A quote stands for a whole quoted cell.
SEPARATOR = re.compile(r'[\t|\x01]|" "|[,;](?! )(?!(?<=\d,)\d{3}\b)')
NEARLY_ALL = 0.9


def find_top(text: str, whole: bool, options: TableOptions, expected: Expected | None) -> Top:
    if not expected:
        return Top.guess(next(grids(text, whole, options)), options.header, options.named_columns)
    tried: list[Grid] = []
    # Folders may give all the required columns, and then any other known name shows a header.
    required = (expected.required or expected.orders[0]) if options.header is not False else ()
    may_be_lines = expected.only_text and not options.delimiter
    for grid in grids(text, whole, options):
        if may_be_lines and grid.delimiter == " " and not all(line.startswith('"') for line in grid.lines):
            continue  # those spaces divide words, unless R has quoted the cells
        tried.append(grid)
        if (top := _naming(grid, required, len(required))) and not (may_be_lines and _is_sentence(top)):
            return top
    if may_be_lines and (top := _lines_of_text(Grid.of(text, whole, UNUSED), required, options.header)):
        return top
    widths = set(map(len, expected.orders))
    unnamed = (Top.guess(grid, options.header, surely=True) for grid in tried if grid.agreement >= 0.5)
    fitting = (top for top in unnamed if widths & set(range(top.width - top.spare, top.width + 1)))
    partly = (_naming(grid, required, 1) for grid in tried)
    return next(filter(None, chain(partly, fitting)), None) or Top.guess(tried[0], options.header, surely=True)


def _is_sentence(top: Top) -> bool:
    """Whether a supposed header may be a line of text, or stand above such lines."""
    return top.width == 1 or (top.titles > 0 and not _are_separated(top.grid.lines[top.titles :]))


def _lines_of_text(grid: Grid, required: Sequence[str], header: bool | None) -> Top | None:
    """Take each line as one cell, with all its commas, unless the lines look like the rows of a table."""
    if top := _naming(grid, required, 1):
        return top
    return None if header or _are_separated(grid.lines) else Top(grid, 0, None)


def _are_separated(lines: list[str]) -> bool:
    found = [bool(SEPARATOR.search(re.sub(quotes.QUOTED, '"', line))) for line in lines if line.strip()]
    return sum(found) >= NEARLY_ALL * len(found)


def _naming(grid: Grid, required: Sequence[str], fewest: int) -> Top | None:
    """Find a header that names so many of the required columns."""
    full_rows = 0
    for place in filled_places(grid) if required else ():
        cells = fitted(grid, place)
        found = names.places(required, names.distinct(cells))
        if len(found) < len(required) or full_rows:  # a cell may chance to be a column's name
            below = [row for row in grid.rows[place + 1 :] if len(row) == len(cells) and row != cells]
            words = {name: at for name, at in found.items() if forms.rough(cells[at]) == forms.WORD}
            found = {name: at for name, at in words.items() if all(row[at] != cells[at] for row in below)}
        if len(found) >= fewest and any(cells[at] for at in found.values()) and len(cells) >= min(grid.width, 2):
            return Top(grid, place, cells)
        if len(cells) == grid.width and all(cells):
            # One full line of words may group the columns. After that the rows have begun.
            full_rows += 1
            if full_rows > 1 or fewest < len(required) or forms.WHOLE in map(forms.rough, cells):
                break
    return None
