"""Exact sums of numbers and of their squares.

Float sums depend on the order of their terms, and a variance made from them loses every digit on
timestamps. So values are cut into limbs small enough that float64 adds their products without rounding,
and the totals are kept as Python integers.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints, Text, look_up, numbered

Integers = NDArray[np.object_]

POINT = 1200  # sums count units of 2**-POINT, which is finer than any float64
LIMB_BITS = 19
LIMBS = 4
CHUNK_ROWS = 1 << (52 - 2 * LIMB_BITS)  # so many products of two limbs add up exactly
CHUNK_CELLS = 1 << 15  # stays in the processor's cache


@dataclass(frozen=True)
class Moments:
    """Three arrays of one shape. Missing cells are not counted."""

    counts: Ints
    sums: Integers  # in units of 2**-POINT
    squares: Integers  # in units of 2**(-2 * POINT)

    @classmethod
    def zeros(cls, *shape: int) -> Self:
        return cls(np.zeros(shape, np.int64), np.zeros(shape, object), np.zeros(shape, object))

    @classmethod
    def of(cls, numbers: NDArray[np.number]) -> Self:
        """numbers: (rows, columns). The result is (columns,)."""
        return cls.by_group(numbers, np.zeros(len(numbers), np.int8), 1)[0]

    @classmethod
    def by_group(cls, numbers: NDArray[np.number], groups: Ints, count: int) -> Self:
        """numbers: (rows, columns); groups: (rows,), in range(count). The result is (count, columns)."""
        total = cls.zeros(count, numbers.shape[1])
        if count > 1:
            order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")
            numbers, groups = numbers.T.take(order, axis=1).T, groups[order]
        for top in range(0, len(numbers), CHUNK_ROWS):
            chunk = slice(top, top + CHUNK_ROWS)
            present, starts = np.unique(groups[chunk], return_index=True)
            width = max(1, CHUNK_CELLS // len(numbers[chunk]))
            for left in range(0, numbers.shape[1], width):
                columns = slice(left, left + width)
                counts, sums, squares = _exact_sums(numbers[chunk, columns].T, starts)
                total.counts[present, columns] += counts.T
                total.sums[present, columns] += sums.T
                total.squares[present, columns] += squares.T
        return total

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.sum([getattr(part, name) for part in parts], axis=0) for name in ("counts", "sums", "squares")))

    def __getitem__(self, index: object) -> Self:
        return type(self)(self.counts[index], self.sums[index], self.squares[index])  # type: ignore[call-overload]

    def pooled(self) -> Self:
        """The total over the first axis, which is kept."""
        return type(self)(*(part.sum(axis=0, keepdims=True) for part in (self.counts, self.sums, self.squares)))

    @property
    def means(self) -> Floats:
        """Correctly rounded; 0 where there are no cells."""
        return (self.sums / (np.maximum(self.counts, 1).astype(object) << POINT)).astype(np.float64)

    @property
    def deviations(self) -> Floats:
        """Population standard deviations, which are 0 just where all values are equal."""
        counts = np.maximum(self.counts, 1).astype(object)
        roots = np.frompyfunc(math.isqrt, 1, 1)(counts * self.squares - self.sums * self.sums)
        return (roots / (counts << POINT)).astype(np.float64)


def _exact_sums(cells: NDArray[np.number], starts: Ints) -> tuple[Ints, Integers, Integers]:
    """cells: (columns, rows); starts: each group's first row. Each result is (columns, groups)."""

    def totals(terms: NDArray[np.number]) -> Integers:
        return np.add.reduceat(terms, starts, axis=1).astype(np.int64).astype(object)

    rest = cells.astype(np.float64, order="C")
    counts = np.tile(np.diff(starts, append=rest.shape[1]), (len(rest), 1))
    if cells.dtype.kind in "iu" and cells.itemsize <= 2:
        return counts, totals(rest) << POINT, totals(rest * rest) << 2 * POINT
    if (gaps := np.isnan(rest)).any():
        counts -= np.add.reduceat(gaps, starts, axis=1, dtype=np.int64)
        rest[gaps] = 0
    sums, squares = np.zeros(counts.shape, object), np.zeros(counts.shape, object)
    while (largest := np.abs(rest).max(axis=1, keepdims=True)).any():
        limbs, unit, rest = _limbs(rest, np.frexp(largest)[1])
        shifts = [LIMB_BITS * place for place in reversed(range(len(limbs)))]
        products = sum(
            totals(limbs[i] * limbs[j]) << (shifts[i] + shifts[j] + (i != j))
            for i, j in combinations_with_replacement(range(len(limbs)), 2)
        )
        sums += sum(totals(limb) << shift for limb, shift in zip(limbs, shifts, strict=True)) << (unit + POINT)
        squares += products << 2 * (unit + POINT)
    return counts, sums, squares


def _limbs(cells: Floats, exponents: Ints) -> tuple[list[Floats], Integers, Floats]:
    """Cut each column, whose values are below 2**exponent, into whole-numbered limbs, highest first.

    Also returns the exponent of the last limb's unit, and the cells too small for these limbs to hold.
    """
    exponents = np.maximum(exponents, -1000)  # keeps the factor below finite
    rest = cells * np.ldexp(1.0, LIMB_BITS - exponents)
    fits = np.abs(rest) >= 2.0 ** (53 - LIMB_BITS * (LIMBS - 1)) * (exponents > -1000)
    rest *= fits
    limbs = [np.rint(rest)]
    while (rest := rest - limbs[-1]).any():
        rest *= 2.0**LIMB_BITS
        limbs.append(np.rint(rest))
    return limbs, (exponents - LIMB_BITS * len(limbs)).astype(object), cells * ~fits


@dataclass(frozen=True)
class ClassMoments:
    """One column's moments within each class."""

    labels: list[str]
    moments: Moments  # (labels,)

    @classmethod
    def of_columns(cls, labels: Text, numbers: NDArray[np.number]) -> list[Self]:
        moments = Moments.by_group(numbers, labels.codes, len(labels.values))
        return [cls(labels.values, moments[:, column]) for column in range(numbers.shape[1])]

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """The result is in canonical form: the labels that have cells, sorted."""
        labels = sorted({label for part in parts for label in part.labels})
        total = Moments.merge([Moments.zeros(len(labels)), *(part.over(labels) for part in parts)])
        filled = np.flatnonzero(total.counts)
        return cls([labels[place] for place in filled], total[filled])

    def over(self, labels: Sequence[str]) -> Moments:
        """These moments, laid out for a list of labels that holds ours."""
        places = look_up(self.labels, numbered(labels), 0)
        laid = Moments.zeros(len(labels))
        laid.counts[places] = self.moments.counts
        laid.sums[places] = self.moments.sums
        laid.squares[places] = self.moments.squares
        return laid

    def __len__(self) -> int:
        return len(self.labels)
