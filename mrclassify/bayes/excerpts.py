"""A fold's table of categories, with only the categories that its rows need.

Whole tables for every fold would cost folds x categories. An excerpt keeps the totals that smoothing needs of the rest,
and so gives the same probabilities.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from mrclassify.bayes.tables import Categories
from mrclassify.block import Amounts, Ints, Text, look_up, numbered
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.runs import spans, stable_order, starts_of


@frozen
class Excerpt(Categories):
    whole_width: int
    whole_filled: dict[str, float]

    @property
    def width(self) -> int:
        return self.whole_width

    @property
    def filled(self) -> dict[str, float]:
        return self.whole_filled

    @classmethod
    def of_folds(cls, whole: Categories, folds: Sequence[Counts]) -> Iterator[Self]:
        """Make each fold's table from the other folds' counts. All are in canonical form; `whole` is their merge."""
        cells, filled, labels = whole.counts, whole.filled, numbered(whole.counts.labels.values)
        keys = cells.labels.codes.astype(np.int64) * whole.width + cells.categories.codes
        order, sizes = stable_order(cells.categories.codes.astype(np.int64)), np.bincount(cells.categories.codes)
        starts = starts_of(sizes)
        for own in folds:
            used = look_up(own.categories.values, whole.numbers, 0)
            shared = np.sort(order[spans(starts[used], sizes[used])])
            own_keys = own.labels.recode(labels).astype(np.int64) * whole.width + used[own.categories.codes]
            left = cells.counts[shared].astype(np.result_type(cells.counts, own.counts))
            left[np.searchsorted(keys[shared], own_keys)] -= own.counts
            others, gone = _some(cells, shared[left > 0], left[left > 0]), own.by_label
            width = whole.width - len(used) + len(others.categories.values)
            yield cls(others, width, {label: rows - gone.get(label, 0) for label, rows in filled.items()})

    def covering(self, column: Text, whole: Categories) -> Self:
        """Add the categories of some rows of the other folds.

        One that is not here yet has no rows in this fold, so its counts are those of the whole.
        """
        lacking, cells = np.zeros(whole.width, bool), whole.counts
        lacking[whole.codes(column)[self.codes(column) == len(self.names)]] = True
        added = np.flatnonzero(lacking[cells.categories.codes])
        return replace(self, counts=Counts.merge([self.counts, _some(cells, added, cells.counts[added])]))


def _some(cells: Counts, places: Ints, counts: Amounts) -> Counts:
    return Counts(cells.labels.take(places).sorted(), cells.categories.take(places).sorted(), counts)
