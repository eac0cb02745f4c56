"""Predictions as lines of CSV, made a block at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from mrclassify.block import Block, Floats, Ints, Text
from mrclassify.report.cells import csv_cells, csv_column, side_by_side
from mrclassify.table.arrays import from_numpy, strings

PART_BYTES = 256 << 20
NUDGE = 1e-6  # of the last decimal: 1/128 rounds one way, whichever side of it the arithmetic fell


@dataclass(frozen=True)
class Lines:
    text: bytes
    settled: int  # the lines after so many bytes are for empty rows, which count only if a filled row follows


@dataclass(frozen=True)
class Layout:
    labels: list[str]
    proba: bool = False
    explain: bool = False
    in_order: bool = True  # otherwise an empty row's line would stand for nothing, and is left out

    def header(self, id_names: Sequence[str]) -> bytes:
        names = [*id_names, "prediction", "probability"]
        names += [f"p({label})" for label in self.labels] * self.proba + ["explanation"] * self.explain
        return f"{','.join(csv_cells(names))}\n".encode()

    def lines(self, rows: Block, winners: Ints, shares: Floats, words: Sequence[Text] = ()) -> Lines:
        """winners: (rows,). shares: (rows, classes). words: the columns that, side by side, explain each row."""
        chosen = np.take_along_axis(shares, winners[:, None], axis=1)
        columns = [part for ids in rows.ids for part in (csv_column(ids), ",")]
        columns.append(self._label_cells.take(from_numpy(winners)))
        columns.append(_decimals(np.hstack([chosen, shares]) if self.proba else chosen, "," if words else "\n"))
        if words:
            columns += [csv_column(side_by_side(*map(_spelt, words))), "\n"]
        lines, filled = side_by_side(*columns), len(rows)
        if rows.empty is not None and rows.empty.any():
            kept = np.flatnonzero(~rows.empty)
            if self.in_order:
                filled = int(kept.max(initial=-1)) + 1
            else:
                lines, filled = lines.take(from_numpy(kept)), len(kept)
        _, offsets, text = lines.buffers()
        ends = np.frombuffer(offsets, np.int32, len(lines) + 1)
        return Lines(text[: ends[-1]].to_pybytes(), int(ends[filled]))

    @cached_property
    def _label_cells(self) -> pa.Array:
        return csv_column(strings(self.labels))


def _spelt(words: Text) -> pa.Array:
    return strings(words.values).take(from_numpy(words.codes))


def _decimals(shares: Floats, end: str) -> pa.Array:
    """(rows, columns) of probabilities as one string a row, such as `,0.250000,1.000000` and then `end`."""
    rows, columns = shares.shape
    millionths = (shares * 1e6 + (0.5 + NUDGE)).astype(np.int32)
    high = millionths // 1000
    heads, tails = _digits()
    width = 9 * columns + 1
    text = np.full((rows, width), ord(","), np.uint8)
    text[:, -1] = ord(end)
    numbers = np.ndarray((rows, columns), "<u8", text, 1, (width, 9))
    np.bitwise_or(heads.take(high), tails.take(millionths - 1000 * high), out=numbers)
    offsets = np.arange(rows + 1, dtype=np.int32) * np.int32(width)
    return pa.Array.from_buffers(pa.string(), rows, [None, pa.py_buffer(offsets), pa.py_buffer(text)])


@cache
def _digits() -> tuple[np.ndarray, np.ndarray]:
    """The eight bytes of a probability in two halves, to be or-ed: its thousandths, and the rest."""
    heads = b"".join(b"%.3f\0\0\0" % (number / 1000) for number in range(1001))
    tails = b"".join(b"\0\0\0\0\0%03d" % number for number in range(1000))
    return np.frombuffer(heads, "<u8"), np.frombuffer(tails, "<u8")


def write_in_order(parts: Iterable[Lines], file: BinaryIO) -> None:
    """Write all but the empty rows at the very end."""
    pending: list[bytes] = []
    for part in parts:
        if part.settled:
            file.writelines([*pending, part.text[: part.settled]])
            pending.clear()
        pending.append(part.text[part.settled :])


def write_parts(parts: Iterable[Lines], folder: Path) -> None:
    """Files named as Hadoop names them."""
    number = 0
    (folder / "part-00000").touch()
    for part in parts:
        with (folder / f"part-{number:05d}").open("ab") as file:
            file.write(part.text)
            number += file.tell() >= PART_BYTES
    (folder / "_SUCCESS").touch()
