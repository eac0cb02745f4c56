"""Text and sparse rows as vectors. A text cell points in the direction of its words' IDF."""

from typing import Self

import numpy as np

from mrclassify.bag import Bag
from mrclassify.knn.vocabulary import Idf
from mrclassify.summaries.runs import run_sums

_SAFE = 2.0**300  # values between this and its inverse can be squared and added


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
