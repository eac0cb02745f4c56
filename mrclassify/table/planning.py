"""Planning how to read a table, from a look at each file and a sample of the first."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mrclassify.errors import UserError
from mrclassify.storage.source import Source
from mrclassify.table import names
from mrclassify.table.census import Census
from mrclassify.table.evidence import Evidence
from mrclassify.table.infer.settle import check_target, revised
from mrclassify.table.kinds import judged_schema
from mrclassify.table.look import Look, looks_at
from mrclassify.table.matching import Expected
from mrclassify.table.options import TableOptions
from mrclassify.table.read_plan import ABSENT, ReadPlan
from mrclassify.table.reader import TableReader
from mrclassify.table.schema import Schema
from mrclassify.wording import listed, quoted

SAMPLE_BYTES = 1 << 19
SAMPLE_FILES = 8
SAMPLE_ROUNDS = 3  # a revision may change which rows have labels


def plan_training(sources: Sequence[Source], hints: TableOptions, like: Schema | None = None) -> ReadPlan:
    """`like` is the schema of a model that these rows will update."""
    if like is None:
        table, census = sample_training(sources, hints)
        check_target(table, census)
        return table
    check_agrees(hints, like)
    return _plan_by(like, sources, hints, "update", echo=False)


def sample_training(sources: Sequence[Source], hints: TableOptions) -> tuple[ReadPlan, Census]:
    """A plan, and the census of the sample that it rests on."""
    rest = iter(sources)
    first = _first((look for source in rest for look in looks_at([source], hints, None, SAMPLE_BYTES)), sources)
    looks = [first, *looks_at(list(rest), hints, _like_first(first, hints), SAMPLE_BYTES - first.file.size)]
    for look in looks[1:]:
        if extra := [name for name in look.real_columns if name not in first.columns]:
            raise UserError(
                f"{look.file.name} has {listed(extra)}, which {first.file.name} lacks; give files of one table"
            )
    schema = Schema("", (), named=first.named, missing=hints.missing, date_format=hints.date_format)
    table = _table(schema, looks, hints, "training", _ids(hints, first.columns, None))
    table = replace(table, spare=first.spare)
    return _sampled(replace(table, schema=judged_schema(table)), looks)


def plan_scoring(
    sources: Sequence[Source], schema: Schema, hints: TableOptions, labelled: bool = False, echo: bool = False
) -> ReadPlan:
    """`labelled` rows are a test table. With `echo` and no --id, every column is an id."""
    return _plan_by(schema, sources, hints, "test" if labelled else "scoring", echo)


def check_ids(hints: TableOptions, *tables: ReadPlan) -> None:
    """An --id column need be in only one of the tables."""
    filled = [table for table in tables if table.files]
    for column in hints.ids:
        if len(filled) == len(tables) and not any(names.find(column, table.columns) for table in tables):
            raise names.no_such_column(column, tables[-1].columns, "--id", tables[-1].files[0].name)


def check_agrees(hints: TableOptions, schema: Schema) -> None:
    """Refuse options that would have the columns read otherwise than a model read them."""
    numeric = {schema.attributes[place].name for place in schema.numeric}
    categorical = schema.names if hints.categorical == ("all",) else hints.categorical
    for switch, columns, contrary in [
        ("--target", [hints.target] if hints.target else [], set(schema.columns) - {schema.target}),
        ("--categorical", categorical, numeric),
        ("--numeric", hints.numeric, set(schema.names) - numeric),
        ("--ignore", hints.ignore, set(schema.names)),
    ]:
        for column in columns:
            if (name := names.find(column, schema.columns)) and name in contrary:
                raise UserError(
                    f"the model was not trained with {switch} {quoted(name)}; leave it out, or train afresh"
                )


def _plan_by(schema: Schema, sources: Sequence[Source], hints: TableOptions, purpose: str, echo: bool) -> ReadPlan:
    missing = tuple(dict.fromkeys([*schema.missing, *hints.missing]))
    schema = replace(schema, missing=missing, date_format=hints.date_format or schema.date_format)
    order = schema.columns or (*schema.names, schema.target)
    if purpose == "scoring":
        expected = Expected(
            [order, [name for name in order if name != schema.target], schema.names], schema.names, schema.named
        )
    else:
        expected = Expected([order], [*schema.names, schema.target], schema.named)
    looks = looks_at(sources, hints, expected, SAMPLE_BYTES)
    if not looks and purpose != "update":
        return ReadPlan(schema, (), hints.ids, order, hints, purpose)
    first = _first(looks, sources)
    ids = _ids(hints, first.columns, schema)
    for look in looks:
        if absent := [name for name in ids if name not in look.columns]:
            raise UserError(f"{look.file.name} lacks the --id column {listed(absent)}, which {first.file.name} has")
    if echo and not hints.ids:
        ids = tuple(first.real_columns)
    return _sampled(_table(schema, looks, hints, purpose, ids), looks)[0]


def _first(looks: Iterable[Look], sources: Sequence[Source]) -> Look:
    for look in looks:
        return look
    raise UserError(f"{sources[0].name} is empty, so there are no rows to train on")


def _like_first(first: Look, hints: TableOptions) -> Expected:
    order = first.real_columns
    optional = {names.find(column, order) for column in hints.ignore}
    return Expected([order], [name for name in order if name not in optional], first.named)


def _ids(hints: TableOptions, columns: Sequence[str], schema: Schema | None) -> tuple[str, ...]:
    def find(column: str) -> str | None:
        # A position that named an id in training means that column still, wherever it now stands.
        trained = names.find(column, schema.columns) if schema else None
        if schema and trained in schema.ids and trained in columns:
            return trained
        return names.find(column, columns)

    return tuple(dict.fromkeys(filter(None, map(find, hints.ids))))


def _table(schema: Schema, looks: list[Look], hints: TableOptions, purpose: str, ids: tuple[str, ...]) -> ReadPlan:
    columns, files = tuple(looks[0].columns), []
    for look in looks:
        found = names.places(columns, look.columns)
        files.append(replace(look.file, places=tuple(found.get(name, ABSENT) for name in columns)))
    group = (
        names.require(hints.group, columns, "--group", files[0].name) if hints.group and purpose == "training" else None
    )
    return ReadPlan(schema, tuple(files), ids, columns, hints, purpose, group, evidence=Evidence.none(len(columns)))


def _sampled(table: ReadPlan, looks: list[Look]) -> tuple[ReadPlan, Census]:
    """Settle a plan as if the sample were the whole table, but leave its faults for the full pass."""
    for _ in range(SAMPLE_ROUNDS):
        census = Census.merge([_census(table, number, look) for number, look in enumerate(looks[:SAMPLE_FILES])])
        table, before = revised(table, census), table
        if (table.schema.target, table.schema.na_is_missing) == (before.schema.target, before.schema.na_is_missing):
            break
    return table, census


def _census(table: ReadPlan, number: int, look: Look) -> Census:
    # Neither "fail" nor "skip": the reading goes on, and keeps rows whose cells only this early plan cannot read.
    lenient = replace(table, hints=replace(table.hints, bad_rows="note"))
    # With no decimal mark, Arrow is given no fractions to convert, so that their forms are seen.
    reader = TableReader(lenient.with_file(number, encoding="utf-8", decimal="", lines="rewritten"), number)
    if look.sample is None:
        with look.source.open() as file:
            next(reader.row_groups(file, range(min(len(look.file.row_groups), 1)), SAMPLE_BYTES // 8), None)
    else:
        list(reader.blocks(io.BytesIO(look.sample.encode()), 0))
    return reader.census
