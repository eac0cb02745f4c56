"""A sample of each label's distinct numbers, with exact counts, that is the same in any order of rows.

Each label keeps the values with the smallest hashes. A value that is kept in the end was therefore kept by every
part that saw it, and none of its rows were lost on the way.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mrclassify.block import Floats, Ints, Text
from mrclassify.summaries.counts import narrow
from mrclassify.summaries.hashing import FACTORS, Hashes
from mrclassify.summaries.runs import changes, spans, starts_of

SAMPLED_VALUES = 2048  # shared equally among the labels
MIN_PER_LABEL = 64


def values_per_label(labels: int) -> int:
    return max(SAMPLED_VALUES // max(labels, 1), MIN_PER_LABEL)


def hashes_of(values: Floats) -> Hashes:
    """Hash numbers, with no two alike. It takes half the steps of `mixed`, and only its high bits are well mixed."""
    bits = (values + 0.0).view(np.uint64)  # adding zero turns -0.0 into 0.0
    bits *= np.uint64(FACTORS[0])
    bits ^= bits >> 32
    bits *= np.uint64(FACTORS[1])
    return bits


@dataclass(frozen=True)
class Sample:
    """One entry for each sampled (label, value)."""

    labels: Text  # (entries,)
    values: Floats  # (entries,)
    counts: Ints  # (entries,)

    @classmethod
    def of(cls, labels: Text, values: Floats, sizes: Ints) -> Self:
        """Sample rows, none of them NaN. sizes: (labels,), the rows of each.

        Only the rows whose hash is below their label's limit are sorted. A limit that proves too low is raised.
        """
        hashes, wanted = hashes_of(values), values_per_label(int(np.count_nonzero(sizes)))
        enough = wanted + 5 * wanted**0.5
        shares = enough / np.maximum(sizes, 1)
        while True:
            limits = np.where(shares < 1, (shares % 1 * 2.0**64).astype(np.uint64), ~np.uint64(0))
            rows = np.flatnonzero(hashes <= limits[sizes > 0].max())
            rows = rows[hashes[rows] <= limits.take(labels.codes[rows])]
            sample = cls._smallest(Text(labels.values, labels.codes[rows]), values[rows], None, hashes[rows], wanted)
            found = np.bincount(sample.labels.codes, minlength=len(sizes))
            if ((found == wanted) | (shares >= 1)).all():
                return sample
            shares *= np.where(found < wanted, 1.1 * enough / np.maximum(found, 1), 1)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Merge samples, or full lists of counts. The result is in canonical form: sorted by label, then hash."""
        if not parts:
            return cls(Text.of([]).narrowed(), np.empty(0), np.empty(0, np.int8))
        labels = Text.join([part.labels for part in parts]).sorted()
        values, counts = np.concatenate([p.values for p in parts]), np.concatenate([p.counts for p in parts])
        return cls._smallest(labels, values, counts, hashes_of(values), values_per_label(len(labels.values)))

    @classmethod
    def _smallest(cls, labels: Text, values: Floats, counts: Ints | None, hashes: Hashes, wanted: int) -> Self:
        codes, order = labels.narrowed().codes, np.argsort(hashes)
        order = order[np.argsort(codes[order], kind="stable")]
        codes = codes[order]
        starts = np.flatnonzero(changes(hashes[order]) | changes(codes))
        edges = np.append(starts, len(order))
        if counts is not None:
            edges = np.append(0, np.cumsum(counts[order]))[edges]
        sizes = np.bincount(codes[starts], minlength=1)
        kept = spans(starts_of(sizes), np.minimum(sizes, wanted))
        starts, totals = starts[kept], edges[kept + 1] - edges[kept]
        return cls(Text(labels.values, codes[starts]), values[order[starts]] + 0.0, narrow(totals))

    def rates(self) -> Floats:
        """(labels,): about what share of each label's distinct values was kept. It must be in canonical form."""
        sizes = np.bincount(self.labels.codes)
        largest = hashes_of(self.values[np.cumsum(sizes) - 1])
        return np.where(sizes < values_per_label(len(sizes)), 1, largest / 2.0**64)

    def __len__(self) -> int:
        return len(self.counts)
