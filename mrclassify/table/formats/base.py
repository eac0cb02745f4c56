"""What every format does: probe a file, and then yield its rows as batches of Arrow columns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self

from mrclassify.frozen import frozen
from mrclassify.table.census import Census, Position
from mrclassify.table.formats.batch import Batch, Need
from mrclassify.table.formats.expected import Expected
from mrclassify.table.formats.head import Peek

ABSENT = -1
STRING = "string"  # declares a column to be categories or text, whichever its cells show

Batches = Iterator[tuple[Position, Batch]]  # each with its place in the file


@dataclass
class Request:
    """What a reader asks of a format."""

    needs: Mapping[int, Need]  # by each column's place in the table
    nulls: Sequence[str]  # cells that a column of numbers may take as missing without showing them
    note: Callable[[Census], None]
    bad_rows: Callable[[Position, int, list[str]], None]  # takes how many lines are no rows, and the first faults
    doubt: Callable[[], None]  # ends the reading, until the launcher has examined the file
    block_bytes: Callable[[], int]
    most_rows: int  # in a batch, for formats in which a few bytes may stand for many cells
    gappy: bool = True  # whether such cells are likely
    ticks: bool = False  # see `Schema.ticks`


@frozen
class Probe:
    """What the top of a file shows."""

    file: InputFile
    named: bool  # whether a header gave the columns' names
    sample: Callable[[InputFile, Request], Batches]  # reads the first rows
    spare: int = 0  # how many of the last columns seem to be trailing separators
    kinds: dict[str, str] = field(default_factory=dict)  # of the columns whose kind the file declares

    @property
    def filled_columns(self) -> list[str]:
        return [*self.file.columns[: len(self.file.columns) - self.spare], *self.file.partitions]


@frozen
class InputFile:
    """One file of a table. Each format is a subclass."""

    by_lines: ClassVar[bool] = True  # tasks split it at line ends, or else by row group
    omits_columns: ClassVar[bool] = False  # a column that it does not name is missing in all its rows
    states_target: ClassVar[bool] = False  # so that the target is no guess

    _: KW_ONLY
    name: str
    uri: str
    size: int
    columns: tuple[str, ...]
    compressed: bool = False
    row_groups: tuple[int, ...] = ()  # the rows in each
    places: tuple[int, ...] = ()  # of each of the table's columns among `columns`, or ABSENT
    partitions: dict[str, str] = field(default_factory=dict)  # the columns that its folders name, and their values
    decimal: str = "."  # "" while the file has not shown which
    doubted: bool = False  # it must be `examined` whole before tasks read it
    legend: str | None = None  # of its sparse rows: a digest of their positions' names, or "" if they have none
    remarks: tuple[str, ...] = ()  # warnings about guesses

    @classmethod
    def probe(cls, peek: Peek, expected: Expected | None) -> Probe | None:
        """Returns None if the file is not of this format, or is blank."""
        raise NotImplementedError

    def prepare(self, size: int) -> None:
        """Load whatever helps to parse about so many bytes. A runner calls this before it forks."""

    def batches(self, handle: Any, part: Any, request: Request) -> Batches:
        """Read a stream of whole lines from the offset `part`, or else the range `part` of a file's row groups."""
        raise NotImplementedError

    def examined(self, open_raw: Callable[[], BinaryIO], copy: Path | None) -> Self:
        """Resolve a doubt by reading the whole file. If it cannot be split as it is, rewrite it to `copy`."""
        raise NotImplementedError

    def facts(self) -> dict[str, Any]:
        """Describe it for `inspect`. "layout" says it in words."""
        raise NotImplementedError

    @property
    def separator(self) -> str | None:
        """The mark between its cells, which hints at its decimal mark. None in a format whose numbers have types."""
        return None

    @property
    def quotes_text(self) -> bool:
        """Whether it quotes all its text, as R does, which shows that a bare NA is missing."""
        return False

    def option(self, switch: str) -> str | None:
        """How the user of this input would give an option, or None if there is no way."""
        return switch

    def ways_out(self, *ways: tuple[str, ...]) -> str:
        """Join the fixes that are open to the user. Each is a phrase, and perhaps an option and its value."""
        open_ways = [way for way in ways if len(way) == 1 or self.option(way[1])]
        return ", or ".join(
            " ".join([phrase, *(["with", str(self.option(option[0])), *option[1:]] if option else [])])
            for phrase, *option in open_ways
        )
