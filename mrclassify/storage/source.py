"""Finding input files, and opening them."""

import bz2
import glob
import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO, cast

from mrclassify.errors import UserError

UNPACKERS: dict[str, Callable[[BinaryIO], Any]] = {".gz": gzip.open, ".bz2": bz2.open}


class StorageError(OSError):
    """Storage failed to answer. Unlike damaged data, this may pass, so Hadoop tries the task again."""


@dataclass(frozen=True)
class Source:
    name: str  # as the user typed it
    uri: str  # an absolute path, or an hdfs:// or s3:// URI
    size: int
    open: Callable[[], BinaryIO]  # the raw bytes, seekable
    folders: tuple[str, ...] = ()  # the names of the folders on its path, outermost first
    given: int = 0  # how many leading `folders` the user spelt out; a wildcard or a walk found the rest


def folders_of(path: str, pattern: str) -> tuple[tuple[str, ...], int]:
    """A file's `folders` and `given`, from its absolute path and the absolute pattern that found it."""
    folders = tuple(name for name in path.split("/")[:-1] if name)
    spelt = [name for name in pattern.split("/") if name]
    return folders, len(os.path.commonprefix([list(folders), spelt]))  # noqa: RUF071


def local_sources(pattern: str) -> list[Source]:
    """The files that a name, a glob or a folder stands for, in order."""
    if os.path.exists(pattern):
        matches = [pattern]
    else:
        # Only a pattern that asks for them finds hidden files.
        wanted = _is_hidden(pattern)
        matches = [match for match in sorted(glob.glob(pattern, recursive=True)) if wanted or not _is_hidden(match)]
    paths = dict.fromkeys(path for match in matches for path in _files(match))
    if not paths:
        raise UserError(f"{pattern}: " + ("the folder holds no data files" if matches else "no such file or folder"))
    return [_source(path, os.path.abspath(pattern)) for path in paths]


def _source(path: str, pattern: str) -> Source:
    uri = os.path.abspath(path)
    return Source(path, uri, os.path.getsize(path), partial(_open, path), *folders_of(uri, pattern))


def is_compressed(name: str) -> bool:
    return _suffix(name) in UNPACKERS


def decompressed(stream: BinaryIO, name: str) -> BinaryIO:
    return cast(BinaryIO, _Unpacked(UNPACKERS[_suffix(name)](stream), name)) if is_compressed(name) else stream


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def _is_hidden(path: str) -> bool:
    """Hadoop's rule, which passes over _SUCCESS and .crc files."""
    return os.path.basename(path.rstrip("/")).startswith(("_", "."))


def _files(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
        return
    for name in sorted(os.listdir(path)):
        if not _is_hidden(name):
            yield from _files(os.path.join(path, name))


def _open(path: str) -> BinaryIO:
    return open(path, "rb")


class _Unpacked(io.BufferedIOBase):
    """Names the file when its compressed data is damaged."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.file, self.name = file, name

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        try:
            return self.file.read(-1 if size is None else size)
        except (EOFError, OSError, zlib.error) as error:
            raise UserError(f"{self.name} is cut short or damaged ({error}); make or fetch it again") from error

    def read1(self, size: int = -1) -> bytes:
        return self.read(size)
