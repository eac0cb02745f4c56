"""The one decision: what each column of a labelled table is for, and of what kind."""

import re
from dataclasses import replace

from mrclassify.errors import UserError
from mrclassify.table import names
from mrclassify.table.cells import forms, units
from mrclassify.table.cells.cells import CellRules
from mrclassify.table.infer import keys
from mrclassify.table.infer.evidence import FEW, STUCK, ColumnEvidence
from mrclassify.table.kinds import KINDS, Category, Date, Number
from mrclassify.table.kinds.measure import Measure
from mrclassify.table.read_plan import ReadPlan, Verdict
from mrclassify.table.schema import Schema
from mrclassify.wording import quoted

CODE_NAME = re.compile(r" (id|code)$|(^|\W)(zip|zipcode|postcode)$")
FEW_WORDS = 3  # distinct, or a tenth of the cells: so few among many numbers are slips, not categories


def _verdicts(plan: ReadPlan) -> dict[str, Verdict]:
    """Judge each column, in order."""
    given = plan.given or {}
    found = {name: _judged(plan, name, given.get(name)) for name in plan.columns}
    if not any(verdict.role == "target" for verdict in found.values()):
        found |= _guessed_target(plan, [name for name in found if found[name].role in (*KINDS, "empty")])
    attributes = [name for name in found if found[name].role in KINDS]
    for name in attributes:
        if name not in given and (role := found[name].role) != Date.kind:
            reason = keys.reason(name, plan.evidence_on(name), role == Category.kind, len(attributes) == 1)
            found[name] = Verdict("key", reason) if reason else found[name]
    return found


def decided(plan: ReadPlan) -> ReadPlan:
    """Give a plan the schema that its evidence calls for."""
    found, rules, given = _verdicts(plan), plan.schema.rules, plan.given or {}

    def having(*roles: str) -> tuple[str, ...]:
        return tuple(name for name, verdict in found.items() if verdict.role in roles)

    (target,), unused = having("target"), having("empty", "key")
    if not (having(*KINDS) or unused):
        advice = "; if it has several, name their --delimiter" * (len(plan.columns) == 1)
        raise UserError(
            f"{plan.files[0].name} has no column to learn from, besides the target {quoted(target)}{advice}"
        )
    attributes = [KINDS[found[name].role].of(name, plan.evidence_on(name), rules) for name in having(*KINDS)]
    if not attributes:  # a stand-in, so that no job meets a table without attributes
        attributes = [Category(unused[0])]
    # What a file declares is remembered only where it matters, so that the same table gives the same model.
    declared = {
        name: kind
        for name, kind in plan.declared.items()
        if name not in given
        and name in found
        and (name in unused or found[name].role in KINDS.keys() - {_inferred(plan, name).role})
    }
    declared |= {name: Category.kind for name in having("key") if not may_count_rows(plan, name)}
    schema: Schema = replace(
        plan.schema,
        target=target,
        labels=Category.of(target, plan.evidence_on(target), rules, as_typed=True).spelling,
        attributes=tuple(attributes),
        columns=plan.schema.columns
        if plan.purpose == "update"
        else tuple(n for n in found if found[n].role != "spare"),
        ids=tuple(name for name in plan.columns if name in plan.id_names or name in plan.schema.ids),
        empty=having("empty"),
        keys=having("key"),
        given={name: given[name].role for name in plan.columns if name in given and given[name].role in KINDS},
        declared={name: declared[name] for name in plan.columns if name in declared},
    )
    counters = [name for name in having(Number.kind, "key") if name not in given and may_count_rows(plan, name)]
    return replace(
        plan,
        schema=schema,
        verdicts=found,
        counters=tuple(sorted({*plan.counters, *map(plan.places.__getitem__, counters)})),
    )


def may_count_rows(plan: ReadPlan, name: str) -> bool:
    return keys.may_count_rows(name, plan.evidence_on(name)) and _judged(plan, name, None).role == Number.kind


def _guessed_target(plan: ReadPlan, free: list[str]) -> dict[str, Verdict]:
    named = names.places(names.TARGET_NAMES, free)
    own = [name for name in free if name not in plan.files[0].partitions]
    if not (named or own):
        raise UserError(f"{plan.files[0].name} has no column left to be the target; use --target to choose one")
    guess = next((free[named[name]] for name in names.TARGET_NAMES if name in named), None)
    return {guess or own[-1]: Verdict("target", "by its name" if named else "the last column")}


def _judged(plan: ReadPlan, name: str, given: Verdict | None) -> Verdict:
    if given and given.role not in KINDS:
        return given
    evidence, rules = plan.evidence_on(name), plan.schema.rules
    if not given and keys.is_row_label(name, plan.places[name], plan.schema.named):
        return Verdict("row label", "its name says that it names the rows")
    role = given.role if given else plan.declared.get(name)
    if not evidence.count(
        [form for form in forms.ALL if form not in (forms.GAPS if role == Number.kind else rules.gaps)]
    ):
        return Verdict("spare", "a trailing separator") if name in plan.spare else Verdict("empty", "it has no values")
    if role is None:
        return _inferred(plan, name)
    return Verdict(_measure(evidence).kind if role == Number.kind else role, given.reason if given else "declared so")


def _inferred(plan: ReadPlan, name: str) -> Verdict:
    if CODE_NAME.search(names.words(name)):
        return Verdict(Category.kind, "named as a code")
    return replace(_by_cells(plan.evidence_on(name), plan.schema.rules), inferred=True)


def _measure(evidence: ColumnEvidence) -> type[Measure]:
    """Cells that are both numbers and dates are dates only if all are."""
    both = evidence.count([forms.COMPACT])
    dates, numbers = (evidence.count(kind.fitting) - both for kind in (Date, Number))
    if evidence.count([forms.DURATION]):  # beside which 5 days is one too
        numbers -= sum(count for unit, count in evidence.units.items() if unit in units.SECONDS)
    return Date if dates > numbers or (both and not numbers) else Number


def _by_cells(evidence: ColumnEvidence, rules: CellRules) -> Verdict:
    attribute = _measure(evidence).of("", evidence, rules)
    values, many = evidence.count(forms.VALUES), len(evidence.examples(forms.VALUES)) > FEW
    strays, examples = attribute.strays(evidence)
    stuck = evidence.count([STUCK])
    if stuck * 2 > values and stuck == sum(evidence.units.values()):
        return Verdict(
            Category.kind,
            f"numbers with a letter on them, such as {quoted(max(evidence.examples([forms.WHOLE]), default=''))}",
            doubtful=True,
        )
    if strays == values or not evidence.count([*attribute.fitting, forms.HUGE]):
        return Verdict(Category.kind, "words")
    if attribute.kind == Number.kind and (codes := _codes(evidence, many)):
        return codes
    if not strays:
        return Verdict(
            attribute.kind,
            attribute.plural + (f" in {unit}" if (unit := getattr(attribute, "unit", "")) else ""),
            doubtful=evidence.is_long and attribute.kind == Number.kind,
        )
    example = quoted(min(examples, default=""))
    if many and (strays * 10 <= values or len(examples) <= FEW_WORDS):
        return Verdict(attribute.kind, f"{attribute.plural}, but for a few cells such as {example}")
    is_boolean = strays == evidence.count([forms.BOOLEAN]) and 0 <= evidence.low <= evidence.high <= 1
    return Verdict(
        Category.kind,
        f"{attribute.plural} mixed with cells such as {example}",
        doubtful=(strays * 2 <= values or bool(evidence.units)) and not is_boolean,
    )


def _codes(evidence: ColumnEvidence, many: bool) -> Verdict | None:
    """Recognise whole numbers that are no amounts."""
    if evidence.is_long and not many:
        return Verdict(Category.kind, "a few whole numbers that are too long to be amounts")
    padded, numbers = evidence.count([forms.PADDED]), evidence.count(forms.NUMBERS)
    if not padded or evidence.is_marked or evidence.fractions:
        return None
    width = int(evidence.styles[:, 0].max())
    shared = 0 <= evidence.low <= evidence.high < 10**width and -int(evidence.styles[:, 4].max()) == width
    common = padded * 10 >= numbers
    if (shared and (width > 2 or common or not many)) or (common and padded > 1):
        return Verdict(
            Category.kind,
            f"leading zeros, as in {quoted(min(evidence.examples([forms.PADDED]), default=''))}",
            doubtful=not shared,
        )
    return None
