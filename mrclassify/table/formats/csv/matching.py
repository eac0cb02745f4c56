"""Finding the table in a file's first lines, with the help of any columns that are known already."""

from collections.abc import Sequence
from itertools import chain

from mrclassify.table import names
from mrclassify.table.cells import forms
from mrclassify.table.formats.csv.header import Top, filled_places, fitted
from mrclassify.table.formats.csv.sniff import Grid, grids
from mrclassify.table.formats.expected import Expected
from mrclassify.table.options import TableOptions


def find_top(text: str, whole: bool, options: TableOptions, expected: Expected | None) -> Top:
    if not expected:
        return Top.guess(next(grids(text, whole, options)), options.header, options.named_columns)
    tried: list[Grid] = []
    # Folders may give all the required columns, and then any other known name shows a header.
    required = (expected.required or expected.orders[0]) if options.header is not False else ()
    for grid in grids(text, whole, options):
        tried.append(grid)
        if top := _naming(grid, required, len(required)):
            return top
    widths = set(map(len, expected.orders))
    unnamed = (Top.guess(grid, options.header, surely=True) for grid in tried if grid.agreement >= 0.5)
    fitting = (top for top in unnamed if widths & set(range(top.width - top.spare, top.width + 1)))
    partly = (_naming(grid, required, 1) for grid in tried)
    return next(filter(None, chain(partly, fitting)), None) or Top.guess(tried[0], options.header, surely=True)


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
