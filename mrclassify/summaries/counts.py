"""How often each category occurs with each label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mrclassify.block import Ints, Text


def add_up(keys: Ints, span: int, counts: Ints | None = None) -> tuple[Ints, Ints]:
    """Total the counts by key. Returns the distinct keys in order, and their totals. Keys lie in range(span)."""
    if span > 4 * len(keys) + 1024:
        if counts is None:
            return np.unique(keys, return_counts=True)
        distinct, places = np.unique(keys, return_inverse=True)
        return distinct, np.bincount(places, counts).astype(np.int64)
    totals = np.bincount(keys, counts)  # float64 when weighted, which is exact up to 9e15 rows
    distinct = (totals != 0).nonzero()[0]  # booleans are searched several times faster
    return distinct, totals[distinct].astype(np.int64, copy=False)


def narrow(numbers: Ints) -> Ints:
    """Convert numbers, none of them negative, to the smallest signed type that holds them."""
    return numbers.astype(np.min_scalar_type(-int(numbers.max(initial=0)) - 1))


def rename(names: list[str], mapping: Mapping[str, str]) -> list[str]:
    """Replace the names that are in `mapping`, which must keep them distinct."""
    renamed = [mapping.get(name, name) for name in names]
    if len(set(renamed)) < len(renamed):
        raise ValueError("two names would become one")
    return renamed


def rename_text(text: Text, mapping: Mapping[str, str]) -> Text:
    return Text(rename(text.values, mapping), text.codes)


@dataclass(frozen=True)
class Counts:
    """One cell for each (label, category) that occurs, as a dense table may be far too large."""

    labels: Text  # (cells,)
    categories: Text  # (cells,)
    counts: Ints  # (cells,)

    @classmethod
    def of(cls, labels: Text, categories: Text, counts: Ints | None = None) -> Self:
        """Count rows, skipping those whose category is missing."""
        width = len(categories.values) + 1  # each label's first key is for its missing cells
        keys = np.multiply(labels.codes, width, dtype=np.intp)
        keys += categories.codes
        keys += 1
        keys, counts = add_up(keys, width * len(labels.values), counts)
        label, category = np.divmod(keys, width)
        filled = category > 0
        return cls(Text(labels.values, label[filled]), Text(categories.values, category[filled] - 1), counts[filled])

    @classmethod
    def of_labels(cls, labels: Text) -> Self:
        """Count the rows of each class, as the counts of one nameless category."""
        return cls.of(labels, Text([""], np.zeros(len(labels.codes), np.int8)))

    @classmethod
    def of_categories(cls, categories: Text) -> Self:
        """Count the cells of each category, as the counts of one nameless label."""
        return cls.of(Text([""], np.zeros(len(categories.codes), np.int8)), categories)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Merge into canonical form: sorted by label, then category."""
        if not parts:
            nothing = np.empty(0, np.int64)
            return cls(Text([], nothing), Text([], nothing), nothing)
        labels = Text.join([part.labels for part in parts]).sorted()
        categories = Text.join([part.categories for part in parts]).sorted()
        return cls.of(labels, categories, np.concatenate([part.counts for part in parts]))

    @property
    def by_label(self) -> dict[str, int]:
        totals = np.bincount(self.labels.codes, self.counts, len(self.labels.values)).astype(np.int64)
        return dict(zip(self.labels.values, totals.tolist(), strict=True))

    def relabelled(self, mapping: Mapping[str, str]) -> Self:
        return self.merge([replace(self, labels=rename_text(self.labels, mapping))])

    def with_categories_renamed(self, mapping: Mapping[str, str]) -> Self:
        return self.merge([replace(self, categories=rename_text(self.categories, mapping))])

    def __len__(self) -> int:
        return len(self.counts)
