"""Counting the rows that tie with a query's k-th nearest, without measuring them.

Any number of rows can tie: a query may share no word with them, or lie so far out that they are all equally far to
30 bits. If a pair's floor and ceiling lie within one tie, so does its exact distance.
"""

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints
from mrclassify.knn.index.shard import Shard
from mrclassify.knn.index.tile import Estimates
from mrclassify.summaries.neighbours import Neighbours, sort_keys, tie_bounds
from mrclassify.summaries.runs import changes

_ROUNDING = 2.0**-42  # more than that of an exact distance, which is added up pairwise, or of a cell's floor


def end_of_tie(ceilings: Floats) -> Floats:
    """The highest floor of a row that may tie with one within each ceiling. It is NaN for an infinite ceiling."""
    return tie_bounds(ceilings * (1 + _ROUNDING))[1] * (1 + _ROUNDING)


def surely_within(ties: Floats, shard: Shard) -> tuple[Floats, Floats]:
    """A pair ties with each of these distances if its floor and ceiling lie between the two bounds."""
    low, high = tie_bounds(ties)
    return np.where(low > shard.rows.distance.negligible, low * (1 + _ROUNDING), np.nan), high * (1 - _ROUNDING)


def take_crowds(estimates: Estimates, ties: Floats, shard: Shard, k: int, queries: int) -> Neighbours:
    """Count the rows that surely tie with each query's distance in `ties`, and set their scores to inf.

    The rows must be in order of label and id. If they have ids, the first k stay, to be named.
    """
    lowest, highest = estimates.scores_within(*surely_within(ties, shard))
    scores = estimates.scores.transpose(2, 0, 1).reshape(len(ties), -1)[:, : len(estimates.rows)]
    tied = (scores > lowest[:, None]) & (scores < highest[:, None])
    if shard.is_named:
        tied &= np.cumsum(tied, axis=1, dtype=np.int32) > k
    np.copyto(scores, np.inf, where=tied)
    return count_tied(tied, estimates.rows, sort_keys(estimates.queries, ties), shard, k, queries)


def count_tied(tied: NDArray[np.bool_], rows: Ints, keys: Ints, shard: Shard, k: int, queries: int) -> Neighbours:
    """Count rows, which are in order of label, under each key. tied: (keys, rows), or (1, rows) if all keys agree."""
    labels = shard.labels[rows]
    firsts = np.flatnonzero(changes(labels))

    def totals(amounts: NDArray) -> NDArray:
        plain = (amounts == 1).all()
        sums = np.add.reduceat(tied if plain else tied * amounts, firsts, axis=1, dtype=np.int32 if plain else None)
        return np.broadcast_to(sums, (len(keys), len(firsts)))

    counts = totals(shard.counts[rows])
    owners, runs = counts.nonzero()
    weights = None if shard.fractional is None else totals(shard.fractional[rows])[owners, runs].astype(np.float64)
    return Neighbours.of(k, queries, keys[owners], labels[firsts[runs]], counts[owners, runs], None, weights)
