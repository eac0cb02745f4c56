"""Copies of one row, grouped so that the search measures the row once."""

from dataclasses import replace
from math import isqrt
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.bag import Bag
from mrclassify.block import Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.knn.distance import mismatches
from mrclassify.knn.points import Points
from mrclassify.summaries.runs import CACHED_CELLS, changes, chunks, run_sums, spans, starts_of, weighed_chunks


@frozen
class Copies:
    """Groups of equal points with equal labels. Equal points may fall in two groups, which costs only time."""

    members: Ints  # (points,): the points' numbers, group by group
    counts: Ints  # (groups,)

    @classmethod
    def among(cls, points: Points, labels: Ints) -> Self:
        # The low bits of each hash are replaced by the point's number, as a sort is much faster than an argsort.
        bits = len(points).bit_length()
        keys = _hashes(points, labels).view(np.int64)
        keys &= -1 << bits
        keys |= np.arange(len(points), dtype=np.int32)
        keys.sort()
        members, begins = (keys & ((1 << bits) - 1)).astype(np.int32), changes(keys >> bits)
        plain = replace(points, bags=())
        for chunk in chunks(len(points) - 1, points.columns):
            if not begins[1:][chunk].all():
                run = members[chunk.start : chunk.stop + 1]
                alike = plain.take(run)
                for table in alike.numbers, alike.categories, labels[run, None]:
                    begins[1:][chunk] |= mismatches(table[1:], table[:-1]) > 0
        for bag in points.bags:
            later = np.flatnonzero(~begins)
            begins[later] = _differ(bag, members[later - 1], members[later])
        edges = np.flatnonzero(np.append(begins, True)).astype(np.int32)
        return cls(members, edges[1:] - edges[:-1])

    def take(self, groups: Ints) -> Self:
        counts = self.counts[groups]
        return type(self)(self.members[spans(starts_of(self.counts)[groups], counts)], counts)

    @property
    def firsts(self) -> Ints:
        """(groups,): one point of each."""
        return self.members[starts_of(self.counts)]

    @property
    def groups(self) -> Ints:
        """(points,): the group that each is in."""
        groups = np.empty_like(self.members)
        groups[self.members] = np.repeat(np.arange(len(self.counts)), self.counts)
        return groups


def chance_of_a_copy(points: Points) -> float:
    """How likely two of the points are to be equal, estimated from a sample."""
    sample = points.sample(4 * isqrt(len(points)))
    _, counts = np.unique(_hashes(sample, np.zeros(len(sample), np.intp)), return_counts=True)
    return float(counts @ (counts - 1)) / max(len(sample), 1) ** 2


def _hashes(points: Points, labels: Ints) -> Floats:
    """(points,): a random weighted sum in which every column has about the same influence."""
    random = np.random.default_rng(0)
    hashes: NDArray = labels * random.random()
    for table in points.numbers, points.categories:
        if table.size:
            sizes = np.abs(table[:: len(table) // 64 + 1].astype(np.float64)).max(axis=0)
            weights = random.uniform(1, 2, len(sizes)) / np.where(sizes > 1e-300, sizes, 1)
            with np.errstate(over="ignore", invalid="ignore"):
                for chunk in chunks(len(table), len(sizes)):
                    hashes[chunk] += table[chunk] @ weights
    for bag in points.bags:
        assert bag.values is not None
        weights = random.uniform(1, 2, len(bag.terms))
        hashes += run_sums(weights.take(bag.codes) * bag.values, bag.sizes)
    return hashes


def _differ(bag: Bag, left: Ints, right: Ints) -> NDArray[np.bool_]:
    """Whether each pair of rows differs."""
    assert bag.values is not None
    sizes = bag.sizes
    differ, common = sizes[left] != sizes[right], np.minimum(sizes[left], sizes[right])
    for chunk in weighed_chunks(common, CACHED_CELLS):
        one, other = (spans(bag.starts[rows[chunk]], common[chunk]) for rows in (left, right))
        unequal = (bag.codes[one] != bag.codes[other]) | (bag.values[one] != bag.values[other])
        differ[chunk] |= run_sums(unequal, common[chunk])
    return differ
