"""How often each number occurs with each label, in bounded memory.

A column's values drop the fewest low mantissa bits that leave at most MOST_VALUES distinct. More rows can
only increase that number, and dropping bits twice equals dropping the larger number once. So every order of
merging gives the same histogram. Once bits are dropped, a sample of whole values is kept too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Amounts, Floats, Ints, Text
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import add_up, narrow, rename_text, totals_by
from mrclassify.summaries.runs import changes, starts_of
from mrclassify.summaries.sample import Sample

MOST_VALUES = 4096


def truncated(values: Floats, dropped: int) -> Floats:
    if not dropped:
        return values
    return (values.view(np.int64) & (-1 << dropped)).view(np.float64) + 0.0  # adding zero turns -0.0 into 0.0


def bits_to_drop(bits: Ints) -> int:
    """The fewest low bits that leave at most MOST_VALUES distinct, of these sorted values' unsigned bits."""
    if len(bits) <= MOST_VALUES:
        return 0
    # Two neighbours stay apart as long as a bit in which they differ is kept.
    return int(np.partition(bits[1:] ^ bits[:-1], -MOST_VALUES)[-MOST_VALUES]).bit_length()


def _least_bits_to_drop(values: Floats) -> int:
    """Estimate from the first rows. The whole column must drop at least as many bits as they do."""
    bits = (values[: 3 * MOST_VALUES] + 0.0).view(np.uint64)
    in_high_half = bits_to_drop(np.sort((bits >> 32).astype(np.uint32)))  # which sorts in half the time
    return 32 + in_high_half if in_high_half else bits_to_drop(np.sort(bits))


@frozen
class Histogram:
    """One cell for each (label, value) that occurs, in narrow types: a wide table has millions of them."""

    labels: Text  # (cells,)
    values: Floats  # in canonical form, distinct and rising
    places: Ints  # (cells,): in values
    counts: Amounts  # (cells,)
    dropped: int = 0
    sample: Sample | None = None  # None if no bits were dropped, or if some rows came from a format 1 model

    @classmethod
    def of(
        cls, labels: Text, column: NDArray[np.number], earlier: Self | None = None, weights: Amounts | None = None
    ) -> Self:
        """Count rows, skipping NaN. `merge` may drop more bits.

        earlier: a canonical histogram with which the result must then be merged. What that merge would discard is
        left out at once, which is quicker.
        """
        if column.dtype.kind in "iu" and len(column):
            low, high = int(column.min()), int(column.max())
            if high - low < MOST_VALUES:
                values = np.arange(low, high + 1, dtype=np.float64)
                return cls._added_up(labels, values, np.subtract(column, low, dtype=np.intp), weights, 0)
        values, codes = np.asarray(column, np.float64), labels.codes
        if np.isnan(values.sum()):
            filled = ~np.isnan(values)
            values, codes, weights = values[filled], codes[filled], None if weights is None else weights[filled]
        dropped = 0
        if len(values) > MOST_VALUES:
            dropped = (earlier and earlier.dropped) or _least_bits_to_drop(values)
        labels = Text(labels.values, codes)
        if weights is None:
            counted = cls._counted(labels, values, dropped)
        else:
            distinct, places = np.unique(truncated(values + 0.0, dropped), return_inverse=True)
            counted = cls._added_up(labels, distinct, places, weights, dropped)
        if not dropped:
            return counted
        sizes = counted.sizes if weights is None else np.bincount(codes, minlength=len(labels.values))
        return replace(counted, sample=Sample.of(labels, values, sizes, earlier.sample if earlier else None, weights))

    @classmethod
    def _counted(cls, labels: Text, values: Floats, dropped: int) -> Self:
        """Count (label, value) pairs with one plain sort, by putting each label in its value's lowest bits."""
        bits, label_mask = values.view(np.int64), (1 << (len(labels.values) - 1).bit_length()) - 1
        distinct = None
        if label_mask >> dropped and np.bitwise_or.reduce(bits) >> dropped << dropped & label_mask:
            # Those bits are in use, so a second sort saves them. That is still twice as fast as an argsort.
            bits = truncated(values + 0.0, dropped).view(np.int64)
            distinct = np.sort(bits)
            distinct = distinct[changes(distinct)]
            if not changes(distinct & ~label_mask).all():
                return cls._added_up(labels, distinct.view(np.float64), np.searchsorted(distinct, bits), None, dropped)
        shift = 32 if dropped >= 32 + label_mask.bit_length() else 0  # half the bits sort in half the time
        pairs = np.right_shift(bits, shift, out=np.empty(len(bits), np.int32 if shift else np.int64), casting="unsafe")
        pairs &= (-1 << (dropped - shift)) & ~label_mask
        pairs |= labels.codes
        pairs.sort()
        starts = np.flatnonzero(changes(pairs))
        counts, pairs = np.diff(starts, append=len(pairs)), pairs[starts]
        new = changes(pairs & ~label_mask)
        if distinct is None:
            distinct = (pairs[new] & ~label_mask).astype(np.int64) << shift
        labels = Text(labels.values, pairs & label_mask).narrowed()
        return cls(labels, distinct.view(np.float64) + 0.0, narrow(np.cumsum(new) - 1), narrow(counts), dropped)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Merge into canonical form: sorted by label, then value."""
        if not parts:
            return cls._added_up(Text.of([]), np.empty(0), np.empty(0, np.intp), None, 0)
        dropped = max(part.dropped for part in parts)
        every = truncated(np.concatenate([part.values for part in parts]), dropped)
        values, moved = np.unique(every, return_inverse=True)
        if more := bits_to_drop(values.view(np.uint64)):
            dropped = more
            values, coarser = np.unique(truncated(values, dropped), return_inverse=True)
            moved = coarser[moved]
        starts = starts_of(np.array([len(part.values) for part in parts]))
        places = np.concatenate([moved[start:].take(part.places) for start, part in zip(starts, parts, strict=True)])
        labels = Text.join([part.labels for part in parts]).sorted()
        merged = cls._added_up(labels, values, places, np.concatenate([part.counts for part in parts]), dropped)
        if not dropped or any(part.lacks_sample for part in parts):
            return merged
        return replace(merged, sample=Sample.merge([part._whole_values() for part in parts]))

    def relabelled(self, mapping: Mapping[str, str]) -> Self:
        sample = self.sample and replace(self.sample, labels=rename_text(self.sample.labels, mapping))
        return self.merge([replace(self, labels=rename_text(self.labels, mapping), sample=sample)])

    def in_units(self, unit: float) -> Self:
        """Count in units of this weight, a power of two."""
        if unit == 1:
            return self
        sample = self.sample and replace(self.sample, counts=self.sample.counts / unit)
        return replace(self, counts=self.counts / unit, sample=sample)

    @property
    def sizes(self) -> Amounts:
        """(labels,): the rows of each."""
        return totals_by(self.labels.codes, self.counts, len(self.labels.values))

    @property
    def lacks_sample(self) -> bool:
        return self.dropped > 0 and self.sample is None

    def _whole_values(self) -> Sample:
        return Sample(self.labels, self.values[self.places], self.counts) if self.sample is None else self.sample

    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the greatest number that each of `values` stands for."""
        far = (self.values.view(np.int64) | ((1 << self.dropped) - 1)).view(np.float64)
        return np.where(self.values == 0, 0 - far, np.minimum(self.values, far)), np.maximum(self.values, far)

    @classmethod
    def _added_up(cls, labels: Text, values: Floats, places: Ints, counts: Amounts | None, dropped: int) -> Self:
        width = max(len(values), 1)
        keys = np.multiply(labels.codes, width, dtype=np.intp)
        keys += places
        keys, counts = add_up(keys, width * len(labels.values), counts)
        codes = keys // width
        places = keys - codes * width
        used = np.zeros(len(values), bool)
        used[places] = True
        if not used.all():
            values, places = values[used], (np.cumsum(used) - 1)[places]
        return cls(Text(labels.values, codes).narrowed(), values, narrow(places), narrow(counts), dropped)

    def __len__(self) -> int:
        return len(self.counts) + len(self.sample or ())
