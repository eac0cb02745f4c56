"""The table of each query's neighbours, which `knn-predict --neighbours` writes."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import BinaryIO, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify.bag import take_strings
from mrclassify.block import Block, Floats, Ints, Text
from mrclassify.frozen import frozen
from mrclassify.knn.distance import lengths
from mrclassify.knn.names import split_names
from mrclassify.report.cells import csv_column, json_column, side_by_side
from mrclassify.report.formats import OutputFormat
from mrclassify.report.writers import beside_ids, text_of, write_parquet
from mrclassify.summaries.neighbours import Neighbours, sort_keys
from mrclassify.table.arrays import from_numpy, strings

_TENS = np.array([float(10**power) for power in range(23)])  # those that a float64 holds exactly


@frozen
class Listing:
    """The first k neighbours of each of a block of queries, in order of distance, label and id."""

    ids: tuple[pa.Array, ...]  # the queries'
    empty: NDArray[np.bool_] | None  # (queries,): those in which no cell is filled
    distances: Floats  # (queries, k)
    labels: Ints  # (queries * k,)
    names: Text | None  # (queries * k,)

    @classmethod
    def of(cls, queries: Block, neighbours: Neighbours, metric: str) -> Self:
        distances, labels = neighbours.first_rows()
        names = neighbours.named.ids if neighbours.named else None
        return cls(queries.ids, queries.empty, _shortest(distances, metric).reshape(len(queries), -1), labels, names)


@frozen
class NeighbourWriter:
    format: OutputFormat
    labels: list[str]
    query_ids: tuple[str, ...]  # the names of the columns; with none, queries are numbered
    row_ids: tuple[str, ...]

    def write(self, listings: Iterable[Listing], file: BinaryIO) -> None:
        """Write listings that are in the order of the queries."""
        batches = self._batches(listings)
        if self.format.name == "parquet":
            write_parquet(batches, self._schema, self._schema.names[-2], file)
        elif self.format.name == "jsonl":
            file.writelines(map(self._json_lines, batches))
        else:
            mark = "\t" if self.format.name == "tsv" else ","
            file.write(f"{mark.join(csv_column(strings(self._schema.names), mark).to_pylist())}\n".encode())
            for batch in batches:
                cells = [
                    csv_column(own, mark) if own.type == pa.string() else own.cast(pa.string()) for own in batch.columns
                ]
                file.write(text_of(side_by_side(side_by_side(*cells, between=mark), "\n")))

    def _json_lines(self, batch: pa.RecordBatch) -> bytes:
        keys = json_column(strings(self._schema.names)).to_pylist()
        parts: list[pa.Array | str] = []
        for key, own in zip(keys, batch.columns, strict=True):
            parts += [f",{key}:" if parts else f"{{{key}:"]
            parts += [json_column(own) if own.type == pa.string() else own.cast(pa.string())]
        return text_of(side_by_side(*parts, "}\n"))

    def _batches(self, listings: Iterable[Listing]) -> Iterator[pa.RecordBatch]:
        """Empty rows at the very end are left out, as they are from the predictions."""
        waiting: list[pa.RecordBatch] = []
        before = 0
        for listing in listings:
            batch, (queries, k) = self._batch(listing, before), listing.distances.shape
            end = queries if listing.empty is None else int(np.flatnonzero(~listing.empty).max(initial=-1)) + 1
            if end:
                yield from (*waiting, batch[: end * k])
                waiting.clear()
            if end < queries:
                waiting.append(batch[end * k :])
            before += queries

    def _batch(self, listing: Listing, before: int) -> pa.RecordBatch:
        owners, ranks = np.divmod(np.arange(listing.distances.size), listing.distances.shape[1])
        ids = [take_strings(column, owners) for column in listing.ids if self.query_ids]
        columns = [*(ids or [from_numpy(before + 1 + owners)]), from_numpy(1 + ranks)]
        if names := listing.names:
            columns += [take_strings(strings(own), names.codes) for own in split_names(names.values, len(self.row_ids))]
        columns += [take_strings(self._label_cells, listing.labels), from_numpy(listing.distances.ravel())]
        return pa.RecordBatch.from_arrays(columns, schema=self._schema)

    @cached_property
    def _schema(self) -> pa.Schema:
        ours = {} if self.query_ids else {"row": pa.int64()}
        ours |= {"rank": pa.int64()} | {f"neighbour_{name}": pa.string() for name in self.row_ids}
        ours |= {"label": pa.string(), "distance": pa.float64()}
        types = [pa.string()] * len(self.query_ids) + list(ours.values())
        return pa.schema(zip(beside_ids(self.query_ids, list(ours)), types, strict=True))

    @cached_property
    def _label_cells(self) -> pa.Array:
        return strings(self.labels)


def _shortest(distances: Floats, metric: str) -> Floats:
    """Convert distances for users, without the digits that rounding them to a tie made up: 0.1, not 0.10000000009."""
    full, none = lengths(distances, metric), np.zeros(len(distances), np.int64)
    shortest, leading = full, np.floor(np.log10(np.maximum(full, 1e-30))).astype(np.intp)
    for digits in 11, 10, 9, 8:
        scales = _TENS.take(digits - 1 - leading, mode="clip")
        short = np.rint(full * scales) / scales
        same = sort_keys(none, short * short if metric == "euclidean" else short) == sort_keys(none, distances)
        shortest = np.where(same, short, shortest)
    return shortest
