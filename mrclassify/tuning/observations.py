"""How much evidence each row of a sample is, which is not the same as how much it weighs."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from mrclassify.block import Floats, Ints, numbered
from mrclassify.evaluation.folds import attribute_hashes
from mrclassify.evaluation.row_sample import RowSample
from mrclassify.frozen import frozen

HELD_OUT = 4  # one row in so many
FEW_ROWS, FEW_OF_A_CLASS = 100, 10  # distinct ones
RARE = 0.1


def as_observed(sample: RowSample) -> RowSample:
    """Count each distinct row once, with its copies as its weight, if they cannot be separate observations.

    Among many rows that were drawn at random, some come only once, or again with another label. Where hardly any do,
    in the table or in one class, the copies were made by oversampling or by weights, and would give each other away.
    """
    rows, labels, is_single = len(sample.rows), sample.rows.known_labels.codes, sample.copies == 1
    if rows < FEW_ROWS:
        return sample
    sizes = np.bincount(labels)
    is_repeated = (sizes >= FEW_OF_A_CLASS) & (np.bincount(labels, is_single) <= RARE * sizes)
    is_made = is_repeated[labels] | (is_single.mean() <= RARE)
    if not is_made.any():
        return sample
    _, places, recurrences = np.unique(attribute_hashes(sample.rows), return_inverse=True, return_counts=True)
    if np.sum(1 / recurrences[places[is_made]]) < (1 - RARE) * is_made.sum():
        return sample
    weighted = replace(sample.rows, weights=sample.amounts.astype(np.float64))
    return replace(sample, rows=weighted, copies=np.where(is_made, 1, sample.copies))


@frozen
class Observations:
    """Its arrays are (distinct rows,)."""

    labels: Ints  # places among the classes
    copies: Ints  # perhaps 0
    weights: Floats  # of one copy
    unit: float  # the mean weight of a copy, in the whole sample

    @classmethod
    def of(cls, sample: RowSample, classes: list[str]) -> Self:
        sample = as_observed(sample)
        labels, unit = sample.rows.known_labels.recode(numbered(classes)), sample.amounts.sum() / sample.copies.sum()
        return cls(labels, sample.copies, sample.amounts / sample.copies, float(unit))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: slice) -> Self:
        return type(self)(self.labels[rows], self.copies[rows], self.weights[rows], self.unit)

    def split(self) -> tuple[Self, Self]:
        """The rows to learn from, and those held out. Copies take turns, or few distinct rows could not be tuned."""
        held = (self.copies + np.arange(len(self)) % HELD_OUT) // HELD_OUT
        return replace(self, copies=self.copies - held), replace(self, copies=held)

    @cached_property
    def amounts(self) -> Floats:
        """How many rows of the mean weight each counts as."""
        return self.copies * self.weights / self.unit

    def own(self, figures: Floats) -> Floats:
        """Pick each row's figure for its own class, from (classes, rows)."""
        return figures[self.labels, np.arange(len(self))]

    def lead(self, gains: Floats) -> float:
        """Total some gains (rows,), in standard errors."""
        variance = np.square(gains * self.weights / self.unit) @ self.copies
        return round(float(gains @ self.amounts / np.sqrt(variance + 1e-9)), 6)
