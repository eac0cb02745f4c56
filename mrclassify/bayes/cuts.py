"""Where to cut a numeric attribute into bins.

The rule is from Fayyad and Irani, "Multi-interval discretization of continuous-valued attributes for
classification learning" (1993): cut where the labels' entropy falls most, if that saves more than the cut
costs to describe, and then look at each side again.
"""

from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal, localcontext
from functools import cache

import numpy as np

from mrclassify.bayes.crowding import Ranges
from mrclassify.block import Amounts, Floats, Ints
from mrclassify.summaries.counts import as_counts, totals_by
from mrclassify.summaries.runs import changes, spans, starts_of

FEW_VALUES = 20  # up to so many, each value is its own bin
TIED = 1e-13  # costs this close, as a share of the largest, differ by rounding alone
LISTED_COUNTS = 1 << 17  # below this, looking up n ln n is quicker than computing it


def find_cuts(ranges: Ranges) -> Floats:
    lasts: Ints = np.arange(len(ranges.lows) - 1)
    if len(ranges.lows) > FEW_VALUES:
        labels, places = ranges.labels.codes.astype(np.intp), ranges.places.astype(np.intp)
        lasts = _by_entropy(labels, places, as_counts(ranges.counts))
    bounds = ranges.lows[lasts], ranges.highs[lasts], ranges.lows[lasts + 1]
    with localcontext(Context(28, ROUND_HALF_EVEN)):  # the calling program may have set another precision
        return np.array(list(map(_cut_after, *(side.tolist() for side in bounds))))


def _cut_after(low: float, high: float, following: float) -> float:
    """The cut midway between the range from `low` to `high` and the following one."""
    # In decimal, so that 0.4 lies on the cut between 0.1 and 0.7, and not just above it.
    middle = (Decimal(repr(high)) + Decimal(repr(following))) / 2
    if low < high:  # its last digits mean nothing: write 9983.99999, not 9983.999999999998
        slack = max(Decimal(following - high) / 100, Decimal(high - low) / 10**6 * (high > 0))
        middle = middle.quantize(Decimal(1).scaleb(slack.adjusted()), ROUND_FLOOR)
    return float(middle) if float(middle) < following else high


def _by_entropy(labels: Ints, places: Ints, counts: Amounts) -> Ints:
    """Find the last place below each cut. The arguments are (entries,), sorted by label and then place.

    Each round tries to cut every open interval at once. A run is one label's entries in one interval.
    """
    entries = _Entries(labels, places, counts)
    starts = np.flatnonzero(changes(labels))
    stops, owners = np.append(starts[1:], len(labels)), np.zeros(len(starts), np.intp)
    firsts, ends, found = np.array([0]), np.array([entries.width]), []
    while True:
        cuts, middles, pays = entries.best_cuts(firsts, ends, starts, stops, owners)
        found.append(cuts[pays])
        if not pays.any():
            return np.sort(np.concatenate(found))
        firsts, ends = np.append(firsts[pays], cuts[pays] + 1), np.append(cuts[pays] + 1, ends[pays])
        below = (np.cumsum(pays) - 1)[owners]
        starts, stops = np.append(starts, middles), np.append(middles, stops)
        kept = np.tile(pays[owners], 2) & (starts < stops)
        starts, stops, owners = starts[kept], stops[kept], np.append(below, below + len(found[-1]))[kept]


class _Entries:
    """Counts by (label, place), with the running totals from which any interval's are one subtraction away."""

    def __init__(self, labels: Ints, places: Ints, counts: Amounts) -> None:
        self.width, self._places = int(places.max()) + 1, places
        self._keys = labels * self.width + places
        self._before_entry = _running_totals(counts)
        self._before_place = _running_totals(totals_by(places, counts))
        is_listed = counts.dtype.kind != "f" and self._before_entry[-1] < LISTED_COUNTS
        self._xlogx = _listed_xlogx(int(self._before_entry[-1]).bit_length()).take if is_listed else _xlogx

    def best_cuts(
        self, firsts: Ints, ends: Ints, starts: Ints, stops: Ints, owners: Ints
    ) -> tuple[Ints, Ints, np.ndarray]:
        """Find each interval's best cut, each run's first entry above that cut, and which cuts pay.

        firsts, ends: (intervals,), in places. starts, stops: (runs,), in entries. owners: (runs,), their intervals.
        """
        cuts = self._cheapest(firsts, ends, starts, stops, owners)
        middles = np.searchsorted(self._keys, self._keys[starts] - self._places[starts] + cuts[owners], "right")

        # Measure each interval, its lower side and its upper side, as (3, intervals).
        low, middle, high = self._before_entry[starts], self._before_entry[middles], self._before_entry[stops]
        rows = np.concatenate([high - low, middle - low, high - middle])
        parts = (owners + len(firsts) * np.arange(3)[:, None]).ravel()
        sizes, terms, present = (
            np.bincount(parts, each).reshape(3, -1) for each in (rows, self._xlogx(rows), rows > 0)
        )
        costs, sizes = _xlogx(sizes) - terms, sizes + (sizes == 0)

        size, cost, classes = sizes[0], costs[0], present[0]
        price = np.log(np.maximum(size - 1, 1)) - classes * cost / size
        price += classes * np.log(3) + np.log1p(-2 * np.exp(-np.minimum(classes, 99) * np.log(3)))
        for side in costs[1:] + present[1:] * costs[1:] / sizes[1:]:
            price += side
        return cuts, middles, (cost > price) & (classes > 1) & (cuts + 1 < ends)

    def _cheapest(self, firsts: Ints, ends: Ints, starts: Ints, stops: Ints, owners: Ints) -> Ints:
        """Find the first place in each interval after which a cut leaves the least entropy.

        n rows cost n ln n, less c ln c for each label's c rows. An entry that crosses a moving cut changes only its
        own label's term, so the work grows with the entries, not with places x classes.
        """
        lengths, before, xlogx = stops - starts, self._before_entry, self._xlogx
        entries = spans(starts, lengths)
        passed = before[1:].take(entries)
        terms = xlogx(passed - before[starts].repeat(lengths)) + xlogx(before[stops].repeat(lengths) - passed)
        steps, heads = terms.copy(), starts_of(lengths)
        steps[1:] -= terms[:-1]
        steps[heads] = terms[heads] - xlogx(before[stops] - before[starts])

        widths, before = ends - firsts, self._before_place
        places, heads = spans(firsts, widths), starts_of(widths)
        passed = before[1:].take(places)
        costs = xlogx(passed - before[firsts].repeat(widths)) + xlogx(before[ends].repeat(widths) - passed)
        # Each interval's steps add up to 0, so one running total serves them all.
        costs -= np.cumsum(np.bincount(self._places.take(entries), steps, self.width).take(places))
        costs[heads + widths - 1] = np.inf
        least = np.minimum.reduceat(costs, heads) + TIED * xlogx(before[ends] - before[firsts]).sum()
        best = (costs <= least.repeat(widths)).nonzero()[0]
        return places[best[np.searchsorted(best, heads)]]


def _running_totals(counts: Amounts) -> Amounts:
    return np.concatenate([(0,), counts]).cumsum()


@cache
def _listed_xlogx(bits: int) -> Floats:
    return _xlogx(np.arange(1 << bits))


def _xlogx(counts: np.ndarray) -> Floats:
    terms = np.maximum(counts, 1e-300, dtype=np.float64)  # so that 0 ln 0 is as good as 0
    return np.multiply(terms, np.log(terms), out=terms)
