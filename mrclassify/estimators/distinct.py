"""A column of any type as its distinct values, and those values as a file would spell them."""

import datetime
import math
import sys
from collections.abc import Collection, Sequence
from numbers import Number
from typing import Any

import numpy as np

from mrclassify.block import MISSING, Ints, look_up, numbered

NARROW_SPAN = 1 << 16


def distinct(column: Any) -> tuple[list[Any], Ints]:
    """The values that occur in a Series or an array, and each row's place among them; MISSING for pandas' gaps."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu" and len(column):
        return _distinct_integers(np.ascontiguousarray(column))
    if column.dtype.kind == "f" and isinstance(column, np.ndarray):
        values, codes = np.unique(column, return_inverse=True)
        return list(values), codes
    try:
        if (pandas := sys.modules.get("pandas")) and not isinstance(column.dtype, np.dtypes.StrDType):
            codes, values = pandas.factorize(column)
            return list(values) if values.dtype.kind in "fMm" else values.tolist(), codes
        cells = list(column) if column.dtype.kind in "Mm" else column.tolist()
        found = list(dict.fromkeys(cells))
    except TypeError as error:
        raise TypeError(f"each cell of the argument must be a string, a number or a date ({error})") from error
    return found, look_up(cells, numbered(found), MISSING)


def _distinct_integers(column: np.ndarray) -> tuple[list[Any], Ints]:
    low, high = int(column.min()), int(column.max())
    if high - low > NARROW_SPAN or high > sys.maxsize:
        values, codes = np.unique(column, return_inverse=True)
        return values.tolist(), codes
    codes = np.subtract(column, low, dtype=np.intp) if low or column.dtype != np.intp else column
    occurs = np.bincount(codes) > 0
    values = (np.flatnonzero(occurs) + low).astype(column.dtype)
    return values.tolist(), codes if occurs.all() else (np.cumsum(occurs) - 1).take(codes)


def spelt(values: Sequence[Any], known: Collection[str] = ()) -> list[str]:
    """A value that is not text takes its `known` spelling, as pandas reads 007 and TRUE as 7 and True."""
    if set(map(type, values)) <= {str}:
        return list(values)
    texts = list(map(_spelling, values))
    spellings = {_spelling(_parsed(text)): text for text in sorted({*known} - {*texts})}
    spellings |= {text: text for text in known}
    return [
        text if isinstance(value, str) else spellings.get(text, text) for value, text in zip(values, texts, strict=True)
    ]


def _spelling(value: Any) -> str:
    if isinstance(value, float | np.floating):
        # One gap turns a column of integers into floats, and 1.0 must still be the category 1.
        return "" if math.isnan(value) else str(int(value)) if float(value).is_integer() else str(value)
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, Number | np.datetime64 | datetime.date) and value != value:  # NaT
        return ""
    return "" if value is None else str(value)


def _parsed(text: str) -> Any:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return {"true": True, "false": False}.get(text.lower(), text)
