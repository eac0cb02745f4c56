"""Parsing tables of counts or pixels, a few times faster than Arrow does.

Each step works on all bytes at once. First every byte gets the value of the number that ends on it, by
doubling: pairs of digits, then fours, then eights. Then the byte before each delimiter is picked out.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify.block import Ints
from mrclassify.table.arrays import Mask, cut, from_numpy
from mrclassify.table.parse import CACHED_BYTES, NEWLINE, Lines


def parsed(lines: Lines, numeric: Sequence[int], others: Sequence[int]) -> tuple[Ints, list[pa.Array]] | None:
    """(rows, numeric places), and the strings at the other places.

    None unless every line is a row without quotes, and every number is 1 to 8 digits with no leading zero.
    """
    if lines.has_quotes:
        return None
    width, delimiter = lines.layout.width, ord(lines.layout.delimiter)
    columns = np.array(numeric)
    is_numeric = np.isin(np.arange(width), columns)
    picked = slice(numeric[0], numeric[-1] + 1) if (np.diff(columns) == 1).all() else columns
    numbers: list[Ints] = []
    texts: list[list[pa.Array]] = [[] for _ in others]
    for piece in _pieces(lines.data):
        is_newline = piece == NEWLINE
        is_end = is_newline | (piece == delimiter)
        ends, rows = np.flatnonzero(is_end), np.count_nonzero(is_newline)
        if len(ends) != rows * width or not is_newline[ends[width - 1 :: width]].all():
            return None
        values, flaws = _running_values(piece, is_end)
        if is_numeric[np.searchsorted(ends, np.flatnonzero(flaws)) % width].any():
            return None
        numbers.append(values.take(ends, mode="clip").reshape(rows, width)[:, picked])
        for place, parts in zip(others, texts, strict=True):
            starts = ends[place - 1 :: width] + 1 if place else np.append(0, ends[width - 1 : -1 : width] + 1)
            # Every other string is a cell, and the rest are the gaps between.
            spans = cut(piece, np.column_stack([starts, ends[place::width]]).ravel())
            parts.append(spans.take(from_numpy(np.arange(0, 2 * rows, 2))))
    return np.concatenate(numbers), list(map(pa.concat_arrays, texts))


def _pieces(data: bytes) -> Iterator[NDArray[np.uint8]]:
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + CACHED_BYTES) + 1 or len(data)
        yield np.frombuffer(data, np.uint8, end - start, start)
        start = end


def _running_values(piece: NDArray[np.uint8], is_end: Mask) -> tuple[Ints, Mask]:
    """For each byte: the number that ends just before it, and whether it spoils its cell as a number."""
    digits = piece - np.uint8(ord("0"))
    is_digit = digits < 10
    is_first = np.append(True, is_end[:-1])
    flaws = ~(is_digit | is_end) | (is_first & is_end)
    flaws[:-1] |= (is_first & (digits == 0))[:-1] & is_digit[1:]
    values: Ints = np.append(np.uint8(0), digits[:-1])
    longer = np.append([False, False], is_digit[:-2] & is_digit[1:-1])  # the number has more than `span` digits
    for span, dtype in ((1, np.uint8), (2, np.uint16), (4, np.uint32)):
        if not longer.any():
            break
        values = values.astype(dtype, copy=False)
        values[span:] += values[:-span] * longer[span:].view(np.uint8) * dtype(10**span)
        longer[span:] = longer[span:] & longer[:-span]
    return values, flaws | longer
