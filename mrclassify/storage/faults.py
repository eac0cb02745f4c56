"""Faults of storage itself, as opposed to faults in the data."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from mrclassify.errors import UserError

MORE_ROOM = "free some space, or use --local-tmp-dir to keep temporary files on another disk"


class StorageError(OSError):
    """Storage failed to answer. Unlike damaged data, this may pass, so Hadoop tries the task again."""


class Listed(Protocol):
    """A file as it was when the run found it."""

    @property
    def name(self) -> str: ...
    @property
    def uri(self) -> str: ...
    @property
    def size(self) -> int: ...


def shrank(name: str) -> UserError:
    return UserError(f"{name} shrank or was removed while it was being read; run again once nothing is writing to it")


def taken(folder: str) -> UserError:
    return UserError(f"{folder} exists already, and -o FOLDER/ makes a new one; remove it, or choose another name")


def changed(name: str) -> UserError:
    return UserError(f"{name} changed while it was being updated, so it was left as it is; run the update again")


@contextmanager
def checking_sizes(files: Iterable[Listed]) -> Iterator[None]:
    """Raise an error at the end of the block if one of these local files has shrunk.

    It takes the place of any error from the block, where a file that was cut looks like a bad row or damaged data.
    """
    try:
        yield
    except Exception:
        _check_sizes(files)
        raise
    _check_sizes(files)


def _check_sizes(files: Iterable[Listed]) -> None:
    for file in files:
        if os.path.isabs(file.uri) and not (os.path.exists(file.uri) and os.path.getsize(file.uri) >= file.size):
            raise shrank(file.name)


@contextmanager
def naming_full_disk(folder: os.PathLike[str] | str, advice: str = MORE_ROOM) -> Iterator[None]:
    """Turn "no space left on device" into a message that names the folder to which the block writes."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise UserError(f"cannot write in {folder}: {os.strerror(error.errno)}; {advice}") from error
