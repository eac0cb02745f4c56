"""What a user is told about a table once it has been read."""

import re
import shlex
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from mrclassify.summaries.unseen import Unseen
from mrclassify.table import forms
from mrclassify.table.census import Census
from mrclassify.table.evidence import FEW, Evidence
from mrclassify.table.kinds import Verdict, verdicts
from mrclassify.table.read_plan import Layout, ReadPlan
from mrclassify.table.schema import KINDS, Schema
from mrclassify.wording import counted, listed, quoted

MOST_OF_A_KIND = 3  # warnings
MOST_COMPARED = 10_000

_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
_AMOUNT = re.compile(r"[-+(]?[^\w\s]{0,2} ?\d[\d.,' ]*(?:[^\w\s]|[^\W\d]{1,3})?\)?")


def describe(table: ReadPlan, census: Census) -> list[str]:
    if not table.files:
        return ["no rows to score"]
    schema = table.schema
    purpose = {"scoring": " to score", "test": " to test on"}.get(table.purpose, "")
    facts = [counted(census.rows - census.empty, "row") + purpose]
    facts += [f"{census.unlabelled:,} skipped for having no label"] if census.unlabelled else []
    facts += [f"{census.bad:,} skipped as bad"] if census.bad else []
    facts += [f"{counted(census.missing, 'cell')} missing"] if census.missing else []
    facts += ["no header"] if table.files[0].format == "text" and table.files[0].layout.header is None else []
    others = f" and {counted(len(table.files) - 1, 'more file')}" if len(table.files) > 1 else ""
    lines = [f"{table.files[0].name}{others}: {', '.join(facts)}"]
    if purpose:
        return lines
    lines.append(f"target: {quoted(schema.target)}, with {counted(len(census.labels), 'class')}")
    columns = {kind: [attribute.name for attribute in schema.attributes if attribute.kind == kind] for kind in KINDS}
    used = {schema.target, *schema.names}
    columns["left out"] = [name for name in schema.columns if name not in used]
    return lines + [f"{kind} ({len(found):,}): {listed(found)}" for kind, found in columns.items() if found]


def warnings(table: ReadPlan, census: Census) -> list[str]:
    found = list(_about_columns(table, census)) if table.purpose == "training" else []
    if table.learnt_from:
        found += _about_labels(census.labels)
    titled = [(file.name, titles) for file in table.files if (titles := _worded(file.layout))]
    for name, titles in titled[:MOST_OF_A_KIND]:
        found.append(f"{name}: skipped {counted(len(titles), 'line')} above the table, from {quoted(titles[0])}")
    if census.headers:
        found.append(f"skipped {counted(census.headers, 'row')} that repeated the header")
    if census.bad:
        found.append(f"skipped {counted(census.bad, 'bad row')}")
        found += [fault for _, fault in census.bad_rows]
    return found


def describe_unseen(schema: Schema, unseen: Unseen) -> str:
    columns = listed([schema.attributes[schema.categorical[place]].name for place in unseen.cells])
    return f"{counted(sum(unseen.cells.values()), 'cell')} of a category that training never saw, in {columns}"


def unseen_warnings(schema: Schema, unseen: Unseen, rows: int, known: Sequence[Iterable[str]]) -> list[str]:
    """Where new categories seem to be old ones spelt otherwise."""
    found = []
    for place in sorted(unseen.cells, key=lambda place: -unseen.cells[place])[:MOST_OF_A_KIND]:
        name, examples = quoted(schema.attributes[schema.categorical[place]].name), unseen.examples[place]
        gists = {_gist(text): text for text in islice(known[place], MOST_COMPARED)}
        if new := next((text for text in examples if _gist(text) in gists), None):
            found.append(f"in {name}, {quoted(new)} is not training's {quoted(gists[_gist(new)])}, and matches nothing")
        elif unseen.cells[place] == rows > 1:
            found.append(f"training saw none of the values in {name}, such as {listed(examples[:3])}")
    return found


def update_warnings(old: Iterable[str], new: Iterable[str]) -> list[str]:
    """Where an update's labels seem to be the model's own, spelt otherwise."""
    old, new = set(old), set(new)
    groups = [group for group in _alike(old | new) if not (old.issuperset(group) or new.issuperset(group))]
    return list(map(_alike_labels, groups[:MOST_OF_A_KIND]))


def _alike_labels(group: list[str]) -> str:
    return f"the labels {listed(group)} look alike, but are separate classes"


def _worded(layout: Layout) -> list[str]:
    return [line for line in layout.titles if re.search(r"\w", line) and not layout.is_arff]


def _about_columns(table: ReadPlan, census: Census) -> Iterator[str]:
    evidence = census.evidence.recalling(table.evidence)
    found = verdicts(replace(table, evidence=evidence))
    if not table.hints.target:
        target = table.schema.target
        yield f"took {quoted(target)} as the target ({found[target].reason}); --target names another"
    if labels := [name for name, verdict in found.items() if verdict.role == "row label"]:
        yield f"left out {listed(labels)}, taken to name the rows; --id, --categorical or --numeric says otherwise"
    if table.schema.empty:
        yield f"left out {listed(table.schema.empty)} for having no values"
    doubts = [(name, _doubt(evidence, column, found[name])) for column, name in enumerate(table.columns)]
    for name, doubt in [item for item in doubts if item[1]][:MOST_OF_A_KIND]:
        yield f"read {quoted(name)} as categories, as it holds {doubt}; if it is a measurement, mend such cells"
    yield from islice(_about_categories(table, evidence), MOST_OF_A_KIND)


def _about_categories(table: ReadPlan, evidence: Evidence) -> Iterator[str]:
    for name in (table.schema.attributes[place].name for place in table.schema.categorical):
        cells = evidence.cells(table.numbers[name], [forms.WORD])
        for group in _alike(cells)[:1] if len(cells) <= FEW else ():
            yield f"in {quoted(name)}, {listed(group)} look alike, but are separate categories"


def _doubt(evidence: Evidence, column: int, verdict: Verdict) -> str | None:
    """Why a column that was judged categorical may not have been meant so."""
    if verdict.role != "categorical" or verdict.reason.startswith(("--", "named", "leading")):
        return None
    words, values = evidence.count(column, [forms.WORD]), evidence.count(column, forms.VALUES)
    words += evidence.count(column, [forms.UNIT])
    examples = [*evidence.cells(column, [forms.WORD]), *evidence.units(column).values()]
    many = len(evidence.cells(column, forms.VALUES)) > FEW
    if words < values and (words <= 1 or (many and words * 4 < values * 3) or evidence.cells(column, forms.MARKED)):
        return verdict.reason if words * 4 < values * 3 else None
    if examples and all(map(_AMOUNT.fullmatch, examples)) and (many or any("." in cell for cell in examples)):
        return f"numbers with units, such as {quoted(min(examples))}"
    return None


def _about_labels(labels: dict[str, int]) -> list[str]:
    found = list(map(_alike_labels, _alike(labels)[:MOST_OF_A_KIND]))
    for label, rows in labels.items():
        if forms.rough(label) == forms.MISSING or (rows == 1 and _TOTAL.fullmatch(label)):
            found.append(f"the label {quoted(label)} is a class; to skip its rows, add --missing {shlex.quote(label)}")
    return found


def _alike(texts: Iterable[str]) -> list[list[str]]:
    groups = defaultdict(list)
    for text in sorted(texts):
        groups[_gist(text)].append(text)
    return [group for group in groups.values() if len(group) > 1]


def _gist(text: str) -> str | float:
    if re.fullmatch(r"[-+]?\d{1,15}(\.\d*)?", text):
        return float(text)
    text = re.sub(r"\x1b\[[\d;]*m|\0", "", text)  # colour codes, and the NULs that pad old exports
    # Single letters may well differ by case alone.
    return " ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split()) if len(text) > 1 else text
