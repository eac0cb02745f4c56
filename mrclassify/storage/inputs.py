"""From the inputs that a user names to the files of a table, on whichever storage they lie."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

from mrclassify.errors import UserError
from mrclassify.storage.base import Storage
from mrclassify.storage.compression import decompressed, suffix_of
from mrclassify.storage.faults import Listed, checking_sizes, naming_full_disk
from mrclassify.storage.local import Disk
from mrclassify.storage.remote import Option
from mrclassify.storage.source import Source, is_remote
lazy from mrclassify.storage.archive import unzip  # zipfile is slow to import
lazy from mrclassify.storage.hdfs import Hdfs
lazy from mrclassify.storage.s3 import S3  # boto3 is optional, and slow to import


def storage_for(path: str, option: Option = lambda _: None) -> Storage:
    """Choose a path's storage: boto3 serves s3://, and the `hadoop` command every other scheme."""
    if not is_remote(path):
        return Disk()
    if path.startswith("s3://"):
        return S3(option)
    return Hdfs(option)


class Inputs:
    """The inputs of one run. Each is looked up once: a pipe cannot be read again, and a remote listing is slow.

    `folder` returns a temporary folder that lasts for the run. It is called only for a pipe or a zip file.
    """

    def __init__(
        self, folder: Callable[[], Path], option: Option = lambda _: None, stdin: BinaryIO | None = None
    ) -> None:
        self._folder, self._option, self._stdin = folder, option, stdin
        self.found: dict[str, list[Source]] = {}  # by pattern, with zip files still packed
        self._unzipped: dict[Hashable, list[Source]] = {}
        self._storages: dict[str, Storage] = {}

    def storage(self, path: str) -> Storage:
        scheme = path.partition("://")[0] if is_remote(path) else ""
        if scheme not in self._storages:
            self._storages[scheme] = storage_for(path, self._option)
        return self._storages[scheme]

    def sources(self, patterns: Sequence[str]) -> list[Source]:
        """The files of one table, each once however often it is reached. A zip file gives its members."""
        distinct: dict[Hashable, Source] = {}
        for pattern in patterns:
            if pattern not in self.found:
                self.found[pattern] = self._find(pattern, alone=len(patterns) == 1)
            for source in self.found[pattern]:
                distinct.setdefault(source.identity, source)
        return [table for source in distinct.values() for table in self._tables_in(source)]

    def copy(self, file: Listed, path: Path, decompress: bool = False) -> None:
        """Copy an input file to a new local one."""
        with (
            naming_full_disk(path.parent),
            checking_sizes([file]),
            self.storage(file.uri).open(file.uri, file.size) as raw,
            path.open("xb") as copy,
        ):
            shutil.copyfileobj(decompressed(raw, file.name) if decompress else raw, copy, 1 << 20)

    def _find(self, pattern: str, alone: bool) -> list[Source]:
        if pattern == "-":
            stdin = self._stdin or sys.stdin.buffer
            if stdin.isatty():
                raise UserError("name the input files, or pipe a table in")
            return [self._saved(stdin, "standard input")]
        if os.path.exists(pattern) and not (os.path.isfile(pattern) or os.path.isdir(pattern)):
            with open(pattern, "rb") as pipe:
                return [self._saved(pipe, pattern)]
        return self.storage(pattern).sources(pattern, alone)

    def _saved(self, pipe: BinaryIO, name: str) -> Source:
        """Save a pipe's bytes as a file, since a table is read more than once."""
        path = self._new_folder() / "piped"
        with naming_full_disk(self._folder()), path.open("xb") as file:
            shutil.copyfileobj(pipe, file, 1 << 20)
        uri, size = str(path), path.stat().st_size
        return Source(name, uri, size, partial(Disk().open, uri, size), identity=uri)

    def _tables_in(self, source: Source) -> list[Source]:
        if suffix_of(source.uri) != ".zip":
            return [source]
        if source.identity not in self._unzipped:
            self._unzipped[source.identity] = unzip(source, self._new_folder())
        return self._unzipped[source.identity]

    def _new_folder(self) -> Path:
        with naming_full_disk(self._folder()):
            return Path(tempfile.mkdtemp(prefix="input-", dir=self._folder()))
