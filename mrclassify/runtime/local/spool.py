"""Records in files on this machine, with an index, so that they can be sorted and shared out unread."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, Self

from mrclassify import codec
from mrclassify.codec import Record
from mrclassify.frozen import frozen


class SpoolEntry(NamedTuple):
    key: str
    path: Path
    offset: int
    size: int


@frozen
class Spool:
    entries: list[SpoolEntry]

    @classmethod
    def write(cls, records: Iterable[Record], path: Path) -> Self:
        spool = cls([])
        for _ in spool.copying(records, path):
            pass
        return spool

    def copying(self, records: Iterable[Record], path: Path) -> Iterator[Record]:
        """Add records to this spool as they pass."""
        with path.open("xb") as file:
            offset = 0
            for key, value in records:
                size = sum(map(file.write, codec.dump(value)))
                self.entries.append(SpoolEntry(key, path, offset, size))
                offset += size
                yield key, value

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        return cls([entry for part in parts for entry in part.entries])

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self.entries)

    def sorted(self) -> Self:
        return type(self)(sorted(self.entries, key=attrgetter("key")))

    def where(self, wanted: Callable[[str], bool]) -> Self:
        return type(self)([entry for entry in self.entries if wanted(entry.key)])

    def by_key(self) -> list[Self]:
        return [type(self)(list(entries)) for _, entries in groupby(self.sorted().entries, attrgetter("key"))]

    def records(self) -> Iterator[Record]:
        for path, entries in groupby(self.entries, attrgetter("path")):
            with path.open("rb") as file:
                for entry in entries:
                    file.seek(entry.offset)
                    yield entry.key, codec.loads(file.read(entry.size))

    def delete(self) -> None:
        for path in {entry.path for entry in self.entries}:
            path.unlink()
