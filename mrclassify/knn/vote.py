"""From each query's neighbours to its label."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.decision import LIKELIEST, Decision
from mrclassify.knn.distance import lengths
from mrclassify.summaries.neighbours import TIE_BITS, Neighbours
from mrclassify.summaries.runs import changes, chunks, stable_order, starts_of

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
        self._nearer, tied = neighbours.ranks()
        firsts = order[np.flatnonzero(begins)]
        # In order of their nearest rows, so that the candidates who have votes under any k come first.
        by_rank = stable_order(self._nearer[firsts])
        self._firsts = firsts[by_rank]  # (candidates,): the nearest entry of each
        self._ranks = self._nearer[self._firsts]
        self._owners, self._labels = owners[self._firsts], neighbours.labels[self._firsts]
        places = np.empty_like(by_rank)
        places[by_rank] = np.arange(len(by_rank))
        self._choices = np.empty_like(order)  # (entries,): the candidate that each votes for
        self._choices[order] = places[np.cumsum(begins) - 1]
        self._entry_labels = np.append(neighbours.labels, np.intp(-1))  # the last is for a query without entries
        self._as_near = self._nearer + tied
        self._votes_per_place = neighbours.amounts / tied
        if weights == "distance":
            self._votes_per_place *= _closeness(neighbours, metric)
        self._tolerance = _TOLERANCE[weights]
        self._queries = len(neighbours)

    def totals(self, rising_ks: Sequence[int]) -> Iterator[Floats]:
        """Total the votes of the candidates that each k reaches. Tied rows share the places left."""
        totals, counted = np.zeros(0), 0
        for k in rising_ks:
            new = np.flatnonzero((self._nearer < k) & (self._as_near > counted))
            places = np.minimum(self._as_near[new], k) - np.maximum(self._nearer[new], counted)
            votes, reached = places * self._votes_per_place[new], self._ranks.searchsorted(k)
            added = np.bincount(self._choices[new], votes, reached).astype(np.float64, copy=False)
            added[: len(totals)] += totals
            totals, counted = added, k
            yield totals

    def poll(self, decision: Decision, totals: Floats) -> Poll:
        owners, labels = self._owners[: len(totals)], self._labels[: len(totals)]
        if decision.factors:
            weighted = totals * np.take(decision.factors, labels)
            # Where every neighbour's class weighs nothing, they are all that there is to go by.
            totals = np.where(np.bincount(owners, weighted)[owners] > 0, weighted, totals)

        def likeliest(passed_over: int | None) -> Ints:
            return self._leaders(owners, totals if passed_over is None else totals * (labels != passed_over))

        def share(label: int) -> Floats:
            own, whole = (np.bincount(owners, votes, self._queries) for votes in (totals * (labels == label), totals))
            return own / whole

        return Poll(decision.winners(likeliest, share), owners, labels, totals)

    def _leaders(self, owners: Ints, totals: Floats) -> Ints:
        """Choose each query's label. A tie goes to the first entry, as they are in order of distance and label."""
        most = np.zeros(self._queries)
        np.maximum.at(most, owners, totals)
        leaders = np.flatnonzero(totals >= (most * (1 - self._tolerance))[owners])
        entries = np.full(self._queries, len(self._choices))
        np.minimum.at(entries, owners[leaders], self._firsts[leaders])
        return self._entry_labels[entries]


def _closeness(neighbours: Neighbours, metric: str) -> Floats:
    """(entries,): 1 / distance, times the query's least distance, which leaves rows at 0 to vote alone."""
    distances = lengths(neighbours.distances, metric)
    least = distances[starts_of(neighbours.sizes)[neighbours.owners]]
    return np.divide(least, distances, out=np.ones_like(distances), where=distances > least)
