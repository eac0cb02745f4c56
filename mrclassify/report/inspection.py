"""What `inspect` found, for people."""

from typing import Any

from mrclassify.report.layout import page, short, table
from mrclassify.report.terminal import one_line, printable
from mrclassify.wording import amount, counted, quoted

CLASSES_SHOWN = 12
FILES_SHOWN = 5


def inspection_text(data: dict[str, Any]) -> str:
    files, classes = data["files"], list(data["classes"].items())
    lines = [f"{file['name']}: {file['layout']}" for file in files[:FILES_SHOWN]]
    lines += [f"and {counted(len(files) - FILES_SHOWN, 'more file')}"] if len(files) > FILES_SHOWN else []
    lines += [f"Read a sample of {counted(data['sampled_rows'], 'row')}; a job lets the whole table decide.", ""]
    shown = [f"{quoted(label, 30)} ({amount(count)})" for label, count in classes[:CLASSES_SHOWN]]
    shown += ["..."] if len(classes) > CLASSES_SHOWN else []
    lines += [f"Target {quoted(data['target'])}, with {counted(len(classes), 'class')}: {', '.join(shown)}", ""]
    header = "#", "column", "kind", "why", "missing", "some values", "to change it"
    lines.append(table(header, map(_column, data["columns"]), left=(1, 2, 3, 5, 6)))
    notes = [f"warning: {note}" for note in data["warnings"]] + [f"would stop a job: {note}" for note in data["faults"]]
    return printable(page("\n".join(lines), "\n".join(notes)))


def _column(column: dict[str, Any]) -> list[str]:
    values = ", ".join(short(value, 40 if column["kind"] == "date" else 14) for value in column["values"])
    facts = "key, left out" if column["key"] else column["kind"], one_line(column["reason"]), f"{column['missing']:,}"
    return [str(column["position"]), short(column["name"], 30), *facts, values, column["option"] or ""]
