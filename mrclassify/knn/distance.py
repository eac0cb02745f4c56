"""The exact distance. Everything faster only selects the pairs that it measures."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.knn.points import Points
from mrclassify.summaries.runs import chunks

Reals = NDArray[np.floating]  # float32 or float64
Precision = type[np.floating]

_NARROW = 12  # up to this many columns, adding whole columns beats summing each row


@frozen
class Distance:
    """The sum over numeric columns of |(row - query) * scale| ** power, plus a penalty for each different category."""

    scale: Floats  # (numeric columns,)
    power: int  # 1 or 2
    negligible: float = 0.0  # a distance below this counts as 0
    penalties: Floats | None = None  # (categorical columns,); None if each is 1

    def between(self, rows: Points, row_numbers: Ints, queries: Points, query_numbers: Ints) -> Floats:
        """Measure (pairs,). The order of the additions depends only on the number of columns."""
        distances = np.empty(len(row_numbers))
        for chunk in chunks(len(distances), rows.columns):
            row, query = rows.take(row_numbers[chunk]), queries.take(query_numbers[chunk])
            distances[chunk] = row_sums(self.terms(self.gaps(row.numbers, query.numbers)))
            if rows.categories.size:
                distances[chunk] += self.of_categories(row.categories, query.categories)
        distances[distances < self.negligible] = 0
        return distances

    def of_categories(self, left: Ints, right: Ints, columns: NDArray | slice = slice(None)) -> Reals:
        """Add up the penalties of each pair of rows, which hold these columns."""
        if self.penalties is None:
            return mismatches(left, right)
        return row_sums((left != right) * self.penalties[columns])

    def gaps(self, numbers: NDArray, origin: NDArray, precision: Precision = np.float64) -> Reals:
        """Scaled differences from an origin, (points, numeric columns), each within three roundings of the truth.

        Subtracting first, in a type that holds both sides, keeps the digits that a large offset would take.
        """
        narrow = precision == np.float32 == np.result_type(numbers, origin, self._narrowest_scale)
        scale = self._narrowest_scale if narrow else self.scale
        gaps = np.subtract(numbers, origin, dtype=scale.dtype, order="C")
        if self._is_scaled:
            gaps *= scale
        return gaps.astype(precision, copy=False)

    def terms(self, gaps: NDArray) -> NDArray:
        """Turn gaps, in place, into what they add to the distance."""
        return np.square(gaps, out=gaps) if self.power == 2 else np.abs(gaps, out=gaps)

    def norms(self, gaps: Reals) -> Floats:
        """(points,): the sums of the terms, added in whatever order is fastest."""
        if self.power == 2 and gaps.shape[1] > 64:
            return np.vecdot(gaps, gaps).astype(np.float64)
        terms = np.square(gaps) if self.power == 2 else np.abs(gaps)
        return (terms @ np.ones(gaps.shape[1], gaps.dtype)).astype(np.float64)

    @cached_property
    def _is_scaled(self) -> bool:
        return bool((self.scale != 1).any())

    @cached_property
    def _narrowest_scale(self) -> Reals:
        fits = (np.abs(np.frexp(self.scale)[1]) < 120).all()
        return self.scale.astype(np.float32) if fits else self.scale


def lengths(distances: Floats, metric: str) -> Floats:
    """Convert distances for users, as the search keeps Euclidean ones squared."""
    return np.sqrt(distances) if metric == "euclidean" else distances


def row_sums(terms: Floats) -> Floats:
    """Sum each row, with the same result to the last bit whatever other rows the table has."""
    return sum(terms.T, np.zeros(len(terms))) if terms.shape[1] <= _NARROW else terms.sum(axis=1)


def mismatches(left: NDArray, right: NDArray) -> Reals:
    """Count the columns in which each pair of rows differs."""
    # A product counts along short rows faster than count_nonzero does.
    return (left != right).astype(np.float32) @ np.ones(left.shape[1], np.float32)
