"""Writing predictions as CSV, JSON Lines or Parquet.

Tasks format their own blocks, side by side. Whoever writes the file only puts those pieces together.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
lazy from pyarrow import parquet

from mrclassify.block import Floats
from mrclassify.codec import Record
from mrclassify.frozen import frozen
from mrclassify.report.cells import csv_column, decimals, json_column, millionths, side_by_side
from mrclassify.report.formats import OutputFormat
from mrclassify.report.predictions import Predictions
from mrclassify.table.arrays import from_numpy, strings

PART_BYTES = 256 << 20
ROW_GROUP_CELLS = 1 << 20
LEAST_ROW_GROUP_ROWS = 1 << 10


@frozen
class Formatted:
    """A block's predictions, ready to write."""

    rows: bytes
    trailing: bytes = b""  # the empty rows at its end, which count only if a filled row follows


@frozen
class Writer(ABC):
    format: OutputFormat
    labels: list[str]
    id_names: tuple[str, ...] = ()
    proba: bool = False
    explain: bool = False
    in_order: bool = True  # false for part files, where an empty row would stand for nothing, and is left out

    @abstractmethod
    def _format_rows(self, predictions: Predictions) -> bytes: ...

    def _join(self, pieces: Iterable[bytes], file: BinaryIO) -> None:
        file.writelines(pieces)

    def formatted(self, records: Iterable[Record]) -> Iterator[Record]:
        """Format the predictions among a task's records, and pass the rest on."""
        for key, value in records:
            yield key, self._format(value) if isinstance(value, Predictions) else value

    def write(self, records: Iterable[Record], file: BinaryIO) -> None:
        """Write the formatted predictions among some records, which are in order."""
        self._join(_pieces(records), file)

    def write_parts(self, records: Iterable[Record], folder: Path) -> None:
        """Write them as a folder of at least one part, like a Hadoop job's."""
        pieces = _pieces(records)
        first, number = next(pieces, b""), 0
        while first or not number:
            with (folder / self.part_name(number)).open("xb") as raw, self.format.compressing(raw) as file:
                self._join(_about(PART_BYTES, chain([first] if first else [], pieces)), file)
            first, number = next(pieces, b""), number + 1
        (folder / "_SUCCESS").touch()

    @property
    def is_plain_csv(self) -> bool:
        return self.format == OutputFormat("csv")

    def part_name(self, number: int) -> str:
        return f"part-{number:05d}" + ("" if self.is_plain_csv else f".{self.format.name}{self.format.compression}")

    @cached_property
    def names(self) -> list[str]:
        ours = ["prediction", "probability"]
        ours += [f"p({label})" for label in self.labels] * self.proba + ["explanation"] * self.explain
        return beside_ids(self.id_names, ours)

    def _format(self, predictions: Predictions) -> Formatted:
        if predictions.empty is None or not predictions.empty.any():
            return Formatted(self._format_rows(predictions))
        filled, rows = np.flatnonzero(~predictions.empty), np.arange(len(predictions))
        parts = np.split(rows, [filled.max(initial=-1) + 1]) if self.in_order else [filled]
        return Formatted(*(self._format_rows(predictions.take(part)) if len(part) else b"" for part in parts))

    def _shares(self, predictions: Predictions) -> Floats:
        """(rows, columns): the winner's or the positive class's probability, then with `proba` each class's."""
        chosen = predictions.probabilities[:, None]
        return np.hstack([chosen, predictions.shares]) if self.proba else chosen


class CsvWriter(Writer):
    """Comma- or tab-separated lines, in which a spreadsheet runs no formula. Part files have no header."""

    def _format_rows(self, predictions: Predictions) -> bytes:
        mark = self._delimiter
        columns = [part for ids in predictions.ids for part in (csv_column(ids, mark), mark)]
        columns.append(self._label_cells.take(from_numpy(predictions.winners)))
        shares = self._shares(predictions)
        columns.append(decimals(shares, [mark] * shares.shape[1], mark if self.explain else "\n"))
        if self.explain:
            columns += [csv_column(_explanations(predictions), mark), "\n"]
        return text_of(side_by_side(*columns))

    def _join(self, pieces: Iterable[bytes], file: BinaryIO) -> None:
        if self.in_order:
            names = csv_column(strings(self.names), self._delimiter).to_pylist()
            file.write(f"{self._delimiter.join(names)}\n".encode())
        file.writelines(pieces)

    @property
    def _delimiter(self) -> str:
        return "\t" if self.format.name == "tsv" else ","

    @cached_property
    def _label_cells(self) -> pa.Array:
        return csv_column(strings(self.labels), self._delimiter)


class JsonLinesWriter(Writer):
    def _format_rows(self, predictions: Predictions) -> bytes:
        keys, shares = iter(self._keys), self._shares(predictions)
        columns = [part for ids in predictions.ids for part in (next(keys), json_column(ids))]
        columns += [next(keys), self._label_cells.take(from_numpy(predictions.winners))]
        columns.append(decimals(shares, [next(keys) for _ in range(shares.shape[1])], ""))
        if self.explain:
            columns += [next(keys), json_column(_explanations(predictions))]
        return text_of(side_by_side(*columns, "}\n"))

    @cached_property
    def _keys(self) -> list[str]:
        """What stands before each column's value."""
        first, *others = json_column(strings(self.names)).to_pylist()
        return [f"{{{first}:", *(f",{name}:" for name in others)]

    @cached_property
    def _label_cells(self) -> pa.Array:
        return json_column(strings(self.labels))


class ArrowWriter(Writer):
    """Parquet files, and the Arrow tables that the Python functions return."""

    def table(self, records: Iterable[Record]) -> pa.Table:
        return pa.Table.from_batches(map(self._batch, _pieces(records)), self._schema)

    def _format_rows(self, predictions: Predictions) -> bytes:
        columns = [*predictions.ids, self._label_cells.take(from_numpy(predictions.winners))]
        columns += map(from_numpy, millionths(self._shares(predictions)).T / 1e6)
        if self.explain:
            columns.append(_explanations(predictions))
        return pa.RecordBatch.from_arrays(columns, schema=self._schema).serialize().to_pybytes()

    def _join(self, pieces: Iterable[bytes], file: BinaryIO) -> None:
        write_parquet(map(self._batch, pieces), self._schema, "prediction", file)

    def _batch(self, piece: bytes) -> pa.RecordBatch:
        return pa.ipc.read_record_batch(pa.py_buffer(piece), self._schema)

    @cached_property
    def _schema(self) -> pa.Schema:
        types = [pa.string()] * (len(self.id_names) + 1) + [pa.float64()] * (1 + self.proba * len(self.labels))
        return pa.schema(zip(self.names, types + [pa.string()] * self.explain, strict=True))

    @cached_property
    def _label_cells(self) -> pa.Array:
        return strings(self.labels)


WRITERS: dict[str, type[Writer]] = {
    "csv": CsvWriter,
    "tsv": CsvWriter,
    "jsonl": JsonLinesWriter,
    "parquet": ArrowWriter,
}


def beside_ids(id_names: Sequence[str], ours: list[str]) -> list[str]:
    """Name the id columns, and then ours. An id column that has the name of one of ours gets `input_` in front."""
    ids: list[str] = []
    for name in id_names:
        renamed = name
        while renamed in (*ours, *ids) or (renamed != name and renamed in id_names):
            renamed = f"input_{renamed}"
        ids.append(renamed)
    return ids + ours


def write_parquet(batches: Iterable[pa.RecordBatch], schema: pa.Schema, labels: str, file: BinaryIO) -> None:
    """labels: the name of the one column that has few different values."""
    # Every row group is one array of a fixed size, so the bytes do not depend on how the input was split.
    size = max(ROW_GROUP_CELLS // len(schema), LEAST_ROW_GROUP_ROWS)
    waiting = pa.Table.from_batches([], schema)
    with parquet.ParquetWriter(file, schema, use_dictionary=[labels]) as writer:
        for batch in batches:
            waiting = pa.Table.from_batches([*waiting.to_batches(), batch])
            while len(waiting) >= size:
                writer.write_table(waiting.slice(0, size).combine_chunks())
                waiting = waiting.slice(size)
        if len(waiting):
            writer.write_table(waiting.combine_chunks())


def _explanations(predictions: Predictions) -> pa.Array:
    return side_by_side(*(strings(words.values).take(from_numpy(words.codes)) for words in predictions.reasons))


def text_of(lines: pa.Array) -> bytes:
    _, offsets, text = lines.buffers()
    return text[: np.frombuffer(offsets, np.int32)[len(lines)]].to_pybytes()


def _pieces(records: Iterable[Record]) -> Iterator[bytes]:
    """The formatted rows, without the empty rows at the very end."""
    waiting: list[bytes] = []
    for _, value in records:
        if isinstance(value, Formatted):
            if value.rows:
                yield from (*waiting, value.rows)
                waiting.clear()
            if value.trailing:
                waiting.append(value.trailing)


def _about(size: int, pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Take pieces until they add up to so many bytes."""
    for piece in pieces:
        yield piece
        if (size := size - len(piece)) <= 0:
            return
