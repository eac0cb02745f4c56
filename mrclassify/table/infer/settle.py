"""Checking a plan against what a pass over the table found."""

import shlex
from dataclasses import replace

from mrclassify import limits
from mrclassify.errors import UserError
from mrclassify.table.cells import forms
from mrclassify.table.census import Census
from mrclassify.table.formats.batch import Need
from mrclassify.table.infer import keys
from mrclassify.table.infer.decide import decided
from mrclassify.table.infer.evidence import FEW, Evidence
from mrclassify.table.infer.marks import with_marks
from mrclassify.table.kinds import Category
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.reader import too_many_classes
from mrclassify.wording import counted, listed, quoted

MOST_REVISIONS = 10  # no table is known to need half as many
TOTALS = ("Total", "TOTAL", "Totals", "Grand Total", "Grand total")
ROWS_ABOVE_A_TOTAL = 10


def settle(plan: ReadPlan, census: Census) -> ReadPlan:
    """Revise a plan. Unless the result is `settled`, the table must be read again by it. Faults are raised."""
    if not plan.files:
        return replace(plan, settled=True)
    if census.doubted:
        files = (replace(file, doubted=number in census.doubted) for number, file in enumerate(plan.files))
        return replace(plan, files=tuple(files))
    if census.fault:
        raise UserError(census.fault[1])
    new = revised(plan, census)
    if _reading(new, new) != _reading(plan, new) or not plan.sketched.issuperset(new.counters):
        if plan.revisions == MOST_REVISIONS:
            raise UserError(f"{plan.files[0].name}: its columns' kinds are unclear; give --categorical or --numeric")
        return replace(new, revisions=plan.revisions + 1)
    check(new, census)
    return replace(new, settled=True)


def revised(plan: ReadPlan, census: Census) -> ReadPlan:
    """Make the plan that this census calls for, with what earlier passes saw."""
    if not plan.files:
        return plan
    plan = replace(plan, evidence=Evidence.merge([census.evidence.recalling(plan.evidence), plan.earlier]))
    if plan.given is None:
        rules = plan.schema.rules
        attributes = tuple(each.rescored(plan.evidence_on(each.name), rules) for each in plan.schema.attributes)
        plan = replace(plan, schema=replace(plan.schema, attributes=attributes))
    else:
        plan = decided(plan)
    return with_marks(_with_absent(plan) if plan.learnt_from else plan)


def _reading(plan: ReadPlan, seen: ReadPlan) -> object:
    """Sum up all in a plan that affects how the cells in the evidence of `seen` are read."""
    schema = plan.schema
    columns = (
        [*schema.attributes, Category(schema.target, schema.labels)] if seen.given is not None else schema.attributes
    )
    readings = [(each.kind, each.reading(seen.evidence_on(each.name))) for each in columns]
    as_text = [
        plan.needs.get(seen.places[name]) not in (Need.WHOLE, Need.FRACTIONS, Need.ANY)
        for name in seen.sketched_as_text
    ]
    return readings, schema.rules, [file.decimal for file in plan.files], all(as_text)


def _with_absent(plan: ReadPlan) -> ReadPlan:
    """A bare NA or NULL is missing everywhere if it stands among numbers, or in a file that quotes its other text."""
    absent, numeric = [], set(plan.numeric)
    for token, (form, _) in forms.BARE_TOKENS.items():
        holding = {column for column, found in plan.evidence.examples if found == form}
        quoting = holding and all(file.quotes_text for file in plan.files)
        absent += (
            [token]
            if token in (plan.updates.rules.absent if plan.updates else ()) or quoting or holding & numeric
            else []
        )
    return replace(plan, schema=replace(plan.schema, rules=replace(plan.schema.rules, absent=tuple(absent))))


def check(plan: ReadPlan, census: Census) -> None:
    """Refuse what no revision can fix."""
    check_target(plan, census, whole=True)
    if census.unread:
        raise UserError(census.unread[1])
    if not plan.learnt_from:
        return
    file, schema = plan.files[0], plan.schema
    if not census.rows:
        causes = [f"{counted(census.unlabelled, 'row')} had no {quoted(schema.target)}"] if census.unlabelled else []
        causes += [f"{counted(census.bad, 'row')} could not be read"] if census.bad else []
        raise UserError("; ".join([f"{file.name} has no rows to train on", *causes]))
    lasts = [label for _, label in census.last_labels.values()]
    for number, (_, label) in census.last_labels.items() if census.rows >= ROWS_ABOVE_A_TOTAL else ():
        if (
            label in TOTALS
            and census.labels[label] == lasts.count(label)
            and file.option("--missing")
            and not plan.final
        ):
            raise UserError(
                f"{plan.files[number].name} ends with a row labelled {quoted(label)}, which looks like a sum of the "
                f"others and would skew them; skip it with --missing {shlex.quote(label)}, or move it if it is a class"
            )
    if set(schema.names) <= {*schema.empty, *schema.keys}:
        causes = [f"there are no values in {listed(schema.empty)}"] * bool(schema.empty)
        causes += [f"the values of {listed(schema.keys)} only name the rows; {keep_keys(plan)}"] * bool(schema.keys)
        raise UserError(f"{file.name} has nothing to learn from: {', and '.join(causes)}")


def keep_keys(plan: ReadPlan) -> str:
    file = plan.files[0]
    return f"to learn from such a column, name it in {file.option('--categorical')} or {file.option('--numeric')}"


def check_target(plan: ReadPlan, census: Census, whole: bool) -> None:
    """Refuse a guessed target that is unlikely to be meant. `whole`: the census is not a sample's."""
    if len(census.labels) > limits.CLASSES:
        raise UserError(too_many_classes(plan))
    if plan.purpose != "training" or plan.options.target or len(census.labels) <= FEW:
        return
    is_text, share = keys.is_text(plan.evidence_on(plan.schema.target)), len(census.labels) / census.rows
    if [forms.rough(label) for label in census.labels].count(forms.WHOLE) > FEW:
        fault = f"holds more than {FEW} different numbers, so it looks like a measurement"
    elif whole and share > (0.5 if is_text else keys.NEARLY_ALL):
        fault = f"differs in most rows, so it looks like {'text' if is_text else 'a key'}"
    else:
        return
    raise UserError(
        f"{plan.files[0].name}: {quoted(plan.schema.target)} {fault}; choose the column of classes with --target, "
        "even if it is this one"
    )
