"""Plain lines, each a row without quotes, parsed by the kernel to just what Arrow would give."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify.block import Ints
from mrclassify.frozen import frozen
from mrclassify.machine_code import Kernel
from mrclassify.table.arrays import cut, from_numpy, to_numpy
from mrclassify.table.formats.csv.lines import NEWLINE, CsvLines

PADDING = 128  # the kernel reads and writes a little beyond the ends of its arrays
MOST_BYTES = 1 << 30  # it keeps places in 32 bits
LEAST_SLOTS = 1 << 13


@frozen
class Grid:
    """Lines, and where each of their cells ends."""

    kernel: Kernel
    lines: CsvLines
    text: NDArray[np.uint8]  # their bytes, with padding on both sides
    ends: NDArray[np.int32]  # (1 + rows x width,): -1, then each cell's
    rows: int

    @classmethod
    def of(cls, lines: CsvLines, kernel: Kernel) -> Self | None:
        """Returns None if the lines have quotes, or if some line is not a row."""
        size, width = len(lines.data), lines.dialect.width
        if lines.has_quotes or not 0 < size <= MOST_BYTES:
            return None
        text, ends = np.empty(size + 2 * PADDING, np.uint8)[PADDING:], np.empty(size + PADDING, np.int32)
        text[:size], text[size:], ends[0] = lines.characters, ord('"'), -1  # a quote is never a delimiter
        rows = kernel.call("find_ends", text, size, ord(lines.dialect.delimiter), ends[1:], width)
        return cls(kernel, lines, text, ends[: rows * width + 1], rows) if rows else None

    def numbers(
        self, types: Mapping[int, pa.DataType], whole: Sequence[int], nulls: Sequence[str], decimal: str
    ) -> NDArray[np.number] | None:
        """(rows, types): the columns at some places, as int64 or float64 would read them.

        Returns None if some cell does not fit, or may be a code such as 007 at one of the places in `whole`.
        """
        places, width = self._checked([*types]), self.lines.dialect.width
        is_float = np.array([kind == pa.float64() for kind in types.values()], bool)
        marks, out = np.where(is_float, ord(decimal), -1).astype(np.int32), np.empty((len(places), self.rows))
        left = self.kernel.call("read_numbers", self.text, self.ends, self.rows, width, places, marks, len(places), out)
        if lookalikes := _numbers_among(tuple(nulls), decimal):
            out[np.isin(out, lookalikes)] = np.inf
        if left or lookalikes:
            columns, rows = np.divmod(np.flatnonzero(out == np.inf), self.rows)
            cells = rows * width + places[columns]
            if len(doubted := cells[np.isin(places, whole)[columns]]) and self._one_a_line(doubted).may_hold_codes:
                return None
            for kind, own in ((pa.float64(), is_float[columns]), (pa.int64(), ~is_float[columns])):
                if own.any():
                    if not (arrays := self._one_a_line(cells[own]).parsed({0: kind}, nulls, decimal)):
                        return None
                    out[columns[own], rows[own]] = to_numpy(arrays[0]) + 0
        elif not is_float.any() and max(-out.min(initial=0), out.max(initial=0)) < 1 << 31:
            return out.astype(np.int32).T
        return out.T

    def categories(self, wanted: Sequence[int], expected: int) -> list[pa.Array] | None:
        """The columns at some places, dictionary-encoded. `expected` is a guess at their distinct cells in all.

        Returns None if too many cells share a hash.
        """
        places, width = self._checked(wanted), self.lines.dialect.width
        codes = np.empty((len(places), self.rows), np.int32)
        most = max(3 * codes.size, LEAST_SLOTS).bit_length()
        for bits in [*range(max(3 * expected, LEAST_SLOTS).bit_length(), most, 2), most]:
            slots, sizes = np.full((1 << bits, 4), -1, np.int32), np.zeros(len(places), np.int32)
            arguments = self.text, self.ends, self.rows, width, places, len(places), slots, bits, sizes, codes
            if self.kernel.call("encode", *arguments):
                break
        else:
            return None
        starts, lengths, columns, own_codes = slots.take(np.flatnonzero(slots[:, 0] >= 0), axis=0).T
        firsts, order = np.append(0, np.cumsum(sizes)), np.empty(len(starts), np.intp)
        order[firsts[columns] + own_codes] = np.arange(len(starts))
        distinct = cut(*self._gathered(starts[order], lengths[order]))
        return [
            pa.DictionaryArray.from_arrays(from_numpy(own), distinct.slice(start, stop - start), safe=False)
            for own, (start, stop) in zip(codes, pairwise(firsts.tolist()), strict=True)
        ]

    def strings(self, place: int) -> pa.Array:
        width = self.lines.dialect.width
        starts = self.ends[place:-1:width] + 1
        return cut(*self._gathered(starts, self.ends[place + 1 :: width] - starts))

    def _checked(self, places: Sequence[int]) -> NDArray[np.int32]:
        """The kernel trusts its places, so any beyond the row must raise here."""
        return np.arange(self.lines.dialect.width, dtype=np.int32)[list(places)]

    def _one_a_line(self, cells: Ints) -> CsvLines:
        """Some cells, as a table of one column."""
        starts = self.ends[cells] + 1
        characters, offsets = self._gathered(starts, self.ends[cells + 1] + 1 - starts)
        characters[offsets[1:] - 1] = NEWLINE
        return CsvLines(characters.tobytes(), replace(self.lines.dialect, width=1))

    def _gathered(self, starts: NDArray[np.int32], lengths: Ints) -> tuple[NDArray[np.uint8], Ints]:
        """Some stretches of the text end to end, and their offsets."""
        offsets = np.zeros(len(starts) + 1, np.int32)
        np.cumsum(lengths, out=offsets[1:])
        characters = np.empty(offsets[-1], np.uint8)
        self.kernel.call("gather", self.text, np.ascontiguousarray(starts), offsets, len(starts), characters)
        return characters, offsets


@lru_cache
def _numbers_among(nulls: tuple[str, ...], decimal: str) -> list[float]:
    """The values of nulls such as -999. The kernel reads them as numbers, so Arrow must see their cells' text."""
    values = []
    for null in nulls:
        with suppress(ValueError):
            values.append(float(null.replace(decimal, ".")))
    return list(filter(np.isfinite, values))
