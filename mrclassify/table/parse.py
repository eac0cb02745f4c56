"""Lines of text to Arrow columns. Clean lines go straight to Arrow's parser; others are tidied first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from mrclassify.table import quotes
from mrclassify.table.arrays import Mask, cut, from_numpy, strings, to_numpy, uncut
from mrclassify.table.read_plan import Layout
from mrclassify.wording import counted, quoted

NEWLINE = ord("\n")
CACHED_BYTES = 1 << 17  # NumPy is fastest on pieces that stay in the cache


@dataclass(frozen=True)
class Lines:
    """Whole lines of one file."""

    data: bytes
    layout: Layout

    @cached_property
    def characters(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.data, np.uint8)

    @cached_property
    def each(self) -> pa.Array:
        return cut(self.data, np.append(0, np.flatnonzero(self.characters == NEWLINE) + 1))

    @cached_property
    def has_quotes(self) -> bool:
        return b'"' in self.data

    @cached_property
    def quotes_na(self) -> bool:
        return self.has_quotes and b"NA" in self.data and b'"NA"' in self.data

    @property
    def blank(self) -> Mask:
        """The lines in which no cell is filled."""
        return _matching(self.each, rf'^(?:[ \t{quotes.marks(self.layout.delimiter)}]|" *")*\n$')

    @cached_property
    def may_hold_codes(self) -> bool:
        """Whether some cell may start as 007 or 0x7 do. Arrow would read either as 7."""
        delimiter = ord(self.layout.delimiter)
        for window in self._windows():
            before, zero, after = window[:-2], window[1:-1], window[2:]
            starts = (zero == ord("0")) & ((before <= ord('"')) | (before == delimiter))
            if (starts & (after >= ord("0")) & (after != delimiter)).any():
                return True
        return self.data[0] == ord("0") and self.data[1] >= ord("0")

    @property
    def _spaces_a_quote(self) -> bool:
        pairs = ((window[:-1] == ord(" ")) & (window[1:] == ord('"')) for window in self._windows())
        return self.has_quotes and b" " in self.data and any(map(np.any, pairs))

    def _windows(self) -> Iterator[NDArray[np.uint8]]:
        """Pieces that overlap by two bytes."""
        return (self.characters[start : start + CACHED_BYTES + 2] for start in range(0, len(self.data), CACHED_BYTES))

    def aligned(self) -> "Lines":
        """The same rows as Arrow wants them: one delimiter between cells, and no space before a quote."""
        delimiter, data = self.layout.delimiter, self.data
        if delimiter == " " and self.has_quotes:
            cell = f"((?:{quotes.QUOTED}|[^ \t\n])[^ \t\n]*)[ \t]*"
            spaced_once = pc.replace_substring_regex(pc.ascii_ltrim(self.each, " \t"), cell, r"\1 ")
            data = uncut(spaced_once)[0].replace(b" \n", b"\n")
        elif delimiter == " ":
            spaced = np.frombuffer(b"\n" + data.replace(b"\t", b" "), np.uint8)
            surplus = (spaced[1:] == ord(" ")) & ((spaced[:-1] == ord(" ")) | (spaced[:-1] == NEWLINE))
            data = spaced[1:][~surplus].tobytes().replace(b" \n", b"\n")
        elif self._spaces_a_quote and _matching(self.each, f'{self._cell_start} +"').any():
            opening = f'{self._cell_start} *({quotes.QUOTED}|")'
            data, _ = uncut(pc.replace_substring_regex(self.each, opening, r"\1\2"))
        return self if data is self.data else Lines(data, self.layout)

    @property
    def _cell_start(self) -> str:
        return f"(^|[{quotes.marks(self.layout.delimiter)}])"

    @cached_property
    def unclosed(self) -> Mask:
        """The lines that end inside quotes."""
        if not self.has_quotes:
            return np.zeros(len(self.each), bool)
        return ~_matching(self.each, f"^{quotes.closed_line(self.layout.delimiter)}$")

    def tidied(self, most: int) -> tuple["Lines", int, list[str]]:
        """The lines that are rows; how many others are not blank; and what is wrong with the first of those."""
        width, delimiter = self.layout.width, self.layout.delimiter
        bare = self.each
        if self.has_quotes:
            bare = pc.replace_substring_regex(bare, f"{self._cell_start}{quotes.QUOTED}", r"\1")
        widths = to_numpy(pc.count_substring(bare, delimiter)) + 1
        blank = self.blank & ~self.unclosed
        bad = ((widths != width) | self.unclosed) & ~blank
        faults = []
        for place in np.flatnonzero(bad)[:most].tolist():
            row = quoted(self.each[place].as_py()[:-1].replace(quotes.LINE_BREAK, "\n"), 200)
            fault = f"has {counted(widths[place], 'cell')}, not {width:,}"
            faults.append(f"the row {row} {'has an unclosed quote' if self.unclosed[place] else fault}")
        rows = pc.if_else(from_numpy(blank), strings([delimiter * (width - 1) + "\n"])[0], self.each)
        kept = ~bad & ((widths > 1) | (width == 1))
        return Lines(uncut(rows.filter(from_numpy(kept)))[0], self.layout), int(bad.sum()), faults

    def parsed(self, types: Mapping[int, pa.DataType], nulls: Sequence[str], decimal: str) -> list[pa.Array] | None:
        """The columns at some places, with a row for each line; None if some line or cell does not fit.

        `nulls` are for columns of numbers. Where NA also stands in quotes, a bare one is null in any column.
        """
        names = list(map(str, range(self.layout.width)))
        wanted = {names[place]: kind for place, kind in types.items()}
        try:
            table = csv.read_csv(
                pa.BufferReader(self.data),
                csv.ReadOptions(use_threads=False, block_size=len(self.data) + 1, column_names=names),
                csv.ParseOptions(delimiter=self.layout.delimiter, ignore_empty_lines=self.layout.width > 1),
                csv.ConvertOptions(
                    check_utf8=False,
                    column_types=wanted,
                    include_columns=list(wanted),
                    decimal_point=decimal,
                    null_values=["NA"] if self.quotes_na else nulls,
                    strings_can_be_null=self.quotes_na,
                    quoted_strings_can_be_null=not self.quotes_na,
                ),
            )
        except pa.ArrowInvalid:
            return None
        # Arrow lets a quote run on into the next line, or to the end.
        last = Lines(self.data[self.data.rfind(b"\n", 0, -1) + 1 :], self.layout)
        if table.num_rows != np.count_nonzero(self.characters == NEWLINE) or (last.has_quotes and last.unclosed[0]):
            return None
        columns: list[pa.Array] = table.combine_chunks().to_batches()[0].columns
        return columns


def _matching(texts: pa.Array, pattern: str) -> Mask:
    return to_numpy(pc.match_substring_regex(texts, pattern))
