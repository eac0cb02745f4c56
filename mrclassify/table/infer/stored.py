"""The evidence that a model keeps, so that an update can decide each column's kind as retraining would.

Only what the decision depends on is kept, and nothing of how a file was written: every format gives one model.
An attribute's categories and the labels are in the model already, and are their own evidence.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mrclassify.summaries.counts import Counts
from mrclassify.table.arrays import strings
from mrclassify.table.cells import forms
from mrclassify.table.cells.cells import CellRules, Cells
from mrclassify.table.infer import distinct, gather, keys
from mrclassify.table.infer.decide import may_count_rows
from mrclassify.table.infer.evidence import EARLIER, EXACT, FEW, FRACTION, SPACES, STUCK, UNLABELLED, Evidence
from mrclassify.table.kinds import Number
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema

# Each count is loaded as the first of its forms.
COUNTS = {
    "numbers": [forms.WHOLE, *forms.MARKED],
    "padded": [forms.PADDED],
    "compact": [forms.COMPACT],
    "dates": [forms.DATE, forms.DAY_FIRST, forms.MONTH_FIRST, forms.EITHER_WAY],
    "durations": [forms.DURATION],
    "words": [forms.WORD, forms.BOOLEAN],
    "stuck": [STUCK],
    "unlabelled": [UNLABELLED],
}
UNKNOWN_CELLS = [f"\N{HORIZONTAL ELLIPSIS}{n}" for n in range(FEW + 1)]  # they sort after the cells that messages quote
ORDERS = {None: forms.DATE, True: forms.DAY_FIRST, False: forms.MONTH_FIRST}


def with_evidence(plan: ReadPlan) -> Schema:
    """Make a model's schema from a settled plan."""
    schema = plan.schema
    stored = {name: _entry(plan, name) for name in (*map(schema.names.__getitem__, schema.numeric), *schema.keys)}
    return replace(schema, evidence={name: stored[name] for name in schema.columns if name in stored})


def _entry(plan: ReadPlan, name: str) -> dict[str, Any]:
    own, is_key = plan.evidence_on(name), name in plan.schema.keys
    counts_rows = name not in plan.schema.given and may_count_rows(plan, name)
    if is_key and not counts_rows:
        return {"words": own.count(forms.VALUES), "spaces": own.count([SPACES]), "sketch": distinct.dump(own.registers)}
    entry: dict[str, Any] = {key: own.count(wanted) for key, wanted in COUNTS.items()}
    if own.is_marked or own.fractions:  # so leading zeros went uncounted in places
        entry |= {"numbers": entry["numbers"] + entry["padded"], "padded": 0}
    ranged = own.count(forms.NUMBERS) and not (is_key and keys.is_counter_name(name))  # two of its values
    entry |= {"range": [own.low, own.high] if ranged and own.high < np.inf > -own.low else None, "units": own.units}
    entry |= {"fractions": bool(own.count(forms.NUMBERS)) and own.fractions}
    entry |= {"sketch": distinct.dump(own.registers)} if counts_rows else {"unlabelled": 0}
    return {key: value for key, value in entry.items() if value}


def load(schema: Schema, vocabularies: Mapping[str, Counts], places: Mapping[str, int]) -> Evidence:
    """`places` are the columns' in the table that will update the model."""
    evidence, sketches = Evidence.none(len(places), EARLIER), []
    measures = {schema.names[place]: schema.attributes[place] for place in schema.numeric}
    for name in (*measures, *schema.keys):
        column, attribute = places[name], measures.get(name)
        unknown = {"numbers" if isinstance(attribute, Number) else "dates": 1, "fractions": True}  # in format 1
        entry = schema.evidence.get(
            name, unknown | {"units": dict.fromkeys(filter(None, [getattr(attribute, "unit", None)]), 1)}
        )
        order = ORDERS[getattr(attribute, "day_first", None)]
        for key, (form, *_) in (COUNTS | {"dates": [order], "spaces": [SPACES]}).items():
            evidence.counts[column, form] = entry.get(key, 0)
        low, high = entry.get("range", (np.inf, -np.inf))
        evidence.ranges[column], evidence.habits[EARLIER][column, FRACTION] = (-low, high), entry.get("fractions", 0)
        evidence.units.update({(column, unit): int(count) for unit, count in entry.get("units", {}).items()})
        sketches += [distinct.load(entry["sketch"], column)] if "sketch" in entry else []
        # A column with stray cells, or of long numbers, is numeric only for having many values.
        if entry.get("words") or len(entry.get("units", ())) > 1 or max(-low, high) >= EXACT:
            evidence.examples[column, forms.WORD if entry.get("words") else forms.WHOLE] = UNKNOWN_CELLS
    counted = of_vocabularies(
        {places[name]: counts for name, counts in vocabularies.items()}, schema.rules, len(places)
    )
    return Evidence.merge([replace(evidence, sketch=distinct.merge(sketches)), counted])


def of_vocabularies(columns: Mapping[int, Counts], rules: CellRules, width: int) -> Evidence:
    """Examine some columns' categories as if they were cells of one file."""
    values = [counts.categories.values for counts in columns.values()]
    cells = Cells(strings([value for own in values for value in own]), rules, literal=True)
    weights = [np.bincount(own.categories.codes, own.counts, len(own.categories.values)) for own in columns.values()]
    owners = np.repeat([*columns], list(map(len, values)))
    return gather.from_cells(
        cells, owners, np.concatenate(weights).astype(np.int64), EARLIER, Evidence.none(width), columns
    )
