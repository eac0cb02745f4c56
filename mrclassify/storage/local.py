"""This machine's disks."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import BinaryIO
lazy import fcntl  # Windows lacks it, and the estimators save models there

from mrclassify.errors import UserError
from mrclassify.storage.base import Storage
from mrclassify.storage.faults import StorageError, changed, naming_full_disk, taken
from mrclassify.storage.finding import find_files, folders_of
from mrclassify.storage.logged_tables import refuse_logged_tables
from mrclassify.storage.source import Source
from mrclassify.storage.tree import Entry, FileTree, parent_of


class Disk(Storage):
    def sources(self, pattern: str, alone: bool = True) -> list[Source]:
        pattern = pattern.removeprefix("file://")
        if not pattern:
            raise UserError("an input's name is empty")
        files = find_files(_DiskTree(), pattern, pattern)
        if not (alone and files[0].path == pattern):
            # One file stands for its folder, as resolving links is expensive.
            chosen = {file.path if file.is_link else parent_of(file.path): file.path for file in files}.values()
            paths = (resolve(path) for path in chosen for resolve in (os.path.abspath, os.path.realpath))
            refuse_logged_tables(_DiskTree(), paths)
        return [self._source(file, pattern) for file in files]

    def _source(self, file: Entry, pattern: str) -> Source:
        uri = os.path.abspath(file.path)
        if "../" in file.path:  # abspath drops "link/..", and may so name another file
            uri = os.path.join(os.path.realpath(parent_of(file.path)), file.name)
        folders, given = folders_of(os.path.abspath(file.path), os.path.abspath(pattern))
        return Source(file.path, uri, file.size, partial(self.open, uri, file.size), folders, given, file.identity)

    def open(self, uri: str, size: int) -> BinaryIO:
        return open(uri, "rb")

    def check_output(self, path: str) -> None:
        target = _resolved(path)
        if path.endswith("/") and target.exists():
            raise taken(path)
        if target.is_dir():
            raise UserError(f"{path} is a folder; give -o the name of a file")
        if _is_stream(path):
            return
        if target.exists() and not os.access(target, os.W_OK):
            raise UserError(f"cannot write {path}: it is read-only")
        try:
            tempfile.TemporaryFile(dir=target.parent).close()
        except OSError as error:
            raise UserError(f"cannot write {path} in {target.parent}: {error.strerror}") from error

    @contextmanager
    def writing(self, path: str, replacing: bytes | None = None) -> Iterator[BinaryIO]:
        if _is_stream(path):
            with _blaming(path), open(path, "wb") as file:
                yield file
            return
        with _drafting(path, replacing) as draft, draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if os.path.exists(path):
                shutil.copymode(path, draft)

    @contextmanager
    def filling(self, path: str) -> Iterator[Path]:
        with _drafting(path) as draft:
            draft.mkdir()
            yield draft


class _DiskTree(FileTree):
    def lookup(self, path: str) -> list[Entry]:
        return [_entry(path)] if os.path.lexists(path or ".") else []

    def children(self, folder: str) -> list[Entry]:
        entries = (_entry(folder + name) for name in os.listdir(folder or "."))
        return [entry for entry in entries if not (entry.is_link and entry.is_folder and _holds(entry.path, folder))]


def _entry(path: str) -> Entry:
    is_link = os.path.islink(path)
    try:
        status = os.stat(path or ".")
    except OSError as error:
        fault = f"is a broken link to {os.readlink(path)}" if is_link else "cannot be read"
        return Entry(path, path, fault=f"{fault} ({error.strerror}); fix or remove it")
    if stat.S_ISDIR(status.st_mode) and path:
        path = path.removesuffix("/") + "/"
    identity = (status.st_dev, status.st_ino or os.path.realpath(path))  # some file systems give every file inode 0
    return Entry(path, identity, status.st_size, is_link)


def _holds(outer: str, inner: str) -> bool:
    """Whether a folder is another one or lies above it, so that a link from the inner to the outer is a loop."""
    return _resolved(inner).is_relative_to(_resolved(outer))


def _resolved(path: str) -> Path:
    return Path(os.path.realpath(path.removeprefix("file://")))


def _is_stream(path: str) -> bool:
    """Whether this is a pipe or a device, such as /dev/stdout, which must be written to and not replaced."""
    return path.startswith(("/dev/std", "/dev/fd/")) or (
        os.path.exists(path) and not stat.S_ISREG(os.stat(path).st_mode)
    )


@contextmanager
def _drafting(path: str, replacing: bytes | None = None) -> Iterator[Path]:
    """A name in a private folder beside the target, so that one rename puts the finished work in its place."""
    target = _resolved(path)
    with (
        _blaming(path),
        naming_full_disk(target.parent, f"free some space, or write {path} to another disk"),
        tempfile.TemporaryDirectory(prefix=".mrclassify-", dir=target.parent) as folder,
    ):
        yield Path(folder, "draft")
        with nullcontext() if replacing is None else _locked_unchanged(path, replacing):
            os.replace(Path(folder, "draft"), target)


@contextmanager
def _locked_unchanged(path: str, content: bytes) -> Iterator[None]:
    """Keep other updates out of a file, having checked that it still has this content."""
    target = _resolved(path)
    if not target.exists():
        raise changed(path)
    with target.open("r+b") as file:  # NFS locks only files that are open for writing
        fcntl.flock(file, fcntl.LOCK_EX)
        # Whoever held the lock before may have put another file under this name.
        if not os.path.samestat(os.fstat(file.fileno()), target.stat()) or file.read() != content:
            raise changed(path)
        yield


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError, StorageError:
        raise
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror or error}") from error
