"""All that Naive Bayes keeps of its training rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mrclassify import limits
from mrclassify.bayes.tables import Summary
from mrclassify.block import Block
from mrclassify.errors import UserError
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.histogram import Histogram
from mrclassify.summaries.merging import merge_all
from mrclassify.summaries.moments import ClassMoments

NUMERIC_MODELS = ("bins", "gaussian")


@dataclass(frozen=True)
class Tally:
    classes: Counts  # the rows of each label
    attributes: tuple[Summary, ...]

    @classmethod
    def of(cls, block: Block, numeric: Collection[int], numeric_model: str) -> Self:
        """numeric: the places, among all attributes, of the block's numeric ones."""
        labels = block.known_labels
        categorical = (Counts.of(labels, column) for column in block.categories)
        if numeric_model == "gaussian":
            numbers: Sequence[Summary] = ClassMoments.of_columns(labels, block.numbers)
        else:
            numbers = [Histogram.of(labels, column) for column in np.asfortranarray(block.numbers).T]
        kinds, numeric = (categorical, iter(numbers)), set(numeric)
        places = range(len(numbers) + len(block.categories))
        return cls(Counts.of_labels(labels), tuple(next(kinds[place in numeric]) for place in places))

    @classmethod
    def empty(cls, attributes: int, numeric: Collection[int], numeric_model: str) -> Self:
        no_counts, numeric = Counts.merge([]), set(numeric)
        no_numbers = ClassMoments.merge([]) if numeric_model == "gaussian" else Histogram.merge([])
        return cls(no_counts, tuple(no_numbers if place in numeric else no_counts for place in range(attributes)))

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """The result is in canonical form, as `Model.of` needs it."""
        attributes = zip(*(part.attributes for part in parts), strict=True)
        return cls(Counts.merge([part.classes for part in parts]), tuple(map(merge_all, attributes)))

    def __len__(self) -> int:
        """About how many cells it holds."""
        return sum(map(len, self.attributes), len(self.classes))


def check_categories(name: str, summary: Summary) -> None:
    if isinstance(summary, Counts) and len(summary.categories.values) > limits.CATEGORIES:
        raise UserError(
            f'"{name}" has more than {limits.CATEGORIES:,} categories, which is the limit; '
            f"if it names rows rather than describes them, try --ignore {name}"
        )
