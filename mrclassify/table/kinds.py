"""What each column of a training table is for, and of what kind, judged on the options and the evidence."""

import re
from dataclasses import dataclass, replace

from mrclassify.errors import UserError
from mrclassify.table import forms, names, units
from mrclassify.table.evidence import FEW, Evidence
from mrclassify.table.names import TARGET_NAMES
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import KINDS, Attribute, Schema
from mrclassify.wording import quoted

CODE_NAME = re.compile(r"_id$|_code$|(^|[\W_])(zip|zip ?code|post ?code)$", re.IGNORECASE)
FEW_WORDS = 3  # distinct, or a tenth of the cells: so few among many numbers are slips, not categories

_OTHER_NUMBERS = [form for form in forms.NUMBERS if form != forms.COMPACT]


@dataclass(frozen=True)
class Verdict:
    role: str  # one of KINDS; "target", "id" or "group"; or, left out, "ignored", "row label", "empty" or "spare"
    reason: str


def verdicts(table: ReadPlan) -> dict[str, Verdict]:
    """For each column, in order."""
    asked = _asked(table)
    found = {}
    for column, name in enumerate(table.columns):
        given = asked.get(name)
        found[name] = given if given and given.role != "numeric" else _judged(table, column, given)
    if not table.hints.target:
        free = [name for name in table.columns if found[name].role in (*KINDS, "empty")]
        named = names.places(TARGET_NAMES, free)
        if not free:
            raise UserError(f"{table.files[0].name} has no column left to be the target; name one with --target")
        guess = next((free[named[name]] for name in TARGET_NAMES if name in named), free[-1])
        found[guess] = Verdict("target", "by its name" if named else "the last column")
    return found


def judged_schema(table: ReadPlan) -> Schema:
    found = verdicts(table)

    def having(*roles: str) -> tuple[str, ...]:
        return tuple(name for name, verdict in found.items() if verdict.role in roles)

    if not having(*KINDS, "empty"):
        raise UserError(
            f"{table.files[0].name} has no column to learn from, besides the target {quoted(having('target')[0])}"
            + ("; if it has several, name their --delimiter" if len(table.columns) == 1 else "")
        )
    attributes = [
        Attribute(name, kind, unit=_unit(table.evidence, table.numbers[name]) if kind == "numeric" else None)
        for name in having(*KINDS)
        for kind in [found[name].role]
    ]
    return replace(
        table.schema,
        target=having("target")[0],
        # Until some cell is found, empty columns stand in, so that no job meets a table without attributes.
        attributes=tuple(attributes or (Attribute(name, "categorical") for name in having("empty"))),
        columns=tuple(name for name in table.columns if found[name].role != "spare"),
        ids=table.id_names,
        empty=having("empty"),
    )


def _asked(table: ReadPlan) -> dict[str, Verdict]:
    hints, file = table.hints, table.files[0].name
    every = hints.categorical == ("all",) and "all" not in table.columns
    options = {
        "--target": ("target", [hints.target] if hints.target else []),
        "--ignore": ("ignored", hints.ignore),
        "--numeric": ("numeric", hints.numeric),
        "--categorical": ("categorical", () if every else hints.categorical),
        "--group": ("group", [table.group] if table.group else []),
        "--id": ("id", table.id_names),
    }
    asked: dict[str, Verdict] = {}
    for switch, (role, columns) in options.items():
        for name in (names.require(column, table.columns, switch, file) for column in columns):
            earlier = asked.setdefault(name, Verdict(role, switch))
            roles = {earlier.role, role}
            if roles == {"numeric", "categorical"} or (len(roles) > 1 and "target" in roles and role != "categorical"):
                raise UserError(f"{quoted(name)} is given to both {earlier.reason} and {switch}; choose one")
            if role in ("group", "id") and earlier.role in KINDS:
                asked[name] = Verdict(role, switch)
    return asked


def _judged(table: ReadPlan, column: int, numeric: Verdict | None) -> Verdict:
    name, evidence = table.columns[column], table.evidence
    if not numeric and (
        names.folded(name) in ("id", "unnamed: 0") or (column == 0 and table.schema.named and names.is_row_label(name))
    ):
        return Verdict("row label", "it names the rows")
    gaps = [forms.MISSING, forms.BARE_NA] if table.schema.na_is_missing else [forms.MISSING]
    filled = [form for form in forms.ALL if form not in (forms.GAPS if numeric else gaps)]
    if not evidence.count(column, filled) and not evidence.cells(column, filled):
        spare = column >= len(table.columns) - table.spare
        return Verdict("spare", "a trailing separator") if spare else Verdict("empty", "it has no values")
    if numeric:
        return Verdict(_measure(evidence, column), numeric.reason)
    if table.hints.categorical == ("all",) and "all" not in table.columns:
        return Verdict("categorical", "--categorical all")
    if CODE_NAME.search(name):
        return Verdict("categorical", "named as a code")
    return _by_cells(evidence, column)


def _measure(evidence: Evidence, column: int) -> str:
    """Whether a column has more dates or more numbers. Those that are both are dates only if all are."""
    dates = evidence.count(column, [form for form in forms.DATES if form != forms.COMPACT])
    numbers = evidence.count(column, _OTHER_NUMBERS)
    return "date" if dates > numbers or (not numbers and evidence.count(column, [forms.COMPACT])) else "numeric"


def _unit(evidence: Evidence, column: int) -> str | None:
    """That of most of a column's numbers, or any currency. A few cells like 12kg among plain ones are slips."""
    found = sorted(evidence.units(column))
    if found and evidence.count(column, [forms.UNIT]) * 2 > evidence.count(column, forms.NUMBERS):
        return found[0]
    return next(filter(units.is_money, found), None)


def _by_cells(evidence: Evidence, column: int) -> Verdict:
    kind = _measure(evidence, column)
    odd = [form for form in forms.STRAYS[kind] if form != forms.HUGE]
    words, values = evidence.count(column, odd), evidence.count(column, forms.VALUES)
    many, found = len(evidence.cells(column, forms.VALUES)) > FEW, evidence.units(column)
    unit = _unit(evidence, column) if kind == "numeric" else None
    if unit:
        # 4A and 12B are names, but 1.5kg and 12 kg are not.
        measured = evidence.cells(column, forms.MARKED) or not all(cell.isalnum() for cell in found.values())
        if not ((many or measured) if len(found) == 1 else (many and measured and len(found) <= FEW_WORDS)):
            return Verdict("categorical", f"numbers mixed with words such as {quoted(found[unit])}")
    elif kind == "numeric":
        words += evidence.count(column, [forms.UNIT])
    if words == values:
        return Verdict("categorical", "words")
    padded = evidence.first(column, [forms.PADDED])
    if kind == "numeric" and padded and not evidence.cells(column, forms.MARKED):
        return Verdict("categorical", f"leading zeros, as in {quoted(padded[1])}")
    plural = "dates" if kind == "date" else "numbers"
    strays = [*evidence.cells(column, odd), *(found.values() if kind == "numeric" and not unit else ())]
    if not (words and strays):
        return Verdict(kind, f"{plural} in {unit}" if unit else plural)
    if many and (words * 10 <= values or len(strays) <= FEW_WORDS):
        return Verdict(kind, f"{plural}, but for a few cells such as {quoted(min(strays))}")
    return Verdict("categorical", f"{plural} mixed with words such as {quoted(min(strays))}")
