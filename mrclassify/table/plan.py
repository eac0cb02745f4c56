"""The launcher's first look at a table: each file's layout, and the columns' kinds in a sample."""

import io
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from mrclassify import limits
from mrclassify.errors import UserError
from mrclassify.table import names, parquet
from mrclassify.table.census import Census
from mrclassify.table.dialect import grids
from mrclassify.table.evidence import Evidence
from mrclassify.table.head import Head
from mrclassify.table.header import Top
from mrclassify.table.hints import Hints
from mrclassify.table.kinds import judged_schema
from mrclassify.table.matching import Expected
from mrclassify.table.read import Reader
from mrclassify.table.schema import Schema
from mrclassify.table.settle import check_target, revised
from mrclassify.table.source import Source, decompressed, is_compressed
from mrclassify.table.table import ABSENT, Layout, Table, TableFile
from mrclassify.table.wording import listed, quoted

__all__ = ["Table", "TableFile", "check_ids", "plan_scoring", "plan_training", "sample_training"]

SAMPLE_BYTES = 1 << 19
SAMPLE_FILES = 8
GLANCE_BYTES = 1 << 11  # of each file beyond the sample
SAMPLE_ROUNDS = 3  # a revision may change which rows have labels


@dataclass(frozen=True)
class _Look:
    """One file, and its columns' names."""

    source: Source
    file: TableFile  # as yet without places
    columns: list[str]
    named: bool
    spare: int = 0
    sample: str | None = None  # None for Parquet


def plan_training(sources: Sequence[Source], hints: Hints, like: Schema | None = None) -> Table:
    """`like` is the schema of a model that these rows will update."""
    if like is None:
        table, census = sample_training(sources, hints)
        check_target(table, census)
        return table
    table = _plan_by(like, sources, hints, "update", echo=False)
    if hints.target and names.find(hints.target, table.columns) != like.target:
        raise UserError(f"the model's target is {quoted(like.target)}; leave out --target, or train it afresh")
    return table


def sample_training(sources: Sequence[Source], hints: Hints) -> tuple[Table, Census]:
    """A plan, and the census of the sample that it rests on."""
    looks: list[_Look] = []
    for source, size in _sized(sources):
        look = _look(source, hints, size, _like_first(looks[0], hints) if looks else None)
        looks += [look] if look else []
    first = _first(looks, sources)
    for look in looks[1:]:
        own = look.columns[: len(look.columns) - look.spare]
        if extra := [name for name in own if name not in first.columns]:
            raise UserError(
                f"{look.file.name} has {listed(extra)}, which {first.file.name} lacks; give files of one table"
            )
    schema = Schema("", (), named=first.named, missing=hints.missing, date_format=hints.date_format)
    table = _table(schema, looks, hints, "training", _ids(hints, first.columns, None))
    table = replace(table, spare=first.spare)
    return _sampled(replace(table, schema=judged_schema(table)), looks)


def plan_scoring(
    sources: Sequence[Source], schema: Schema, hints: Hints, labelled: bool = False, echo: bool = False
) -> Table:
    """`labelled` rows are a test table. With `echo` and no --id, every column is an id."""
    return _plan_by(schema, sources, hints, "test" if labelled else "scoring", echo)


def check_ids(hints: Hints, *tables: Table) -> None:
    """An --id column need be in only one of the tables."""
    filled = [table for table in tables if table.files]
    for column in hints.ids:
        if len(filled) == len(tables) and not any(names.find(column, table.columns) for table in tables):
            raise names.no_such_column(column, tables[-1].columns, "--id", tables[-1].files[0].name)


def _plan_by(schema: Schema, sources: Sequence[Source], hints: Hints, purpose: str, echo: bool) -> Table:
    missing = tuple(dict.fromkeys([*schema.missing, *hints.missing]))
    schema = replace(schema, missing=missing, date_format=hints.date_format or schema.date_format)
    order = schema.columns or (*schema.names, schema.target)
    if purpose == "scoring":
        expected = Expected(
            [order, [name for name in order if name != schema.target], schema.names], schema.names, schema.named
        )
    else:
        expected = Expected([order], [*schema.names, schema.target], schema.named)
    looks = [look for source, size in _sized(sources) if (look := _look(source, hints, size, expected))]
    if not looks and purpose != "update":
        return Table(schema, (), hints.ids, order, hints, purpose)
    first = _first(looks, sources)
    ids = _ids(hints, first.columns, schema)
    for look in looks:
        if absent := [name for name in ids if name not in look.columns]:
            raise UserError(f"{look.file.name} lacks the --id column {listed(absent)}, which {first.file.name} has")
    if echo and not hints.ids:
        ids = tuple(first.columns[: len(first.columns) - first.spare])
    return _sampled(_table(schema, looks, hints, purpose, ids), looks)[0]


def _sized(sources: Sequence[Source]) -> Iterator[tuple[Source, int]]:
    """How much to read of each file that has bytes."""
    left = SAMPLE_BYTES
    for source in sources:
        if source.size:
            yield source, max(left, GLANCE_BYTES)
            left -= source.size


def _first(looks: list[_Look], sources: Sequence[Source]) -> _Look:
    if not looks:
        raise UserError(f"{sources[0].name} is empty, so there are no rows to train on")
    return looks[0]


def _like_first(first: _Look, hints: Hints) -> Expected:
    order = first.columns[: len(first.columns) - first.spare]
    optional = {names.find(column, order) for column in hints.ignore}
    return Expected([order], [name for name in order if name not in optional], first.named)


def _look(source: Source, hints: Hints, size: int, expected: Expected | None) -> _Look | None:
    """None if the file is blank."""
    compressed = is_compressed(source.uri)
    file = TableFile(source.name, source.uri, source.size, "text", compressed, (), Layout(0), (), hints.encoding)
    with source.open() as raw:
        if parquet.is_parquet(raw):
            header, groups = parquet.outline(raw, source.name)
            _check_width(len(header), source.name)
            file = replace(file, format="parquet", compressed=False, row_groups=groups, layout=Layout(len(header)))
            columns = expected.in_header(header, source.name) if expected else names.distinct(header)
            return _Look(source, file, columns, named=True) if header else None
        raw.seek(0)
        with closing(decompressed(raw, source.name if is_compressed(source.name) else source.uri)) as stream:
            head = Head.read(stream, source.name, hints.encoding, size)
    if head.text.isspace() and head.whole:
        return None
    if expected:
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
    return _Look(source, replace(file, layout=layout, lines=lines), columns, bool(top.header), top.spare, sample)


def _check_width(width: int, name: str) -> None:
    if width > limits.COLUMNS:
        raise UserError(
            f"{name} has {width:,} columns, and the most is {limits.COLUMNS:,}; cut it down to those that matter"
        )


def _ids(hints: Hints, columns: Sequence[str], schema: Schema | None) -> tuple[str, ...]:
    def find(column: str) -> str | None:
        # A position that named an id in training means that column still, wherever it now stands.
        trained = names.find(column, schema.columns) if schema else None
        if schema and trained in schema.ids and trained in columns:
            return trained
        return names.find(column, columns)

    return tuple(dict.fromkeys(filter(None, map(find, hints.ids))))


def _table(schema: Schema, looks: list[_Look], hints: Hints, purpose: str, ids: tuple[str, ...]) -> Table:
    columns, files = tuple(looks[0].columns), []
    for look in looks:
        found = names.places(columns, look.columns)
        files.append(replace(look.file, places=tuple(found.get(name, ABSENT) for name in columns)))
    group = (
        names.require(hints.group, columns, "--group", files[0].name) if hints.group and purpose == "training" else None
    )
    return Table(schema, tuple(files), ids, columns, hints, purpose, group, evidence=Evidence.none(len(columns)))


def _sampled(table: Table, looks: list[_Look]) -> tuple[Table, Census]:
    """Settle a plan as if the sample were the whole table, but leave its faults for the full pass."""
    for _ in range(SAMPLE_ROUNDS):
        census = Census.merge([_census(table, number, look) for number, look in enumerate(looks[:SAMPLE_FILES])])
        table, before = revised(table, census), table
        if (table.schema.target, table.schema.na_is_missing) == (before.schema.target, before.schema.na_is_missing):
            break
    return table, census


def _census(table: Table, number: int, look: _Look) -> Census:
    lenient = replace(table, hints=replace(table.hints, bad_rows="skip"))
    # With no decimal mark, Arrow is given no fractions to convert, so that their forms are seen.
    reader = Reader(lenient.with_file(number, encoding="utf-8", decimal="", lines="rewritten"), number)
    if look.sample is None:
        with look.source.open() as file:
            next(reader.row_groups(file, range(min(len(look.file.row_groups), 1)), SAMPLE_BYTES // 8), None)
    else:
        list(reader.blocks(io.BytesIO(look.sample.encode()), 0))
    return reader.census
