"""A sample of each label's distinct numbers, with exact counts, that is the same in any order of rows.

Each label keeps the values with the smallest hashes. A value that is kept in the end was therefore kept by every
part that saw it, and none of its rows were lost on the way.

Amounts, counts and times are round numbers, so millions of rows can crowd onto a few hundred of them. A sample of
fixed size would miss those among a million others. So while a label's values are round, it keeps a fixed share.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Amounts, Floats, Ints, Text
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import narrow
from mrclassify.summaries.hashing import FACTORS, Hashes
from mrclassify.summaries.runs import changes, chunks, spans, starts_of

SAMPLED_VALUES = 2048  # shared equally among the labels
MIN_PER_LABEL = 64
ROUND_SHARE = 1 / 32
MOST_GROWTH = 64  # a sample of round values is at most so many times as large


def values_per_label(labels: int) -> int:
    return max(SAMPLED_VALUES // max(labels, 1), MIN_PER_LABEL)


def hashes_of(values: Floats) -> Hashes:
    """Hash numbers, with no two alike. Zero, which may fill most of a column, gets the largest hash."""
    return ~_scrambled(values + 0.0)  # adding zero turns -0.0 into 0.0


def _scrambled(values: Floats) -> Hashes:
    """Mix numbers' bits in half the steps of `mixed`. Only the high bits come out well mixed."""
    bits = values.view(np.uint64) * np.uint64(FACTORS[0])
    bits ^= bits >> 32
    bits *= np.uint64(FACTORS[1])
    return bits


def _rows_hashed_up_to(limit: np.uint64, values: Floats) -> Ints:
    """Find the rows whose hash is at most `limit`, and perhaps those that hold -0.0."""
    return np.flatnonzero(np.concatenate([_scrambled(values[rows]) >= ~limit for rows in chunks(len(values), 1)]))


def are_round(values: Floats) -> NDArray[np.bool_]:
    """Whether each has at most two decimals, as far as float32 can tell."""
    cents = np.abs(values) * 100
    return np.abs(cents - np.rint(cents)) <= cents * 2.0**-23


def _round_lengths(values: Floats, hashes: Hashes, firsts: Ints) -> Ints:
    """How many values from each of `firsts` are round and within ROUND_SHARE.

    The first that is not round counts too. Keeping it makes every later merge stop there or sooner.
    """
    beyond = np.append(hashes > np.uint64(ROUND_SHARE * 2.0**64), True)
    stops = np.flatnonzero(beyond | np.append(~are_round(values), True))
    stops = stops[np.searchsorted(stops, firsts)]
    return stops - firsts + ~beyond[stops]


@frozen
class Sample:
    """One entry for each sampled (label, value)."""

    labels: Text  # (entries,)
    values: Floats  # (entries,)
    counts: Amounts  # (entries,)

    @classmethod
    def of(
        cls, labels: Text, values: Floats, sizes: Ints, earlier: Self | None = None, weights: Amounts | None = None
    ) -> Self:
        """Sample rows, none of them NaN. sizes: (labels,), the rows of each. earlier: see `Histogram.of`.

        Only the rows whose hash is below their label's limit are sorted. A limit that proves too low is raised.
        """
        wanted = values_per_label(int(np.count_nonzero(sizes)))
        enough = wanted + 5 * wanted**0.5
        shares = np.maximum(enough / np.maximum(sizes, 1), ROUND_SHARE * are_round(values[:64]).all())
        ceilings = earlier._ceilings(labels.values) if earlier else 1
        while True:
            shares = np.minimum(shares, ceilings)
            limits = np.where(shares < 1, (shares % 1 * 2.0**64).astype(np.uint64), ~np.uint64(0))
            rows = _rows_hashed_up_to(limits[sizes > 0].max(), values)
            codes, chosen = labels.codes.take(rows), values.take(rows)
            counts = None if weights is None else weights.take(rows)
            hashes = hashes_of(chosen)
            rows = np.flatnonzero(hashes <= limits.take(codes))
            counts = None if counts is None else counts[rows]
            sample = cls._smallest(Text(labels.values, codes[rows]), chosen[rows], counts, hashes[rows], wanted)
            if (shares == ceilings).all():
                return sample
            found = np.bincount(sample.labels.codes, minlength=len(sizes))
            needed = np.where(found < wanted, shares * 1.1 * enough / np.maximum(found, 1), 0)
            growing = np.bincount(sample.labels.codes[are_round(sample.values)], minlength=len(sizes)) == found
            needed = np.maximum(needed, growing * ROUND_SHARE)
            if (shares >= np.minimum(needed, ceilings)).all():
                return sample
            shares = np.maximum(shares, needed)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Merge samples, or full lists of counts. The result is in canonical form: sorted by label, then hash."""
        if not parts:
            return cls(Text.of([]).narrowed(), np.empty(0), np.empty(0, np.int8))
        labels = Text.join([part.labels for part in parts]).sorted()
        values, counts = np.concatenate([p.values for p in parts]), np.concatenate([p.counts for p in parts])
        return cls._smallest(labels, values, counts, hashes_of(values), values_per_label(len(labels.values)))

    @classmethod
    def _smallest(cls, labels: Text, values: Floats, counts: Amounts | None, hashes: Hashes, wanted: int) -> Self:
        codes, order = labels.narrowed().codes, np.argsort(hashes)
        order = order.take(np.argsort(codes.take(order), kind="stable"))
        starts = np.flatnonzero(changes(hashes.take(order)) | changes(codes.take(order)))
        edges = np.append(starts, len(order))
        totals = np.diff(edges if counts is None else np.append(0, np.cumsum(counts.take(order))).take(edges))
        order = order.take(starts)
        sizes = np.bincount(codes.take(order), minlength=1)
        firsts, lengths = starts_of(sizes), np.minimum(sizes, wanted)
        if are_round(values[order[firsts[sizes > wanted]]]).any():
            lengths = np.clip(_round_lengths(values[order], hashes[order], firsts), lengths, MOST_GROWTH * wanted)
        kept = spans(firsts, np.minimum(lengths, sizes))
        order = order.take(kept)
        return cls(Text(labels.values, codes.take(order)), values.take(order) + 0.0, narrow(totals.take(kept)))

    def rates(self) -> Floats:
        """(labels,): about what share of each label's distinct values was kept. It must be in canonical form."""
        sizes = np.bincount(self.labels.codes)
        largest = hashes_of(self.values[np.cumsum(sizes) - 1])
        return np.where(sizes < values_per_label(len(sizes)), 1, largest / 2.0**64)

    def _ceilings(self, labels: list[str]) -> Floats:
        """(labels,): the share of all hashes beyond which no value could enter this sample, whatever rows are added."""
        own = self._own_ceilings
        return np.array([own.get(label, 1.0) for label in labels])

    @cached_property
    def _own_ceilings(self) -> dict[str, float]:
        growing = np.bincount(self.labels.codes, ~are_round(self.values)) == 0
        shares = np.clip(np.nextafter(self.rates(), 2), growing * ROUND_SHARE, 1)
        return dict(zip(self.labels.values, shares.tolist(), strict=True))

    def __len__(self) -> int:
        return len(self.counts)
