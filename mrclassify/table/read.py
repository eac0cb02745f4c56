"""Reading one split of one file into blocks, by the launcher's plan."""

from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum
from functools import partial
from typing import BinaryIO

import pyarrow as pa

from mrclassify import limits
from mrclassify.block import Block
from mrclassify.errors import UserError
from mrclassify.table import forms, integers, parquet
from mrclassify.table.census import BAD_ROWS_SHOWN, Census
from mrclassify.table.convert import Batch, Conversion
from mrclassify.table.lines import UnreadableText, below_top, runs, without_headers
from mrclassify.table.parse import DISTINCT, Lines
from mrclassify.table.table import ABSENT, Table
from mrclassify.table.wording import quoted

BLOCK_BYTES = 2 << 20
BYTES_PER_COLUMN = 4 << 10  # a wide table takes larger blocks, to spread the cost of each column
MOST_BLOCK_BYTES = 8 << 20
DIGITS_SHARE = 0.7  # of the columns; with fewer whole numbers, Arrow is faster
RETRY_BLOCKS = 8  # how often a file that needed a slower way tries the fastest again

Position = tuple[int, ...]


class Way(IntEnum):
    """How to parse the numeric columns. Each is slower than the last, and takes more."""

    DIGITS = 0
    INTEGERS = 1
    FLOATS = 2
    TEXT = 3


class Reader:
    """Faults in the rows end the reading and go in `census`, for `settle` to raise."""

    def __init__(self, table: Table, file_number: int) -> None:
        self.table, self.number, self.file = table, file_number, table.files[file_number]
        self.census = Census()
        ids = [table.numbers[name] for name in table.id_names]
        types = dict.fromkeys(table.examined, DISTINCT) | {id: pa.string() for id in ids if id not in table.examined}
        self.as_text = {column: kind for column, kind in types.items() if self.file.places[column] != ABSENT}
        numeric = [
            table.numbers[attribute.name] for attribute in table.schema.attributes if attribute.kind == "numeric"
        ]
        self.convertible = set(numeric) - set(ids)
        self.fractional = {
            column for column, form in table.evidence.examples if form in forms.MARKED
        } & self.convertible
        self.way = Way.DIGITS

    def blocks(self, stream: BinaryIO, start: int) -> Iterator[Block]:
        """The rows in whole lines of text, which lay from about `start` on in their file."""
        file, count = self.file, 0
        size = min(max(BLOCK_BYTES, BYTES_PER_COLUMN * file.layout.width), MOST_BLOCK_BYTES)
        try:
            for data in below_top(runs(stream, size, file.name, file.encoding), file.layout, start):
                if count % RETRY_BLOCKS == 0:
                    self.way = Way.DIGITS
                yield from self._text_block(data, (self.number, start, count))
                count += 1
                if self.census.fault or self.census.open_quotes:
                    break
        except UnreadableText as error:
            self._note(Census(fault=((self.number, start, count), str(error))))

    def row_groups(self, file: BinaryIO | str, groups: range, cells: int = parquet.CELLS_AT_ONCE) -> Iterator[Block]:
        """The rows in some row groups of a Parquet file, in blocks of about so many cells."""
        name, places = self.file.name, [self.file.places[column] for column in self.as_text]
        for count, (group, arrays) in enumerate(parquet.batches(file, name, groups, places, cells)):
            columns = {}
            for column, array in zip(self.as_text, arrays, strict=True):
                numbers = parquet.as_numbers(array) if column in self.convertible else None
                columns[column] = parquet.as_text(array, name) if numbers is None else numbers
            yield from self._block(
                Batch.of(columns, True, partial(parquet.unfilled, columns.values())), (self.number, group, count)
            )
            if self.census.fault:
                break

    def _text_block(self, data: bytes, position: Position) -> Iterator[Block]:
        data, headers = without_headers(data, self.file.layout)
        if headers:
            self._note(Census(headers=headers))
        lines = Lines(data, self.file.layout).aligned()
        batch = self._parsed(lines) if data else None
        if batch is None and data:
            if lines.unclosed.any() and self.file.lines != "rewritten" and not self.table.final:
                self._note(Census(open_quotes=(self.number,)))
                return
            tidy, bad, faults = lines.tidied(BAD_ROWS_SHOWN)
            remarks = [((*position, n - len(faults)), f"{self.file.name}: {fault}") for n, fault in enumerate(faults)]
            self._note(Census(bad=bad, bad_rows=tuple(remarks)))
            batch = self._parsed(tidy) if tidy.data and tidy.data != lines.data else None
            while tidy.data and batch is None:
                self.way = Way(self.way + 1)  # tidy lines always parse as text
                batch = self._parsed(tidy)
        if batch is not None:
            yield from self._block(batch, position)

    def _parsed(self, lines: Lines) -> Batch | None:
        table, file = self.table, self.file
        if self.way == Way.DIGITS:
            if batch := self._as_digits(lines):
                return batch
            self.way = Way.INTEGERS
        types = dict(self.as_text)
        if self.way != Way.TEXT and not lines.quotes_na:
            # Arrow may not take a fraction until the file has shown its decimal mark.
            types |= dict.fromkeys(self.fractional if file.decimal else (), pa.float64())
            whole = self.convertible - self.fractional
            if whole and (self.way == Way.INTEGERS or file.decimal) and not lines.may_hold_codes:
                types |= dict.fromkeys(whole, pa.int64() if self.way == Way.INTEGERS else pa.float64())
        nulls = [*forms.MISSING_TOKENS, *forms.NULL_TOKENS, *table.schema.missing]
        if table.schema.na_is_missing or table.purpose in ("test", "scoring"):
            nulls.append("NA")  # else it must be seen, as it changes the meaning of NA elsewhere
        by_place = {file.places[column]: kind for column, kind in types.items()}
        arrays = lines.parsed(by_place, [*nulls, *(f" {null}" for null in nulls)], file.decimal or ".")
        return Batch.of(dict(zip(types, arrays, strict=True)), lines.quotes_na, lambda: lines.blank) if arrays else None

    def _as_digits(self, lines: Lines) -> Batch | None:
        if self.fractional or len(self.convertible) < DIGITS_SHARE * self.file.layout.width:
            return None
        numeric = [column for column in self.as_text if column in self.convertible]
        others = [column for column in self.as_text if column not in self.convertible]
        places = self.file.places
        found = integers.parsed(lines, [places[column] for column in numeric], [places[column] for column in others])
        if found is None:
            return None
        numbers, arrays = found
        texts = {
            column: array.dictionary_encode() if self.as_text[column] == DISTINCT else array
            for column, array in zip(others, arrays, strict=True)
        }
        return Batch(texts, numeric, numbers, False, lambda: lines.blank)

    def _block(self, batch: Batch, position: Position) -> Iterator[Block]:
        block, census = Conversion(self.table, self.number, batch).block(position)
        self._note(census)
        if len(self.census.labels) > limits.CLASSES:
            self._note(Census(fault=(position, too_many_classes(self.table))))
        if len(block) and not self.census.fault:
            yield block

    def _note(self, census: Census) -> None:
        if census.bad and self.table.hints.bad_rows == "fail":
            place, fault = census.bad_rows[0]
            census = replace(census, fault=(place, f"{fault}; mend it, or leave such rows out with --bad-rows skip"))
        self.census = Census.merge([self.census, census])
        if self.census.fault and self.table.final:
            raise UserError(self.census.fault[1])


def too_many_classes(table: Table) -> str:
    return (
        f"{table.files[0].name}: the target {quoted(table.schema.target)} has more than {limits.CLASSES:,} classes; "
        "name the column of classes with --target, or merge the rare ones"
    )
