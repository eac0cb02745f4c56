"""The mrjob protocol that every stage speaks. codec.py has the format itself."""

from collections.abc import Iterable, Iterator
from typing import Any

from mrclassify import codec
from mrclassify.codec import Record


class RecordProtocol:
    """A key, a tab and a value. Counts take a readable line each; any other value is packed into one line."""

    def read(self, line: bytes) -> Record:
        return next(self.read_all([line]))

    def read_all(self, lines: Iterable[bytes]) -> Iterator[Record]:
        """Read a task's whole input. A run of counts comes back as a few large summaries."""
        return codec.from_lines(lines)

    def write(self, key: str, value: Any) -> bytes:
        return codec.to_lines(key, value).removesuffix(b"\n")
