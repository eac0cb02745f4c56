"""Some rows as parsed columns, and how a typed Arrow column becomes one, whichever format it came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from enum import Enum, auto
from typing import Self
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import types

from mrclassify.block import Floats
from mrclassify.frozen import frozen
from mrclassify.table.arrays import DISTINCT, Mask, from_numpy, strings, to_numpy, widened
from mrclassify.table.cells import forms
from mrclassify.table.lists import Lists

TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}  # in a second


class Need(Enum):
    """How a column is wanted. A format may always give text instead."""

    ID = auto()  # as text, only to be copied
    TEXT = auto()
    ANY = auto()  # its kind is not known yet
    WHOLE = auto()
    FRACTIONS = auto()
    SECONDS = auto()
    LISTS = auto()


class UnreadableColumn(Exception):
    """Its argument is the place in the table of a column of lists, records, or bytes that are not text."""


@frozen
class Batch:
    """Columns go by their places in the table."""

    texts: Mapping[int, pa.Array]  # without nulls; dictionary-encoded, unless only ids
    parsed: Mapping[int, int]  # the other columns, each with the form that its cells count as
    numbers: NDArray[np.number]  # (rows, parsed)
    blank: Callable[[], Mask] | None = None  # finds the lines that have no cell filled, and so may be no rows
    all_used: bool = False  # every entry of every dictionary is some row's
    literal: bool = False  # NA and NULL are ordinary text
    lists: Mapping[int, Lists] = field(default_factory=dict)

    @classmethod
    def of(cls, columns: Mapping[int, pa.Array | Lists], found: Mapping[int, int] | None = None) -> Self:
        """Gather columns of text, numbers and lists. `found` has the forms that are not WHOLE."""
        lists = {column: array for column, array in columns.items() if isinstance(array, Lists)}
        rows = len(next(iter(columns.values())))
        flat: dict[int, pa.Array] = {column: array for column, array in columns.items() if column not in lists}
        texts = {column: array for column, array in flat.items() if array.type in (DISTINCT, pa.string())}
        parsed = {column: (found or {}).get(column, forms.WHOLE) for column in flat if column not in texts}
        arrays = [to_numpy(flat[column]) for column in parsed]
        numbers = np.empty((len(arrays), rows), np.result_type(np.uint8, *{array.dtype for array in arrays}))
        for array, row in zip(arrays, numbers, strict=True):
            np.add(array, 0, out=row)  # -0.0 becomes the 0 that a column of integers would give
        return cls(texts, parsed, numbers.T, lists=lists)

    @classmethod
    def typed(cls, arrays: Sequence[pa.Array | Lists], needs: Mapping[int, Need], ticks: bool = False) -> Self:
        """Take columns of any flat type, or of lists of numbers, so that they mean what the same table does in CSV.

        With `ticks`, a duration as a number, and a time as text, keep the unit that they are stored in.
        """
        columns, found = {}, {}
        for (column, need), array in zip(needs.items(), arrays, strict=True):
            if isinstance(array, Lists) or (lists := Lists.typed(array)) is not None:
                columns[column] = array if isinstance(array, Lists) else lists
                continue
            kind, as_number = array.type, need in (Need.ANY, Need.WHOLE, Need.FRACTIONS)
            is_number = types.is_integer(kind) or types.is_floating(kind)
            if need in (Need.ANY, Need.SECONDS) and types.is_temporal(kind):
                columns[column] = from_numpy(_seconds(array))
                found[column] = forms.DURATION if types.is_duration(kind) else forms.DATE
            elif ticks and need in (Need.WHOLE, Need.FRACTIONS) and types.is_duration(kind):
                columns[column] = array.cast(pa.int64())
            elif as_number and types.is_decimal(kind):
                columns[column] = array.cast(pa.string()).cast(pa.float64())  # a direct cast rounds otherwise
            elif as_number and is_number:
                narrow = kind in (pa.float16(), pa.float32())
                columns[column] = from_numpy(widened(to_numpy(array.cast(pa.float32())))) if narrow else array
            else:
                try:
                    columns[column] = as_text(array, ticks)
                except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                    raise UnreadableColumn(column) from error
        return cls.of(columns, found)


def _seconds(array: pa.Array) -> Floats:
    if types.is_date(array.type):
        array = array.cast(pa.timestamp("ms"))
    ticks = array.view(pa.int64() if array.type.bit_width == 64 else pa.int32())
    # The fraction is added last, as it is for text, so that both round alike.
    whole, rest = np.divmod(to_numpy(ticks, gaps=False).astype(np.int64), TICKS[array.type.unit])
    return np.where(to_numpy(array.is_null()), np.nan, whole + rest / TICKS[array.type.unit])


def as_text(array: pa.Array, ticks: bool = False) -> pa.Array:
    """Spell a column's distinct values. A null is an empty cell."""
    is_uuid = getattr(array.type, "extension_name", "") == "arrow.uuid"
    array = getattr(array, "storage", array)
    array = array.cast(pa.float32()) if array.type == pa.float16() else array
    encoded = array if types.is_dictionary(array.type) else array.dictionary_encode()
    values, codes = (
        encoded.dictionary,
        encoded.indices if encoded.type.index_type == pa.int32() else encoded.indices.cast(pa.int32()),
    )
    if types.is_floating(values.type):  # 1.0 and an empty cell, where Arrow prints 1 and nan
        texts = strings(["" if value != value else str(value) for value in to_numpy(values)])
    elif types.is_duration(values.type):
        texts = strings([_format_duration(seconds) for seconds in _seconds(values).tolist()])
    elif is_uuid or values.type == pa.binary(16):
        texts = strings([str(UUID(bytes=value)) for value in values.to_pylist()])
    else:
        texts = values.cast(pa.string())
    if types.is_temporal(values.type) and not ticks:
        texts = pc.replace_substring_regex(texts, r"\.0+($|[Z+-])", r"\1")
    texts.validate(full=True)
    if codes.null_count or texts.null_count:
        codes = codes.fill_null(from_numpy(np.array([len(texts)], np.int32))[0])
        texts = pa.concat_arrays([texts.fill_null(strings([""])[0]), strings([""])])
    return pa.DictionaryArray.from_arrays(codes, texts)


def _format_duration(seconds: float) -> str:
    minutes, rest = divmod(seconds, 60)
    days, minutes = divmod(int(minutes), 24 * 60)
    return f"{days} days {minutes // 60:02}:{minutes % 60:02}:{rest:012.9f}".rstrip("0").removesuffix(".")
