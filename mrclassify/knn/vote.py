"""From each query's neighbours to its label."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.decision import LIKELIEST, Decision
from mrclassify.knn.distance import lengths
from mrclassify.summaries.neighbours import TIE_BITS, Neighbours
from mrclassify.summaries.runs import changes, chunks, stable_order, starts_of

WEIGHTS = ("uniform", "distance")

_CACHED_ENTRIES = 1 << 17

# Totals this close are tied. Weights by distance carry the rounding of the distances as well as of the sums.
_TOLERANCE = {"uniform": 2.0**-40, "distance": 2.0 ** (2 - TIE_BITS)}


class Poll(NamedTuple):
    """The vote of some queries, with one k."""

    winners: Ints  # (queries,), -1 for a query without neighbours
    owners: Ints  # (candidates,): the query of each
    labels: Ints  # (candidates,)
    votes: Floats  # (candidates,), perhaps 0


def vote(
    neighbours: Neighbours, k: int, classes: int, weights: str, metric: str, decision: Decision = LIKELIEST
) -> tuple[Ints, Floats]:
    """Count the votes. winners: (queries,), -1 for a query without neighbours. shares: (queries, classes)."""
    winners, shares = np.empty(len(neighbours), np.intp), np.zeros((len(neighbours), classes))
    for queries, (poll,) in polls(neighbours, [k], weights, metric, decision):
        winners[queries] = poll.winners
        shares[queries][poll.owners, poll.labels] = poll.votes / np.bincount(poll.owners, poll.votes)[poll.owners]
    return winners, shares


def polls(
    neighbours: Neighbours, rising_ks: Sequence[int], weights: str, metric: str, decision: Decision = LIKELIEST
) -> Iterator[tuple[slice, Iterator[Poll]]]:
    """Hold the vote for each chunk of queries, with each k in turn."""
    for queries, ballot in _ballots(neighbours, weights, metric):
        yield queries, map(partial(ballot.poll, decision), ballot.totals(rising_ks))


def _ballots(neighbours: Neighbours, weights: str, metric: str) -> Iterator[tuple[slice, _Ballot]]:
    """Make a ballot for each chunk of queries. Counting is twice as fast while the arrays fit the cache."""
    # Each take reads all the queries' sizes, so there are only a few dozen chunks at most.
    for queries in chunks(len(neighbours), 1, max(_CACHED_ENTRIES // max(neighbours.k, 1), len(neighbours) // 32)):
        yield queries, _Ballot(neighbours.take(queries), weights, metric)


class _Ballot:
    """The candidates: the labels among each query's neighbours, so that absent classes cost nothing."""

    def __init__(self, neighbours: Neighbours, weights: str, metric: str) -> None:
        owners = neighbours.owners
        pairs = owners * (int(neighbours.labels.max(initial=0)) + 1) + neighbours.labels
        order = stable_order(pairs)
        begins = changes(pairs[order])
        self._firsts = order[np.flatnonzero(begins)]  # (candidates,): the nearest entry of each
        self.owners, self.labels = owners[self._firsts], neighbours.labels[self._firsts]
        self._choices = np.empty_like(order)  # (entries,): the candidate that each votes for
        self._choices[order] = np.cumsum(begins) - 1
        self._entry_labels = np.append(neighbours.labels, np.intp(-1))  # the last is for a query without entries
        self._nearer, tied = neighbours.ranks()
        self._as_near = self._nearer + tied
        self._votes_per_place = neighbours.counts / tied
        if weights == "distance":
            self._votes_per_place *= _closeness(neighbours, metric)
        self._tolerance = _TOLERANCE[weights]
        self._queries = len(neighbours)

    def totals(self, rising_ks: Sequence[int]) -> Iterator[Floats]:
        """Total the votes (candidates,) for each k, adding to the last k's. Tied rows share the places left."""
        totals, counted = np.zeros(len(self.labels)), 0
        for k in rising_ks:
            new = np.flatnonzero((self._nearer < k) & (self._as_near > counted))
            places = np.minimum(self._as_near[new], k) - np.maximum(self._nearer[new], counted)
            totals = totals + np.bincount(self._choices[new], places * self._votes_per_place[new], len(totals))
            counted = k
            yield totals

    def poll(self, decision: Decision, totals: Floats) -> Poll:
        def share(label: int) -> Floats:
            own, whole = (
                np.bincount(self.owners, votes, self._queries) for votes in (totals * (self.labels == label), totals)
            )
            return own / whole

        return Poll(decision.winners(partial(self._leaders, totals), share), self.owners, self.labels, totals)

    def _leaders(self, totals: Floats, passed_over: int | None) -> Ints:
        """Choose each query's label. A tie goes to the first entry, as they are in order of distance and label."""
        if passed_over is not None:
            totals = totals * (self.labels != passed_over)
        most = np.zeros(self._queries)
        np.maximum.at(most, self.owners, totals)
        leaders = np.flatnonzero(totals >= (most * (1 - self._tolerance))[self.owners])
        entries = np.full(self._queries, len(self._choices))
        np.minimum.at(entries, self.owners[leaders], self._firsts[leaders])
        return self._entry_labels[entries]


def _closeness(neighbours: Neighbours, metric: str) -> Floats:
    """(entries,): 1 / distance, times the query's least distance, which leaves rows at 0 to vote alone."""
    distances = lengths(neighbours.distances, metric)
    least = distances[starts_of(neighbours.sizes)[neighbours.owners]]
    return np.divide(least, distances, out=np.ones_like(distances), where=distances > least)
