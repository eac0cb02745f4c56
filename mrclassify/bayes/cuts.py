"""Where to cut a numeric attribute into bins.

The rule is from Fayyad and Irani, "Multi-interval discretization of continuous-valued attributes for
classification learning" (1993): cut where the labels' entropy falls most, if that saves more than the cut
costs to describe, and then look at each side again.
"""

from decimal import Decimal

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.summaries.histogram import Histogram

FEW_VALUES = 20  # up to so many, each value is its own bin
TIED = 1e-13  # costs this close, as a share of the largest, differ by rounding alone


def find_cuts(histogram: Histogram) -> Floats:
    """The histogram must be in canonical form."""
    values = histogram.values
    lasts: Ints = np.arange(len(values) - 1)
    if len(values) > FEW_VALUES:
        labels, places = histogram.labels.codes.astype(np.intp), histogram.places.astype(np.intp)
        lasts = _by_entropy(labels, places, histogram.counts.astype(np.float64))
    return np.array(list(map(_midway, values[lasts].tolist(), values[lasts + 1].tolist())))


def _midway(low: float, high: float) -> float:
    # In decimal, so that 0.4 lies on the cut between 0.1 and 0.7, and not just above it.
    middle = float((Decimal(repr(low)) + Decimal(repr(high))) / 2)
    return middle if middle < high else low


def _by_entropy(labels: Ints, places: Ints, counts: Floats) -> Ints:
    """The last place below each cut. The arguments are (cells,), sorted by label and then place.

    Each round tries to cut every open interval at once.
    """
    ends = np.zeros(places.max() + 1, bool)
    while len(places):
        intervals = np.cumsum(ends) - ends
        lasts = _best_cuts(labels, places, counts, intervals)
        ends[lasts] = True
        still_open = np.isin(intervals, intervals[lasts], kind="table")[places]
        labels, places, counts = labels[still_open], places[still_open], counts[still_open]
    return np.flatnonzero(ends)


def _best_cuts(labels: Ints, places: Ints, counts: Floats, intervals: Ints) -> Ints:
    """The cuts that pay, at most one an interval. intervals: (places,), the interval that each lies in.

    n rows cost n ln n, less c ln c for each label's c rows. A cell that crosses a moving cut changes only its
    own label's term, so the work follows the cells, not places x classes.
    """
    owners = intervals[places]
    starts = np.flatnonzero(np.diff(labels * len(intervals) + owners, prepend=-1))
    lengths = np.diff(starts, append=len(counts))
    label_sizes = np.add.reduceat(counts, starts)
    passed = _running(counts, starts, lengths)
    ahead = np.repeat(label_sizes, lengths) - passed

    firsts = np.flatnonzero(np.diff(intervals, prepend=-1))
    widths = np.diff(firsts, append=len(intervals))

    def swept(cells: Ints | slice, changes: Floats | None) -> np.ndarray:
        return _running(np.bincount(places[cells], changes, len(intervals)), firsts, widths)

    def whole(terms: Floats | None) -> np.ndarray:
        return np.bincount(owners[starts], terms, len(firsts))

    every = slice(None)
    size, terms, classes = whole(label_sizes), whole(_xlogx(label_sizes)), whole(None)
    below = swept(every, counts)
    above = size[intervals] - below
    cost_below = _xlogx(below) - swept(every, _xlogx(passed) - _xlogx(passed - counts))
    cost_above = _xlogx(above) - terms[intervals] - swept(every, _xlogx(ahead) - _xlogx(ahead + counts))
    costs = np.where(above > 0, cost_below + cost_above, np.inf)

    least = np.minimum.reduceat(costs, firsts) + TIED * _xlogx(size).sum()
    candidates = np.flatnonzero((costs <= least[intervals]) & (above > 0))
    cut, first = np.unique(intervals[candidates], return_index=True)
    at = candidates[first]

    size, classes, cost = size[cut], classes[cut], _xlogx(size[cut]) - terms[cut]
    classes_below, classes_above = swept(starts, None)[at], classes - swept(starts + lengths - 1, None)[at]
    price = np.log(size - 1) + classes * np.log(3) + np.log1p(-2 * np.exp(-np.minimum(classes, 99) * np.log(3)))
    price += classes_below * cost_below[at] / below[at] + classes_above * cost_above[at] / above[at]
    price -= classes * cost / size
    return at[(cost - costs[at] > price) & (classes > 1)]


def _running(terms: np.ndarray, starts: Ints, lengths: Ints) -> Floats:
    """Running totals that begin again at each start."""
    totals = np.cumsum(terms)
    return totals - np.repeat(totals[starts] - terms[starts], lengths)


def _xlogx(counts: Floats) -> Floats:
    return counts * np.log(np.maximum(counts, 1))
