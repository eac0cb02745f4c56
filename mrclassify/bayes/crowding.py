"""Dividing a histogram's crowded cells, so that a narrow band of values in a wide range keeps its signal.

A cell's counts are exact, but do not say where in the cell the rows lie. The sample does. Each label's sampled
values are fitted with a density that is flat between a few steps, and the cell is divided at all labels' steps.
Sampled rows are counted where they lie, and the others are shared out by the density.
"""

from itertools import pairwise
from typing import Self

import numpy as np

from mrclassify.block import Amounts, Floats, Ints, Text, numbered
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import as_counts
from mrclassify.summaries.histogram import Histogram

CROWDED_SHARE = 1 / 128  # of one label's rows
CROWDED_ROWS = 16
MIN_SAMPLED = 4  # values of one label; a cell with fewer is usually crowded by copies of one number
COPIES_LEAP = 4  # values with so many times the copies of all the rest are a group of their own
STEP_PRICE = 4  # a step among n values must add this, plus ln n, to their log likelihood
KNOWN_STEP_PRICE = 1  # the same for one of n steps that other labels have
MARGIN = 1.5  # a dense stretch reaches at least so many of its average gaps beyond its outermost sampled value


@frozen
class Ranges:
    """Rows counted by label in ranges of values that do not overlap."""

    lows: Floats  # (ranges,), rising
    highs: Floats  # (ranges,), inclusive
    labels: Text  # (entries,); `of` sorts them by label and then place
    places: Ints  # (entries,): in lows and highs
    counts: Amounts  # (entries,)

    @classmethod
    def of(cls, histogram: Histogram) -> Self:
        """A range for each cell of a canonical histogram, or several for a crowded one."""
        whole = cls(*histogram.bounds(), histogram.labels, histogram.places, histogram.counts)
        cells, sample = crowded_cells(histogram), histogram.sample
        if sample is None or not len(cells):
            return whole
        rates, order = sample.rates(), np.argsort(sample.values)
        values, counts = sample.values[order], sample.counts[order]
        codes = sample.labels.recode(numbered(histogram.labels.values))[order]
        starts, stops = np.searchsorted(values, whole.lows[cells]), np.searchsorted(values, whole.highs[cells], "right")
        divided, grain = {}, _grain(np.append(whole.counts, counts))
        for cell, inside in zip(cells.tolist(), map(np.arange, starts, stops), strict=True):
            if np.bincount(codes[inside]).max(initial=0) < MIN_SAMPLED:
                continue
            entries = np.flatnonzero(whole.places == cell)
            groups = [
                _Group(label, values[own], counts[own], rows, rates[label], grain)
                for label, total in zip(whole.labels.codes[entries], whole.counts[entries].tolist(), strict=True)
                for own, rows in _by_copies(inside[codes[inside] == label], counts, total, rates[label], grain)
            ]
            edges, spreads = _fit(np.array([whole.lows[cell], whole.highs[cell]]), groups)
            if len(edges) > 2:
                divided[cell] = _divide(edges, whole.labels.values, spreads)
        return whole._replace_cells(divided) if divided else whole

    def _replace_cells(self, divided: dict[int, Ranges]) -> Self:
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


def _grain(counts: Amounts) -> float:
    """The largest power of two, up to 1, that divides every count. Sharing rows out in these keeps totals exact."""
    grain = 1.0
    while (counts % grain).any():
        grain /= 2
    return grain


def _by_copies(own: Ints, counts: Amounts, rows: float, rate: float, grain: float) -> list[tuple[Ints, float]]:
    """Separate a label's much repeated values in a cell from its others, and share its rows between the two groups.

    own: the places of those values in `counts`. Fitted together, a stray value would weigh as much as one in a crowd.
    """
    copies = np.unique(counts[own])
    leaps = copies[1:] / copies[:-1]
    if leaps.max(initial=0) < COPIES_LEAP:
        return [(own, rows)]
    repeated = counts[own] > copies[leaps.argmax()]
    strays = min(counts[own[~repeated]].sum() / rate // grain * grain, rows - counts[own[repeated]].sum().item())
    return [(own[~repeated], strays), (own[repeated], rows - strays)]


@frozen
class _Group:
    """Some of one label's rows in one cell."""

    label: int
    values: Floats  # the sampled ones, rising
    counts: Amounts  # the rows of each
    rows: float  # sampled or not
    rate: float  # the share of values sampled
    grain: float  # see `_grain`


class _Spread:
    """How a group's rows lie in its cell."""

    def __init__(self, known: Floats, group: _Group) -> None:
        """known: the cell's bounds, with other groups' steps between them."""
        self.group, values, sampled = group, group.values, group.counts.sum().item()
        self._unsampled, copies = group.rows - sampled, sampled / len(values) if sampled else 1
        # The more rows that one missed value would take with it, the wider the margin.
        margin = max(MARGIN, np.log(copies) * (1 - group.rate) / 2)
        self.edges = _widen_dense(_find_edges(known, values), known, values, margin)
        # One imaginary row, spread over the whole cell, stands for the values too few to have been sampled.
        weights = np.bincount(_places(self.edges, values), minlength=len(self.edges) - 1) * copies
        self._below = np.append(0, np.cumsum(weights + np.diff(self.edges) / np.ptp(known))) / (sampled + 1)
        # Rows far beyond what the sample accounts for are copies of a few values that it missed.
        likely = (len(values) + 3 * len(values) ** 0.5 + 5) * copies / group.rate
        self._unexplained = max(self._unsampled - likely, 0)

    def counts_between(self, edges: Floats) -> Amounts:
        """The rows between each pair of edges. Unexplained rows could be anywhere, so all parts get as many."""
        low, width = edges[0], edges[-1] - edges[0]  # as fractions of the cell, or a tiny cell's slopes would overflow
        shares = np.interp((edges - low) / width, (self.edges - low) / width, self._below)
        below = (self._unsampled - self._unexplained) * shares
        below += np.linspace(0, self._unexplained, len(edges))
        below = np.append(np.minimum(below[:-1], self._unsampled), self._unsampled)  # whatever the rounding
        sampled = np.bincount(_places(edges, self.group.values), self.group.counts, len(edges) - 1)
        return as_counts(np.diff(np.rint(below / self.group.grain)) * self.group.grain + sampled)


def _fit(bounds: Floats, groups: list[_Group]) -> tuple[Floats, list[_Spread]]:
    """Find all the groups' edges in a cell, and how each group is spread."""
    edges, spreads = bounds, []
    # A shared step is left to the group that places it most precisely, or has the most rows at stake.
    for group in sorted(groups, key=lambda group: (1 - group.rate) / max(len(group.values) * group.rows, 1)):
        spreads.append(_Spread(edges, group))
        edges = np.union1d(edges, spreads[-1].edges)
    if len(edges) > 2:  # a step that was too faint for an early group may be one that a later group found
        spreads = [max(first, _Spread(edges, first.group), key=lambda fit: len(fit.edges)) for first in spreads]
    return np.unique(np.concatenate([spread.edges for spread in spreads])), spreads


def _divide(edges: Floats, names: list[str], spreads: list[_Spread]) -> Ranges:
    places, counts = [], []
    for spread in spreads:
        row = spread.counts_between(edges)
        places.append(np.flatnonzero(row))
        counts.append(row[places[-1]])
    lows = np.append(edges[0], np.nextafter(edges[1:-1], np.inf))
    labels = Text(names, np.repeat([spread.group.label for spread in spreads], list(map(len, places))))
    return Ranges(lows, edges[1:], labels, np.concatenate(places), np.concatenate(counts))


def _places(edges: Floats, values: Floats) -> Ints:
    """Which pair of edges each value lies between. A value on an inner edge goes below it."""
    return np.searchsorted(edges[1:-1], values)


def _find_edges(known: Floats, values: Floats) -> Floats:
    """Find the cell's bounds, and the points between where the density of these distinct values clearly changes."""
    edges, pending = [known[0], known[-1]], [(known[0], known[-1])]
    while pending and len(values):
        low, high = pending.pop()
        inside, shared = (points[(low < points) & (points < high)] for points in (values, known))
        if not len(inside):
            continue
        steps = np.append(shared, inside)
        below, above = np.searchsorted(inside, steps), len(inside) - np.searchsorted(inside, steps, "right")
        gains = _log_likelihood(below, steps - low) + _log_likelihood(above, high - steps)
        gains -= _log_likelihood(below + above, high - low)
        gains[: len(shared)] -= KNOWN_STEP_PRICE + np.log(len(shared) or 1)
        gains[len(shared) :] -= STEP_PRICE + np.log(len(inside))
        best = int(np.round(gains, 6).argmax())  # rounded, so that every machine breaks a tie alike
        if gains[best] > 0:
            edges.append(steps[best])
            pending += [(low, steps[best]), (steps[best], high)]
    return np.sort(edges)


def _log_likelihood(count: Ints, width: Floats | float) -> Floats:
    """That of so many values spread evenly over a width, up to a constant for each value."""
    return count * (np.log(np.maximum(count, 1)) - np.log(width))


def _widen_dense(edges: Floats, known: Floats, values: Floats, margin: float) -> Floats:
    """Move each new step into its sparser side, as a band's true edge lies beyond its outermost sampled value."""
    widths = np.diff(edges)
    inside = [np.count_nonzero((low < values) & (values < high)) for low, high in pairwise(edges)]
    gaps = widths / (np.array(inside) + 1)
    up, down = np.minimum(margin * gaps[:-1], widths[1:] / 2), np.minimum(margin * gaps[1:], widths[:-1] / 2)
    edges[1:-1] += np.where(gaps[:-1] < gaps[1:], up, -down) * ~np.isin(edges[1:-1], known)
    return np.unique(edges)
