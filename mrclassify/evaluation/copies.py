"""Which judged rows have an exact copy among the rows that their model learnt from.

A copy has the same attributes, whatever its label. Matching labels too would pick out the rows that are easy.
"""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import RECORD_BYTES, Amounts, Ints
from mrclassify.frozen import frozen
from mrclassify.summaries.hashing import Hashes
from mrclassify.summaries.runs import changes, chunks

MOST_FINGERPRINTS = 1 << 18
FOLD_BITS = 7
NO_LIMIT = 1 << (63 - FOLD_BITS)


@frozen
class Copies:
    rows: float  # that were examined: all those judged, or a sample
    fresh: float  # of these, those with no copy
    correct: Amounts  # (settings,): of the fresh rows

    @classmethod
    def of(cls, fresh: NDArray[np.bool_], correct: Sequence[NDArray[np.bool_]], weights: Amounts | None = None) -> Self:
        """fresh: (rows,). correct: the same for each setting."""
        if weights is not None:
            own = weights * fresh
            return cls(weights.sum().item(), own.sum().item(), np.array([own @ right for right in correct]))
        return cls(len(fresh), int(fresh.sum()), np.array([np.count_nonzero(right & fresh) for right in correct]))

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        correct = np.sum([part.correct for part in parts if part.rows] or [np.empty(0, np.int64)], axis=0)
        return cls(sum(part.rows for part in parts), sum(part.fresh for part in parts), correct)

    def records(self) -> Iterator[Self]:
        yield self  # which is always small

    def __len__(self) -> int:
        return len(self.correct)


@frozen
class Fingerprints:
    """The rows of each hash and fold. Of many, only the least hashes are kept, so copies are kept or lost together."""

    keys: Ints  # (cells,): a hash, with the fold in its low bits; in canonical form, distinct and rising
    counts: Amounts  # (cells, 1 + settings): the rows, then those that each setting got right
    limit: int = NO_LIMIT  # hashes from this one on are left out

    @classmethod
    def of(
        cls,
        hashes: Hashes,
        fold: int | None,
        correct: Sequence[NDArray[np.bool_]] = (),
        earlier: Self | None = None,
        weights: Amounts | None = None,
    ) -> Self:
        """earlier: fingerprints that these will be merged with. What that merge would discard is left out at once."""
        short, limit = (hashes >> (FOLD_BITS + 1)).view(np.int64), earlier.limit if earlier else NO_LIMIT
        kept = np.flatnonzero(short < limit)
        counts = np.column_stack([np.ones(len(kept), np.int8), *(right[kept] for right in correct)])
        counts = counts if weights is None else counts * weights[kept, None]
        return cls(short[kept] << FOLD_BITS | (fold or 0), counts, limit)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        limit, parts = min((part.limit for part in parts), default=NO_LIMIT), [part for part in parts if len(part)]
        if not parts:
            return cls(np.empty(0, np.int64), np.empty((0, 1), np.int64), limit)
        keys = np.concatenate([part.keys for part in parts])
        order = np.argsort(keys)
        keys = keys[order]
        starts = np.flatnonzero(changes(keys))
        if len(starts) > MOST_FINGERPRINTS:
            limit = min(limit, int(keys[starts[MOST_FINGERPRINTS]]) >> FOLD_BITS)
        end = np.searchsorted(keys >> FOLD_BITS, limit)
        starts, counts = starts[starts < end], np.concatenate([part.counts for part in parts]).take(order[:end], axis=0)
        totals = np.cumsum(counts, axis=0, dtype=np.result_type(counts, np.int64))[np.append(starts, end)[1:] - 1]
        return cls(keys[starts], np.diff(totals, axis=0, prepend=0), limit)

    def records(self) -> Iterator[Self]:
        """Cut into pieces that are small enough to shuffle, and merge back into this."""
        pieces = chunks(len(self), 8 * (1 + self.counts.shape[1]), RECORD_BYTES)
        return (type(self)(self.keys[piece], self.counts[piece], self.limit) for piece in pieces)

    def __len__(self) -> int:
        return len(self.keys)

    def look_up(self, training: Self | None) -> Copies:
        """Look these judged rows up among the training rows or, given None, in the other folds."""
        hashes, counts = self.keys >> FOLD_BITS, self.counts
        if training is None:
            begins = changes(hashes)
            fresh = begins & np.roll(begins, -1)
        else:
            examined = hashes < training.limit
            counts, fresh = counts[examined], ~np.isin(hashes[examined], training.keys >> FOLD_BITS)
        totals = counts[fresh].sum(axis=0)
        return Copies(counts[:, 0].sum().item(), totals[0].item(), totals[1:])
