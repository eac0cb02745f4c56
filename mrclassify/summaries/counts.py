"""How often each category occurs with each label."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from mrclassify.block import Amounts, Ints, Text
from mrclassify.frozen import frozen


def as_counts(totals: Amounts) -> Amounts:
    """Convert totals to integers, unless weights have given some of them a fraction."""
    whole = totals.astype(np.int64, copy=False)
    return whole if whole is totals or not np.count_nonzero(whole != totals) else totals


def totals_by(codes: Ints, counts: Amounts | None, size: int = 0) -> Amounts:
    """Total the counts for each code. Floats do the adding, and are exact within the limit on weights."""
    return as_counts(np.bincount(codes, counts, size))


def add_up(keys: Ints, span: int, counts: Amounts | None = None) -> tuple[Ints, Amounts]:
    """Total the counts by key. Returns the distinct keys in order, and their totals. Keys lie in range(span)."""
    if span > 4 * len(keys) + 1024:
        if counts is None:
            return np.unique(keys, return_counts=True)
        distinct, places = np.unique(keys, return_inverse=True)
        return distinct, totals_by(places, counts)
    totals = np.bincount(keys, counts)
    distinct = (totals != 0).nonzero()[0]  # booleans are searched several times faster
    return distinct, as_counts(totals[distinct])


def narrow(numbers: Amounts) -> Amounts:
    """Convert numbers, none of them negative, to the smallest signed type that holds them."""
    if numbers.dtype.kind == "f" and (numbers := as_counts(numbers)).dtype.kind == "f":
        return numbers
    return numbers.astype(np.min_scalar_type(-int(numbers.max(initial=0)) - 1))


def rename(names: list[str], mapping: Mapping[str, str]) -> list[str]:
    """Replace the names that are in `mapping`, which must keep them distinct."""
    renamed = [mapping.get(name, name) for name in names]
    if len(set(renamed)) < len(renamed):
        raise ValueError("two names would become one")
    return renamed


def rename_text(text: Text, mapping: Mapping[str, str]) -> Text:
    return Text(rename(text.values, mapping), text.codes)


@frozen
class Counts:
    """One cell for each (label, category) that occurs, as a dense table may be far too large."""

    labels: Text  # (cells,)
    categories: Text  # (cells,)
    counts: Amounts  # (cells,)

    @classmethod
    def of(cls, labels: Text, categories: Text, counts: Amounts | None = None) -> Self:
        """Count rows, skipping those whose category is missing."""
        width = len(categories.values) + 1  # each label's first key is for its missing cells
        keys = np.multiply(labels.codes, width, dtype=np.intp)
        keys += categories.codes
        keys += 1
        keys, counts = add_up(keys, width * len(labels.values), counts)
        label, category = np.divmod(keys, width)
        if np.count_nonzero(category) < len(category):
            filled = category > 0
            label, category, counts = label[filled], category[filled], as_counts(counts[filled])
        return cls(Text(labels.values, label), Text(categories.values, category - 1), counts)

    @classmethod
    def of_labels(cls, labels: Text, weights: Amounts | None = None) -> Self:
        """Count the rows of each class, as the counts of one nameless category."""
        return cls.of(labels, Text([""], np.zeros(len(labels.codes), np.int8)), weights)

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
    def by_label(self) -> dict[str, Any]:
        totals = totals_by(self.labels.codes, self.counts, len(self.labels.values))
        return dict(zip(self.labels.values, totals.tolist(), strict=True))

    def relabelled(self, mapping: Mapping[str, str]) -> Self:
        return self.merge([replace(self, labels=rename_text(self.labels, mapping))])

    def with_categories_renamed(self, mapping: Mapping[str, str]) -> Self:
        return self.merge([replace(self, categories=rename_text(self.categories, mapping))])

    def __len__(self) -> int:
        return len(self.counts)
