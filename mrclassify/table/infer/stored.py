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
from mrclassify.table.infer.evidence import DOUBLES, EARLIER, EXACT, FEW, FRACTION, SPACES, STUCK, UNLABELLED, Evidence
from mrclassify.table.kinds import Attribute, Date, Number, Positions, Prose, Sparse, Vector
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema

Entry = dict[str, Any]  # one column's

# Each count is loaded as the first of its forms.
COUNTS = {
    "numbers": [forms.WHOLE, *forms.MARKED],
    "padded": [forms.PADDED],
    "compact": [forms.COMPACT],
    "dates": [forms.DATE, forms.DAY_FIRST, forms.MONTH_FIRST, forms.EITHER_WAY],
    "durations": [forms.DURATION],
    "words": [forms.WORD, forms.BOOLEAN],
    "stuck": [STUCK],
}
KEY_COUNTS = {"spaces": [SPACES], "unlabelled": [UNLABELLED]}
LIST_COUNTS = {"lists": [forms.LIST], "doubles": [DOUBLES]}
UNKNOWN_CELLS = [f"\N{HORIZONTAL ELLIPSIS}{n}" for n in range(FEW + 1)]  # they sort after the cells that messages quote


def with_evidence(plan: ReadPlan) -> Schema:
    """Make a model's schema from a settled plan."""
    roles = ((name, plan.verdicts[name].role) for name in plan.schema.columns)
    entries = {name: _ENTRIES[role](plan, name) for name, role in roles if role in _ENTRIES}
    return replace(plan.schema, evidence=entries)


def _entry(plan: ReadPlan, name: str) -> Entry:
    own, is_key = plan.evidence_on(name), plan.verdicts[name].role == "key"
    if plan.verdicts[name].role == Prose.kind or (is_key and not may_count_rows(plan, name)):
        sketch = distinct.dump(own.registers, coarse=is_key)
        return {"words": own.count(forms.VALUES), "spaces": own.count([SPACES]), "sketch": sketch}
    entry: Entry = {key: own.count(wanted) for key, wanted in COUNTS.items()} | {"units": own.units}
    if own.is_marked or own.fractions:  # so leading zeros went uncounted in places
        entry["numbers"] += entry.pop("padded")
    if own.count(forms.NUMBERS):
        entry["fractions"] = own.fractions
        if np.isfinite([own.low, own.high]).all() and not (is_key and keys.is_counter_name(name)):
            entry["range"] = [own.low, own.high]
    if may_count_rows(plan, name):
        entry |= {"sketch": distinct.dump(own.registers), "unlabelled": own.count([UNLABELLED])}
    return {key: value for key, value in entry.items() if value}


def _entry_on_lists(plan: ReadPlan, name: str) -> Entry:
    own = plan.evidence_on(name)
    lengths = {str(length): count for length, count in sorted(own.lengths.items())}
    found = {"extent": [*own.extent]} if own.extent else {"lengths": lengths, "doubles": min(own.count([DOUBLES]), 1)}
    return {"lists": own.count(forms.VALUES)} | found


_ENTRIES = dict.fromkeys((Number.kind, Date.kind, Prose.kind, "key"), _entry)
_ENTRIES |= dict.fromkeys((Sparse.kind, Vector.kind, Positions.kind), _entry_on_lists)


def load(schema: Schema, vocabularies: Mapping[str, Counts], places: Mapping[str, int]) -> Evidence:
    """`places` are the columns' in the table that will update the model."""
    evidence = Evidence.none(len(places), EARLIER)
    measures = [each for each in schema.attributes if isinstance(each, Number | Date)]
    entries = {each.name: _assumed(each) for each in measures} | schema.evidence
    for name, entry in entries.items():
        _load_entry(evidence, places[name], entry)
    for date in (each for each in measures if isinstance(each, Date) and each.day_first is not None):
        counts, order = evidence.counts[places[date.name]], forms.DAY_FIRST if date.day_first else forms.MONTH_FIRST
        counts[order], counts[forms.DATE] = counts[forms.DATE], 0
    sketches = {places[name]: distinct.load(e["sketch"], places[name]) for name, e in entries.items() if "sketch" in e}
    evidence = replace(evidence, sketch=distinct.merge([*sketches.values()]), coarse=tuple(sketches))
    by_place = {places[name]: counts for name, counts in vocabularies.items()}
    if schema.magnitudes:
        rate = schema.magnitudes.count / vocabularies[schema.target].counts.sum()
        by_place = {place: _as_rows(counts, rate) for place, counts in by_place.items()}
    return Evidence.merge([evidence, of_vocabularies(by_place, schema.rules, len(places))])


def _as_rows(weights: Counts, rate: float) -> Counts:
    """Estimate each cell's rows from its weight, as kinds go by rows. Each has one, and they share out the rest."""
    total = weights.counts.sum()
    before = np.rint(np.cumsum(weights.counts) / (total or 1) * max(total * rate - len(weights), 0))
    return replace(weights, counts=1 + np.diff(before, prepend=0).astype(np.int64))


def _assumed(attribute: Attribute) -> Entry:
    """Stand in for the evidence on a column whose kind is fixed, in a model that kept none."""
    if isinstance(attribute, Number):
        return {"numbers": 1, "fractions": True, "units": {attribute.unit: 1} if attribute.unit else {}}
    return {"dates": 1}


def _load_entry(evidence: Evidence, column: int, entry: Entry) -> None:
    for key, (form, *_) in (COUNTS | KEY_COUNTS | LIST_COUNTS).items():
        evidence.counts[column, form] = entry.get(key, 0)
    low, high = entry.get("range", (np.inf, -np.inf))
    evidence.ranges[column] = -low, high
    evidence.habits[EARLIER][column, FRACTION] = entry.get("fractions", False)
    evidence.units.update({(column, unit): int(count) for unit, count in entry.get("units", {}).items()})
    if "extent" in entry:
        first, last = map(int, entry["extent"])
        evidence.extents[column] = first, last
    if "lengths" in entry:
        evidence.lengths[column] = {int(length): int(count) for length, count in entry["lengths"].items()}
    # A column with stray cells, or of long numbers, can only have been numeric for having many values.
    if entry.get("words") or entry.get("padded") or len(entry.get("units", ())) > 1 or max(-low, high) >= EXACT:
        evidence.examples[column, forms.WORD if entry.get("words") else forms.WHOLE] = UNKNOWN_CELLS


def of_vocabularies(columns: Mapping[int, Counts], rules: CellRules, width: int) -> Evidence:
    """Examine some columns' categories as if they were cells of one file."""
    values = [counts.categories.values for counts in columns.values()]
    cells = Cells(strings([value for own in values for value in own]), rules, literal=True)
    rows = [np.bincount(own.categories.codes, own.counts, len(own.categories.values)) for own in columns.values()]
    owners, weights = np.repeat([*columns], list(map(len, values))), np.concatenate(rows).astype(np.int64)
    return gather.from_cells(cells, owners, weights, EARLIER, Evidence.none(width), columns)
