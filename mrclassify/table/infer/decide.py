"""The one decision: what each column of a labelled table is for, and of what kind."""

import math
import re
from dataclasses import replace

from mrclassify.errors import UserError
from mrclassify.table import names
from mrclassify.table.cells import forms
from mrclassify.table.formats.base import STRING
from mrclassify.table.infer import keys
from mrclassify.table.infer.by_cells import by_cells, holds_lists, measure_of
from mrclassify.table.kinds import KINDS, Category, Number, Positions, Prose, Sparse, Vector
from mrclassify.table.read_plan import ReadPlan, Verdict
from mrclassify.wording import quoted

CODE_NAME = re.compile(r" (id|code)$|(^|\W)(zip|zipcode|postcode)$")


def decided(plan: ReadPlan) -> ReadPlan:
    """Give a plan the schema that its evidence calls for."""
    verdicts, rules, given = _verdicts(plan), plan.schema.rules, plan.given or {}

    def having(*roles: str) -> tuple[str, ...]:
        return tuple(name for name, verdict in verdicts.items() if verdict.role in roles)

    (target,), file = having("target"), plan.files[0].name
    attributes = [KINDS[verdicts[name].role].of(name, plan.evidence_on(name), rules) for name in having(*KINDS)]
    attributes = [replace(a, legend=plan.legend) if isinstance(a, Sparse | Positions) else a for a in attributes]
    # A stand-in keeps jobs from meeting a table without attributes, until the whole table is refused for that.
    attributes = attributes or list(map(Category, having("empty", "key")[:1]))
    if not attributes:
        advice = "; if it has several, name their --delimiter" if len(plan.columns) == 1 else ""
        raise UserError(f"{file} has no column to learn from, besides the target {quoted(target)}{advice}")
    columns = tuple(name for name in plan.columns if verdicts[name].role != "spare")
    schema = replace(
        plan.schema,
        target=target,
        labels=Category.of(target, plan.evidence_on(target), rules, as_typed=True).spelling,
        attributes=tuple(attributes),
        columns=plan.updates.columns if plan.updates else columns,
        ids=plan.updates.ids if plan.updates else plan.id_names,
        empty=having("empty"),
        keys=having("key"),
        given={name: given[name].role for name in columns if name in given and given[name].role in KINDS},
        declared={name: kind for name in columns if name not in given and (kind := _declared(plan, name, verdicts))},
    )
    counters = {plan.places[name] for name in having(Number.kind, "key") if may_count_rows(plan, name)}
    return replace(plan, schema=schema, verdicts=verdicts, counters=tuple(sorted(counters.union(plan.counters))))


def may_count_rows(plan: ReadPlan, name: str) -> bool:
    """Whether a column is of numbers, and is a key if they prove to differ."""
    if name in (plan.given or {}) or not keys.may_count_rows(name, plan.evidence_on(name)):
        return False
    return _judged(plan, name, None).role == Number.kind


def _verdicts(plan: ReadPlan) -> dict[str, Verdict]:
    given = plan.given or {}
    found = {name: _judged(plan, name, given.get(name)) for name in plan.columns}
    if not any(verdict.role == "target" for verdict in found.values()):
        found |= _guessed_target(plan, [name for name in found if found[name].role in (*KINDS, "empty")])
    attributes = [name for name in found if found[name].role in KINDS]
    for name in attributes:
        role = found[name].role
        if name not in given and role in (Category.kind, Number.kind):
            files = math.inf if plan.updates and name in plan.updates.keys else len(plan.files) + bool(plan.updates)
            reason = keys.reason(name, plan.evidence_on(name), role == Category.kind, len(attributes) == 1, files)
            found[name] = Verdict("key", reason) if reason else found[name]
    return found


def _guessed_target(plan: ReadPlan, free: list[str]) -> dict[str, Verdict]:
    named = names.places(names.TARGET_NAMES, free)
    own = [name for name in free if name not in plan.files[0].partitions and plan.declared.get(name) != Sparse.kind]
    if not (named or own):
        raise UserError(f"{plan.files[0].name} has no column left to be the target; use --target to choose one")
    guess = next((free[named[name]] for name in names.TARGET_NAMES if name in named), None)
    return {guess or own[-1]: Verdict("target", "by its name" if named else "the last column")}


def _judged(plan: ReadPlan, name: str, given: Verdict | None) -> Verdict:
    if given and given.role not in KINDS:
        return given
    if not given and keys.is_row_label(name, plan.places[name], plan.schema.named):
        return Verdict("row label", "its name says that it names the rows")
    evidence, role = plan.evidence_on(name), given.role if given else plan.declared.get(name)
    gaps = forms.GAPS if role == Number.kind else plan.schema.rules.gaps
    if evidence.count([*forms.ALL]) == evidence.count(gaps):
        return Verdict("spare", "a trailing separator") if name in plan.spare else Verdict("empty", "it has no values")
    if role is None:
        return _inferred(plan, name)
    if role == Number.kind:
        role = Positions.kind if holds_lists(evidence) else measure_of(evidence).kind
    elif role == STRING:
        role = Prose.kind if keys.is_text(evidence) else Category.kind
    return Verdict(role, given.reason if given else "declared so")


def _inferred(plan: ReadPlan, name: str) -> Verdict:
    evidence = plan.evidence_on(name)
    if holds_lists(evidence):
        return Verdict(*(Sparse.kind, "positions and values") if evidence.extent else (Vector.kind, "lists of numbers"))
    verdict = replace(by_cells(evidence, plan.schema.rules), inferred=True)
    if verdict.role == Category.kind and keys.is_text(evidence):
        return Verdict(Prose.kind, "several words a cell, and most cells differ", inferred=True)
    return Verdict(Category.kind, "named as a code") if CODE_NAME.search(names.words(name)) else verdict


def _declared(plan: ReadPlan, name: str, verdicts: dict[str, Verdict]) -> str | None:
    """Find the kind that a model must remember for a column, because what it stores would not show it.

    A declaration that changed nothing is forgotten, so that the same table gives the same model in any format.
    """
    role, declared = verdicts[name].role, plan.declared.get(name)
    if role == "key":
        return declared if may_count_rows(plan, name) else Category.kind
    return declared if declared and (role == "empty" or role in KINDS.keys() - {_inferred(plan, name).role}) else None
