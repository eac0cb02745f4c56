"""Dividing a histogram's crowded cells, so that a narrow band of values in a wide range keeps its signal.

A cell's counts are exact, but do not say where in the cell the rows lie. The sample does. Each label's sampled
values are fitted with a density that is flat between a few steps, and the cell is divided at all labels' steps.
Sampled rows are counted where they lie, and the others are shared out by the density.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from mrclassify.block import Floats, Ints, Text, numbered
from mrclassify.summaries.histogram import Histogram

CROWDED_SHARE = 1 / 128  # of one label's rows
CROWDED_ROWS = 16
STEP_PRICE = 4  # a step among n values must add this, plus ln n, to their log likelihood
MARGIN = 1.5  # a dense stretch reaches so many of its average gaps beyond its outermost sampled value


@dataclass(frozen=True)
class Ranges:
    """Rows counted by label in ranges of values that do not overlap."""

    lows: Floats  # (ranges,), rising
    highs: Floats  # (ranges,), inclusive
    labels: Text  # (entries,), sorted by label and then place
    places: Ints  # (entries,): in lows and highs
    counts: Ints  # (entries,)

    @classmethod
    def of(cls, histogram: Histogram) -> Self:
        """A range for each cell of a canonical histogram, or several for a crowded one."""
        whole = cls(*histogram.bounds(), histogram.labels, histogram.places, histogram.counts)
        cells, sample = crowded_cells(histogram), histogram.sample
        if sample is None or not len(cells):
            return whole
        rates, order = sample.rates(), np.argsort(sample.values, kind="stable")
        values, counts = sample.values[order], sample.counts[order]
        codes = sample.labels.recode(numbered(histogram.labels.values))[order]
        divided = {}
        for cell in cells.tolist():
            low, high, entries = whole.lows[cell], whole.highs[cell], np.flatnonzero(whole.places == cell)
            inside = np.arange(np.searchsorted(values, low), np.searchsorted(values, high, "right"))
            labels, spreads = whole.labels.codes[entries], []
            for label, rows in zip(labels.tolist(), whole.counts[entries].tolist(), strict=True):
                own = inside[codes[inside] == label]
                spreads.append(_Spread(low, high, rows, values[own], counts[own], rates[label]))
            edges = np.unique(np.concatenate([spread.edges for spread in spreads]))
            if len(edges) > 2:
                divided[cell] = _divide(edges, Text(whole.labels.values, labels), spreads)
        return whole._replace_cells(divided) if divided else whole

    def _replace_cells(self, divided: dict[int, "Ranges"]) -> Self:
        kept, parts = ~np.isin(self.places, list(divided)), divided.values()
        lows = np.sort(np.concatenate([np.delete(self.lows, list(divided)), *(part.lows for part in parts)]))
        highs = np.sort(np.concatenate([np.delete(self.highs, list(divided)), *(part.highs for part in parts)]))
        places = np.searchsorted(
            lows, np.concatenate([self.lows[self.places[kept]], *(p.lows[p.places] for p in parts)])
        )
        codes = np.concatenate([self.labels.codes[kept], *(part.labels.codes for part in parts)])
        counts = np.concatenate([self.counts[kept], *(part.counts for part in parts)])
        order = np.lexsort((places, codes))
        used, places = np.unique(places[order], return_inverse=True)
        return type(self)(lows[used], highs[used], Text(self.labels.values, codes[order]), places, counts[order])


def crowded_cells(histogram: Histogram) -> Ints:
    """The places of the cells that hold much of some label, and are wide enough to hide a signal."""
    large = np.flatnonzero(histogram.counts >= CROWDED_ROWS)
    if not histogram.dropped or not len(large):
        return large[:0]
    crowded = large[histogram.counts[large] >= CROWDED_SHARE * histogram.sizes[histogram.labels.codes[large]]]
    cells = np.unique(histogram.places[crowded])
    return cells[histogram.values[cells] != 0]


class _Spread:
    """How one label's rows lie in one cell. `values` are its sampled ones there, rising, with their `counts`."""

    def __init__(self, low: float, high: float, rows: int, values: Floats, counts: Ints, rate: float) -> None:
        self._values, self._counts = values, counts
        self._unsampled = rows - int(counts.sum())
        self.edges = _widen_dense(np.array([low, *_find_steps(low, high, values), high]), values)
        # One imaginary value, spread over the whole cell, stands for those too few to have been sampled.
        weights = np.bincount(_places(self.edges, values), minlength=len(self.edges) - 1)
        self._below = np.append(0, np.cumsum(weights + np.diff(self.edges) / (high - low))) / (len(values) + 1)
        # Rows far beyond what the sample accounts for are copies of a few values that it missed.
        copies = counts.mean() if len(counts) else 1
        likely = (len(values) + 3 * len(values) ** 0.5 + 5) * copies / rate
        self._unexplained = max(self._unsampled - likely, 0)

    def counts_between(self, edges: Floats) -> Ints:
        """The rows between each pair of edges. Unexplained rows could be anywhere, so all parts get as many."""
        low, width = edges[0], edges[-1] - edges[0]  # as fractions of the cell, or a tiny cell's slopes would overflow
        shares = np.interp((edges - low) / width, (self.edges - low) / width, self._below)
        below = (self._unsampled - self._unexplained) * shares
        below += np.linspace(0, self._unexplained, len(edges))
        sampled = np.bincount(_places(edges, self._values), self._counts, len(edges) - 1)
        return (np.diff(np.rint(below)) + sampled).astype(np.int64)


def _divide(edges: Floats, labels: Text, spreads: list[_Spread]) -> Ranges:
    places, counts = [], []
    for spread in spreads:
        row = spread.counts_between(edges)
        places.append(np.flatnonzero(row))
        counts.append(row[places[-1]])
    lows = np.append(edges[0], np.nextafter(edges[1:-1], np.inf))
    labels = Text(labels.values, np.repeat(labels.codes, list(map(len, places))))
    return Ranges(lows, edges[1:], labels, np.concatenate(places), np.concatenate(counts))


def _places(edges: Floats, values: Floats) -> Ints:
    """Which pair of edges each value lies between. A value on an inner edge goes below it."""
    return np.searchsorted(edges[1:-1], values)


def _find_steps(low: float, high: float, values: Floats) -> list[float]:
    """The values, rising, at which the density of these distinct values clearly changes."""
    steps, pending = [], [(low, high, values[(low < values) & (values < high)])]
    while pending:
        low, high, values = pending.pop()
        if len(values) < 3:
            continue
        others, before = len(values) - 1, np.arange(len(values))
        gains = _log_likelihood(before, values - low) + _log_likelihood(others - before, high - values)
        gains -= _log_likelihood(others, high - low)
        best = int(np.round(gains, 6).argmax())  # rounded, so that every machine breaks a tie alike
        if gains[best] > STEP_PRICE + np.log(len(values)):
            steps.append(values[best])
            pending += [(low, values[best], values[:best]), (values[best], high, values[best + 1 :])]
    return sorted(steps)


def _log_likelihood(count: Ints | int, width: Floats | float) -> Floats:
    """That of so many values spread evenly over a width, up to a constant for each value."""
    return count * (np.log(np.maximum(count, 1)) - np.log(width))


def _widen_dense(edges: Floats, values: Floats) -> Floats:
    """Move each step into its sparser side, as a band's true edge lies beyond its outermost sampled value."""
    widths = np.diff(edges)
    inside = [np.count_nonzero((low < values) & (values < high)) for low, high in pairwise(edges)]
    gaps = widths / (np.array(inside) + 1)
    up, down = np.minimum(MARGIN * gaps[:-1], widths[1:] / 2), np.minimum(MARGIN * gaps[1:], widths[:-1] / 2)
    edges[1:-1] += np.where(gaps[:-1] < gaps[1:], up, -down)
    return np.unique(edges)
