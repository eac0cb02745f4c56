"""What HDFS and S3 have in common, as places for inputs, models, outputs and a cluster's scratch files."""

import io
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any, BinaryIO, cast

from mrclassify.errors import UserError
from mrclassify.storage.source import Source, StorageError, folders_of

LEAST_FETCH = 256 << 10
MOST_FETCH = 16 << 20

Option = Callable[[str], Any]  # looks up one of mrjob's options


def remote_storage(uri: str, option: Option = lambda _: None) -> "RemoteStorage":
    """boto3 serves s3://, and the `hadoop` command every other scheme."""
    if uri.startswith("s3://"):
        from mrclassify.storage.s3 import S3

        return S3(option)
    from mrclassify.storage.hdfs import Hdfs

    return Hdfs(option)


class RemoteStorage(ABC):
    @abstractmethod
    def sizes(self, pattern: str) -> dict[str, int]:
        """The size of each file that a name or a glob matches, or that lies in a folder which it matches."""

    @abstractmethod
    def reader(self, uri: str, size: int) -> "RangedFile": ...

    @abstractmethod
    def check_output(self, path: str) -> None: ...

    @abstractmethod
    def put(self, path: Path, uri: str) -> None:
        """Copy a file, which replaces any of that name, or a folder of files, which must be new."""

    @abstractmethod
    def get_parts(self, folder: str, file: BinaryIO) -> None:
        """Copy a job's part files, end to end."""

    @abstractmethod
    def remove(self, folder: str) -> None: ...

    def sources(self, pattern: str) -> list[Source]:
        sizes = {uri: size for uri, size in self.sizes(pattern).items() if not _is_hidden(uri, pattern)}
        if not sizes:
            raise UserError(f"{pattern}: no such file, or no files in it")
        return [
            Source(uri, uri, size, partial(self.open, uri, size), *folders_of(_path(uri), _path(pattern)))
            for uri, size in sorted(sizes.items())
        ]

    def open(self, uri: str, size: int) -> BinaryIO:
        return cast(BinaryIO, io.BufferedReader(self.reader(uri, size)))

    @contextmanager
    def writing(self, path: str) -> Iterator[BinaryIO]:
        with tempfile.TemporaryDirectory(prefix="mrclassify-") as folder:
            draft = Path(folder, "draft")
            with draft.open("xb") as file:
                yield file
            self.put(draft, path)

    @contextmanager
    def filling(self, path: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="mrclassify-") as folder:
            yield Path(folder)
            self.check_output(path)  # another run may have made it since, and that one must not be removed
            try:
                self.put(Path(folder), path)
            except BaseException:
                self.remove(path)
                raise


def _path(uri: str) -> str:
    return uri.split("/", 3)[-1]


def _is_hidden(uri: str, pattern: str) -> bool:
    """Names such as _SUCCESS and .crc count only where the user spelt them out."""
    names = zip_longest(uri.split("/"), pattern.split("/"), fillvalue="")
    return any(name.startswith(("_", ".")) and name != spelt for name, spelt in names)


class RangedFile(io.RawIOBase):
    """A remote file that can seek, so that a sample or a few Parquet columns cost only their own bytes."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._position = 0
        self._start, self._fetched = 0, b""

    @abstractmethod
    def fetch(self, start: int, stop: int) -> bytes: ...

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self.size:
            return 0
        end = self._start + len(self._fetched)
        if not self._start <= self._position < end:
            # Whoever reads straight on gets ever longer ranges, and so waits for fewer requests.
            ahead = min(2 * len(self._fetched), MOST_FETCH) if self._position == end else 0
            stop = min(self._position + max(len(buffer), ahead, LEAST_FETCH), self.size)
            self._start, self._fetched = self._position, self.fetch(self._position, stop)
            if len(self._fetched) != stop - self._start:
                raise StorageError("a remote file changed while it was being read")
        data = memoryview(self._fetched)[self._position - self._start :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
