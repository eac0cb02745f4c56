"""The conditional probability table of a column of text or of sparse rows.

    text:         P(word | class)     = (count + alpha x T / V) / (N + alpha x T)
    sparse rows:  P(position | class) = (count + alpha)         / (N + alpha x V)

N is the class's total count, T its distinct words, and V all distinct words or all positions. The first is Witten-Bell
smoothing: a class that keeps meeting new words expects more of them. The second is scikit-learn's MultinomialNB.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow.compute as pc

from mrclassify.bag import JOINER
from mrclassify.block import Floats, Ints, numbered
from mrclassify.frozen import frozen
from mrclassify.summaries.terms import FRACTION_BITS, HALF_BITS, TermCounts, check_words, halves


@frozen
class Totals:
    """What smoothing needs to know of a whole vocabulary. The totals of its parts add up."""

    terms: int  # V
    distinct: dict[str, int]  # each label's T
    units: dict[str, int]  # each label's N, in fixed point

    @classmethod
    def of(cls, counts: TermCounts) -> Self:
        labels, sums = counts.labels, np.zeros((3, len(counts.labels.values)), np.int64)
        owners = labels.codes.astype(np.intp)
        np.add.at(sums[0], owners, counts.counts.astype(np.int64))
        for row, half in enumerate(() if counts.fractions is None else halves(counts.fractions), 1):
            np.add.at(sums[row], owners, half)
        distinct = np.bincount(owners, minlength=len(labels.values)).tolist()
        units = [(whole << FRACTION_BITS) + (high << HALF_BITS) + low for whole, high, low in sums.T.tolist()]
        return cls(len(counts.terms), *(dict(zip(labels.values, each, strict=True)) for each in (distinct, units)))

    @classmethod
    def merge(cls, parts: Sequence[Self], less: Sequence[Self] = ()) -> Self:
        distinct: Counter[str] = Counter()
        units: Counter[str] = Counter()
        for part in parts:
            distinct.update(part.distinct)
            units.update(part.units)
        for part in less:
            distinct.subtract(part.distinct)
            units.subtract(part.units)
        return cls(sum(part.terms for part in parts) - sum(part.terms for part in less), dict(distinct), dict(units))


@frozen
class Words:
    counts: TermCounts  # all of them or, for a fold, those of the terms that its rows hold
    totals: Totals

    @classmethod
    def of(cls, counts: TermCounts) -> Self:
        return cls(counts, Totals.of(counts))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Join the tables of a vocabulary's shards."""
        return cls(TermCounts.merge([part.counts for part in parts]), Totals.merge([part.totals for part in parts]))

    @classmethod
    def of_folds(cls, folds: Sequence[TermCounts], min_count: int, every_term: bool = False) -> Iterator[Self]:
        """Make each fold's table from the other folds' counts. By default it has only that fold's own terms."""
        whole = TermCounts.merge([replace(own, words=None) for own in folds])
        totals = Totals.of(whole.common(min_count))
        for own in folds:
            shared = whole if every_term else whole.among(own.terms)
            others = shared.without(own).common(min_count)
            yield cls(others, Totals.merge([totals, Totals.of(others)], less=[Totals.of(shared.common(min_count))]))

    def records(self) -> Iterator[Self]:
        """Cut into pieces that are small enough to shuffle, and that `join` takes."""
        for turn, piece in enumerate(self.counts.records()):
            yield type(self)(piece, Totals.merge([]) if turn else self.totals)

    @property
    def width(self) -> int:
        extent = self.counts.extent
        return extent[1] - extent[0] + 1 if extent else self.totals.terms

    def smoothing(self, labels: list[str], alpha: float) -> tuple[Floats, Floats]:
        """What to add to each label's counts, and to divide them by. Both are (labels,)."""
        totals = np.array([self.totals.units.get(label, 0) / (1 << FRACTION_BITS) for label in labels])
        width = float(max(self.width, 1))
        distinct = np.array([width if self.counts.extent else self.totals.distinct.get(label, 0) for label in labels])
        # A label with no counts finds every term equally likely.
        return np.where(totals, alpha * distinct / width, 1), np.where(totals, totals + alpha * distinct, width)

    def name(self, place: int) -> str:
        """Spell the term at some place. A pair of words gets its space back."""
        words = self.counts.words
        return str(self.counts.terms[place]) if words is None else words[place].as_py().replace(JOINER, " ")

    @cached_property
    def _reading_order(self) -> Ints:
        words = self.counts.words
        return (
            np.arange(len(self.counts.terms)) if words is None else np.from_dlpack(pc.sort_indices(words)).astype(int)
        )

    @cached_property
    def names(self) -> list[str]:
        return list(map(self.name, self._reading_order.tolist()))

    def rows(self, labels: list[str], alpha: float, classes: Ints) -> Iterator[tuple[Ints, np.ndarray, Floats]]:
        """Yield one class at a time, with its counts and probabilities (1, terms) in the order of `names`."""
        cells, (added, divisors) = self.counts.take(self._reading_order), self.smoothing(labels, alpha)
        owners, places = cells.labels.recode(numbered(labels)), cells.places
        amounts = cells.counts if cells.fractions is None else cells.amounts
        for label in classes:
            counts, own = np.zeros((1, len(cells.terms)), amounts.dtype), np.flatnonzero(owners == label)
            counts[0, places[own]] = amounts[own]
            yield np.array([label]), counts, (counts + added[label]) / divisors[label]


def joined_shards(name: str, parts: Iterable[Words]) -> Words:
    """Join a vocabulary's shards, and refuse as soon as they hold too many words."""
    kept, words = [], 0
    for part in parts:
        kept.append(part)
        check_words(name, words := words + part.totals.terms, bool(part.counts.extent))
    return Words.join(kept)
