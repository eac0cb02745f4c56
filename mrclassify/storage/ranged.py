"""Reading a remote file by byte ranges."""

import io
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, BinaryIO

from mrclassify.storage.faults import shrank

LEAST_FETCH = 256 << 10
MOST_FETCH = 16 << 20


def prefetch(file: BinaryIO | str, ranges: Iterable[range]) -> None:
    """Say which parts of an open source are about to be read. This matters where each jump starts a JVM."""
    if isinstance(raw := getattr(file, "raw", None), RangedFile):
        merged: list[range] = []
        for part in sorted(ranges, key=lambda part: part.start):
            if merged and part.start <= merged[-1].stop + LEAST_FETCH:
                part = range(merged[-1].start, max(merged.pop().stop, part.stop))
            merged.append(range(part.start, min(part.stop, raw.size)))
        raw.expect(list(filter(None, merged)))


class RangedFile(io.RawIOBase):
    """A remote file that can seek, so that a sample or a few Parquet columns cost only their own bytes."""

    def __init__(self, uri: str, size: int) -> None:
        self.uri, self.size = uri, size
        self._position = 0
        self._start, self._fetched = 0, b""
        self._expected: list[range] = []

    @abstractmethod
    def fetch(self, start: int, stop: int) -> bytes:
        """These bytes of the file, or fewer only if it ends sooner. A broken connection raises a StorageError."""

    def expect(self, ranges: list[range]) -> None:
        """Note the parts that will be read next, in order, so that reading ahead stops at their ends."""
        self._expected = ranges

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
            limit = next((part.stop for part in self._expected if self._position in part), self.size)
            stop = min(self._position + max(len(buffer), ahead, LEAST_FETCH), limit)
            self._start, self._fetched = self._position, self.fetch(self._position, stop)
            if len(self._fetched) != stop - self._start:
                raise shrank(self.uri)
        data = memoryview(self._fetched)[self._position - self._start :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
