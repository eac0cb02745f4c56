"""Checking a plan against what a pass over the table found."""

import shlex
from dataclasses import replace

from mrclassify import limits
from mrclassify.errors import UserError
from mrclassify.summaries.magnitudes import Magnitudes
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
    if _must_read_again(plan, new):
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
    plan = _with_step(plan, census)
    return with_marks(_with_absent(plan) if plan.learnt_from else plan)


def _with_step(plan: ReadPlan, census: Census) -> ReadPlan:
    if not (magnitudes := _magnitudes(plan, census)):
        return plan
    schema = replace(plan.schema, magnitudes=magnitudes) if plan.learnt_from else plan.schema
    return replace(plan, schema=schema, step=magnitudes.step)


def _magnitudes(plan: ReadPlan, census: Census) -> Magnitudes | None:
    """Summarise the weights that will be added up: this table's, and those of the model that it updates."""
    if not (plan.updates and plan.updates.magnitudes):
        return census.magnitudes
    return Magnitudes.merge([plan.updates.magnitudes, census.magnitudes or Magnitudes.of_ones(census.rows)])


def _must_read_again(old: ReadPlan, new: ReadPlan) -> bool:
    """Whether the new plan would read any cell that was seen otherwise, or wants evidence that was not gathered."""

    def columns(plan: ReadPlan) -> object:
        if plan.given is None:
            return plan.schema.attributes
        every = (*plan.schema.attributes, Category(plan.schema.target, plan.schema.labels))
        return [(each.kind, each.reading(new.evidence_on(each.name))) for each in every]

    parsed = (Need.WHOLE, Need.FRACTIONS, Need.ANY)
    return (
        columns(old) != columns(new)
        or old.schema.rules != new.schema.rules
        or (old.weighted and (old.step, old.schema.unit) != (new.step, new.schema.unit))
        or [file.decimal for file in old.files] != [file.decimal for file in new.files]
        or not old.sketched.issuperset(new.counters)
        or any(old.needs.get(new.places[name]) in parsed for name in new.sketched_as_text)
    )


def _with_absent(plan: ReadPlan) -> ReadPlan:
    """A bare NA or NULL is missing everywhere if it stands among numbers, or in a file that quotes its other text."""
    seen: set[int] = set()
    for number, file in enumerate(plan.files):
        seen |= plan.evidence.forms_seen(number, slice(None) if file.quotes_text else plan.numeric)
    known = plan.updates.rules.absent if plan.updates else ()
    if plan.revisions > 1:  # skipping the rows labelled NA can undo the evidence for skipping them
        known += plan.schema.rules.absent
    absent = tuple(token for token, (form, _) in forms.BARE_TOKENS.items() if form in seen or token in known)
    return replace(plan, schema=replace(plan.schema, rules=replace(plan.schema.rules, absent=absent)))


def check(plan: ReadPlan, census: Census) -> None:
    """Refuse what no revision can fix."""
    check_target(plan, census, whole=True)
    if census.unread:
        raise UserError(census.unread[1])
    if census.weightless and not census.rows:
        column = quoted(plan.schema.row_weights or "")
        raise UserError(f"{plan.files[0].name}: the weights in {column} are all zero; give some row a weight above 0")
    if (magnitudes := _magnitudes(plan, census)) and (fault := magnitudes.fault(plan.step)):
        raise UserError(f"{plan.files[0].name}: the weights {fault}")
    _check_positions(plan, census)
    if not plan.learnt_from:
        return
    file, schema = plan.files[0], plan.schema
    if not census.rows:
        causes = [f"{counted(census.unlabelled, 'row')} had no {quoted(schema.target)}"] if census.unlabelled else []
        causes += [f"{counted(census.bad, 'row')} could not be read"] if census.bad else []
        raise UserError("; ".join([f"{file.name} has no rows to train on", *causes]))
    if census.rows >= ROWS_ABOVE_A_TOTAL and file.option("--missing") and not plan.final:
        _check_totals(plan, census)
    if set(schema.names) <= {*schema.empty, *schema.keys}:
        keys_only = f"the values of {listed(schema.keys)} only name the rows; {keep_keys(plan)}"
        cause = keys_only if schema.keys else f"there are no values in {listed(schema.empty)}"
        raise UserError(f"{file.name} has nothing to learn from: {cause}")


def _check_positions(plan: ReadPlan, census: Census) -> None:
    """Refuse sparse rows that count from 1, if the model learnt from a matrix, which counts from 0."""
    model = plan.updates if plan.learnt_from else plan.schema
    if not (model and model.sparse and not model.named):
        return
    name, width = model.sparse.name, model.sparse.length
    if model.sparse.first == 0 and census.evidence.extents.get(plan.places[name]) == (1, width):
        raise UserError(
            f"{plan.files[0].name} numbers its positions from 1 to {width}, but the model was fitted to a matrix, "
            f"whose positions run from 0 to {width - 1}; write the file from 0, as dump_svmlight_file does, "
            "or train on a file that is numbered like this one"
        )


def _check_totals(plan: ReadPlan, census: Census) -> None:
    lasts = {number: label for number, (_, label) in census.totals.items() if label}
    for number, label in lasts.items():
        if census.labels[label] == [*lasts.values()].count(label):
            raise UserError(
                f"{plan.files[number].name} ends with a row labelled {quoted(label)} that looks like a total of the "
                f"others and would skew them; skip it with --missing {shlex.quote(label)}, or move it if it is a class"
            )


def keep_keys(plan: ReadPlan) -> str:
    categorical, numeric, text = map(plan.files[0].option, ("--categorical", "--numeric", "--text"))
    return f"to learn from such a column, name it in {categorical}, {numeric} or {text}"


def check_target(plan: ReadPlan, census: Census, whole: bool) -> None:
    """Refuse a guessed target that is unlikely to be meant. `whole`: the census is not a sample's."""
    if len(census.labels) > limits.CLASSES:
        raise UserError(too_many_classes(plan))
    if plan.purpose != "training" or plan.options.target or len(census.labels) <= FEW:
        return
    if plan.files[0].states_target and not plan.evidence_on(plan.schema.target).fractions:
        return
    is_text, share = keys.is_wordy(plan.evidence_on(plan.schema.target)), len(census.labels) / census.rows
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
