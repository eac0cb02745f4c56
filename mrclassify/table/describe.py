"""What a user is told about a table once it has been read."""

import re
import shlex
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from mrclassify.summaries.unseen import Unseen
from mrclassify.table.cells import forms
from mrclassify.table.census import Census
from mrclassify.table.infer.evidence import FEW
from mrclassify.table.infer.keys import is_repeated_text
from mrclassify.table.infer.settle import keep_keys
from mrclassify.table.kinds import KINDS, Category
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema
from mrclassify.wording import amount, counted, listed, quoted

MOST_OF_A_KIND = 3  # warnings
MOST_COMPARED = 10_000
SMALL_WEIGHT, LARGE_WEIGHT = 0.1, 5

_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
_AMOUNT = re.compile(r"[-+(]?[^\w\s]{0,2} ?\d[\d.,' ]*(?:[^\w\s]|[^\W\d]{1,3})?\)?")


def describe(plan: ReadPlan, census: Census) -> list[str]:
    if not plan.files:
        return ["no rows to score"]
    schema = plan.schema
    purpose = {"scoring": " to score", "test": " to test on"}.get(plan.purpose, "")
    facts = [counted(census.rows - census.empty, "row") + purpose]
    facts += [f"{census.unlabelled:,} skipped for having no label"] if census.unlabelled else []
    facts += [f"{census.weightless:,} skipped for a weight of 0"] if census.weightless else []
    facts += [f"a total weight of {amount(sum(census.weights.values()))}"] if census.weights else []
    facts += ["no weights, so each counts once"] if plan.labelled and schema.row_weights and not plan.weighted else []
    facts += [f"{census.bad:,} skipped as bad"] if census.bad else []
    facts += [f"{counted(census.missing, 'cell')} missing"] if census.missing else []
    facts += ["no header"] if plan.files[0].facts().get("header", "") is None else []
    others = f" and {counted(len(plan.files) - 1, 'more file')}" if len(plan.files) > 1 else ""
    lines = [f"{plan.files[0].name}{others}: {', '.join(facts)}"]
    if purpose:
        return lines
    lines.append(f"target: {quoted(schema.target)}, with {counted(len(census.labels), 'class')}")
    columns = {kind: [attribute.name for attribute in schema.attributes if attribute.kind == kind] for kind in KINDS}
    used = {schema.target, schema.row_weights, *schema.names}
    columns["left out"] = [name for name in schema.columns if name not in used]
    return lines + [f"{kind} ({len(found):,}): {listed(found)}" for kind, found in columns.items() if found]


def warnings(plan: ReadPlan, census: Census) -> list[str]:
    found, schema = [], plan.schema
    if plan.purpose == "training" and not (plan.options.target or plan.files[0].states_target):
        reason = plan.verdicts[schema.target].reason
        found.append(f"took {quoted(schema.target)} as the target ({reason}); use --target to choose another column")
    if plan.purpose == "training" and schema.empty:
        found.append(f"left out {listed(schema.empty)} for having no values")
    if plan.learnt_from:
        found += [
            *column_warnings(plan),
            *islice(_about_categories(plan), MOST_OF_A_KIND),
            *_about_labels(census.labels),
        ]
    for token, rows in census.absent_labels.items():
        found.append(
            f"skipped {counted(rows, 'row')} labelled {token}, which means missing in this table; "
            "if it is a class, put it in quotes"
        )
    found += islice((f"{file.name}: {remark}" for file in plan.files for remark in file.remarks), MOST_OF_A_KIND)
    if census.headers:
        found.append(f"skipped {counted(census.headers, 'row')} that repeated the header")
    if census.bad:
        found += [f"skipped {counted(census.bad, 'bad row')}", *(fault for _, fault in census.bad_rows)]
    return found


def column_warnings(plan: ReadPlan) -> Iterator[str]:
    """Name the columns that were left out as keys, and those whose kind is in doubt."""
    found, file, known = plan.verdicts, plan.files[0], plan.updates.keys if plan.updates else ()
    if keys := [name for name, verdict in found.items() if verdict.role in ("row label", "key") and name not in known]:
        yield f"left out {listed(keys)}, taken to name the rows; {keep_keys(plan)}"
    doubts = []
    for name, verdict in found.items() if plan.purpose == "training" else ():
        words = (
            plan.evidence_on(name).examples([forms.WORD]) if verdict.role == "categorical" and verdict.inferred else []
        )
        amounts = words and all(map(_AMOUNT.fullmatch, words)) and (len(words) > FEW or "." in "".join(words))
        if verdict.doubtful and verdict.role == "numeric":
            way = file.ways_out(("if they are ids, read them as categories", "--categorical"))
            doubts.append(f"{quoted(name)} holds whole numbers too long for a float to tell apart; {way}")
        elif verdict.doubtful or amounts:
            reason = verdict.reason if verdict.doubtful else f"numbers with units, such as {quoted(min(words))}"
            way = file.ways_out(("fix such cells",), ("read it as numbers", "--numeric"))
            doubts.append(f"read {quoted(name)} as categories, as it holds {reason}; if it is a measurement, {way}")
        elif words and len(words) > FEW and is_repeated_text(plan.evidence_on(name)):
            way = file.ways_out(("drop the repeats",), ("learn from its words", "--text"))
            doubts.append(f"read {quoted(name)} as categories, as most of its cells repeat; if it is text, {way}")
    yield from doubts[:MOST_OF_A_KIND]


def describe_unseen(schema: Schema, unseen: Unseen) -> str:
    columns = listed([schema.feature_names[schema.categorical[place]] for place in unseen.cells])
    return f"{counted(sum(unseen.cells.values()), 'cell')} of a category that training never saw, in {columns}"


def unseen_warnings(schema: Schema, unseen: Unseen, rows: int, known: Sequence[Iterable[str]]) -> list[str]:
    """Point out new categories that seem to be old ones spelt otherwise."""
    found = []
    for place in sorted(unseen.cells, key=lambda place: -unseen.cells[place])[:MOST_OF_A_KIND]:
        name, examples = quoted(schema.feature_names[schema.categorical[place]]), unseen.examples[place]
        gists = {_gist(text): text for text in islice(known[place], MOST_COMPARED)}
        if new := next((text for text in examples if _gist(text) in gists), None):
            found.append(f"in {name}, {quoted(new)} is not training's {quoted(gists[_gist(new)])}, and matches nothing")
        elif unseen.cells[place] == rows > 1:
            found.append(f"training saw none of the values in {name}, such as {listed(examples[:3])}")
    return found


def place_warnings(schema: Schema, sizes: Mapping[str, float]) -> Iterator[str]:
    """Point out fractional weights so large that one neighbour fills all of the usual k places."""
    magnitudes = schema.magnitudes
    if magnitudes and not magnitudes.whole and (mean := sum(sizes.values()) / magnitudes.count) >= LARGE_WEIGHT:
        yield (
            f"the weights average {amount(mean)}, and a row fills as many of the k places as it weighs, so few rows "
            "vote; to hear about k rows, divide the weights by their mean"
        )


def smoothing_warnings(schema: Schema, sizes: Mapping[str, float], alphas: Sequence[float]) -> Iterator[str]:
    """Point out the default smoothing where weights are so small that it drowns them."""
    mean = sum(sizes.values()) / schema.magnitudes.count if schema.magnitudes else 1
    if min(alphas) == 1 and mean < SMALL_WEIGHT:
        yield (
            f"the weights average {mean:.2g}, so the smoothing adds as much as {1 / mean:,.0f} rows to every count; "
            f"for the usual one row, give --alpha {mean:.2g}"
        )


def update_warnings(old: Iterable[str], new: Iterable[str]) -> list[str]:
    """Point out an update's labels that seem to be the model's own, spelt otherwise."""
    old, new = set(old), set(new)
    groups = [group for group in _alike(old | new) if not (old.issuperset(group) or new.issuperset(group))]
    return list(map(_alike_labels, groups[:MOST_OF_A_KIND]))


def _alike_labels(group: list[str]) -> str:
    return f"the labels {listed(group)} look alike, but are separate classes"


def _about_categories(plan: ReadPlan) -> Iterator[str]:
    for attribute in (each for each in plan.schema.attributes if isinstance(each, Category)):
        cells = plan.evidence_on(attribute.name).examples([forms.WORD, forms.BOOLEAN])
        for group in _alike(set(map(attribute.spelling.respell, cells)))[:1] if len(cells) <= FEW else ():
            yield f"in {quoted(attribute.name)}, {listed(group)} look alike, but are separate categories"


def _about_labels(labels: dict[str, int]) -> list[str]:
    found = list(map(_alike_labels, _alike(labels)[:MOST_OF_A_KIND]))
    for label, rows in labels.items():
        if (forms.rough(label) == forms.MISSING and (len(label) > 1 or rows == 1)) or (
            rows == 1 and _TOTAL.fullmatch(label)
        ):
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
