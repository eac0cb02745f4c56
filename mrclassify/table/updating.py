"""Adding rows to a model. The result equals training on all the rows at once, or the update is refused."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from mrclassify.bayes.tally import Tally
from mrclassify.block import Text
from mrclassify.errors import UserError
from mrclassify.summaries.counts import Counts
from mrclassify.table import names
from mrclassify.table.arrays import strings
from mrclassify.table.cells import dates, forms
from mrclassify.table.cells.cells import CellRules, Cells
from mrclassify.table.formats.base import Probe
from mrclassify.table.infer import keys, stored
from mrclassify.table.infer.decide import may_count_rows
from mrclassify.table.infer.given import check_agrees
from mrclassify.table.kinds import Category
from mrclassify.table.options import TableOptions
from mrclassify.table.planning import outline_known, sampled
from mrclassify.table.read_plan import ReadPlan, Verdict
from mrclassify.table.schema import Schema
from mrclassify.wording import listed, quoted

Vocabularies = dict[str, Counts]  # the labels, and each attribute's categories, by the name of their column


def plan_update(probes: list[Probe], old: Schema, tally: Tally, options: TableOptions) -> ReadPlan:
    """Plan to read new rows, with the model's evidence standing in for the old ones."""
    check_agrees(options, old)
    if not probes:
        raise UserError("the table is empty, so there are no rows to add")
    plan = outline_known(probes, old, options, "update")
    try:
        earlier = stored.load(old, _vocabularies(old, tally), plan.places)
    except (AttributeError, ArithmeticError, TypeError, ValueError) as error:
        raise UserError(f"the model's evidence about its columns is damaged ({error}); train it again") from error
    plan = replace(plan, id_names=(), given=_roles(plan, old), declared=probes[0].kinds | old.declared)
    return sampled(replace(plan, updates=replace(old, evidence={}), earlier=earlier, evidence=earlier), probes)[0]


def _roles(plan: ReadPlan, old: Schema) -> dict[str, Verdict]:
    """Fix the roles that options gave, now or for the model. The other columns that it read are judged afresh."""

    def among(columns: Sequence[str], allowed: set[str]) -> list[str]:
        return [name for name in (names.find(column, old.columns) for column in columns) if name in allowed]

    options, unused = plan.options, {*old.empty, *old.keys}
    judged = unused.union(old.names)
    roles = {name: "ignored" for name in plan.columns if name not in judged} | old.given | {old.target: "target"}
    roles |= {old.row_weights: "weights"} if old.row_weights else {}
    roles |= dict.fromkeys(among(options.categorical, judged), "categorical")
    roles |= dict.fromkeys(among(options.numeric, judged), "numeric")
    roles |= dict.fromkeys(among(options.text, judged), "text")
    roles |= dict.fromkeys(among(options.ignore + options.ids, unused), "ignored")
    return {name: Verdict(role, "as in the model") for name, role in roles.items()}


def carried_over(plan: ReadPlan, old: Schema, tally: Tally, numeric_model: str) -> Tally:
    """Lay a model's counts out for the schema that its update has settled on, or refuse the update."""
    new, vocabularies = plan.schema, _vocabularies(old, tally)
    if reason := _new_meaning(plan, old, vocabularies) or _new_kind(plan, old) or _new_step(new, old):
        raise UserError(f"{plan.files[0].name} cannot update this model: {reason}; train on all the rows at once")

    def respelt(column: Category) -> dict[str, str]:
        values = vocabularies[column.name].categories.values if column.spelling else []
        return {value: column.spelling.respell(value) for value in values}

    summaries = dict(zip(old.feature_names, tally.attributes, strict=True))
    for column in (each for each in new.attributes if isinstance(each, Category) and each.name in summaries):
        summaries[column.name] = vocabularies[column.name].with_categories_renamed(respelt(column))
    laid_out = tuple(map(summaries.get, new.feature_names, new.empty_tally(numeric_model).attributes))
    return Tally(tally.classes, laid_out).relabelled(respelt(Category(old.target, new.labels)))


def check_same_table(plan: ReadPlan, old_labels: list[str], new_labels: list[str]) -> None:
    """Refuse files that seem to be of another table than the model's."""
    if set(old_labels).isdisjoint(new_labels):
        raise UserError(
            f"{plan.files[0].name} shares no label with the model: it has {listed(new_labels)}, and the model "
            f"{listed(old_labels)}; spell them alike or, if they are all new classes, train on all the rows at once"
        )
    for file in plan.files:
        own = [*file.columns, *file.partitions]
        known = {*plan.schema.columns, *(names.find(each, own) for each in plan.options.ignore + plan.options.ids)}
        unnamed = (
            name for at, name in enumerate(own) if name == names.by_position(at) or keys.is_row_label(name, at, True)
        )
        if extra := sorted(set(own).difference(known, unnamed)):
            raise UserError(
                f"{file.name} has {listed(extra)}, which the model's table lacked; leave that out with --ignore, "
                "or train on all the rows at once"
            )


def with_spellings(schema: Schema, tally: Tally) -> Schema:
    """Find how a model's categories and labels are spelt, where its schema does not say."""
    vocabularies = _vocabularies(schema, tally)
    evidence = stored.of_vocabularies(dict(enumerate(vocabularies.values())), schema.rules, len(vocabularies))
    pairs = zip(vocabularies, evidence.columns, strict=True)
    found = {name: Category.of(name, own, schema.rules, as_typed=True) for name, own in pairs}
    attributes = tuple(found.get(attribute.name, attribute) for attribute in schema.attributes)
    return replace(schema, attributes=attributes, labels=found[schema.target].spelling)


def _vocabularies(schema: Schema, tally: Tally) -> Vocabularies:
    classes = tally.classes
    labels = Counts(Text([""], 0 * classes.labels.codes), classes.labels, classes.counts)
    return {schema.target: labels} | {
        schema.feature_names[at]: cast(Counts, tally.attributes[at]) for at in schema.categorical
    }


def _new_meaning(plan: ReadPlan, old: Schema, vocabularies: Vocabularies) -> str | None:
    """Say how the new rows, or the options, change what some of the old cells meant."""
    before, after = old.rules, plan.schema.rules
    if before.date_format != after.date_format and {before.date_format, after.date_format} - {None, *dates.ORDERS}:
        return "it was trained with another --date-format"
    added = CellRules(tuple({*after.missing} - {*before.missing}), tuple({*after.absent} - {*before.absent}))
    if added == CellRules():
        return None
    for name, counts in vocabularies.items():
        cells = Cells(strings(counts.categories.values), added)
        if cells.missing.any():
            value = quoted(counts.categories.values[cells.missing.argmax()])
            return f"{value} now means missing, but the model counted it as a value of {quoted(name)}"
    # A word cannot have been counted as a number or a date, and nor can a number beyond a column's range.
    tokens = Cells(strings(added.missing), CellRules(date_format=after.date_format))
    plain = tokens.among([forms.WORD, *forms.GAPS]).sum() + len(added.missing_numbers) >= len(tokens)
    for name in (*old.names, *old.keys) if added.missing else ():
        entry = old.evidence.get(name, {"range": (0, -1)} if name in vocabularies else {})
        low, high = entry.get("range", (0, -1) if entry.get("dates") else (-float("inf"), float("inf")))
        if not plain or entry.get("words") or any(low <= number <= high for number in added.missing_numbers):
            return f"the model may have counted cells of {quoted(name)} that now mean missing"
    return None


def _new_step(new: Schema, old: Schema) -> str | None:
    before, after = old.magnitudes, new.magnitudes
    if before and after and not before.whole and before.step != after.step:
        return f"it rounded its weights to steps of {before.step:.0e}, and with these rows that is {after.step:.0e}"
    return None


def _new_kind(plan: ReadPlan, old: Schema) -> str | None:
    """Say which column the old rows would now be read otherwise in."""
    new = plan.schema
    earlier = {each.name: each for each in (*old.attributes, Category(old.target, old.labels))}
    for now in (*new.attributes, Category(new.target, new.labels)):
        name, before = quoted(now.name), earlier.get(now.name)
        if now.name in old.keys:
            way = f" (unless you leave it out with --ignore {name})" if plan.files[0].option("--ignore") else ""
            return f"it left {name} out as a key, which these rows show that it is not{way}"
        if before and before.kind != now.kind:
            why = f" ({plan.verdicts[now.name].reason})" if isinstance(now, Category) else ""
            return f"it read {name} as {before.plural}, but with these rows it is {now.plural}{why}"
        if before and (change := now.departure(before)):
            return f"{name} {change}"
        if "sketch" not in old.evidence.get(now.name, ["sketch"]) and may_count_rows(plan, now.name):
            return f"with these rows, {name} may number the rows"
    return None
