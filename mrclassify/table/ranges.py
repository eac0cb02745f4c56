"""Pointing out rows to score whose numbers lie far outside training's. The reader has found both ranges already."""

from collections.abc import Iterator
from itertools import islice

from mrclassify.table.cells import forms
from mrclassify.table.describe import MOST_OF_A_KIND
from mrclassify.table.kinds import Number
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema
from mrclassify.wording import quoted

# In widths of training's range, beyond its nearer end.
FAR = 10  # for any one value
FAR_FOR_ALL = 0.5  # for the farthest, if none is inside
LEAST_TRAINING_CELLS = 20  # fewer say little about a column's range
LEAST_SCORED_CELLS = 3


def far_outside(training: Schema, table: ReadPlan) -> list[str]:
    """training: a model's schema, which has its evidence. table: the rows to score, once they have been read."""
    return list(islice(_warnings(training, table), MOST_OF_A_KIND)) if table.files else []


def _warnings(training: Schema, table: ReadPlan) -> Iterator[str]:
    rows = table.files[0].name if len(table.files) == 1 else "the rows to score"
    if training.sparse and (own_extent := table.evidence_on(training.sparse.name).extent):
        first, last = training.sparse.first, training.sparse.first + training.sparse.length - 1
        if own_extent[0] < first or own_extent == (first + 1, last + 1):
            yield (
                f"in {rows}, positions run from {own_extent[0]} to {own_extent[1]}, and in training from {first} to "
                f"{last}; if one counts from 0 and the other from 1, the predictions are wrong, so renumber either"
            )
    for name in (each.name for each in training.attributes if isinstance(each, Number)):
        known, own = training.evidence.get(name, {}), table.evidence_on(name)
        low, high = known.get("range", (0, 0))
        if low == high or own.low > own.high or known.get("numbers", 0) < LEAST_TRAINING_CELLS:
            continue
        beyond, farthest = max((low - own.low, own.low), (own.high - high, own.high))
        apart = (own.high < low or own.low > high) and own.count(forms.NUMBERS) >= LEAST_SCORED_CELLS
        if beyond > (high - low) * (FAR_FOR_ALL if apart else FAR):
            found = f"runs from {own.low:g} to {own.high:g}" if apart else f"holds {farthest:g}"
            yield (
                f"in {rows}, {quoted(name)} {found}, "
                f"far outside training's range of {low:g} to {high:g}, so predictions there are guesses; "
                "check its unit, or if a code stands for no value, name it in --missing"
            )
