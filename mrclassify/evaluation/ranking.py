"""How a classifier ranks the rows for each class, as a histogram of its scores that merges exactly.

A score's level is a whole number that rises with its odds. Probabilities would not do, as Naive Bayes crowds them
against 0 and 1. Levels drop the fewest low bits that leave a bounded number of cells. So a small table, or one with
many ties, loses nothing, and every order of merging gives the same histogram.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Amounts, Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import add_up
from mrclassify.summaries.runs import changes, starts_of

LEVEL_BITS = 28
CELLS_PER_CLASS = 1 << 10
LEAST_CELLS, MOST_CELLS = 1 << 15, 1 << 19

_EVEN = np.float64(1).view(np.int64)
_DOUBLING = np.float32(1 << 52)  # what a float64's bits gain when it doubles


def levels_of(odds: Floats) -> NDArray[np.int32]:
    """Convert odds, from 0 to infinity, to levels. They are finest near even odds, and widen with the log-odds."""
    # A float's bits are close to its logarithm, and unlike that they are the same on every machine.
    logs = (odds.view(np.int64) - _EVEN).astype(np.float32)
    signs = logs.view(np.int32) >> 31
    np.abs(logs, out=logs)
    logs += _DOUBLING
    levels = logs.view(np.int32)
    levels -= _DOUBLING.view(np.int32)
    levels ^= signs
    levels -= signs
    levels += 1 << (LEVEL_BITS - 1)
    return levels


def keys_of(classes: Ints | int, hits: NDArray[np.bool_] | bool, odds: Floats) -> Ints:
    """Pack scores for a `Ranking`: the class scored, whether the row has that class, and the level."""
    return (np.asarray(classes, np.int64) << 1 | hits) << LEVEL_BITS | levels_of(odds)


@frozen
class Ranking:
    """One cell for each (class, hit or miss, level) that occurs. Scores of 0 may be left out."""

    classes: int  # how many are ranked
    keys: Ints  # (cells,), without their dropped bits; in canonical form, distinct and rising
    counts: Amounts | None = None  # (cells,); None for 1 each, as scores are cheapest to count in bulk, by `merge`
    dropped: int = 0

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        classes, dropped = (max((getattr(part, name) for part in parts), default=0) for name in ("classes", "dropped"))
        runs = [(part.keys >> (dropped - part.dropped), part.counts) for part in parts if part.counts is not None]
        span = classes << (LEVEL_BITS + 1 - dropped)
        scores = _counted([part for part in parts if part.counts is None], span, dropped)
        keys, counts = map(np.concatenate, zip(scores, *runs, strict=True))
        if span <= len(keys):
            keys, counts = add_up(keys, span, counts)
        elif runs:
            order = np.argsort(keys, kind="stable")  # which merges sorted runs in one pass
            keys, counts = _totalled(keys[order], counts[order])
        most = min(max(CELLS_PER_CLASS * classes, LEAST_CELLS), MOST_CELLS)
        if len(keys) > most:
            # Two neighbours stay apart as long as a bit in which they differ is kept.
            more = int(np.partition(keys[1:] ^ keys[:-1], -most)[-most]).bit_length()
            (keys, counts), dropped = _totalled(keys >> more, counts), dropped + more
        return cls(classes, keys, counts, dropped)

    def __len__(self) -> int:
        return len(self.keys)

    def curves(self, sizes: Amounts, rows: float) -> Curves:
        """Order each class's cells from its highest level down. sizes: (classes,), its rows among all the `rows`."""
        assert self.counts is not None
        bits, groups = LEVEL_BITS - self.dropped, np.arange(2 * self.classes)
        unscored = np.column_stack([rows - sizes, sizes]).ravel() - np.bincount(
            self.keys >> bits, self.counts, len(groups)
        )
        keys = np.append(self.keys, groups << bits | int(levels_of(np.zeros(1))[0]) >> self.dropped)
        counts, is_hit = np.append(self.counts, unscored), keys >> bits & 1
        steps, places = np.unique(keys >> (bits + 1) << bits | ~keys & ((1 << bits) - 1), return_inverse=True)
        hits, misses = (np.bincount(places, counts * (is_hit == side)).astype(np.float64) for side in (1, 0))
        filled = hits + misses > 0
        return Curves(steps[filled] >> bits, hits[filled], misses[filled], sizes, rows - sizes)


def _counted(parts: Sequence[Ranking], span: int, dropped: int) -> tuple[Ints, Ints]:
    """Count single scores, whose keys lie in range(span) once they have dropped so many bits."""
    sizes = [len(part) for part in parts]
    is_narrow = sum(sizes) < span < 1 << 31  # half the bits sort sooner
    keys: Ints = np.empty(sum(sizes), "i4" if is_narrow else "i8")
    for part, end in zip(parts, accumulate(sizes), strict=True):
        np.right_shift(part.keys, dropped - part.dropped, out=keys[end - len(part) : end], casting="unsafe")
    if span <= len(keys):
        return add_up(keys, span)
    keys.sort()
    starts = np.flatnonzero(changes(keys))
    return keys[starts].astype(np.int64), np.diff(starts, append=len(keys))


def _totalled(keys: Ints, counts: Amounts) -> tuple[Ints, Amounts]:
    """Total the counts of each run of equal keys."""
    starts = np.flatnonzero(changes(keys))
    if counts.dtype.kind == "f":  # a running total over all the classes would be too large to be exact
        return keys[starts], np.add.reduceat(counts, starts)
    return keys[starts], np.diff(starts_of(counts)[starts], append=counts.sum())


@frozen
class Curves:
    """For each class in turn, the rows gained at each step as its threshold falls."""

    owners: Ints  # (steps,): the class of each, rising
    hits: Floats  # (steps,): rows of that class
    misses: Floats  # (steps,): rows of the others
    positives: Amounts  # (classes,): the totals of those two
    negatives: Amounts

    @cached_property
    def _found(self) -> Floats:
        return np.cumsum(self.hits) - (np.cumsum(self.positives) - self.positives)[self.owners]

    @property
    def precision(self) -> Floats:
        """(steps,)."""
        mistaken = np.cumsum(self.misses) - (np.cumsum(self.negatives) - self.negatives)[self.owners]
        return self._found / np.maximum(self._found + mistaken, self.hits + self.misses)

    @property
    def recall(self) -> Floats:
        """(steps,)."""
        return shares(self._found, self.positives[self.owners])

    @property
    def auc(self) -> Floats:
        """(classes,): the chance that a row of the class outranks another row. A tie counts half."""
        wins = np.bincount(self.owners, self.misses * (self._found - self.hits / 2))
        return shares(wins, self.positives.astype(np.float64) * self.negatives)

    @property
    def average_precision(self) -> Floats:
        """(classes,): the mean, over the class's rows, of the precision at each one's score."""
        return shares(np.bincount(self.owners, self.hits * self.precision), self.positives)


def shares(parts: NDArray[np.number], wholes: NDArray[np.number]) -> Floats:
    """Divide, giving NaN where the whole is 0."""
    return np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes > 0)
