"""How a table will be read, as data for `inspect --json` and the filters."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from mrclassify import limits
from mrclassify.errors import UserError
from mrclassify.storage.source import Source
from mrclassify.table import forms
from mrclassify.table.census import Census
from mrclassify.table.describe import warnings
from mrclassify.table.evidence import Evidence
from mrclassify.table.infer.settle import check
from mrclassify.table.kinds import Verdict, verdicts
from mrclassify.table.options import TableOptions
from mrclassify.table.planning import sample_training
from mrclassify.table.read_plan import InputFile, Layout, ReadPlan
from mrclassify.table.schema import KINDS, Schema

VALUES_SHOWN = 3

_CHANGED_BY = {
    "numeric": "--categorical",
    "date": "--categorical",
    "categorical": "--numeric",
    "row label": "--categorical",
}


def inspect(sources: Sequence[Source], hints: TableOptions) -> dict[str, Any]:
    table, census = sample_training(sources, hints)
    found = verdicts(table)
    return {
        "sampled_rows": census.rows,
        "files": [_file(file) for file in table.files],
        "target": table.schema.target,
        "classes": dict(sorted(census.labels.items(), key=lambda item: -item[1])),
        "columns": [_column(table, name, found[name]) for name in table.schema.columns],
        "warnings": warnings(table, replace(census, bad=0)),
        "faults": _faults(table, census),
        "schema": table.schema.to_json(),
        "group": table.group,
        "bad_rows": hints.bad_rows,
    }


def _file(file: InputFile) -> dict[str, Any]:
    facts = {"name": file.name, "format": file.format, "bytes": file.size}
    if file.format == "parquet":
        return facts | {"rows": sum(file.row_groups), "row_groups": len(file.row_groups)}
    dialect = {"encoding": file.encoding, "decimal": file.decimal, "titles": list(file.layout.titles)}
    return facts | asdict(file.layout) | dialect


def _column(table: ReadPlan, name: str, verdict: Verdict) -> dict[str, Any]:
    column = table.numbers[name]
    missing = [forms.MISSING, forms.BARE_NA] if table.schema.na_is_missing else [forms.MISSING]
    missing = forms.GAPS if verdict.role in ("numeric", "date") else missing
    switch = _CHANGED_BY.get(verdict.role)
    if verdict.role == "categorical" and verdict.reason == "words":
        switch = "--ignore"
    return {
        "position": column + 1,
        "name": name,
        "kind": verdict.role if verdict.role in (*KINDS, "target", "id", "group") else "left out",
        "reason": verdict.reason,
        "missing": table.evidence.count(column, missing),
        "values": table.evidence.cells(column, [form for form in forms.ALL if form not in missing])[:VALUES_SHOWN],
        "option": "--target COL" if verdict.role == "target" else switch and f"{switch} {column + 1}",
    }


def _faults(table: ReadPlan, census: Census) -> list[str]:
    """What would stop a job, if the sample were the whole table."""
    try:
        check(table, census)
    except UserError as error:
        return [str(error)]
    return [fault for _, fault in census.bad_rows] if table.hints.bad_rows == "fail" else []


def table_from_inspection(data: Any, labelled: bool = True) -> ReadPlan:
    """The table on a filter's standard input, laid out as the first file that was inspected."""
    try:
        schema, file, group = Schema.from_json(data["schema"]), data["files"][0], data["group"]
        if file["format"] != "text":
            raise UserError("a filter reads lines of text, and this schema is of a Parquet file")
        layout = Layout(file["width"], file["delimiter"], tuple(file["titles"]), file["header"], file["quotes_text"])
        places = tuple(column["position"] - 1 for column in data["columns"])
        hints = TableOptions(decimal=file["decimal"] or None, encoding=file["encoding"], bad_rows=data["bad_rows"])
        "".join([*layout.titles, "" if layout.header is None else layout.header, layout.delimiter]).encode("utf-8")
        sound = [
            type(layout.width) is int and layout.width <= limits.COLUMNS,
            len(layout.delimiter.encode()) == 1 and layout.delimiter not in '"\r\n\0',
            len(set(places)) == len(places) == len(schema.columns) > len(schema.attributes) > 0,
            all(type(place) is int and 0 <= place < layout.width for place in places),
            file["decimal"] in (".", ",", "")
            and hints.bad_rows in ("fail", "skip")
            and group in (None, *schema.columns),
        ]
        if not all(sound):
            raise ValueError("its layout is impossible")
        if "\n".encode(hints.encoding) != b"\n":
            raise UserError(f"a filter cannot read {hints.encoding}; convert the table to UTF-8")
    except UserError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise UserError(f"the schema is not what `mrclassify inspect --json` prints ({error})") from error
    stdin = InputFile("standard input", "-", 0, "text", False, (), layout, places, hints.encoding, file["decimal"])
    purpose, evidence = "update" if labelled else "scoring", Evidence.none(len(places))
    return ReadPlan(schema, (stdin,), schema.ids, schema.columns, hints, purpose, group, final=True, evidence=evidence)
