"""Lines of text to Arrow columns. Clean lines go straight to Arrow's parser; others are tidied first."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from mrclassify.block import Ints
from mrclassify.frozen import frozen
from mrclassify.table.arrays import Mask, cut, from_numpy, strings, to_numpy, uncut
from mrclassify.table.cells import forms
from mrclassify.table.cells.cells import LITERAL, trimmed
from mrclassify.table.formats.csv import quotes
from mrclassify.table.formats.csv.dialect import RULE, Dialect
from mrclassify.wording import counted, quoted

NEWLINE = ord("\n")
CACHED_BYTES = 1 << 17  # NumPy is fastest on pieces that stay in the cache


@frozen
class CsvLines:
    """Whole lines of one file."""

    data: bytes
    dialect: Dialect

    @cached_property
    def characters(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.data, np.uint8)

    @cached_property
    def each(self) -> pa.Array:
        return cut(self.data, np.append(0, np.flatnonzero(self.characters == NEWLINE) + 1))

    @cached_property
    def has_quotes(self) -> bool:
        return b'"' in self.data

    def matching(self, pattern: str) -> Mask:
        return to_numpy(pc.match_substring_regex(self.each, pattern))

    @property
    def blank(self) -> Mask:
        """The lines in which no cell is filled."""
        return self.matching(rf'^(?:[ \t{quotes.marks(self.dialect.delimiter)}]|" *")*\n$')

    @cached_property
    def may_hold_codes(self) -> bool:
        """Whether some cell may start as 007 or 0x7 do. Arrow would read either as 7."""
        delimiter = ord(self.dialect.delimiter)
        for window in self._windows():
            before, zero, after = window[:-2], window[1:-1], window[2:]
            starts = (zero == ord("0")) & ((before <= ord('"')) | (before == delimiter))
            if (starts & (after >= ord("0")) & (after != delimiter)).any():
                return True
        return self.data[0] == ord("0") and ord("0") <= self.data[1] != delimiter

    @property
    def _spaces_a_quote(self) -> bool:
        pairs = ((window[:-1] == ord(" ")) & (window[1:] == ord('"')) for window in self._windows())
        return self.has_quotes and b" " in self.data and any(map(np.any, pairs))

    def _with_literals_marked(self) -> bytes:
        """Tell a quoted NA or NULL from a bare one, which Arrow's results would not."""
        data = self.data
        # Searching for the tokens themselves would take half as long as parsing.
        found = [np.flatnonzero((part[:-2] == ord('"')) & (part[1:-1] | 32 == ord("n"))) for part in self._windows()]
        starts = np.concatenate([own + turn * CACHED_BYTES for turn, own in enumerate(found)])
        for token in (token for _, tokens in forms.BARE_TOKENS.values() for token in tokens):
            ends = self.characters.take(starts[:, None] + [len(token), len(token) + 1], mode="clip")
            if (ends == [ord(token[-1]), ord('"')]).all(axis=1).any():
                data = data.replace(f'"{token}"'.encode(), f'"{token}{LITERAL}"'.encode())
        return data

    def _windows(self) -> Iterator[NDArray[np.uint8]]:
        """Pieces that overlap by two bytes."""
        return (self.characters[start : start + CACHED_BYTES + 2] for start in range(0, len(self.data), CACHED_BYTES))

    def aligned(self) -> CsvLines:
        """The same rows as Arrow wants them: one delimiter between cells, and no space before a quote."""
        delimiter, data = self.dialect.delimiter, self.data
        if delimiter == " " and self.has_quotes:
            cell = f"((?:{quotes.QUOTED}|[^ \t\n])[^ \t\n]*)[ \t]*"
            spaced_once = pc.replace_substring_regex(pc.ascii_ltrim(self.each, " \t"), cell, r"\1 ")
            data = uncut(spaced_once)[0].replace(b" \n", b"\n")
        elif delimiter == " ":
            spaced = np.frombuffer(b"\n" + data.replace(b"\t", b" "), np.uint8)
            surplus = (spaced[1:] == ord(" ")) & ((spaced[:-1] == ord(" ")) | (spaced[:-1] == NEWLINE))
            data = spaced[1:][~surplus].tobytes().replace(b" \n", b"\n")
        elif self._spaces_a_quote and self.matching(f'{self._cell_start} +"').any():
            opening = f'{self._cell_start} *({quotes.QUOTED}|")'
            data, _ = uncut(pc.replace_substring_regex(self.each, opening, r"\1\2"))
        return self if data is self.data else CsvLines(data, self.dialect)

    @property
    def _cell_start(self) -> str:
        return f"(^|[{quotes.marks(self.dialect.delimiter)}])"

    @cached_property
    def unclosed(self) -> Mask:
        """The lines that end inside quotes."""
        if not self.has_quotes:
            return np.zeros(len(self.each), bool)
        return ~self.matching(f"^{quotes.closed_line(self.dialect.delimiter)}$")

    @cached_property
    def malformed(self) -> Mask:
        """The lines that end inside quotes, or have text after a closing one."""
        return ~self.matching(f"^{quotes.well_quoted_line(self.dialect.delimiter)}$")

    @property
    def widths(self) -> Ints:
        bare = self.each
        if self.has_quotes:
            bare = pc.replace_substring_regex(bare, f"{self._cell_start}{quotes.QUOTED}", r"\1")
        return to_numpy(pc.count_substring(bare, self.dialect.delimiter)) + 1

    def tidied(self, most: int) -> tuple[CsvLines, int, list[str]]:
        """Returns the lines that are rows, how many others are bad, and what is wrong with the first of those."""
        width, delimiter, widths = self.dialect.width, self.dialect.delimiter, self.widths
        blank = self.blank & ~self.unclosed
        fitting = (widths == width) & ~self.unclosed
        # Rules and the row counts of SQL shells are not rows, as their width shows.
        bad = ~(fitting | blank | (delimiter == "|" and self.matching(rf"^(?:{RULE}|\(\d+ rows?\))\n$")))
        faults = []
        for place in np.flatnonzero(bad)[:most].tolist():
            row = quoted(trimmed(self.each[place : place + 1])[0].as_py(), 200)
            fault = f"has {counted(widths[place], 'cell')}, not {width:,}"
            faults.append(f"the row {row} {'has an unclosed quote' if self.unclosed[place] else fault}")
        rows = pc.if_else(from_numpy(blank), strings([delimiter * (width - 1) + "\n"])[0], self.each)
        kept = fitting | (blank & ((widths > 1) | (width == 1)))
        return CsvLines(uncut(rows.filter(from_numpy(kept)))[0], self.dialect), int(bad.sum()), faults

    def parsed(self, types: Mapping[int, pa.DataType], nulls: Sequence[str], decimal: str) -> list[pa.Array] | None:
        """Parse the columns at some places, a row for each line. Returns None if some line or cell does not fit."""
        data = self._with_literals_marked() if self.has_quotes else self.data
        names = list(map(str, range(self.dialect.width)))
        wanted = {names[place]: kind for place, kind in types.items()}
        try:
            table = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
                csv.ParseOptions(
                    delimiter=self.dialect.delimiter,
                    quote_char=self.has_quotes and '"',
                    ignore_empty_lines=self.dialect.width > 1,
                ),
                csv.ConvertOptions(
                    check_utf8=False,
                    column_types=wanted,
                    include_columns=list(wanted),
                    decimal_point=decimal,
                    null_values=nulls,
                ),
            )
        except pa.ArrowInvalid:
            return None
        # Arrow lets a quote run on into the next line, or to the end.
        last = CsvLines(self.data[self.data.rfind(b"\n", 0, -1) + 1 :], self.dialect)
        if table.num_rows != np.count_nonzero(self.characters == NEWLINE) or (last.has_quotes and last.unclosed[0]):
            return None
        columns: list[pa.Array] = table.combine_chunks().to_batches()[0].columns
        return columns
