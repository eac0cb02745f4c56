"""One attribute's conditional probability table, made from its merged summary."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.bayes.crowding import Ranges
from mrclassify.bayes.cuts import find_cuts
from mrclassify.bayes.words import Words
from mrclassify.block import MISSING, Amounts, Floats, Ints, Text, numbered
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.histogram import Histogram, truncated
from mrclassify.summaries.moments import ClassMoments
from mrclassify.summaries.terms import TermCounts

MANY_CATEGORIES = 100
CELLS_AT_ONCE = 1 << 16
VARIANCE_FLOOR = 1e-9  # as a share of the whole column's variance

Summary = Counts | Histogram | ClassMoments | TermCounts


@frozen
class Categories:
    counts: Counts  # in canonical form

    @property
    def names(self) -> list[str]:
        return self.counts.categories.values

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def filled(self) -> dict[str, float]:
        """Each label's rows that have a value."""
        return self.counts.by_label

    @cached_property
    def numbers(self) -> dict[str, int]:
        return numbered(self.names)

    def codes(self, column: Text) -> Ints:
        """(rows,): each cell's place in `names`; MISSING, or len(names) for one never seen in training."""
        return column.recode(self.numbers, len(self.names))

    def owners(self, labels: list[str]) -> Ints:
        """(cells,): each count's place in `labels`."""
        own = self.counts.labels
        return own.codes if own.values == labels else own.recode(numbered(labels))

    def smoothing(self, labels: list[str], alpha: float) -> tuple[Floats, Floats]:
        """What to add to each category's count (categories,), and to divide by for each label (labels,)."""
        cells, width, filled = self.counts, self.width, self.filled
        totals = np.array([filled.get(label, 0) for label in labels], np.float64)
        added = np.full(len(self.names), float(alpha))
        if width > MANY_CATEGORIES:
            # Equal smoothing over so many would overwhelm a rare class's few cells.
            added *= width * np.bincount(cells.categories.codes, cells.counts, len(added)) / totals.sum()
        return added, totals + alpha * width

    def rows(self, labels: list[str], alpha: float, classes: Ints) -> Iterator[tuple[Ints, Amounts, Floats]]:
        """Yield a few classes at a time, with their counts and probabilities (few, categories). classes: rising."""
        width, cells = len(self.names), self.counts
        added, divisors = self.smoothing(labels, alpha)
        owners = self.owners(labels)
        for few in np.array_split(classes, min(len(classes), 1 + len(classes) * width // CELLS_AT_ONCE)):
            span = np.arange(*np.searchsorted(owners, np.array([few[0], few[-1] + 1], owners.dtype)))
            own = span[np.isin(owners[span], few)]
            counts = np.zeros((len(few), width), np.result_type(np.int64, cells.counts))
            counts[np.searchsorted(few, owners[own]), cells.categories.codes[own]] = cells.counts[own]
            # Unsmoothed, a label with no cells finds every category equally likely.
            even, divisor = np.full(counts.shape, 1 / max(width, 1)), divisors[few, None]
            yield few, counts, np.divide(counts + added, divisor, out=even, where=divisor > 0)


@frozen
class Bins(Categories):
    """A numeric attribute as categories, named like `0.5..1.5` and in rising order."""

    cuts: Floats  # (bins - 1,)
    dropped: int = 0  # the bits that a value drops before it meets the cuts; only in a format 1 model

    @classmethod
    def of(cls, ranges: Ranges, cuts: Floats) -> Self:
        names = bin_names(cuts) if len(ranges.counts) else []
        bins = Text(names, np.searchsorted(cuts, ranges.lows).take(ranges.places))
        return cls(Counts.of(ranges.labels, bins, ranges.counts), cuts)

    @cached_property
    def date_names(self) -> list[str]:
        return bin_names(self.cuts, dated=True)

    def codes(self, column: NDArray[np.number]) -> Ints:  # type: ignore[override]
        return bin_codes(self.cuts, column, self.dropped)


def bin_codes(cuts: Floats, column: NDArray[np.number], dropped: int = 0) -> Ints:
    """Find each value's bin. A value on a cut goes below it."""
    values = truncated(np.asarray(column, np.float64), dropped)
    if len(cuts) > 100:
        codes = np.searchsorted(cuts, values)
    else:  # comparing with every cut is quicker than a search, whose branches cannot be predicted
        codes = (values > cuts[:, None]).view(np.int8).sum(axis=0, dtype=np.int8)
    codes[np.isnan(column)] = MISSING
    return codes


def bin_names(cuts: Floats, dated: bool = False) -> list[str]:
    edges = ["", *(format_dates(cuts) if dated else (repr(cut).removesuffix(".0") for cut in cuts.tolist())), ""]
    return list(map("{}..{}".format, edges, edges[1:]))


@frozen
class Gaussians:
    moments: ClassMoments  # in canonical form

    @property
    def filled(self) -> dict[str, float]:
        return dict(zip(self.moments.labels, self.moments.moments.counts.tolist(), strict=True))

    def curves(self, labels: list[str]) -> tuple[Floats, Floats] | None:
        """Each label's mean and standard deviation (labels,), or None for a column that does not vary."""
        moments = self.moments.over(labels).with_total()
        means, deviations = moments.means, moments.deviations
        if not (spread := deviations[-1]):
            return None
        if not moments.counts.all():  # a label with no cells takes the whole column's curve
            means, deviations = (np.where(moments.counts, part, part[-1]) for part in (means, deviations))
        return means[:-1], np.hypot(deviations[:-1], spread * VARIANCE_FLOOR**0.5)


Conditional = Categories | Gaussians | Words


def table_of(summary: Summary, unit: float = 1) -> Conditional:
    """unit: the weight of one observation. Cuts need evidence, and tiny weights would seem to give none."""
    match summary:
        case Counts():
            return Categories(summary)
        case Histogram():
            ranges = Ranges.of(summary.in_units(unit))
            return Bins.of(replace(ranges, counts=ranges.counts * unit), find_cuts(ranges))
        case ClassMoments():
            return Gaussians(summary)
        case TermCounts():
            return Words.of(summary)


def format_dates(seconds: Floats) -> list[str]:
    """Format seconds since 1970 as dates or, if all lie within a year of 0, as times of day and durations."""
    whole = np.floor(seconds).astype(np.int64)
    if np.abs(seconds).max(initial=0) < 365 * 86400:
        return [str(timedelta(seconds=round(value, 3))) for value in seconds.tolist()]
    return [str(date).removesuffix("T00:00:00").replace("T", " ") for date in whole.astype("M8[s]")]
