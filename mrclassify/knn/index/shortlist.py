"""The pairs of a query and a row that may be neighbours.

Each pair is offered at most once, with a floor and a ceiling for its distance. A query's k-th lowest ceiling is
its *reach*: k rows are that near, so a row whose floor is higher cannot be a neighbour.

Why no neighbour is lost: floors and ceilings allow for every error that can be large beside the distance itself,
such as cancellation. Errors that are a small part of the distance are allowed for here, once. They are the rounding
of the exact distance and of the bounds (columns * 2**-53) and the width of a tie (2**-29), on the floor and on the
ceiling. Together they are below _MARGIN for up to 2**26 columns. Squares that underflow lose at most 2**-1074
each, which _UNDERFLOW covers.
"""

from __future__ import annotations

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.knn.index.shard import Shard
from mrclassify.knn.index.tile import Estimates, Pairs
from mrclassify.knn.points import Points
from mrclassify.summaries.neighbours import Neighbours, sort_keys, split_keys
from mrclassify.summaries.runs import starts_of

MOST_PAIRS = 1 << 20  # more than this are measured and counted at once, so that huge ties take no memory
_MARGIN = 2.0**-24
_UNDERFLOW = 2.0**-1022
_NO_PAIRS = Pairs(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0), np.empty(0))


class Shortlist:
    def __init__(self, shard: Shard, queries: Points, k: int) -> None:
        self.reach = np.full(len(queries), np.inf)
        self._shard, self._queries, self._k = shard, queries, k
        self._pairs, self._fresh = [_NO_PAIRS], 0
        self._found: list[Neighbours] = []

    def limit(self, queries: Ints, ceilings: Floats) -> None:
        """Note that each of these distinct queries has k rows within its ceiling."""
        widened = ceilings * (1 + _MARGIN) + (2 * self._shard.rows.distance.negligible + _UNDERFLOW)
        self.reach[queries] = np.minimum(self.reach[queries], widened)

    def add_estimates(self, estimates: Estimates) -> bool:
        """Keep the pairs within reach, or return False if the estimates are too imprecise to use."""
        places = self.admitted(estimates)
        reach = self.reach[estimates.queries]
        if len(places) > 2 * self._k * len(reach) and estimates.are_imprecise(places, reach):
            return False
        if len(places):
            self.offer(estimates.pairs(places, reach))
        return True

    def admitted(self, estimates: Estimates) -> Ints:
        """Find the stacks within reach. If they are many, first shrink the reach by these estimates."""
        reach = self.reach[estimates.queries]
        places = estimates.stacks_within(reach) if np.isfinite(reach[0]) else None
        if places is None or len(places) > 2 * self._k * len(reach):
            self.limit(estimates.queries, estimates.kth_ceilings(self._k))
            places = estimates.stacks_within(self.reach[estimates.queries])
        return places

    def measure(self, pairs: Pairs) -> None:
        """Keep the pairs whose exact distances are within reach. Their own bounds are too loose."""
        distances = self._distances(pairs.queries, pairs.rows)
        self.offer(self._within_reach(Pairs(pairs.queries, pairs.rows, distances, distances)))

    def accept(self, queries: Ints, rows: Ints) -> None:
        """Measure and count these (pairs,) at once."""
        self.count(self._shard.neighbours(self._k, len(self.reach), queries, rows, self._distances(queries, rows)))

    def count(self, found: Neighbours) -> None:
        self._found = [Neighbours.merge([*self._found, found])]

    def tighten(self) -> None:
        """Shrink each query's reach, and drop the pairs beyond it."""
        if not self._fresh:
            return
        pairs = Pairs.join(self._pairs)
        sizes = np.bincount(pairs.queries)
        keys = sort_keys(pairs.queries, np.abs(pairs.ceilings))
        keys.sort()
        self.limit(*split_keys(keys[starts_of(sizes)[sizes >= self._k] + (self._k - 1)]))
        pairs = self._within_reach(pairs)
        if len(pairs) > MOST_PAIRS:
            self.accept(pairs.queries, pairs.rows)
            pairs = _NO_PAIRS
        self._pairs, self._fresh = [pairs], 0

    def neighbours(self) -> Neighbours:
        self.tighten()
        pairs = self._pairs[0]
        if len(pairs) or not self._found:
            self.accept(pairs.queries, pairs.rows)
        return self._found[0]

    def offer(self, pairs: Pairs) -> None:
        self._pairs.append(pairs)
        self._fresh += len(pairs)
        if 2 * self._fresh > max(self._k * len(self.reach), len(self._pairs[0])):  # so sorting costs little per pair
            self.tighten()

    def _within_reach(self, pairs: Pairs) -> Pairs:
        return pairs.take((pairs.floors <= self.reach[pairs.queries]).nonzero()[0])

    def _distances(self, queries: Ints, rows: Ints) -> Floats:
        return self._shard.rows.distance.between(self._shard.rows.points, rows, self._queries, queries)
