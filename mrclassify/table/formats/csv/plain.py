"""Parsing two common kinds of table with NumPy, about twice as fast as Arrow: whole numbers, and short words.

Both need plain lines, each a row without quotes, and give None for any others.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify.block import Ints
from mrclassify.table.arrays import Mask, cut, from_numpy, to_numpy
from mrclassify.table.formats.csv.lines import CACHED_BYTES, NEWLINE, CsvLines

SHARE = 0.7  # of the columns, that must be of the one kind; with fewer, Arrow is faster
WORD_BYTES = 8


@dataclass(frozen=True)
class _Piece:
    """As many lines as the cache holds."""

    characters: NDArray[np.uint8]
    is_end: Mask  # (characters,): the delimiters and the line ends
    ends: Ints  # (rows, columns): their places

    def strings(self, place: int) -> pa.Array:
        starts = self.ends[:, place - 1] + 1 if place else np.append(0, self.ends[:-1, -1] + 1)
        # Every other string is a cell, and the rest are the gaps between.
        spans = cut(self.characters, np.column_stack([starts, self.ends[:, place]]).ravel())
        return spans.take(from_numpy(np.arange(0, len(spans), 2)))


def _pieces(lines: CsvLines) -> Iterator[_Piece | None]:
    start, width = 0, lines.dialect.width
    while start < len(lines.data):
        stop = lines.data.find(b"\n", start + CACHED_BYTES) + 1 or len(lines.data)
        characters, start = lines.characters[start:stop], stop
        is_newline = characters == NEWLINE
        is_end = is_newline | (characters == ord(lines.dialect.delimiter))
        ends, rows = np.flatnonzero(is_end), np.count_nonzero(is_newline)
        plain = not lines.has_quotes and len(ends) == rows * width and is_newline[ends[width - 1 :: width]].all()
        yield _Piece(characters, is_end, ends.reshape(rows, width)) if plain else None


def whole_numbers(lines: CsvLines, places: Sequence[int], others: Sequence[int]) -> tuple[Ints, list[pa.Array]] | None:
    """(rows, places), if each is 1 to 8 digits with no leading zero; and the strings at other places."""
    width, columns = lines.dialect.width, np.array(places)
    is_number = np.isin(np.arange(width), columns)
    picked = slice(places[0], places[-1] + 1) if (np.diff(columns) == 1).all() else columns
    numbers, texts = [], []
    for piece in _pieces(lines):
        if piece is None:
            return None
        values, flaws = _running_values(piece)
        if is_number[np.searchsorted(piece.ends.ravel(), np.flatnonzero(flaws)) % width].any():
            return None
        numbers.append(values.take(piece.ends, mode="clip")[:, picked])
        texts.append(list(map(piece.strings, others)))
    return np.concatenate(numbers), list(map(pa.concat_arrays, zip(*texts, strict=True)))


def _running_values(piece: _Piece) -> tuple[Ints, Mask]:
    """For each byte: the number that ends just before it, and whether it spoils its cell as a number.

    The numbers grow by doubling, for all bytes at once: pairs of digits, then fours, then eights.
    """
    digits, is_end = piece.characters - np.uint8(ord("0")), piece.is_end
    is_digit = digits < 10
    is_first = np.append(True, is_end[:-1])
    flaws = ~(is_digit | is_end) | (is_first & is_end)
    flaws[:-1] |= (is_first & (digits == 0))[:-1] & is_digit[1:]
    values: Ints = np.append(np.uint8(0), digits[:-1])
    longer = np.zeros_like(is_digit)  # the number has more than `span` digits
    longer[2:] = is_digit[:-2] & is_digit[1:-1]
    for span, dtype in ((1, np.uint8), (2, np.uint16), (4, np.uint32)):
        if not longer.any():
            break
        values = values.astype(dtype, copy=False)
        values[span:] += values[:-span] * longer[span:].view(np.uint8) * dtype(10**span)
        longer[span:] = longer[span:] & longer[:-span]
    return values, flaws | longer


def short_words(lines: CsvLines, places: list[int]) -> list[pa.Array] | None:
    """The columns at some places, dictionary-encoded, if the cells of most fit in 8 bytes.

    Such a cell is loaded as one integer, padded with zeros, and integers are quick to hash.
    """
    if b"\0" in lines.data:
        return None
    keys, is_long = [], np.zeros(lines.dialect.width, bool)
    kept = []  # for the long columns
    for piece in _pieces(lines):
        if piece is None:
            return None
        ends, padded = piece.ends.ravel(), np.concatenate([np.zeros(WORD_BYTES, np.uint8), piece.characters])
        surplus = np.append(-1, ends[:-1]) - ends + (WORD_BYTES + 1)  # loaded bytes that are of earlier cells
        if surplus.min() < 0:
            is_long |= surplus.reshape(piece.ends.shape).min(axis=0) < 0
        if np.count_nonzero(~is_long[places]) < SHARE * len(is_long):
            return None
        loaded = np.ndarray(len(piece.characters), "<u8", padded, strides=(1,))[ends]
        keys.append((loaded >> (surplus << 3).view(np.uint64)).reshape(piece.ends.shape).T)
        kept.append(piece)
    by_place = np.concatenate(keys, axis=1, out=np.empty((len(is_long), sum(k.shape[1] for k in keys)), np.uint64))
    short = _as_text([from_numpy(by_place[place]).dictionary_encode() for place in places if not is_long[place]])
    return [
        pa.concat_arrays([piece.strings(place) for piece in kept]).dictionary_encode()
        if is_long[place]
        else next(short)
        for place in places
    ]


def _as_text(columns: list[pa.Array]) -> Iterator[pa.Array]:
    """The same columns, with the integers in their dictionaries as the text that they were loaded from."""
    distinct = [column.dictionary for column in columns]
    characters = to_numpy(pa.concat_arrays(distinct)).astype("<u8").view(np.uint8).reshape(-1, WORD_BYTES)
    texts = cut(characters[characters > 0], np.append(0, np.count_nonzero(characters, axis=1).cumsum()))
    for column, span in zip(columns, pairwise(np.cumsum([0, *map(len, distinct)]).tolist()), strict=True):
        yield pa.DictionaryArray.from_arrays(column.indices, texts[slice(*span)], safe=False)
