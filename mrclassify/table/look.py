"""A look at the top of one file: its format, its layout and its columns' names."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import accumulate

from mrclassify import limits
from mrclassify.errors import UserError
from mrclassify.storage.source import Source, decompressed, is_compressed
from mrclassify.table import arff, names, parquet
from mrclassify.table.dialect import Grid, grids
from mrclassify.table.head import Head
from mrclassify.table.header import Top
from mrclassify.table.matching import Expected
from mrclassify.table.options import TableOptions
from mrclassify.table.read_plan import InputFile, Layout

GLANCE_BYTES = 1 << 11  # of each file beyond the sample
REMOTE_AT_ONCE = 6


@dataclass(frozen=True)
class Look:
    source: Source
    file: InputFile  # as yet without places
    columns: list[str]
    named: bool  # by a header
    spare: int = 0  # the last columns, if they seem to be trailing separators
    sample: str | None = None  # None for Parquet

    @property
    def real_columns(self) -> list[str]:
        return self.columns[: len(self.columns) - self.spare]


def looks_at(
    sources: Sequence[Source], hints: TableOptions, expected: Expected | None, sample_bytes: int
) -> list[Look]:
    """Each file that is not blank. The first files share the sample."""

    def look(source: Source, before: int) -> Look | None:
        return _look(source, hints, max(sample_bytes - before, GLANCE_BYTES), expected) if source.size else None

    offsets = accumulate((source.size for source in sources), initial=0)
    if len(sources) < 2 or "://" not in sources[0].uri:
        return list(filter(None, map(look, sources, offsets)))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(REMOTE_AT_ONCE) as pool:  # opening a remote file is mostly waiting
        return list(filter(None, pool.map(look, sources, offsets)))


def _look(source: Source, hints: TableOptions, size: int, expected: Expected | None) -> Look | None:
    """None if the file is blank."""
    compressed = is_compressed(source.uri)
    file = InputFile(source.name, source.uri, source.size, "text", compressed, (), Layout(0), (), hints.encoding)
    with source.open() as raw:
        if parquet.is_parquet(raw):
            header, groups = parquet.outline(raw, source.name)
            _check_width(len(header), source.name)
            file = replace(file, format="parquet", compressed=False, row_groups=groups, layout=Layout(len(header)))
            columns = expected.in_header(header, source.name) if expected else names.distinct(header)
            return Look(source, file, columns, named=True) if header else None
        raw.seek(0)
        with closing(
            decompressed(raw, source.name if is_compressed(source.name) == compressed else source.uri)
        ) as stream:
            head = Head.read(stream, source.name, hints.encoding, size)
    if head.text.isspace() and head.whole:
        return None
    if declared := arff.declared(head.text):
        top = Top(Grid(",", head.text.split("\n", declared[0] + 1)[:-1]), *declared)
    elif expected:
        top = expected.top(head, hints)
    else:
        known = [hints.target, hints.group, *hints.ids, *hints.ignore, *hints.categorical, *hints.numeric]
        top = Top.guess(next(grids(head, hints)), hints.header, [n for n in known if n and not n.isdecimal()])
    _check_width(top.width, source.name)
    if not expected:
        columns = names.distinct(top.header or [""] * top.width)
    elif top.header:
        columns = expected.in_header(top.header, source.name)
    else:
        columns = expected.by_width(top.width, top.spare, source.name)
    sample = head.rows(top.grid.delimiter)
    lines = "rows" if head.splittable and head.text.startswith(sample) else "tangled"
    layout = top.layout
    layout = replace(layout, rows_start=head.bytes_in(len(layout.top)))
    return Look(source, replace(file, layout=layout, lines=lines), columns, bool(top.header), top.spare, sample)


def _check_width(width: int, name: str) -> None:
    if width > limits.COLUMNS:
        raise UserError(
            f"{name} has {width:,} columns, and the most is {limits.COLUMNS:,}; cut it down to those that matter"
        )
