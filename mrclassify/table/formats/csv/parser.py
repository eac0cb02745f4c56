"""Lines to batches, by the fastest way that takes every cell as `Cells` would."""

from dataclasses import replace
from enum import IntEnum

import pyarrow as pa

from mrclassify.summaries.runs import columns_of
from mrclassify.table.arrays import DISTINCT
from mrclassify.table.cells import forms
from mrclassify.table.census import BAD_ROWS_SHOWN, Position
from mrclassify.table.formats.base import InputFile, Request
from mrclassify.table.formats.batch import Batch, Need
from mrclassify.table.formats.csv import plain
from mrclassify.table.formats.csv.dialect import Dialect
from mrclassify.table.formats.csv.lines import CsvLines

NARROW = 64  # NumPy is slow to run down columns, if rows are shorter than this and lie together
RETRY_BLOCKS = 8  # how often a file that needed a slower way tries the fastest again


class Way(IntEnum):
    """By NumPy; or by Arrow, with the numeric columns of some type. Each is slower than the last, and takes more."""

    PLAIN = 0
    INTEGERS = 1
    FLOATS = 2
    TEXT = 3


class Parser:
    """Parses one split. It keeps to the last way that worked."""

    def __init__(self, file: InputFile, dialect: Dialect, request: Request, checked: bool) -> None:
        self.file, self.dialect, self.request, self.checked, self.way = file, dialect, request, checked, Way.PLAIN
        self.as_text = {column: pa.string() if need == Need.ID else DISTINCT for column, need in request.needs.items()}
        self.whole = [column for column, need in request.needs.items() if need == Need.WHOLE]
        self.fractional = [column for column, need in request.needs.items() if need == Need.FRACTIONS]
        self.nulls = [*request.nulls, *(f" {null}" for null in request.nulls)]
        self.gappy = request.gappy

    def parse(self, data: bytes, position: Position) -> Batch | None:
        """Returns None if there are no rows in these lines, or if the file's quotes must be examined first."""
        self.way = self.way if position[-1] % RETRY_BLOCKS else Way.PLAIN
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
        batch = None
        if self.way == Way.PLAIN and not self.fractional:
            batch = self._whole_numbers(lines) if self.whole else self._short_words(lines)
        if batch is None:
            self.way = max(self.way, Way.INTEGERS)
            types = self.as_text | self._number_types(lines)
            by_place = {self.file.places[column]: kind for column, kind in types.items()}
            # Arrow parses numbers a tenth faster if it need not look for nulls.
            arrays = None if self.gappy else lines.parsed(by_place, [], self.file.decimal or ".")
            self.gappy = not arrays
            arrays = arrays or lines.parsed(by_place, self.nulls, self.file.decimal or ".")
            batch = Batch.of(dict(zip(types, arrays, strict=True))) if arrays else None
        return batch and replace(batch, blank=lambda: lines.blank, all_used=True)

    def _number_types(self, lines: CsvLines) -> dict[int, pa.DataType]:
        if self.way == Way.TEXT:
            return {}
        # Arrow may not take a fraction until the file has shown its decimal mark.
        types = dict.fromkeys(self.fractional if self.file.decimal else (), pa.float64())
        if self.whole and (self.way == Way.INTEGERS or self.file.decimal) and not lines.may_hold_codes:
            types |= dict.fromkeys(self.whole, pa.int64() if self.way == Way.INTEGERS else pa.float64())
        return types

    def _short_words(self, lines: CsvLines) -> Batch | None:
        arrays = plain.short_words(lines, [self.file.places[column] for column in self.as_text])
        return Batch.of(dict(zip(self.as_text, arrays, strict=True))) if arrays else None

    def _whole_numbers(self, lines: CsvLines) -> Batch | None:
        if len(self.whole) < plain.SHARE * self.dialect.width:
            return None
        others, places = sorted(self.as_text.keys() - self.whole), self.file.places
        found = plain.whole_numbers(lines, [places[at] for at in self.whole], [places[at] for at in others])
        if found is None:
            return None
        numbers, arrays = found
        if len(self.whole) < NARROW:
            numbers = columns_of(numbers).T
        texts = {
            column: array.dictionary_encode() if self.as_text[column] == DISTINCT else array
            for column, array in zip(others, arrays, strict=True)
        }
        return Batch(texts, dict.fromkeys(self.whole, forms.WHOLE), numbers)
