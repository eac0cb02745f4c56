"""The plan for reading a table, as the launcher ships it to tasks."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from mrclassify.block import numbered
from mrclassify.table.evidence import Evidence
from mrclassify.table.options import TableOptions
from mrclassify.table.schema import Schema

ABSENT = -1


@dataclass(frozen=True)
class Layout:
    """Where a file keeps its cells. A Parquet file has only a width."""

    width: int
    delimiter: str = ","  # a space stands for any run of spaces and tabs
    titles: tuple[str, ...] = ()  # the lines above the table
    header: str | None = None  # the line itself
    quotes_text: bool = False  # as R does, which makes a bare NA missing
    rows_start: int = 0  # the byte after the titles and the header

    @property
    def is_arff(self) -> bool:
        return (self.header or "").strip().lower() == "@data"

    @property
    def top(self) -> list[bytes]:
        """The titles and the header, as clean lines."""
        return [f"{line}\n".encode() for line in (*self.titles, self.header) if line is not None]


@dataclass(frozen=True)
class InputFile:
    name: str
    uri: str
    size: int
    format: str  # "text" or "parquet"
    compressed: bool
    row_groups: tuple[int, ...]  # the rows in each
    layout: Layout
    places: tuple[int, ...]  # of each of the table's columns in this file, or ABSENT
    encoding: str = "utf-8"
    decimal: str = "."  # "" while the file has not shown which
    marks: tuple[int, ...] = ()  # the forms.MARKED met so far in numeric columns
    lines: str = "rows"  # each line is a row; or "tangled", so that it must be rewritten; or "rewritten"

    @property
    def by_lines(self) -> bool:
        """Whether it is split at line ends, rather than by row group."""
        return self.format != "parquet"


@dataclass(frozen=True)
class ReadPlan:
    schema: Schema
    files: tuple[InputFile, ...]
    id_names: tuple[str, ...]  # the columns of `Block.ids`
    columns: tuple[str, ...]  # the first file's, spelt as in the schema
    hints: TableOptions
    purpose: str  # "training", in which alone the kinds are open to evidence; "update"; "test"; or "scoring"
    group: str | None = None
    spare: int = 0  # the last columns, if they have no names and were empty in the sample: trailing separators
    revisions: int = 0
    final: bool = False  # no launcher will settle it, so its reader raises faults
    evidence: Evidence = field(default_factory=lambda: Evidence.none(0), compare=False)  # so far

    @property
    def labelled(self) -> bool:
        return self.purpose != "scoring"

    @property
    def learnt_from(self) -> bool:
        return self.purpose in ("training", "update")

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each column's place in `columns`."""
        return numbered(self.columns)

    @cached_property
    def numeric(self) -> list[int]:
        """The columns of `Block.numbers`."""
        return [self.numbers[self.schema.attributes[place].name] for place in self.schema.numeric]

    @cached_property
    def units(self) -> set[int]:
        """The columns whose numbers have a unit."""
        return {self.numbers[attribute.name] for attribute in self.schema.attributes if attribute.unit}

    @cached_property
    def examined(self) -> dict[int, None]:
        """The columns whose cells are looked at, in order. Those left out as empty are watched."""
        schema, spare = self.schema, self.columns[len(self.columns) - self.spare :]
        watched = [*schema.empty, *spare] if self.learnt_from else []
        wanted = [*schema.names, schema.target if self.labelled else None, self.group, *watched]
        return dict.fromkeys(self.numbers[name] for name in wanted if name in self.numbers)

    def with_file(self, number: int, **changes: Any) -> Self:
        files = list(self.files)
        files[number] = replace(files[number], **changes)
        return replace(self, files=tuple(files))
