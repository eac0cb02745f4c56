"""How a table will be read, as data for `inspect --json` and the filters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mrclassify.errors import UserError
from mrclassify.storage.source import Source
from mrclassify.table.arrays import from_numpy
from mrclassify.table.cells import forms
from mrclassify.table.cells.cells import Cells, to_list
from mrclassify.table.census import Census
from mrclassify.table.describe import warnings
from mrclassify.table.formats.csv.file import CsvFile
from mrclassify.table.infer.evidence import Evidence
from mrclassify.table.infer.settle import check
from mrclassify.table.kinds import KINDS
from mrclassify.table.kinds.measure import Measure
from mrclassify.table.options import TableOptions
from mrclassify.table.planning import outline_training, probe_training, read_sample, sampled
from mrclassify.table.read_plan import ReadPlan, Verdict
from mrclassify.table.schema import Schema

VALUES_SHOWN = 3
LIST_SHOWN = 100  # characters


def inspect(sources: Sequence[Source], options: TableOptions) -> dict[str, Any]:
    probes = probe_training(sources, options)
    plan, _ = sampled(outline_training(probes, options), probes)
    found = plan.verdicts
    shown = tuple(name for name in plan.schema.columns if found[name].role != "ignored")
    blocks, census = read_sample(replace(plan, id_names=shown), probes)
    cells = dict(zip(shown, blocks[0].ids, strict=True)) if blocks else {}
    return {
        "sampled_rows": census.rows,
        "files": [{"name": f.name, "bytes": f.size, "partitions": f.partitions} | f.facts() for f in plan.files],
        "target": plan.schema.target,
        "classes": dict(sorted(census.classes.items(), key=lambda item: -item[1])),
        "columns": [_column(plan, name, found[name], cells.get(name)) for name in plan.schema.columns],
        "warnings": warnings(plan, replace(census, bad=0)),
        "faults": _faults(plan, census),
        "schema": plan.schema.to_json(),
        "group": plan.group,
        "bad_rows": options.bad_rows,
    }


def _column(plan: ReadPlan, name: str, verdict: Verdict, texts: Any) -> dict[str, Any]:
    column, schema = plan.places[name], plan.schema
    attribute = schema.attributes[schema.names.index(name)] if verdict.role in KINDS else None
    missing = forms.GAPS if isinstance(attribute, Measure) else schema.rules.gaps
    values = []
    if texts is not None:  # the first few, in the order of their values
        cells = Cells(texts.unique(), schema.rules, plan.files[0].decimal)
        first = np.flatnonzero(~cells.among(missing))[:VALUES_SHOWN]
        sizes = attribute.convert(cells, slice(None)) if isinstance(attribute, Measure) else cells.numbers
        values = [
            text
            for _, text in sorted(
                zip(np.nan_to_num(sizes[first], nan=np.inf), to_list(cells.texts.take(from_numpy(first))), strict=True)
            )
        ]
    is_words = verdict.role == "categorical" and not plan.evidence_on(name).count([*forms.NUMBERS, *forms.DATES])
    switches = dict.fromkeys(("numeric", "date", "text", "row label", "key"), "--categorical") | {
        "categorical": "--numeric"
    }
    switch = "--ignore" if is_words else switches.get(verdict.role)
    switch = "--numeric" if verdict.role in ("sparse", "vector") else switch
    switch = "--numeric" if verdict.role == "key" and plan.evidence_on(name).count([forms.WHOLE]) else switch
    return {
        "position": column + 1,
        "name": name,
        "kind": verdict.role if verdict.role in (*KINDS, "target", "id", "group", "weights") else "left out",
        "key": verdict.role in ("key", "row label"),
        "reason": verdict.reason,
        "missing": plan.evidence_on(name).count(missing),
        "values": [value[:LIST_SHOWN] for value in values]
        if verdict.role in ("sparse", "vector", "positions")
        else values,
        "option": "--target COL" if verdict.role == "target" else switch and f"{switch} {column + 1}",
    }


def _faults(plan: ReadPlan, census: Census) -> list[str]:
    """List what would stop a job, if the sample were the whole table."""
    try:
        check(plan, replace(census, totals={}))
    except UserError as error:
        return [str(error)]
    return [fault for _, fault in census.bad_rows] if plan.options.bad_rows == "fail" else []


def plan_from_inspection(data: Any, labelled: bool = True) -> ReadPlan:
    """Plan to read a filter's standard input, laid out as the first file that was inspected."""
    try:
        schema, group = Schema.from_json(data["schema"]), data["group"]
        places = tuple(column["position"] - 1 for column in data["columns"])
        if (
            len(places) != len(schema.columns)
            or data["bad_rows"] not in ("fail", "skip")
            or group not in (None, *schema.columns)
        ):
            raise ValueError("its columns are impossible")
        stdin = CsvFile.standard_input(data["files"][0], schema.columns, places)
    except UserError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise UserError(f"the schema is not what `mrclassify inspect --json` prints ({error})") from error
    options = TableOptions(decimal=stdin.decimal or None, bad_rows=data["bad_rows"])
    plan = ReadPlan(schema, (stdin,), schema.ids, schema.columns, options, "update" if labelled else "scoring", group)
    plan = replace(plan, weighted=labelled and bool(schema.row_weights))
    plan = replace(plan, step=schema.magnitudes.step if schema.magnitudes else 1.0)
    return replace(plan, updates=schema, final=True, evidence=Evidence.none(len(places)))
