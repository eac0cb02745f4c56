"""What two attributes say together, beyond what each says alone. Only a tuned model has pairs.

    lift(a, b | class) = (count of a with b + 1/2) / (the count that independence expects + 1/2)

Multiplying P(a | class) x P(b | class) by the lift gives P(a, b | class). Where counts are few, it stays near 1.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from mrclassify.bayes.tables import bin_codes, bin_names
from mrclassify.block import Amounts, Floats, Ints, Text, numbered
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import as_counts

ADDED = 0.5
MOST_LEVELS = 64

Columns = Sequence[Any] | Mapping[int, Any]  # a block's, by their places among the attributes


@frozen
class Side:
    """One attribute of a pair, reduced to a few levels: its commonest categories, or the bins between some cuts."""

    place: int  # among the model's attributes
    categories: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()

    @property
    def levels(self) -> int:
        return len(self.categories) or len(self.cuts) + 1

    def names(self, dated: bool = False) -> list[str]:
        return list(self.categories) or bin_names(np.array(self.cuts), dated)

    def codes(self, column: Any) -> Ints:
        """(rows,): each cell's level, plus 1. A cell that is missing or in no level gets 0."""
        codes = column.recode(numbered(self.categories)) if self.categories else bin_codes(np.array(self.cuts), column)
        return codes.astype(np.int16) + 1


@frozen
class Pair:
    first: Side
    second: Side
    counts: Amounts  # (classes, the first's levels, the second's levels)
    added: float = ADDED  # scaled to the weight of a usual row

    @classmethod
    def blank(cls, first: Side, second: Side, classes: int, added: float = ADDED) -> Self:
        return cls(first, second, np.zeros((classes, first.levels, second.levels), np.int64), added)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Add up the counts of one pair."""
        return replace(parts[0], counts=as_counts(np.sum([part.counts for part in parts], axis=0)))

    def __len__(self) -> int:
        return self.counts.size

    def plus(self, cells: Ints, labels: Ints, amounts: np.ndarray | None = None) -> Self:
        """Count more rows. The arguments are (rows,), and labels are places among the classes."""
        shape = np.add(self.counts.shape, (0, 1, 1))
        keys = np.multiply(labels, shape[1] * shape[2], dtype=np.intp)
        keys += cells
        found = np.bincount(keys, amounts, shape.prod()).reshape(shape)[:, 1:, 1:]
        return replace(self, counts=as_counts(self.counts + found))

    def cells(self, first_codes: Ints, second_codes: Ints) -> Ints:
        return first_codes * (self.second.levels + 1) + second_codes

    def levels_of(self, cell: int) -> tuple[int, int]:
        first, second = divmod(cell, self.second.levels + 1)
        return first - 1, second - 1

    def logs(self, cells: Ints) -> Floats:
        """(rows, classes): the logarithms of the lifts."""
        return self._logs.take(cells, axis=0)

    @cached_property
    def _logs(self) -> Floats:
        return np.ascontiguousarray(self.log_lifts().T)

    def log_lifts(self) -> Floats:
        """(classes, cells)."""
        logs = np.zeros(np.add(self.counts.shape, (0, 1, 1)))
        logs[:, 1:, 1:] = self._log_lift(*(self.counts.sum(axes, keepdims=True) for axes in ((), 2, 1, (1, 2))))
        return logs.reshape(len(logs), -1)

    def logs_without(self, cells: Ints, labels: Ints, weights: Floats) -> Floats:
        """(rows,): the log lift of each row's own class, had so much of it not been counted."""
        firsts, seconds = np.divmod(cells, self.second.levels + 1)
        a, b, counts = firsts - 1, seconds - 1, self.counts
        totals = counts[labels, a, b], counts.sum(2)[labels, a], counts.sum(1)[labels, b], counts.sum((1, 2))[labels]
        return self._log_lift(*(np.maximum(total - weights, 0) for total in totals)) * ((a >= 0) & (b >= 0))

    def _log_lift(self, both: Amounts, firsts: Amounts, seconds: Amounts, totals: Amounts) -> Floats:
        expected = firsts / np.where(totals > 0, totals, 1) * seconds
        return np.log((both + self.added) / (expected + self.added))


def pair_cells(pairs: Sequence[Pair], columns: Columns) -> list[Ints]:
    """Find each pair's cells (rows,)."""
    codes = {side: side.codes(columns[side.place]) for side in {s for p in pairs for s in (p.first, p.second)}}
    return [pair.cells(codes[pair.first], codes[pair.second]) for pair in pairs]


@frozen
class PairCounts:
    """A model's pairs, with their counts on some rows."""

    labels: list[str]
    pairs: tuple[Pair, ...]

    def blank(self) -> Self:
        """The same pairs with nothing counted. Every task is sent these, so each zero takes only one byte."""
        return replace(self, pairs=tuple(replace(p, counts=np.zeros(p.counts.shape, np.int8)) for p in self.pairs))

    def plus(self, columns: Columns, labels: Text, amounts: Amounts | None = None) -> Self:
        """Count more rows."""
        places, cells = labels.recode(numbered(self.labels)), pair_cells(self.pairs, columns)
        return replace(
            self, pairs=tuple(p.plus(own, places, amounts) for p, own in zip(self.pairs, cells, strict=True))
        )

    def __len__(self) -> int:
        return len(self.pairs)


@frozen
class Tuning:
    """What tuning adds to a model: log prior + bias + the sum of weight x log likelihood and weight x log lift."""

    biases: Floats  # (classes,)
    weights: Floats  # (attributes + pairs,), none of them negative
    pairs: tuple[Pair, ...]
    rows: int  # in the sample that it was fitted to
