"""The files that hold a stored table's rows. Tasks write and read them, wherever they lie."""

import mmap
import os
import uuid
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from mrclassify.bag import Bag
from mrclassify.block import Block, Ints, Text
from mrclassify.frozen import frozen
from mrclassify.storage.base import Storage
from mrclassify.storage.faults import naming_full_disk
from mrclassify.storage.inputs import storage_for
from mrclassify.storage.source import is_remote
from mrclassify.stored.packing import checksum, damaged, naming_damage, pack, unpack


@frozen
class StoredFile:
    path: str  # within the table's folder
    size: int
    checksum: str

    @classmethod
    def of(cls, path: str, data: Any) -> Self:
        return cls(path, len(data), checksum(data))

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@frozen
class Folder:
    """A folder of such files, as a task reaches it."""

    uri: str  # with no slash at its end
    name: str  # as the user knows it
    options: dict[str, Any] = field(default_factory=dict)  # mrjob's, for its storage

    @cached_property
    def _storage(self) -> Storage:
        return storage_for(self.uri, self.options.get)

    def write(self, name: str, data: bytearray) -> StoredFile:
        if is_remote(self.uri):
            # Hadoop may run a task twice. Each attempt writes its own file, and only one attempt's name is heard.
            name = f"{uuid.uuid4().hex}/{name}"
            with self._storage.writing(f"{self.uri}/{name}") as file:
                file.write(data)
        else:
            with naming_full_disk(self.uri):
                Path(self.uri, name).write_bytes(data)
        return StoredFile.of(name, data)

    def read(self, file: StoredFile) -> Any:
        """Map or fetch a file, check it, and unpack it."""
        uri, name = f"{self.uri}/{file.path}", f"{self.name}/{file.path}"
        data: Any
        try:
            with self._storage.open(uri, file.size) as raw:
                mappable = not is_remote(uri) and os.fstat(raw.fileno()).st_size
                data = mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) if mappable else raw.read()
        except (FileNotFoundError, PermissionError) as error:
            raise damaged(name, error.strerror) from error
        if len(data) != file.size or checksum(data) != file.checksum:
            raise damaged(name, "its checksum does not match")
        with naming_damage(name):
            return unpack(data)

    def rows(self, file: StoredFile, fold: int | None) -> Block:
        """Read a shard's rows, but for those of one fold."""
        shard = self.read(file)
        with naming_damage(f"{self.name}/{file.path}"):
            rows = Block(
                shard["numbers"],
                tuple(Text(**column) for column in shard["categories"]),
                Text(**shard["labels"]),
                ids=tuple(map(_strings, shard["ids"])),
                bags=tuple(Bag(**bag | {"extent": bag["extent"] and tuple(bag["extent"])}) for bag in shard["bags"]),
                weights=shard["weights"],
            )
        return rows if fold is None else rows.take(np.flatnonzero(shard["folds"] != fold))


def pack_rows(rows: Block, folds: Ints | None) -> bytearray:
    """folds: (rows,), while cross-validating."""
    parts = ("terms", "starts", "codes", "values", "extent")
    shard = {
        "numbers": rows.numbers,
        "categories": [vars(column.narrowed()) for column in rows.categories],
        "labels": vars(rows.known_labels.narrowed()),
        "ids": list(map(_buffers, rows.ids)),
        "bags": [{part: getattr(bag, part) for part in parts} for bag in rows.bags],
        "weights": rows.weights,
    }
    return pack(shard if folds is None else shard | {"folds": folds})


def _buffers(column: pa.Array) -> dict[str, np.ndarray]:
    column = column.cast(pa.large_string())
    _, offsets, text = column.buffers()
    starts = np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset)
    return {"starts": starts - starts[0], "text": np.frombuffer(text or b"", np.uint8)[starts[0] : starts[-1]]}


def _strings(buffers: dict[str, np.ndarray]) -> pa.Array:
    starts, text = pa.py_buffer(buffers["starts"]), pa.py_buffer(buffers["text"])
    column = pa.Array.from_buffers(pa.large_string(), len(buffers["starts"]) - 1, [None, starts, text])
    column.validate(full=True)
    return column
