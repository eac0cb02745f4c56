"""Holding a plan against what a pass over the table found."""

import shlex
from collections import defaultdict
from dataclasses import replace

from mrclassify import limits
from mrclassify.errors import UserError
from mrclassify.table import dates, forms, units
from mrclassify.table.census import Census
from mrclassify.table.evidence import FEW
from mrclassify.table.kinds import judged_schema
from mrclassify.table.read_plan import InputFile, ReadPlan
from mrclassify.table.reader import too_many_classes
from mrclassify.table.schema import BOOLEANS, Attribute
from mrclassify.wording import counted, listed, quoted

MOST_REVISIONS = 8  # evidence only grows, so no table is known to need half as many
TOTALS = ("Total", "TOTAL", "Totals", "Grand Total", "Grand total")
ROWS_ABOVE_A_TOTAL = 10


def settle(table: ReadPlan, census: Census) -> ReadPlan | None:
    """None if the plan stands, or a revised one to read the table by again. Faults are raised."""
    if census.open_quotes:
        for number in census.open_quotes:
            table = table.with_file(number, lines="tangled")
        return table
    if census.fault:
        raise UserError(census.fault[1])
    plan = revised(table, census)
    if differ(plan, table):
        if table.revisions == MOST_REVISIONS:
            raise UserError(f"{table.files[0].name}: its columns' kinds are unclear; give --categorical or --numeric")
        return replace(plan, revisions=table.revisions + 1)
    check(plan, census)
    return None


def check(table: ReadPlan, census: Census) -> None:
    """Refuse what no revision can mend."""
    check_target(table, census)
    for attribute in table.schema.attributes:
        _check_cells(table, attribute)
    for number, file in enumerate(table.files):
        _check_marks(table, number, file)
    _check_rows(table, census)


def revised(table: ReadPlan, census: Census) -> ReadPlan:
    """The plan that this census, and the examples of all before it, call for."""
    if not table.files:
        return table
    table, before = replace(table, evidence=census.evidence.recalling(table.evidence)), table
    if table.purpose == "training":
        table = replace(table, schema=judged_schema(table))
    if table.learnt_from and not table.schema.na_is_missing and _shows_na_is_missing(table):
        table = replace(table, schema=replace(table.schema, na_is_missing=True))
    attributes = tuple(
        _with_booleans(table, _with_day_order(table, attribute)) for attribute in table.schema.attributes
    )
    table = replace(table, schema=replace(table.schema, attributes=attributes))
    numeric = set(table.numeric)
    marks = {
        (file, form)
        for (column, form), cells in table.evidence.examples.items()
        if form in forms.MARKED and column in numeric
        for file in cells.values()
    }
    if numeric.issuperset(before.numeric):  # else some were met in a column that has proved not to be numeric
        marks |= {(number, form) for number, file in enumerate(table.files) for form in file.marks} | set(census.marks)
    return _with_marks(table, marks)


def differ(one: ReadPlan, other: ReadPlan) -> bool:
    """Whether two plans for a table would read it differently."""
    return one.schema != other.schema or any(
        a.decimal != b.decimal for a, b in zip(one.files, other.files, strict=True)
    )


def _shows_na_is_missing(table: ReadPlan) -> bool:
    holding = {column for column, form in table.evidence.examples if form == forms.BARE_NA}
    return not holding.isdisjoint(table.numeric) or (
        bool(holding) and all(file.layout.quotes_text for file in table.files)
    )


def _with_day_order(table: ReadPlan, attribute: Attribute) -> Attribute:
    if attribute.kind != "date":
        return attribute
    column, asked = table.numbers[attribute.name], dates.asked_order(table.schema.date_format)
    by_day, by_month = (bool(table.evidence.cells(column, [form])) for form in (forms.DAY_FIRST, forms.MONTH_FIRST))
    shown = by_day if by_day or by_month else attribute.day_first
    return replace(attribute, day_first=shown if asked is None else asked)


def _with_booleans(table: ReadPlan, attribute: Attribute) -> Attribute:
    if attribute.kind != "categorical" or not table.learnt_from:
        return attribute
    cells = set(table.evidence.cells(table.numbers[attribute.name], forms.VALUES))
    fitting = [true for true, false in BOOLEANS.items() if cells <= {true, false}]
    if table.purpose == "update":
        return attribute if attribute.true in fitting else replace(attribute, true=None)
    return replace(attribute, true=fitting[0] if len(fitting) == 1 else None)


def _with_marks(table: ReadPlan, marks: set[tuple[int, int]]) -> ReadPlan:
    own, alike = defaultdict(set), defaultdict(set)
    for number, form in marks:
        own[number].add(form)
        alike[table.files[number].layout.delimiter].add(form)
    files = []
    for number, file in enumerate(table.files):
        # A file that shows no mark of its own goes by those with the same delimiter.
        shown = own[number] if own[number] & {forms.POINT, forms.COMMA} else alike[file.layout.delimiter]
        files.append(
            replace(file, marks=tuple(sorted(own[number])), decimal=table.hints.decimal or _decimal(file, shown))
        )
    return replace(table, files=tuple(files))


def _decimal(file: InputFile, shown: set[int]) -> str:
    if (forms.POINT in shown) != (forms.COMMA in shown):
        return "." if forms.POINT in shown else ","
    # Semicolons go with decimal commas, and so with points between thousands.
    return "" if shown & {forms.COMMA, forms.MAYBE_COMMA} or file.layout.delimiter == ";" else "."


def check_target(table: ReadPlan, census: Census) -> None:
    guessed = table.purpose == "training" and not table.hints.target
    if guessed and [forms.rough(label) for label in census.labels].count(forms.WHOLE) > FEW:
        raise UserError(
            f"{table.files[0].name}: {quoted(table.schema.target)} holds more than {FEW} different numbers, so it "
            "looks like a measurement; name the column of classes with --target, even if it is this one"
        )
    if len(census.labels) > limits.CLASSES:
        raise UserError(too_many_classes(table))


def _check_cells(table: ReadPlan, attribute: Attribute) -> None:
    column = table.numbers[attribute.name]

    def refuse(wanted: list[int], advice: str, found: tuple[int, str] | None = None) -> None:
        if found := found or table.evidence.first(column, wanted):
            file, cell = found
            advice = advice.replace("CELL", shlex.quote(cell))
            raise UserError(f"{table.files[file].name}: {quoted(attribute.name)} holds {quoted(cell)}, {advice}")

    if attribute.kind == "categorical":
        return
    if table.hints.bad_rows == "fail":
        ways = "mend it, or try --missing CELL or --bad-rows skip"
        if attribute.kind == "numeric":
            refuse([forms.HUGE], f"but numbers must lie within {limits.MAGNITUDE:g} of zero; {ways}")
        ways += ", or name its --date-format" if attribute.kind == "date" else ""
        ways += ", or read the column as --categorical" if table.purpose == "training" else ""
        refuse(
            forms.STRAYS[attribute.kind], f"which is not a {'date' if attribute.kind == 'date' else 'number'}; {ways}"
        )
        fault = f"but the column is read in {attribute.unit}" if attribute.unit else "which is not a number"
        for cell, file in sorted(table.evidence.examples.get((column, forms.UNIT), {}).items()):
            if not units.fits(units.of(cell), attribute.unit):
                refuse([], f"{fault}; {ways}", (file, cell))
    if attribute.kind == "date" and attribute.day_first is None:
        refuse([forms.EITHER_WAY], "whose day and month could be either way round; give --date-format dmy or mdy")
    elif attribute.kind == "date":
        other, order = (forms.MONTH_FIRST, "day") if attribute.day_first else (forms.DAY_FIRST, "month")
        refuse([other], f"but its dates are read {order} first; mend it, or check --date-format")


def _check_marks(table: ReadPlan, number: int, file: InputFile) -> None:
    unreadable = {".": [forms.COMMA], ",": [forms.POINT], "": forms.MARKED}[file.decimal]
    for form in [form for form in unreadable if form in file.marks][:1]:
        examples = [(found, column) for column in table.numeric if (found := table.evidence.first(column, [form]))]
        (_, cell), column = min(examples, key=lambda example: example[0][0] != number)
        if form in (forms.MAYBE_POINT, forms.MAYBE_COMMA):
            advice = "whose mark may be decimal or may group thousands; give --decimal . or --decimal ,"
        elif file.decimal:
            advice = f"which does not fit --decimal {file.decimal}"
        else:
            advice = "but other numbers have a decimal comma; write them all one way, or read a column as --categorical"
        raise UserError(f"{file.name}: {quoted(table.columns[column])} holds {quoted(cell)}, {advice}")


def _check_rows(table: ReadPlan, census: Census) -> None:
    if not table.learnt_from:
        return
    name, schema = table.files[0].name, table.schema
    if not census.rows:
        causes = [f"{counted(census.unlabelled, 'row')} had no {quoted(schema.target)}"] if census.unlabelled else []
        causes += [f"{counted(census.bad, 'row')} could not be read"] if census.bad else []
        raise UserError("; ".join([f"{name} has no rows to train on", *causes]))
    for label in TOTALS if census.rows >= ROWS_ABOVE_A_TOTAL and not table.final else ():
        if census.labels.get(label) == 1:
            raise UserError(
                f"{name} has one row labelled {quoted(label)}, which looks like a sum of the others and would skew "
                f"them; skip it with --missing {shlex.quote(label)}, or rename it if it is a class"
            )
    if set(schema.names) <= set(schema.empty):
        raise UserError(f"{name} has nothing to learn from: there are no values in {listed(schema.names)}")
    filled = [
        name
        for name in schema.empty
        if name in table.numbers and table.evidence.cells(table.numbers[name], forms.VALUES)
    ]
    if filled and table.purpose == "update":
        raise UserError(f"{name} has values in {listed(filled)}, which the model left out as empty; train it afresh")
