"""Planning how to read a table, from a probe of each file and a sample of the first few."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO
lazy from concurrent.futures import ThreadPoolExecutor

from mrclassify.block import Block
from mrclassify.errors import UserError
from mrclassify.storage.source import Source
from mrclassify.table import formats, names
from mrclassify.table.cells import forms
from mrclassify.table.cells.cells import CellRules
from mrclassify.table.census import Census
from mrclassify.table.formats.base import ABSENT, Probe
from mrclassify.table.formats.expected import Expected
from mrclassify.table.infer.decide import decided
from mrclassify.table.infer.evidence import Evidence
from mrclassify.table.infer.given import declared_kinds, given_roles
from mrclassify.table.infer.keys import is_counter_name
from mrclassify.table.infer.settle import check_target, revised
from mrclassify.table.kinds import Prose, Sparse
from mrclassify.table.options import TableOptions
from mrclassify.table.partitions import partitions_of
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.reader import TableReader
from mrclassify.table.schema import Schema
from mrclassify.wording import listed

SAMPLE_BYTES = 1 << 19
LARGER_SAMPLE = 6  # times as many
GLANCE_BYTES = 1 << 11  # of each file beyond the sample
SAMPLE_FILES = 8
SAMPLE_ROUNDS = 3  # a revision may change which rows have labels
REMOTE_AT_ONCE = 6


def plan_training(sources: Sequence[Source], options: TableOptions) -> ReadPlan:
    probes = probe_training(sources, options)
    plan, census = sampled(outline_training(probes, options), probes)
    check_target(plan, census, whole=False)
    if _may_have_false_keys(plan):  # a larger sample costs far less than reading the table twice
        probes = probe_training(sources, options, LARGER_SAMPLE * SAMPLE_BYTES)
        plan, _ = sampled(outline_training(probes, options), probes)
    return plan


def _may_have_false_keys(plan: ReadPlan) -> bool:
    """Whether a column may look like a key only because it has more categories than the sample has rows."""
    unnamed = (name for name in plan.schema.keys if not is_counter_name(name))
    is_large = plan.files[0].size > 4 * LARGER_SAMPLE * SAMPLE_BYTES
    return is_large and any(plan.places[name] not in plan.counters for name in unnamed)


def plan_scoring(
    sources: Sequence[Source], schema: Schema, options: TableOptions, labelled: bool = False, echo: bool = False
) -> ReadPlan:
    """`labelled` rows are a test table. With `echo` and no --id, every column is an id."""
    probes = probe_known(sources, schema, options, labelled)
    return sampled(outline_known(probes, schema, options, "test" if labelled else "scoring", echo), probes)[0]


def check_ids(options: TableOptions, *plans: ReadPlan) -> None:
    """An --id column need be in only one of the tables."""
    for column in options.ids if all(plan.files for plan in plans) else ():
        if not any(names.find(column, plan.columns) for plan in plans):
            names.require(column, plans[-1].columns, "--id", plans[-1].files[0].name)


def probe_training(sources: Sequence[Source], options: TableOptions, size: int | None = None) -> list[Probe]:
    """Probe each file that is not blank. The first names the columns."""
    parts, size = partitions_of(sources, options.named_columns), size or SAMPLE_BYTES
    for number in range(len(sources)):
        for first in _probes(sources[number : number + 1], parts[number:], options, None, size):
            order = first.filled_columns
            optional = {names.find(column, order) for column in options.ignore}
            sparse = next((name for name, kind in first.kinds.items() if kind == Sparse.kind), "")
            expected = Expected([order], [name for name in order if name not in optional], first.named, sparse=sparse)
            rest = number + 1
            return [first, *_probes(sources[rest:], parts[rest:], options, expected, size - first.file.size)]
    raise UserError(f"{sources[0].name} is empty, so there are no rows to train on")


def probe_known(sources: Sequence[Source], schema: Schema, options: TableOptions, labelled: bool) -> list[Probe]:
    """Probe the files of a table whose columns a schema names."""
    expected = expected_by(schema, labelled)
    return _probes(
        sources, partitions_of(sources, [*expected.required, *options.named_columns]), options, expected, SAMPLE_BYTES
    )


def expected_by(schema: Schema, labelled: bool) -> Expected:
    order = schema.columns or (*schema.names, schema.target)
    roles = schema.target, schema.sparse.name if schema.sparse else ""
    unlabelled, unweighted, neither = (
        [name for name in order if name not in absent]
        for absent in ([schema.target], [schema.row_weights], [schema.target, schema.row_weights])
    )
    if labelled:
        return Expected([order, unweighted], [*schema.names, schema.target], schema.named, *roles)
    only_text = [each.kind for each in schema.attributes] == [Prose.kind]
    return Expected([order, unlabelled, neither, schema.names], schema.names, schema.named, *roles, only_text)


def _probes(
    sources: Sequence[Source], parts: list[dict[str, str]], options: TableOptions, expected: Expected | None, size: int
) -> list[Probe]:
    """The first files share a sample of `size` bytes."""

    def probe(source: Source, own: dict[str, str], before: int) -> Probe | None:
        own = dict(zip(expected.respelt([*own]), own.values(), strict=True)) if expected else own
        wanted = max(size - before, GLANCE_BYTES)
        found = formats.probe(source, options, expected and expected.without(own), wanted) if source.size else None
        own = {name: value for name, value in own.items() if found and not names.places([name], found.file.columns)}
        return found and replace(found, file=replace(found.file, partitions=own))

    offsets = accumulate((source.size for source in sources), initial=0)
    if len(sources) < 2 or "://" not in sources[0].uri:
        return list(filter(None, map(probe, sources, parts, offsets)))
    with ThreadPoolExecutor(REMOTE_AT_ONCE) as pool:  # opening a remote file is mostly waiting
        return list(filter(None, pool.map(probe, sources, parts, offsets)))


def outline_training(probes: list[Probe], options: TableOptions) -> ReadPlan:
    """Make a plan that has no evidence yet."""
    first, rules = probes[0], CellRules(options.missing, (), options.date_format, options.ngrams or 1)
    schema = Schema("", (), named=first.named, rules=rules)
    spare = first.file.columns[len(first.file.columns) - first.spare :]
    plan = ReadPlan(schema, tuple(probe.file for probe in probes), (), (), options, "training", spare=spare)
    return _with_columns(replace(plan, declared=first.kinds), [probe.filled_columns for probe in probes])


def _with_columns(plan: ReadPlan, each: list[Sequence[str]]) -> ReadPlan:
    """Start a training plan afresh from its files' columns."""
    first, options = plan.files[0], plan.options
    order = tuple(names.merged_order(each) if first.omits_columns else [*first.columns, *first.partitions])
    for file, own in zip(plan.files, each, strict=True):
        if extra := sorted(set(own).difference(order)):
            raise UserError(f"{file.name} has {listed(extra)}, which {first.name} lacks; give files of one table")
    ids = _ids(options, order, None)
    given = given_roles(options, order, ids, first.name)
    group = next((name for name in order if options.group and name == names.find(options.group, order)), None)
    plan = replace(
        plan, columns=order, id_names=ids, group=group, given=given, counters=(), evidence=Evidence.none(len(order))
    )
    weights = next((name for name, verdict in given.items() if verdict.role == "weights"), None)
    plan = replace(plan, schema=replace(plan.schema, row_weights=weights), weighted=bool(weights))
    plan = replace(plan, declared=declared_kinds(options, order, plan.declared))
    ignored = {name for name, verdict in given.items() if verdict.role == "ignored"}
    return decided(_placed(plan, [name for name in order if name not in {*ignored, *plan.spare}]))


def outline_known(
    probes: list[Probe], schema: Schema, options: TableOptions, purpose: str, echo: bool = False
) -> ReadPlan:
    """Make a plan, as yet with no evidence, to read rows by a schema that training made."""
    missing = tuple(dict.fromkeys([*schema.rules.missing, *options.missing]))
    rules = replace(schema.rules, missing=missing, date_format=options.date_format or schema.rules.date_format)
    if purpose != "update" and probes and all(probe.file.quotes_text for probe in probes):
        rules = replace(rules, absent=tuple(forms.BARE_TOKENS))
    expected, schema = expected_by(schema, purpose != "scoring"), replace(schema, rules=rules, evidence={})
    if not probes:
        return ReadPlan(schema, (), options.ids, tuple(expected.orders[0]), options, purpose)
    files, own = tuple(probe.file for probe in probes), (*probes[0].file.columns, *probes[0].file.partitions)
    required = [*expected.required]
    # A test table may do without weights, if all its files do.
    is_there = any(schema.row_weights in (*file.columns, *file.partitions) for file in files)
    if schema.row_weights and (purpose == "update" or (purpose == "test" and is_there)):
        required.append(schema.row_weights)
    columns = tuple(dict.fromkeys([*expected.orders[0], *own] if purpose == "update" else [*own, *required]))
    ids = _ids(options, own, schema)
    echoed = tuple(probes[0].filled_columns) if echo and not options.ids else ids
    plan = ReadPlan(schema, files, echoed, columns, options, purpose, evidence=Evidence.none(len(columns)))
    return _placed(replace(plan, weighted=schema.row_weights in required), [*required, *ids])


def _placed(plan: ReadPlan, required: Sequence[str]) -> ReadPlan:
    """Find the table's columns in each file."""
    somewhere = {name for file in plan.files for name in file.columns}
    # An attribute that no file names may have been left out of every row, unless some key could be its misspelling.
    misspelt = somewhere.difference(plan.schema.columns, plan.id_names, plan.options.ignore)
    omitted = set() if misspelt or somewhere.isdisjoint(plan.schema.names) else set(plan.schema.names) - somewhere
    files = []
    for file in plan.files:
        found = names.places(plan.columns, file.columns)
        absent = [name for name in required if name not in found and name not in file.partitions]
        if absent and not (file.omits_columns and (somewhere | omitted).issuperset(absent)):
            noun, own = "column" if len(absent) == 1 else "columns", [*file.columns, *file.partitions]
            is_sparse = plan.schema.sparse and plan.schema.sparse.name in absent
            advice = ", and training had sparse rows, so give that format" if is_sparse else ""
            raise UserError(f"{file.name} lacks the {noun} {listed(absent)}; it has {listed(own)}{advice}")
        if file.legend not in (None, plan.legend or ""):
            raise UserError(
                f"{file.name} declares other numeric attributes than training did; give one format and header"
            )
        remarks = [f"no row has {listed(sorted(omitted))}, so it is missing throughout"] if omitted & {*absent} else []
        places = tuple(found.get(name, ABSENT) for name in plan.columns)
        files.append(replace(file, places=places, remarks=(*file.remarks, *remarks)))
    return replace(plan, files=tuple(files))


def _ids(options: TableOptions, columns: Sequence[str], schema: Schema | None) -> tuple[str, ...]:
    def find(column: str) -> str | None:
        # A position that named an id in training means that column still, wherever it now stands.
        trained = names.find(column, schema.columns) if schema else None
        return trained if schema and trained in schema.ids and trained in columns else names.find(column, columns)

    return tuple(dict.fromkeys(filter(None, map(find, options.ids))))


def sampled(plan: ReadPlan, probes: list[Probe]) -> tuple[ReadPlan, Census]:
    """Revise a plan as if the sample were the whole table, but leave its faults for the full pass."""
    for _ in range(SAMPLE_ROUNDS):
        # With no decimal mark, Arrow is given no fractions to parse, so that their forms are seen. In training,
        # no kind is known at first, which has the same effect.
        files = plan.files if plan.purpose == "training" else tuple(replace(file, decimal="") for file in plan.files)
        _, census = read_sample(replace(plan, files=files), probes)
        plan, before = revised(plan, census), plan.schema
        if (plan.schema.target, plan.schema.rules) == (before.target, before.rules):
            break
    return plan, census


def read_sample(plan: ReadPlan, probes: list[Probe]) -> tuple[list[Block], Census]:
    # Neither "fail" nor "skip": the reading goes on, and keeps rows that only an early plan cannot read.
    lenient = replace(plan, options=replace(plan.options, bad_rows="note"))
    readers = [(TableReader(lenient, number), probe) for number, probe in enumerate(probes[:SAMPLE_FILES])]
    blocks = [block for reader, probe in readers for block in reader.convert(probe.sample(reader.file, reader.request))]
    return blocks, Census.merge([reader.census for reader, _ in readers])


def without_doubts(
    plan: ReadPlan, open_raw: Callable[[str], BinaryIO], new_copy: Callable[[str], Path | None]
) -> ReadPlan:
    """Examine each doubted file whole, so that tasks can split and read it.

    Given a file's URI, `open_raw` opens it, and `new_copy` says where it may be rewritten, if anywhere.
    """
    if not any(file.doubted for file in plan.files):
        return plan
    files = [f.examined(partial(open_raw, f.uri), new_copy(f.uri)) if f.doubted else f for f in plan.files]
    grown, plan = [f.columns for f in files] != [f.columns for f in plan.files], replace(plan, files=tuple(files))
    if grown and plan.purpose == "training":
        return _with_columns(plan, [[n for n in (*f.columns, *f.partitions) if n not in plan.spare] for f in files])
    return _placed(plan, ())
