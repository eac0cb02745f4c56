"""Arithmetic on runs of different lengths that lie end to end in one flat array."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Ints

CACHED_CELLS = 1 << 15  # a few float64 arrays of this size stay in the processor's cache


def chunks(count: int, cells_each: int, cells: int = CACHED_CELLS) -> Iterator[slice]:
    """Split range(count) into even slices, each with at most so many cells, or one item."""
    parts = -(-count // max(1, cells // max(1, cells_each)))
    return (slice(count * part // parts, count * (part + 1) // parts) for part in range(parts))


def weighed_chunks(weights: NDArray, most: float) -> Iterator[slice]:
    """Split items into slices that each weigh at most about so much, beyond their first item."""
    starts = np.flatnonzero(changes(np.cumsum(weights) // most)).tolist()
    return map(slice, starts, [*starts[1:], len(weights)])


def columns_of(numbers: NDArray, chosen: Ints | None = None) -> NDArray:
    """Transpose (rows, columns), so that each column lies together. A copy is quickest in pieces that fit the cache.

    chosen: the rows to keep, if not all.
    """
    if numbers.strides[0] == numbers.itemsize:
        return numbers.T if chosen is None else numbers.T.take(chosen, axis=1)
    columns = np.empty((numbers.shape[1], len(numbers if chosen is None else chosen)), numbers.dtype)
    for rows in chunks(columns.shape[1], 1, max(CACHED_CELLS // max(numbers.shape[1], 1), 256)):
        columns[:, rows] = numbers[rows if chosen is None else chosen[rows]].T
    return columns


def starts_of(sizes: Ints) -> Ints:
    """Where each run begins, when runs of these sizes lie end to end."""
    return sizes.cumsum(dtype=np.int64) - sizes


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The ranges with these starts and sizes, end to end."""
    offsets = (starts - starts_of(sizes)).repeat(sizes)
    return offsets + np.arange(len(offsets))


def run_sums(values: NDArray, sizes: Ints) -> NDArray:
    """Add up each run, with the same result to the last bit whatever the other runs are. An empty run gives 0."""
    sums, filled = np.zeros(len(sizes), values.dtype), np.flatnonzero(sizes)
    sums[filled] = np.add.reduceat(values, starts_of(sizes)[filled])
    return sums


def changes(values: NDArray) -> NDArray[np.bool_]:
    """Whether each value begins a run of equal ones."""
    begins = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=begins[1:])
    return begins


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of integers that are not negative, made from a plain sort, which is several times faster."""
    bits = len(keys).bit_length()
    dropped = max(int(keys.max(initial=0)).bit_length() + bits - 63, 0)  # to make room for each key's place
    order = np.sort(keys >> dropped << bits | np.arange(len(keys))) & ((1 << bits) - 1)
    return order[np.argsort(keys[order], kind="stable")] if dropped else order
