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
from mrclassify.knn.points import Points
from mrclassify.knn.shard import Shard
from mrclassify.knn.tile import Estimates, Pairs
from mrclassify.summaries.neighbours import Neighbours, sort_keys, split_keys, starts_of

MOST_PAIRS = 1 << 20  # more than this are measured and counted at once, so that huge ties take no memory
_MARGIN = 2.0**-24
_UNDERFLOW = 2.0**-1022
_NO_PAIRS = Pairs(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0), np.empty(0))


class Shortlist:
    CROWD = 2  # so many times k pairs for each query make it worth drawing in the reach

    def __init__(self, shard: Shard, queries: Points, k: int) -> None:
        self.reach = np.full(len(queries), np.inf)
        self._shard, self._queries, self._k = shard, queries, k
        self._pairs, self._fresh = [_NO_PAIRS], 0
        self._found: list[Neighbours] = []

    def sift(self, estimates: Estimates) -> bool:
        """Keep the pairs within reach, or return False if the estimates are too vague to be of use."""
        reach = self.reach[estimates.queries]
        places = estimates.stacks_within(reach)
        if len(places) > self.CROWD * self._k * len(reach) or np.isinf(reach[0]):
            self._draw_in_by_tile(estimates)
            reach = self.reach[estimates.queries]
            places = estimates.stacks_within(reach)
            if estimates.are_vague(places, reach):
                return False
        if len(places):
            self._pairs.append(self._pairs_within(estimates, places, reach))
            self._fresh += len(self._pairs[-1])
            if self._fresh > min(self.CROWD * self._k * len(self.reach) // 2, MOST_PAIRS):
                self.tighten()
        return True

    def tighten(self) -> None:
        """Draw in each query's reach, and drop the pairs beyond it."""
        if self._fresh:
            pairs = Pairs.join(self._pairs)
            self._draw_in(pairs)
            self._pairs, self._fresh = [pairs.take((pairs.floors <= self.reach[pairs.queries]).nonzero()[0])], 0
            if len(self._pairs[0]) > MOST_PAIRS:
                self._count()

    def neighbours(self) -> Neighbours:
        self.tighten()
        self._count()
        return self._found[0]

    def _count(self) -> None:
        (pairs,) = self._pairs
        found = self._shard.neighbours(self._k, len(self.reach), pairs.queries, pairs.rows, self._distances(pairs))
        self._pairs, self._found = [_NO_PAIRS], [Neighbours.merge([*self._found, found])]

    def _pairs_within(self, estimates: Estimates, places: Ints, reach: Floats) -> Pairs:
        return estimates.pairs(places, reach)

    def _distances(self, pairs: Pairs) -> Floats:
        return self._shard.distance.between(self._shard.rows, pairs.rows, self._queries, pairs.queries)

    def _draw_in_by_tile(self, estimates: Estimates) -> None:
        self._limit(estimates.queries, estimates.kth_ceilings(self._k))

    def _draw_in(self, pairs: Pairs) -> None:
        self._limit(*kth_least(pairs.queries, pairs.ceilings, self._k))

    def _limit(self, queries: Ints, ceilings: Floats) -> None:
        """Note that each of these distinct queries has k rows within its ceiling."""
        widened = ceilings * (1 + _MARGIN) + (2 * self._shard.distance.negligible + _UNDERFLOW)
        self.reach[queries] = np.minimum(self.reach[queries], self._highest_floors(queries, widened))

    def _highest_floors(self, queries: Ints, distances: Floats) -> Floats:
        """The highest floor that a row can have if it is this near."""
        return distances


def kth_least(queries: Ints, distances: Floats, k: int) -> tuple[Ints, Floats]:
    """The queries that have k pairs, and the k-th least distance of each, rounded as for ties."""
    sizes = np.bincount(queries)
    keys = sort_keys(queries, np.abs(distances))
    keys.sort()
    return split_keys(keys[starts_of(sizes)[sizes >= k] + (k - 1)])
