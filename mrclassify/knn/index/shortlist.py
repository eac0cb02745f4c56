"""The pairs of a query and a row that may be neighbours.

Each pair is offered at most once, with a floor and a ceiling for its distance. A query's k-th lowest ceiling is
its *reach*: k rows are that near, so a row whose floor is higher cannot be a neighbour.

Why no neighbour is lost: floors and ceilings allow for every error that can be large beside the distance itself,
such as cancellation. Errors that are a small part of the distance are allowed for here, once. They are the rounding
of the exact distance and of the bounds (columns * 2**-53) and the width of a tie (2**-29), on the floor and on the
ceiling. Together they are below _MARGIN for up to 2**26 columns. Squares that underflow lose at most 2**-1074
each, which _UNDERFLOW covers.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints
from mrclassify.knn.index.crowds import count_tied, end_of_tie, surely_within, take_crowds
from mrclassify.knn.index.shard import Shard
from mrclassify.knn.index.tile import Estimates, Pairs
from mrclassify.knn.points import Points
from mrclassify.summaries.neighbours import Neighbours, sort_keys, split_keys
from mrclassify.summaries.runs import chunks, starts_of

MOST_PAIRS = 1 << 20  # more than this are measured and counted at once, so that huge ties take no memory
MOST_ENTRIES = 3 << 19  # in the answers to one batch
_MARGIN = 2.0**-24
_UNDERFLOW = 2.0**-1022
_NO_PAIRS = Pairs(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0), np.empty(0))


class TooManyEntriesError(Exception):
    """So many classes tie that these queries must be answered in smaller batches."""


class Shortlist:
    def __init__(self, shard: Shard, queries: Points, k: int) -> None:
        self.reach = np.full(len(queries), np.inf)
        self.shard, self._queries, self._k = shard, queries, k
        self._pairs, self._fresh = [_NO_PAIRS], 0
        self._found: list[Neighbours] = []
        self._entries = 0
        self._least_reach = 2 * shard.rows.distance.negligible + _UNDERFLOW
        self.widening = 1 + _MARGIN, self._least_reach  # what a ceiling is multiplied by, and what is then added

    def limit(self, queries: Ints, ceilings: Floats) -> None:
        """Note that each of these distinct queries has k rows within its ceiling."""
        widened = ceilings * (1 + _MARGIN) + self._least_reach
        self.reach[queries] = np.minimum(self.reach[queries], widened)

    def admitted(self, estimates: Estimates, most: float) -> tuple[Ints, NDArray[np.bool_]]:
        """Find the stacks within reach, and which queries are crowded: they have more of them than `most`.

        If the stacks are many, first shrink the reach by these estimates.
        """
        reach = self.reach[estimates.queries]
        places = estimates.stacks_within(reach) if np.isfinite(reach[0]) else None
        if places is None or len(places) > 2 * self._k * len(reach):
            self.limit(estimates.queries, estimates.kth_ceilings(self._k))
            places = estimates.stacks_within(self.reach[estimates.queries])
        return places, np.bincount(places % len(reach), minlength=len(reach)) > max(most, 2 * self._k)

    def add(self, estimates: Estimates, places: Ints, left_out: NDArray[np.bool_] | None = None) -> None:
        """Keep the pairs within reach in these stacks, except those of some queries."""
        if left_out is not None and left_out.any():
            places = places[~left_out[places % len(left_out)]]
        if len(places):
            self.offer(estimates.pairs(places, self.reach[estimates.queries]))

    def add_crowded(self, estimates: Estimates) -> None:
        """Count the rows that surely tie, and keep the others within reach. Rows are in order of label and id."""
        queries, ties = estimates.queries, np.abs(estimates.kth_ceilings(self._k))
        self.reach[queries] = np.fmin(self.reach[queries], end_of_tie(ties) + self._least_reach)
        # An earlier tile may have ended the reach at a nearer tie, which then lies just within it.
        ties = np.minimum(ties, self.reach[queries] * (1 - 2.0**-36))
        self.count(take_crowds(estimates, ties, self.shard, self._k, len(self.reach)))
        rest = replace(estimates)  # which finds the least of each stack again
        self.add(rest, rest.stacks_within(self.reach[queries]))

    def add_whole(self, queries: Ints, rows: Ints, floors: Floats, ceilings: Floats) -> Ints:
        """Count all these rows for each query whose bounds put them in one tie. Returns the other queries.

        The rows are in order of label and id. The first k are measured, to be named.
        """
        low, high = surely_within(ceilings, self.shard)
        whole, k = (floors > low) & (ceilings < high), self._k
        if len(rows) <= k or not whole.any():
            return queries
        for chunk in chunks(int(whole.sum()), int(self.shard.labels[rows].max()) + k, MOST_PAIRS):
            some, ties = queries[whole][chunk], ceilings[whole][chunk]
            self.limit(some, ties)
            self.accept(some.repeat(k), np.tile(rows[:k], len(some)))
            everyone = np.ones((1, len(rows) - k), bool)
            self.count(count_tied(everyone, rows[k:], sort_keys(some, ties), self.shard, k, len(self.reach)))
        return queries[~whole]

    def measure(self, pairs: Pairs) -> None:
        """Keep the pairs whose exact distances are within reach. Their own bounds are too loose."""
        distances = self._distances(pairs.queries, pairs.rows)
        self.offer(self._within_reach(Pairs(pairs.queries, pairs.rows, distances, distances)))

    def accept(self, queries: Ints, rows: Ints) -> None:
        """Measure and count these (pairs,) at once."""
        self.count(self.shard.neighbours(self._k, len(self.reach), queries, rows, self._distances(queries, rows)))

    def count(self, found: Neighbours) -> None:
        self._found.append(found)
        self._entries += len(found.labels) + len(found) // 4
        if self._entries > MOST_ENTRIES + len(found):
            self._found = [Neighbours.merge(self._found)]
            self._entries = len(self._found[0].labels)
            if self._entries > MOST_ENTRIES and len(found) > 1:
                raise TooManyEntriesError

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
        return Neighbours.merge(self._found)

    def offer(self, pairs: Pairs) -> None:
        self._pairs.append(pairs)
        self._fresh += len(pairs)
        if 2 * self._fresh > max(self._k * len(self.reach), len(self._pairs[0])):  # so sorting costs little per pair
            self.tighten()

    def _within_reach(self, pairs: Pairs) -> Pairs:
        return pairs.take((pairs.floors <= self.reach[pairs.queries]).nonzero()[0])

    def _distances(self, queries: Ints, rows: Ints) -> Floats:
        return self.shard.rows.distance.between(self.shard.rows.points, rows, self._queries, queries)
