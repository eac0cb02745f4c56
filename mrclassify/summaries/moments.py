"""Exact sums of numbers and of their squares.

Float sums depend on the order of their terms, and a variance made from them loses every digit on
timestamps. So values are cut into limbs small enough that float64 adds their products without rounding,
and the totals are kept as Python integers.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mrclassify.block import Amounts, Floats, Ints, Text, look_up, numbered
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import as_counts, rename
from mrclassify.summaries.magnitudes import FINEST_BITS
from mrclassify.summaries.runs import columns_of

Integers = NDArray[np.object_]

POINT = 1200  # sums count units of 2**-POINT, which is finer than any float64
ROOT_BITS = 160
LIMB_BITS = 19
LIMBS = 4
CHUNK_ROWS = 1 << (52 - 2 * LIMB_BITS)  # so many products of two limbs add up exactly
CHUNK_CELLS = 1 << 17  # stays in the processor's cache
GATHERED_COLUMNS = 64  # a row that lies together is read so many cells at a time


@frozen
class Moments:
    """Counts, sums and sums of squares, in arrays of one shape. Missing cells are not counted."""

    counts: Amounts
    sums: Integers  # in units of 2**-POINT
    squares: Integers  # in units of 2**(-2 * POINT)

    @classmethod
    def zeros(cls, *shape: int, kind: DTypeLike = np.int64) -> Self:
        return cls(np.zeros(shape, kind), np.zeros(shape, object), np.zeros(shape, object))

    @classmethod
    def of(cls, numbers: NDArray[np.number], weights: Amounts | None = None) -> Self:
        """Sum each column. numbers: (rows, columns). The result is (columns,)."""
        return cls.by_group(numbers, np.zeros(len(numbers), np.int8), 1, weights)[0]

    @classmethod
    def by_group(cls, numbers: NDArray[np.number], groups: Ints, count: int, weights: Amounts | None = None) -> Self:
        """Sum by group, into (count, columns). numbers: (rows, columns); groups: (rows,), in range(count)."""
        total = cls.zeros(count, numbers.shape[1], kind=np.int64 if weights is None else weights.dtype)
        order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")
        for top in range(0, len(numbers), CHUNK_ROWS):
            rows = order[top : top + CHUNK_ROWS] if count > 1 else slice(top, top + CHUNK_ROWS)
            present, starts = np.unique(groups[rows], return_index=True)
            own = None if weights is None else weights[rows]
            most = CHUNK_CELLS if weights is None else CHUNK_CELLS // 4  # weights add several more limbs
            for columns, cells in _strips(numbers, rows, max(1, most // len(groups[rows]))):
                counts, sums, squares = _exact_sums(cells, starts, own)
                total.counts[present, columns] += counts.T
                total.sums[present, columns] += sums.T
                total.squares[present, columns] += squares.T
        return total

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        parts = [part for part in parts if part.counts.size] or [cls.zeros(0)]
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.sum([getattr(part, name) for part in parts], axis=0) for name in ("counts", "sums", "squares")))

    def __getitem__(self, index: object) -> Self:
        return type(self)(self.counts[index], self.sums[index], self.squares[index])  # type: ignore[call-overload]

    def with_total(self) -> Self:
        """These (groups,), and after them their total."""
        return type(self)(*(np.concatenate([part, part.sum(keepdims=True)]) for part in vars(self).values()))

    def _whole_counts(self) -> tuple[Integers, int]:
        """The counts as integers, with 1 in place of 0, and the bits that were added to make them so."""
        if self.counts.dtype.kind != "f":
            return np.maximum(self.counts, 1).astype(object), 0
        steps = np.ldexp(np.where(self.counts, self.counts, 1), FINEST_BITS)
        return np.asarray(np.frompyfunc(int, 1, 1)(steps)), FINEST_BITS

    @property
    def means(self) -> Floats:
        """The means, correctly rounded; 0 where there are no cells."""
        counts, bits = self._whole_counts()
        return (self.sums / (counts << (POINT - bits))).astype(np.float64)

    @property
    def deviations(self) -> Floats:
        """Population standard deviations, which are 0 only where all values are equal."""
        counts, bits = self._whole_counts()
        roots = _roots((counts * self.squares >> bits) - self.sums * self.sums)
        return (roots / (counts << (POINT - bits))).astype(np.float64)


def _root(square: int) -> int:
    """The square root, to far more bits than a float has. All of them would take several times as long."""
    dropped = max(square.bit_length() // 2 - ROOT_BITS, 0)
    return math.isqrt(square >> 2 * dropped) << dropped


_roots = np.frompyfunc(_root, 1, 1)


def weighted_totals(values: Amounts, groups: Ints, count: int, weights: Amounts | None) -> Integers:
    """Total whole numbers times their weights for each of `count` groups, in units of 2**-FINEST_BITS."""
    if weights is None:
        totals = np.bincount(groups, values, count) if count > 1 else values.sum(keepdims=True)
        return totals.astype(np.int64).astype(object) << FINEST_BITS
    return Moments.by_group(values[:, None], groups, count, weights).sums[:, 0] >> (POINT - FINEST_BITS)


def _strips(numbers: NDArray[np.number], rows: Ints | slice, width: int) -> Iterator[tuple[slice, NDArray[np.number]]]:
    """Yield some rows' cells (columns, rows), a few columns at a time. A copy of all would not stay in the cache."""
    step = width if numbers.strides[0] == numbers.itemsize else width * -(-GATHERED_COLUMNS // width)
    for left in range(0, numbers.shape[1], step):
        strip = numbers[:, left : left + step]
        strip = columns_of(strip[rows]) if isinstance(rows, slice) else columns_of(strip, rows)
        for at in range(0, len(strip), width):
            yield slice(left + at, left + at + width), strip[at : at + width]


def _exact_sums(cells: NDArray[np.number], starts: Ints, weights: Amounts | None) -> tuple[Amounts, Integers, Integers]:
    """Count and sum groups, into (columns, groups). cells: (columns, rows); starts: each group's first row."""
    rest = np.ascontiguousarray(cells, np.float64)
    sizes = np.diff(starts, append=rest.shape[1]) if weights is None else np.add.reduceat(weights, starts)
    counts = np.tile(sizes, (len(rest), 1))
    if cells.dtype.kind in "iu" and cells.itemsize <= 2:
        return counts, *_totals(rest[None], starts, np.zeros(len(rest), int), weights)
    if np.isnan(largest := _largest(rest)).any():
        gaps = np.isnan(rest)
        counts -= np.add.reduceat(gaps if weights is None else gaps * weights, starts, axis=1, dtype=counts.dtype)
        rest = np.where(gaps, 0, rest)
        largest = _largest(rest)
    sums, squares = np.zeros(counts.shape, object), np.zeros(counts.shape, object)
    while largest.any():
        limbs, units, left_out = _limbs(rest, np.frexp(largest)[1])
        more_sums, more_squares = _totals(limbs, starts, units, weights)
        sums, squares = sums + more_sums, squares + more_squares
        if left_out is None:
            break
        rest = np.where(left_out, cells, 0).astype(np.float64, copy=False)
        largest = _largest(rest)
    return counts, sums, squares


def _largest(cells: Floats) -> Floats:
    return np.maximum(cells.max(axis=1), -cells.min(axis=1))


def _limbs(rest: Floats, exponents: Ints) -> tuple[Floats, Ints, NDArray[np.bool_] | None]:
    """Cut each column, whose values are below 2**exponent, into whole-numbered limbs, highest first.

    Returns the limbs (limbs, columns, rows), the exponent of the last one's unit (columns,), and which cells
    were left out as too fine for them.
    """
    exponents = np.maximum(exponents, -1000)  # keeps the factor below finite
    filled = rest != 0 if exponents.max() > LIMB_BITS else None
    rest = rest * np.ldexp(1.0, LIMB_BITS - exponents)[:, None]
    lost = None if filled is None else filled & (rest == 0)  # too small to survive being scaled down
    limbs = np.empty((LIMBS, *rest.shape))
    for count, limb in enumerate(limbs, 1):
        rest -= np.rint(rest, out=limb)
        if count == LIMBS or not (rest[:, :64].any() or rest.any()):
            break
        rest *= 2.0**LIMB_BITS
    left_out = rest != 0 if lost is None else (rest != 0) | lost
    if not left_out.any():
        return limbs[:count], exponents - LIMB_BITS * count, None
    limbs.reshape(LIMBS, -1)[:, np.flatnonzero(left_out)] = 0
    return limbs[:count], exponents - LIMB_BITS * count, left_out


def _totals(limbs: Floats, starts: Ints, units: Ints, weights: Amounts | None) -> tuple[Integers, Integers]:
    """The sums and the sums of squares, (columns, groups), of the numbers that these limbs make up."""
    weighted, unit = (limbs, 0) if weights is None else _times(limbs, weights)
    runs = list(map(slice, starts.tolist(), [*starts[1:].tolist(), None]))
    sums = np.add.reduceat(weighted, starts, axis=2).astype(np.int64).astype(object)
    products = np.zeros((len(weighted) + len(limbs) - 1, *sums.shape[1:]), np.int64)
    for place, limb in enumerate(weighted):
        first = place if weights is None else 0  # in a square, each product of two different limbs comes twice
        row = np.stack([np.vecdot(limb[:, run], limbs[first:, :, run]) for run in runs], axis=2).astype(np.int64)
        row[1:] *= 2 if weights is None else 1
        products[place + first : place + len(limbs)] += row
    shifts = (units + POINT).astype(object)[:, None]
    return _from_limbs(sums) << (shifts + unit), _from_limbs(products.astype(object)) << (2 * shifts + unit)


def _times(limbs: Floats, weights: Amounts) -> tuple[Floats, int]:
    """Multiply each row's limbs by its weight, in longhand. Returns more limbs, and what their exponent gains."""
    # The weights are multiples of one step and below 2**53 of it, so no cell is left out.
    digits, units, _ = _limbs(weights.astype(np.float64)[None], np.frexp([float(weights.max())])[1])
    product = np.zeros((len(digits) + len(limbs), *limbs.shape[1:]))
    for place, digit in enumerate(digits, 1):
        product[place : place + len(limbs)] += digit * limbs
    for place in range(len(product) - 1, 0, -1):
        carries = np.rint(product[place] * 2.0**-LIMB_BITS)
        product[place] -= carries * 2.0**LIMB_BITS
        product[place - 1] += carries
    return product, int(units[0])


def _from_limbs(digits: Integers) -> Integers:
    return reduce(lambda total, digit: (total << LIMB_BITS) + digit, digits)


@frozen
class ClassMoments:
    """One column's moments within each class."""

    labels: list[str]
    moments: Moments  # (labels,)

    @classmethod
    def of_columns(cls, labels: Text, numbers: NDArray[np.number], weights: Amounts | None = None) -> list[Self]:
        moments = Moments.by_group(numbers, labels.codes, len(labels.values), weights)
        return [cls(labels.values, moments[:, column]) for column in range(numbers.shape[1])]

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Merge into canonical form: the labels that have cells, sorted."""
        labels = sorted({label for part in parts for label in part.labels})
        total = Moments.merge([part.over(labels) for part in parts])
        if total.counts.dtype == np.int64 and total.counts.all():
            return cls(labels, total)
        filled = np.flatnonzero(total.counts)
        return cls([labels[place] for place in filled], replace(total, counts=as_counts(total.counts))[filled])

    def relabelled(self, mapping: Mapping[str, str]) -> Self:
        return self.merge([type(self)(rename(self.labels, mapping), self.moments)])

    def over(self, labels: Sequence[str]) -> Moments:
        """Rearrange the moments for a list of labels that includes ours."""
        if self.labels == labels:
            return self.moments
        places = look_up(self.labels, numbered(labels), 0)
        arranged = Moments.zeros(len(labels), kind=self.moments.counts.dtype)
        arranged.counts[places] = self.moments.counts
        arranged.sums[places] = self.moments.sums
        arranged.squares[places] = self.moments.squares
        return arranged

    def __len__(self) -> int:
        return len(self.labels)
