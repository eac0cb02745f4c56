"""Parquet files, as the columns that the same table would give in CSV."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrclassify.errors import UserError
from mrclassify.table.arrays import DISTINCT, Mask, from_numpy, strings, to_numpy
from mrclassify.wording import quoted


def is_parquet(file: BinaryIO) -> bool:
    """A header may begin with PAR1 too, but goes on in text."""
    start = file.read(16)
    return start.startswith(b"PAR1") and any(byte < 32 and byte not in b"\t\r\n" for byte in start)


def outline(file: BinaryIO, name: str) -> tuple[list[str], tuple[int, ...]]:
    """The columns' names, and the rows in each row group."""
    with _opened(file, name) as parquet:
        groups = tuple(parquet.metadata.row_group(group).num_rows for group in range(parquet.num_row_groups))
        # pandas keeps its row labels in last columns of this name.
        return [column for column in parquet.schema_arrow.names if not column.startswith("__index_level_")], groups


def batches(
    file: BinaryIO | str, name: str, groups: range, places: Sequence[int], rows: int
) -> Iterator[tuple[int, list[pa.Array]]]:
    """The columns at some places, so many rows at a time, each time with the number of the row group."""
    with _opened(file, name) as parquet:
        metadata, schema = parquet.metadata, parquet.schema_arrow
    fields = [schema.field(place) for place in places]
    for field in fields:
        if pa.types.is_nested(field.type) or len(schema.get_all_field_indices(field.name)) > 1:
            fault = "holds lists or records" if pa.types.is_nested(field.type) else "names two columns"
            raise UserError(f"{name}: {quoted(field.name)} {fault}; leave it out with --ignore")
    names = [field.name for field in fields]
    texts = [field.name for field in fields if field.type in (pa.string(), pa.large_string())]
    with _opened(file, name, metadata=metadata, read_dictionary=texts, buffer_size=1 << 16) as parquet:
        for group in groups:
            for batch in parquet.iter_batches(rows, [group], names, use_threads=False):
                if batch.num_rows:
                    yield group, batch.select(names).columns


def as_numbers(column: pa.Array) -> pa.Array | None:
    if column.type == pa.float32():
        return _as_printed(column)
    return column if pa.types.is_integer(column.type) or column.type == pa.float64() else None


def _as_printed(column: pa.Array) -> pa.Array:
    """Widen float32 as its shortest decimal would: to 0.1, not to 0.10000000149."""
    with np.errstate(all="ignore"):
        wide = to_numpy(column).astype(np.float64)
        left = np.flatnonzero(np.isfinite(wide) & (wide != 0))
        powers = np.floor(np.log10(np.abs(wide[left]))).astype(np.intp)
    exact = (powers > -14) & (powers < 6)  # so that each power of ten below is a float64
    others, left, powers = left[~exact], left[exact], powers[exact]
    wide[others] = to_numpy(column.take(from_numpy(others)).cast(pa.string()).cast(pa.float64()))
    tens = np.array([float(10**power) for power in range(23)])
    for digits in range(6, 10):
        values, scales = wide[left], tens[digits - 1 - powers]
        rounded = np.rint(values * scales) / scales
        same = rounded.astype(np.float32) == values
        wide[left] = np.where(same, rounded, values)
        left, powers = left[~same], powers[~same]
    return from_numpy(wide)


def as_text(column: pa.Array, name: str) -> pa.DictionaryArray:
    """Distinct cells and a code for each row. A null is an empty cell."""
    try:
        encoded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
        values, codes = encoded.dictionary, encoded.indices
        texts = values if values.type == pa.string() else values.cast(pa.string())
        texts.validate(full=True)
        encoded.validate(full=True)
    except pa.ArrowException as error:
        raise UserError(f"{name}: a column of {column.type} is damaged or is not text; try --ignore") from error
    if encoded.type == DISTINCT and not codes.null_count:
        return encoded
    codes = codes.cast(pa.int32())
    if pa.types.is_floating(values.type):  # 1.0 and an empty cell, where Arrow prints 1 and nan
        texts = pc.replace_substring_regex(pc.replace_substring_regex(texts, r"^-?\d+$", r"\0.0"), "^nan$", "")
    if codes.null_count:
        codes = codes.fill_null(from_numpy(np.array([len(texts)], np.int32))[0])
        texts = pa.concat_arrays([texts, strings([""])])
    return pa.DictionaryArray.from_arrays(codes, texts)


def unfilled(columns: Iterable[pa.Array]) -> Mask:
    """The rows in which none of these columns, of numbers or of text, is filled."""

    def filled(column: pa.Array) -> Mask:
        if pa.types.is_dictionary(column.type):
            return to_numpy(pc.binary_length(pc.utf8_trim_whitespace(column.dictionary)).take(column.indices)) > 0
        return ~np.isnan(to_numpy(column))

    return ~np.any(list(map(filled, columns)), axis=0)


@contextmanager
def _opened(file: BinaryIO | str, name: str, **options: Any) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile  # slow to import, and most tables are text

    try:
        with ParquetFile(file, pre_buffer=False, **options) as parquet:
            yield parquet
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise UserError(f"{name} is cut short or damaged ({str(error).strip()}); make or fetch it again") from error
