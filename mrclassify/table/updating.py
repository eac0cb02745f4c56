"""Adding rows to a model. The result equals training on all the rows at once, or the update is refused."""

from dataclasses import replace
from typing import cast

from mrclassify.bayes.tally import Tally
from mrclassify.block import Text
from mrclassify.errors import UserError
from mrclassify.summaries.counts import Counts
from mrclassify.table import names
from mrclassify.table.cells import dates, forms
from mrclassify.table.cells.cells import CellRules
from mrclassify.table.formats.base import Probe
from mrclassify.table.infer import stored
from mrclassify.table.infer.decide import may_count_rows
from mrclassify.table.infer.given import check_agrees
from mrclassify.table.kinds import Category
from mrclassify.table.options import TableOptions
from mrclassify.table.planning import outline_known, sampled
from mrclassify.table.read_plan import ReadPlan, Verdict
from mrclassify.table.schema import Schema
from mrclassify.wording import listed, quoted


def plan_update(probes: list[Probe], old: Schema, tally: Tally, options: TableOptions) -> ReadPlan:
    """Plan to read new rows, with the model's evidence standing in for the old ones."""
    check_agrees(options, old)
    if not probes:
        raise UserError("the table is empty, so there are no rows to add")
    plan = outline_known(probes, old, options, "update")
    given = {name: Verdict("ignored", "as in the model") for name in plan.columns}
    for name in (*old.names, *old.empty, *old.keys):
        del given[name]
    given |= {name: Verdict(kind, "as in the model") for name, kind in old.given.items()}
    asked = {"categorical": options.categorical, "numeric": options.numeric, "ignored": options.ignore + options.ids}
    for role, columns in asked.items():
        found = {names.find(column, old.columns) for column in columns} - {*old.names * (role == "ignored")}
        given |= {name: Verdict(role, "an option") for name in (*old.names, *old.empty, *old.keys) if name in found}
    try:
        earlier = stored.load(old, _vocabularies(old, tally), plan.places)
    except (AttributeError, ArithmeticError, TypeError, ValueError) as error:
        raise UserError(f"the model's evidence about its columns is damaged ({error}); train it again") from error
    given[old.target] = Verdict("target", "as in the model")
    declared, updates = probes[0].kinds | old.declared, replace(old, evidence={})
    plan = replace(
        plan, id_names=(), given=given, declared=declared, updates=updates, earlier=earlier, evidence=earlier
    )
    return sampled(plan, probes)[0]


def carried_over(plan: ReadPlan, old: Schema, tally: Tally, numeric_model: str) -> Tally:
    """Lay a model's counts out for the schema that its update has settled on, or refuse the update."""
    new, vocabularies = plan.schema, _vocabularies(old, tally)
    if reason := _new_meaning(plan, old, vocabularies) or _new_kind(plan, old):
        raise UserError(f"{plan.files[0].name} cannot update this model: {reason}; train on all the rows at once")
    summaries = dict(zip(old.names, tally.attributes, strict=True))
    for attribute in (each for each in new.attributes if isinstance(each, Category) and each.name in summaries):
        summaries[attribute.name] = vocabularies[attribute.name].with_categories_renamed(
            _respelt(attribute, vocabularies)
        )
    blanks = new.empty_tally(numeric_model).attributes
    labels = _respelt(Category(old.target, new.labels), vocabularies)
    return Tally(tally.classes, tuple(map(summaries.get, new.names, blanks))).relabelled(labels)


def with_spellings(schema: Schema, tally: Tally) -> Schema:
    """Find how a model's categories and labels are spelt, where its schema does not say."""
    vocabularies = _vocabularies(schema, tally)
    columns = stored.of_vocabularies(dict(enumerate(vocabularies.values())), schema.rules, len(vocabularies)).columns
    found = {
        name: Category.of(name, own, schema.rules, as_typed=True)
        for name, own in zip(vocabularies, columns, strict=True)
    }
    attributes = tuple(found.get(attribute.name, attribute) for attribute in schema.attributes)
    return replace(schema, attributes=attributes, labels=found[schema.target].spelling)


def _vocabularies(schema: Schema, tally: Tally) -> dict[str, Counts]:
    classes, every = tally.classes, schema.names
    labels = Counts(Text([""], 0 * classes.labels.codes), classes.labels, classes.counts)
    return {schema.target: labels} | {
        every[place]: cast(Counts, tally.attributes[place]) for place in schema.categorical
    }


def _respelt(attribute: Category, vocabularies: dict[str, Counts]) -> dict[str, str]:
    if not attribute.spelling:
        return {}
    return {value: attribute.spelling.respell(value) for value in vocabularies[attribute.name].categories.values}


def _new_meaning(plan: ReadPlan, old: Schema, vocabularies: dict[str, Counts]) -> str | None:
    """Say how the new rows, or the options, change what some of the old cells meant."""
    before, after = old.rules, plan.schema.rules
    tokens = {*after.missing} - {*before.missing}
    numbers = CellRules(tuple(tokens)).missing_numbers
    tokens |= {token for name in {*after.absent} - {*before.absent} for token in forms.BARE_TOKENS[name][1]}
    for name, counts in vocabularies.items() if tokens else ():
        if found := sorted(tokens.intersection(counts.categories.values)):
            return f"{quoted(found[0])} now means missing, but the model counted it as a value of {quoted(name)}"
    for name in (*old.names, *old.keys) if tokens else ():
        own, unknown = plan.earlier.columns[plan.places[name]], name not in (*vocabularies, *old.evidence)
        if any(unknown or own.low <= number <= own.high for number in numbers) or old.evidence.get(name, {}).get(
            "words"
        ):
            return f"the model may have counted cells of {quoted(name)} that now mean missing"
    if before.date_format != after.date_format and {before.date_format, after.date_format} - {None, *dates.ORDERS}:
        return "it was trained with another --date-format"
    return None


def _new_kind(plan: ReadPlan, old: Schema) -> str | None:
    """Say which column the old rows would now be read otherwise in."""
    new = plan.schema
    earlier = {each.name: each for each in (*old.attributes, Category(old.target, old.labels))}
    for attribute in (*new.attributes, Category(new.target, new.labels)):
        name, before = quoted(attribute.name), earlier.get(attribute.name)
        if attribute.name in old.keys:
            ways = f" (or leave it out with --ignore {name})" * bool(plan.files[0].option("--ignore"))
            return f"it left {name} out as a key, which these rows show that it is not{ways}"
        if before and before.kind != attribute.kind:
            reason = f" ({plan.verdicts[attribute.name].reason})" * isinstance(attribute, Category)
            return f"it read {name} as {before.plural}, but with these rows it is {attribute.plural}{reason}"
        if before and (change := attribute.departure(before)):
            return f"{name} {change}"
    unsure = [name for name in old.evidence if "sketch" not in old.evidence[name] and name in new.names]
    if unsure := [name for name in unsure if name not in new.given and may_count_rows(plan, name)]:
        return f"with these rows, {listed(unsure)} may number the rows"
    return None
