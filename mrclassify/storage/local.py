"""Where a user's inputs, models and outputs live: this machine's disks, HDFS or S3."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

from mrclassify.errors import UserError
from mrclassify.storage.source import Source, local_sources


def is_remote(path: str) -> bool:
    return "://" in path and not path.startswith("file://")


class Storage(Protocol):
    """Faults that a user can mend are raised as UserError or OSError."""

    def sources(self, pattern: str) -> list[Source]:
        """The files that a name, a glob or a folder stands for, in order. There is at least one."""

    def check_output(self, path: str) -> None:
        """Refuse, before any work is done, a file that cannot be written, or a folder (`path/`) that exists."""

    def writing(self, path: str) -> AbstractContextManager[BinaryIO]:
        """A file that takes the place of `path` only when the `with` ends well."""

    def filling(self, path: str) -> AbstractContextManager[Path]:
        """A local folder whose files become the new folder `path` only when the `with` ends well."""


class Disk:
    def sources(self, pattern: str) -> list[Source]:
        return local_sources(pattern.removeprefix("file://"))

    def check_output(self, path: str) -> None:
        target = _resolved(path)
        if path.endswith("/") and target.exists():
            raise UserError(f"{path} exists already; with a trailing slash, -o names a new folder")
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
    def writing(self, path: str) -> Iterator[BinaryIO]:
        if _is_stream(path):
            with _blaming(path), open(path, "wb") as file:
                yield file
            return
        with _drafting(path) as draft, draft.open("xb") as file:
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


def _resolved(path: str) -> Path:
    return Path(os.path.realpath(path.removeprefix("file://")))


def _is_stream(path: str) -> bool:
    """Whether this is a pipe or a device, such as /dev/stdout, which must be written to and not replaced."""
    return path.startswith(("/dev/std", "/dev/fd/")) or (
        os.path.exists(path) and not stat.S_ISREG(os.stat(path).st_mode)
    )


@contextmanager
def _drafting(path: str) -> Iterator[Path]:
    """A name in a private folder beside the target, so that one rename puts the finished work in its place."""
    target = _resolved(path)
    with _blaming(path), tempfile.TemporaryDirectory(prefix=".mrclassify-", dir=target.parent) as folder:
        yield Path(folder, "draft")
        os.replace(Path(folder, "draft"), target)


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror or error}") from error
