"""Rows as parsed columns, by the fastest way that takes every cell as `Cells` would."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import BinaryIO, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify.table import forms, parquet, plain
from mrclassify.table.arrays import DISTINCT, Mask, to_numpy
from mrclassify.table.parse import Lines
from mrclassify.table.read_plan import ABSENT, InputFile, ReadPlan


@dataclass(frozen=True)
class Batch:
    """Columns go by their places in `ReadPlan.columns`."""

    texts: Mapping[int, pa.Array]  # dictionary-encoded, unless only ids; a null stands for a bare NA
    converted: Sequence[int]  # the other columns, in the schema's order
    numbers: NDArray[np.number]  # (rows, converted)
    na_is_quoted: bool  # so the text NA is not bare
    blank: Callable[[], Mask]  # finds the rows with no cell filled, slowly

    @classmethod
    def of(cls, columns: Mapping[int, pa.Array], na_is_quoted: bool, blank: Callable[[], Mask]) -> Self:
        texts = {column: array for column, array in columns.items() if array.type in (DISTINCT, pa.string())}
        converted = [column for column in columns if column not in texts]
        arrays, rows = [columns[column] for column in converted], len(next(iter(columns.values())))
        if len({array.type for array in arrays}) > 1 or any(array.null_count for array in arrays):
            arrays = [array if array.type == pa.float64() else array.cast(pa.float64(), safe=False) for array in arrays]
        numbers = to_numpy(pa.concat_arrays(arrays)) if arrays else np.empty(0)
        return cls(texts, converted, numbers.reshape(len(arrays), rows).T, na_is_quoted, blank)


class Way(IntEnum):
    """By NumPy; or by Arrow, with the numeric columns of some type. Each is slower than the last, and takes more."""

    PLAIN = 0
    INTEGERS = 1
    FLOATS = 2
    TEXT = 3


class Parser:
    """For one file. It keeps to the last way that worked."""

    def __init__(self, table: ReadPlan, file: InputFile) -> None:
        self.file, self.way = file, Way.PLAIN
        schema, ids = table.schema, [table.numbers[name] for name in table.id_names]
        types = {column: DISTINCT if column in table.examined else pa.string() for column in [*table.examined, *ids]}
        self.as_text = {column: kind for column, kind in types.items() if file.places[column] != ABSENT}
        numeric = {table.numbers[attribute.name] for attribute in schema.attributes if attribute.kind == "numeric"}
        self.convertible = numeric.difference(ids, table.units)
        marked = (column for column, form in table.evidence.examples if form in forms.MARKED)
        self.fractional = self.convertible.intersection(marked)
        nulls = [*forms.MISSING_TOKENS, *forms.NULL_TOKENS, *schema.missing]
        if schema.na_is_missing or not table.learnt_from:
            nulls.append("NA")  # else it must be seen, as it changes the meaning of NA elsewhere
        self.nulls = [*nulls, *(f" {null}" for null in nulls)]

    def attempt(self, lines: Lines) -> Batch | None:
        """None if some line is not a row, or some cell needs a slower way."""
        if self.way == Way.PLAIN:
            if batch := self._whole_numbers(lines) if self.convertible else self._short_words(lines):
                return batch
            self.way = Way.INTEGERS
        types = self.as_text | self._number_types(lines)
        by_place = {self.file.places[column]: kind for column, kind in types.items()}
        arrays = lines.parsed(by_place, self.nulls, self.file.decimal or ".")
        return Batch.of(dict(zip(types, arrays, strict=True)), lines.quotes_na, lambda: lines.blank) if arrays else None

    def insist(self, lines: Lines) -> Batch:
        """Tidy lines always parse, if only as text."""
        while (batch := self.attempt(lines)) is None:
            self.way = Way(self.way + 1)
        return batch

    def _number_types(self, lines: Lines) -> dict[int, pa.DataType]:
        if self.way == Way.TEXT or lines.quotes_na:
            return {}
        # Arrow may not take a fraction until the file has shown its decimal mark.
        types = dict.fromkeys(self.fractional if self.file.decimal else (), pa.float64())
        whole = self.convertible - self.fractional
        if whole and (self.way == Way.INTEGERS or self.file.decimal) and not lines.may_hold_codes:
            types |= dict.fromkeys(whole, pa.int64() if self.way == Way.INTEGERS else pa.float64())
        return types

    def _short_words(self, lines: Lines) -> Batch | None:
        arrays = plain.short_words(lines, [self.file.places[column] for column in self.as_text])
        return Batch.of(dict(zip(self.as_text, arrays, strict=True)), False, lambda: lines.blank) if arrays else None

    def _whole_numbers(self, lines: Lines) -> Batch | None:
        if self.fractional or len(self.convertible) < plain.SHARE * self.file.layout.width:
            return None
        numeric = [column for column in self.as_text if column in self.convertible]
        others = [column for column in self.as_text if column not in self.convertible]
        places = self.file.places
        found = plain.whole_numbers(
            lines, [places[column] for column in numeric], [places[column] for column in others]
        )
        if found is None:
            return None
        numbers, arrays = found
        texts = {
            column: array.dictionary_encode() if self.as_text[column] == DISTINCT else array
            for column, array in zip(others, arrays, strict=True)
        }
        return Batch(texts, numeric, numbers, False, lambda: lines.blank)

    def row_groups(self, file: BinaryIO | str, groups: range, cells: int) -> Iterator[tuple[int, Batch]]:
        """Batches of about so many cells of a Parquet file, each with the number of its row group."""
        name, places = self.file.name, [self.file.places[column] for column in self.as_text]
        for group, arrays in parquet.batches(file, name, groups, places, max(cells // len(places), 1)):
            columns = {}
            for column, array in zip(self.as_text, arrays, strict=True):
                numbers = parquet.as_numbers(array) if column in self.convertible else None
                columns[column] = parquet.as_text(array, name) if numbers is None else numbers
            yield group, Batch.of(columns, True, partial(parquet.unfilled, columns.values()))
