"""Text and sparse rows as vectors. A text cell points in the direction of its words' IDF."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mrclassify.bag import Bag, Terms, find_terms
from mrclassify.block import Floats
from mrclassify.summaries.runs import run_sums
from mrclassify.summaries.terms import TermCounts

_SAFE = 2.0**300  # values between this and its inverse can be squared and added


@dataclass(frozen=True)
class Idf:
    """The weight of each word that the training rows hold."""

    terms: Terms
    weights: Floats

    @classmethod
    def of(cls, counts: TermCounts, rows: int, min_count: int = 1, without: str | None = None) -> Self:
        """Build from the counts of so many rows. The counts under the label `without` are not of those rows."""
        counted = np.array([label != without for label in counts.labels.values], np.int64)
        holders = run_sums(counts.counts * counted.take(counts.labels.codes), counts.sizes)
        kept = np.flatnonzero(holders >= min_count)
        return cls(counts.terms[kept], np.log((1 + rows) / (1 + holders[kept])) + 1)

    def weighed(self, text: Bag) -> Bag:
        """Give each known word its weight, and drop the rest."""
        values = np.append(self.weights, 0).take(find_terms(self.terms, text.terms)).take(text.codes)
        if values.all():
            return Bag(text.terms, text.starts, text.codes, values)
        kept = np.flatnonzero(values)
        return Bag(text.terms, np.searchsorted(kept, text.starts), text.codes.take(kept), values.take(kept))


class Angles(Bag):
    """Rows that are compared by angle. Each has a squared length of 1/2, so a squared distance is 1 - cos.

    An empty row has no direction. It counts as lying at right angles to every row, even another empty one.
    """

    @classmethod
    def of(cls, bag: Bag) -> Self:
        assert bag.values is not None
        values, sizes = bag.values, bag.sizes
        magnitudes = np.abs(values)
        if not 1 / _SAFE < magnitudes.min(initial=1) <= magnitudes.max(initial=1) < _SAFE:
            largest = np.maximum.reduceat(magnitudes, bag.starts[:-1][sizes > 0])
            values = np.ldexp(values, -np.frexp(largest)[1].repeat(sizes[sizes > 0]))  # which is exact
        lengths = np.sqrt(2 * run_sums(np.square(values), sizes))
        return cls(bag.terms, bag.starts, bag.codes, values / lengths.repeat(sizes))


def as_vectors(bag: Bag, idf: Idf | None, metric: str) -> Bag:
    """Convert a column of a block to what the search compares. Only text has an `idf`."""
    if idf:
        return Angles.of(idf.weighed(bag))
    return Angles.of(bag) if metric == "cosine" else bag
