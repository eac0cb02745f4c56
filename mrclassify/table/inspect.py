"""How a table will be read, as data for `inspect --json` and the filters."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from mrclassify.errors import UserError
from mrclassify.storage.source import Source
from mrclassify.table.arrays import strings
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
    values = _first_values(plan, dict(zip(shown, blocks[0].ids, strict=True))) if blocks else {}
    return {
        "sampled_rows": census.rows,
        "files": [{"name": f.name, "bytes": f.size, "partitions": f.partitions} | f.facts() for f in plan.files],
        "target": plan.schema.target,
        "classes": dict(sorted(census.classes.items(), key=lambda item: -item[1])),
        "columns": [_column(plan, name, found[name], values.get(name, [])) for name in plan.schema.columns],
        "warnings": warnings(plan, replace(census, bad=0)),
        "faults": _faults(plan, census),
        "schema": plan.schema.to_json(),
        "group": plan.group,
        "bad_rows": options.bad_rows,
    }


def _first_values(plan: ReadPlan, columns: dict[str, pa.Array]) -> dict[str, list[str]]:
    """List each column's first few cells, in the order of their values. All are parsed at once."""
    distinct = [strings([]), *(texts.unique() for texts in columns.values())]
    cells = Cells(pa.concat_arrays(distinct), plan.schema.rules, plan.files[0].decimal)
    measures = {each.name: each for each in plan.schema.attributes if isinstance(each, Measure)}
    values, texts = {}, to_list(cells.texts)
    for name, (start, stop) in zip(columns, pairwise(accumulate(map(len, distinct))), strict=True):
        span, measure = slice(start, stop), measures.get(name)
        first = np.flatnonzero(~(cells.gaps if measure else cells.missing)[span])[:VALUES_SHOWN]
        sizes = (measure.convert(cells, span) if measure else cells.numbers[span])[first]
        pairs = zip(np.fmin(sizes, np.inf).tolist(), (texts[start + place] for place in first.tolist()), strict=True)
        values[name] = [text for _, text in sorted(pairs)]
    return values


def _column(plan: ReadPlan, name: str, verdict: Verdict, values: list[str]) -> dict[str, Any]:
    column, kind = plan.places[name], KINDS.get(verdict.role)
    missing = forms.GAPS if kind and issubclass(kind, Measure) else plan.schema.rules.gaps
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
