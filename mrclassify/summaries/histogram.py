"""How often each number occurs with each label, in bounded memory.

A column's values drop the fewest low mantissa bits that leave at most MOST_VALUES distinct. More rows can
only call for more bits to go, and dropping bits twice is dropping the larger number once. So every order of
merging gives the same histogram.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints, Text
from mrclassify.summaries.counts import add_up

MOST_VALUES = 4096


def truncated(values: Floats, dropped: int) -> Floats:
    if not dropped:
        return values
    return (values.view(np.int64) & (-1 << dropped)).view(np.float64) + 0.0  # adding zero turns -0.0 into 0.0


def bits_to_drop(distinct: Floats) -> int:
    """The fewest bits that bring these sorted, distinct values down to MOST_VALUES."""
    if len(distinct) <= MOST_VALUES:
        return 0
    # Two neighbours stay apart as long as a bit in which they differ is kept.
    bits = distinct.view(np.uint64)
    differences = bits[1:] ^ bits[:-1]
    return int(np.partition(differences, -MOST_VALUES)[-MOST_VALUES]).bit_length()


@dataclass(frozen=True)
class Histogram:
    """One cell for each (label, value) that occurs."""

    labels: Text  # (cells,)
    values: Floats  # (cells,)
    counts: Ints  # (cells,)
    dropped: int = 0

    @classmethod
    def of(cls, labels: Text, column: NDArray[np.number]) -> Self:
        """Count rows, passing over NaN. It is `merge` that settles how many bits go."""
        codes, classes = labels.codes, len(labels.values)
        if column.dtype.kind in "iu" and len(column):
            low = int(column.min())
            span = int(column.max()) - low + 1
            if span <= MOST_VALUES:
                keys = np.multiply(codes, span, dtype=np.intp)
                keys += column
                keys -= low
                keys, counts = add_up(keys, span * classes)
                return cls(Text(labels.values, keys // span), (keys % span + low).astype(np.float64), counts)
        values = np.asarray(column, np.float64)
        if np.isnan(values.sum()):
            filled = ~np.isnan(values)
            values, codes = values[filled], codes[filled]
        dropped = bits_to_drop(np.unique(values[: 3 * MOST_VALUES] + 0.0))  # the whole column needs at least as many
        bits, label_mask = values.view(np.int64), (1 << (classes - 1).bit_length()) - 1
        if label_mask >> dropped and np.bitwise_or.reduce(bits) >> dropped << dropped & label_mask:
            return cls._bounded(Text(labels.values, codes), truncated(values + 0.0, dropped), None, dropped)
        # The label fits in bits that are not needed, so one plain sort counts the pairs; in half the time, if
        # all that is needed fits in half the bits.
        shift = 32 if dropped >= 32 + label_mask.bit_length() else 0
        pairs = (bits >> 32).astype(np.int32) if shift else bits.copy()
        pairs &= -1 << (dropped - shift)
        pairs |= codes
        pairs, counts = np.unique(pairs, return_counts=True)
        values = ((pairs & ~label_mask).astype(np.int64) << shift).view(np.float64) + 0.0
        return cls(Text(labels.values, pairs & label_mask), values, counts, dropped)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """The result is in canonical form: sorted by label, then value."""
        if not parts:
            return cls(Text([], np.empty(0, np.int64)), np.empty(0), np.empty(0, np.int64))
        dropped = max(part.dropped for part in parts)
        labels = Text.join([part.labels for part in parts]).sorted()
        values = truncated(np.concatenate([part.values for part in parts]), dropped)
        return cls._bounded(labels, values, np.concatenate([part.counts for part in parts]), dropped)

    @classmethod
    def _bounded(cls, labels: Text, values: Floats, counts: Ints | None, dropped: int) -> Self:
        distinct, places = np.unique(values, return_inverse=True)
        if more := bits_to_drop(distinct):
            dropped = more
            distinct, coarser = np.unique(truncated(distinct, dropped), return_inverse=True)
            places = coarser[places]
        width = max(len(distinct), 1)
        places += np.multiply(labels.codes, width, dtype=np.intp)
        keys, counts = add_up(places, width * len(labels.values), counts)
        return cls(Text(labels.values, keys // width), distinct[keys % width], counts, dropped)

    def __len__(self) -> int:
        return len(self.counts)
