"""Lines to batches, by the fastest way that takes every cell as `Cells` would."""

from dataclasses import replace
from enum import IntEnum

import pyarrow as pa

from mrclassify.table.arrays import DISTINCT
from mrclassify.table.cells import forms
from mrclassify.table.census import BAD_ROWS_SHOWN, Position
from mrclassify.table.formats.base import InputFile, Request
from mrclassify.table.formats.batch import Batch, Need
from mrclassify.table.formats.csv.dialect import Dialect
from mrclassify.table.formats.csv.grid import Grid
from mrclassify.table.formats.csv.lines import CsvLines
from mrclassify.table.formats.csv.machine_code import LOADER

# The kernel is so quick that the fixed costs of a block, and of each distinct cell in it, call for larger blocks.
BLOCK_CELLS, CELLS_PER_DISTINCT = 1 << 20, 200
MOST_BLOCK_BYTES = 16 << 20
RETRY_BLOCKS = 8  # how often a file that needed a slower way tries the fastest again


class Way(IntEnum):
    """The type that numeric columns are parsed as. Each is slower than the last, and takes more."""

    INTEGERS = 1
    FLOATS = 2
    TEXT = 3


class Parser:
    """Parses one split. It keeps to the last way that worked."""

    def __init__(self, file: InputFile, dialect: Dialect, request: Request, checked: bool) -> None:
        self.file, self.dialect, self.request, self.checked, self.way = file, dialect, request, checked, Way.INTEGERS
        self.as_text = {column: pa.string() if need == Need.ID else DISTINCT for column, need in request.needs.items()}
        self.whole = [column for column, need in request.needs.items() if need == Need.WHOLE]
        self.fractional = [column for column, need in request.needs.items() if need == Need.FRACTIONS]
        self.nulls = [*request.nulls, *(f" {null}" for null in request.nulls)]
        self.gappy = request.gappy
        self.distinct = 0  # cells in the last batch's dictionaries
        self.block_bytes = 0  # the least that the next block should have

    def parse(self, data: bytes, position: Position) -> Batch | None:
        """Returns None if there are no rows in these lines, or if the file's quotes must be examined first."""
        self.way = self.way if position[-1] % RETRY_BLOCKS else Way.INTEGERS
        lines = CsvLines(data, self.dialect).aligned()
        escaped = not self.checked and lines.has_quotes and b"\\" in data and b'\\"' in data and lines.malformed.any()
        if not escaped and (batch := self._attempt(lines)):
            return batch
        if escaped or (not self.checked and lines.unclosed.any()):
            self.request.doubt()
            return None
        lines, bad, faults = lines.tidied(BAD_ROWS_SHOWN)
        self.request.bad_rows(position, bad, faults)
        while lines.data and (batch := self._attempt(lines)) is None:
            self.way = Way(self.way + 1)  # tidy lines always parse, if only as text
        return batch if lines.data else None

    def _attempt(self, lines: CsvLines) -> Batch | None:
        """Returns None if some line is not a row, or some cell needs a slower way."""
        kernel = None if lines.has_quotes else LOADER.kernel_for(len(lines.data))
        grid = kernel and Grid.of(lines, kernel)
        batch = (grid and self._by_kernel(grid)) or self._by_arrow(lines)
        return batch and replace(batch, blank=lambda: lines.blank, all_used=True)

    def _by_arrow(self, lines: CsvLines) -> Batch | None:
        types = self._types(codes=bool(self.whole) and self.way != Way.TEXT and lines.may_hold_codes)
        by_place = {self.file.places[column]: kind for column, kind in types.items()}
        # Arrow parses numbers a tenth faster if it need not look for nulls.
        arrays = None if self.gappy else lines.parsed(by_place, [], self.file.decimal or ".")
        self.gappy = not arrays
        arrays = arrays or lines.parsed(by_place, self.nulls, self.file.decimal or ".")
        return Batch.of(dict(zip(types, arrays, strict=True))) if arrays else None

    def _by_kernel(self, grid: Grid) -> Batch | None:
        types, places = self._types(codes=False), self.file.places
        numeric = {column: kind for column, kind in types.items() if kind is not self.as_text[column]}
        by_place = {places[column]: kind for column, kind in numeric.items()}
        numbers = grid.numbers(by_place, [places[at] for at in self.whole], self.nulls, self.file.decimal or ".")
        encoded = [column for column, kind in types.items() if kind is DISTINCT]
        if numbers is None or (arrays := grid.categories([places[at] for at in encoded], self.distinct)) is None:
            return None
        self.distinct = sum(len(array.dictionary) for array in arrays)
        # Cells that mostly differ, as text does, cost as much in a large block as in a small one.
        repeated = all(2 * len(array.dictionary) < grid.rows for array in arrays)
        wanted = max(BLOCK_CELLS, CELLS_PER_DISTINCT * self.distinct) * len(grid.lines.data) // len(grid.ends)
        self.block_bytes = min(wanted, MOST_BLOCK_BYTES) if repeated else 0
        texts = dict(zip(encoded, arrays, strict=True))
        texts = {at: texts[at] if at in texts else grid.strings(places[at]) for at in types if at not in numeric}
        return Batch(texts, dict.fromkeys(numeric, forms.WHOLE), numbers)

    def _types(self, codes: bool) -> dict[int, pa.DataType]:
        """Choose each column's type. With `codes`, whole numbers stay text, so that 007 is seen."""
        if self.way == Way.TEXT:
            return self.as_text
        # No fraction may be taken until the file has shown its decimal mark.
        types = self.as_text | dict.fromkeys(self.fractional if self.file.decimal else (), pa.float64())
        if not codes and (self.way == Way.INTEGERS or self.file.decimal):
            types |= dict.fromkeys(self.whole, pa.int64() if self.way == Way.INTEGERS else pa.float64())
        return types
