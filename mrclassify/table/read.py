"""Reading one split of one file into blocks, by the launcher's plan."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrclassify import limits
from mrclassify.block import Block
from mrclassify.errors import UserError
from mrclassify.table import forms, parquet
from mrclassify.table.arrays import cut, strings, to_numpy
from mrclassify.table.cells import trimmed
from mrclassify.table.census import BAD_ROWS_SHOWN, Census
from mrclassify.table.convert import Conversion, Mask
from mrclassify.table.lines import UnreadableText, below_top, runs, without_headers
from mrclassify.table.parse import DISTINCT, Lines
from mrclassify.table.table import ABSENT, Table
from mrclassify.table.wording import quoted

BLOCK_BYTES = 2 << 20
BYTES_PER_COLUMN = 4 << 10  # a wide table takes larger blocks, to spread the cost of each column
MOST_BLOCK_BYTES = 8 << 20
RETRY_BLOCKS = 8  # how often a file that needed a slower way tries the fastest again

# The ways to parse numeric columns, fastest first.
AS_INTEGERS, AS_FLOATS, AS_TEXT = range(3)

Position = tuple[int, ...]


class Reader:
    """Faults in the rows end the reading and go in `census`, for `settle` to raise."""

    def __init__(self, table: Table, file_number: int) -> None:
        self.table, self.number, self.file = table, file_number, table.files[file_number]
        self.census = Census()
        schema = table.schema
        watched = [*schema.empty, *table.columns[len(table.columns) - table.spare :]] if table.labelled else []
        others = [schema.target if table.labelled else None, table.group, *watched]
        self.ids = [table.numbers[name] for name in table.id_names]
        self.examined = self._present([*schema.names, *filter(None, others)])
        self.wanted = list(dict.fromkeys([*self.examined, *self._present(list(table.id_names))]))
        numeric = self._present([attribute.name for attribute in schema.attributes if attribute.kind == "numeric"])
        self.convertible = set(numeric) - set(self.ids)
        self.way = AS_INTEGERS

    def _present(self, names: list[str]) -> list[int]:
        columns = [self.table.numbers[name] for name in dict.fromkeys(names) if name in self.table.numbers]
        return [column for column in columns if self.file.places[column] != ABSENT]

    def blocks(self, stream: BinaryIO, start: int) -> Iterator[Block]:
        """The rows in whole lines of text, which lay from about `start` on in their file."""
        file, count = self.file, 0
        size = min(max(BLOCK_BYTES, BYTES_PER_COLUMN * file.layout.width), MOST_BLOCK_BYTES)
        try:
            for data in below_top(runs(stream, size, file.name, file.encoding), file.layout, start):
                if count % RETRY_BLOCKS == 0:
                    self.way = AS_INTEGERS
                yield from self._text_block(data, (self.number, start, count))
                count += 1
                if self.census.fault or self.census.open_quotes:
                    break
        except UnreadableText as error:
            self._note(Census(fault=((self.number, start, count), str(error))))

    def row_groups(self, file: BinaryIO | str, groups: range, cells: int = parquet.CELLS_AT_ONCE) -> Iterator[Block]:
        """The rows in some row groups of a Parquet file, in blocks of about so many cells."""
        name, places = self.file.name, [self.file.places[column] for column in self.wanted]
        for count, (group, arrays) in enumerate(parquet.batches(file, name, groups, places, cells)):
            columns = {}
            for column, array in zip(self.wanted, arrays, strict=True):
                numbers = parquet.as_numbers(array) if column in self.convertible else None
                columns[column] = parquet.as_text(array, name) if numbers is None else numbers
            yield from self._block(columns, True, partial(_unfilled, columns), (self.number, group, count))
            if self.census.fault:
                break

    def _text_block(self, data: bytes, position: Position) -> Iterator[Block]:
        data, headers = without_headers(data, self.file.layout)
        if headers:
            self._note(Census(headers=headers))
        lines = Lines(data, self.file.layout).aligned()
        columns = self._parsed(lines, self.way) if data else None
        if columns is None and data:
            if lines.unclosed.any() and self.file.lines != "rewritten" and not self.table.final:
                self._note(Census(open_quotes=(self.number,)))
                return
            lines, bad, faults = lines.tidied(BAD_ROWS_SHOWN)
            remarks = [((*position, -len(faults) + n), f"{self.file.name}: {fault}") for n, fault in enumerate(faults)]
            self._note(Census(bad=bad, bad_rows=tuple(remarks)))
            while lines.data and (columns := self._parsed(lines, self.way)) is None:
                assert self.way < AS_TEXT, "tidy lines always parse as text"
                self.way += 1
        if columns is not None:
            yield from self._block(columns, lines.quotes_na, lambda: lines.blank, position)

    def _parsed(self, lines: Lines, way: int) -> dict[int, pa.Array] | None:
        table, file = self.table, self.file
        types = dict.fromkeys(self.wanted, pa.string()) | dict.fromkeys(self.examined, DISTINCT)
        if way != AS_TEXT and not lines.quotes_na:
            seen = table.evidence.examples
            fractional = {column for column, form in seen if form in forms.MARKED} & self.convertible
            if file.decimal:
                types |= dict.fromkeys(fractional, pa.float64())
            whole = self.convertible - fractional
            if whole and (way == AS_INTEGERS or file.decimal) and not lines.may_hold_codes:
                types |= dict.fromkeys(whole, pa.int64() if way == AS_INTEGERS else pa.float64())
        nulls = [*forms.MISSING_TOKENS, *forms.NULL_TOKENS, *table.schema.missing]
        if table.schema.na_is_missing or table.purpose in ("test", "scoring"):
            nulls.append("NA")  # else it must be seen, as it changes the meaning of NA elsewhere
        by_place = {file.places[column]: kind for column, kind in types.items()}
        arrays = lines.parsed(by_place, [*nulls, *(f" {null}" for null in nulls)], file.decimal or ".")
        return arrays and dict(zip(types, arrays, strict=True))

    def _block(
        self, columns: Mapping[int, pa.Array], na_is_quoted: bool, blank: Callable[[], Mask], position: Position
    ) -> Iterator[Block]:
        texts = {column: columns[column] for column in self.examined if columns[column].type == DISTINCT}
        numbers = {column: columns[column] for column in self.examined if column not in texts}
        conversion = Conversion(self.table, self.number, numbers, texts, na_is_quoted, blank)
        absent = cut(b"", np.zeros(conversion.rows + 1, np.int32))
        block, census = conversion.block([_as_typed(columns.get(column, absent)) for column in self.ids], position)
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


def _as_typed(column: pa.Array) -> pa.Array:
    texts = column.dictionary_decode() if column.type == DISTINCT else column
    return texts.fill_null(strings(["NA"])[0]) if texts.null_count else texts


def _unfilled(columns: Mapping[int, pa.Array]) -> Mask:
    """The rows of a Parquet batch in which no cell that was read is filled."""
    filled = [
        to_numpy(pc.binary_length(trimmed(array.dictionary)).take(array.indices)) > 0
        if array.type == DISTINCT
        else ~np.isnan(to_numpy(array))
        for array in columns.values()
    ]
    return ~np.any(filled, axis=0)
