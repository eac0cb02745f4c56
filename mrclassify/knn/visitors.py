"""Queries on their way from shard to shard, and the neighbours that come back. Both know their place in the input."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Self

import numpy as np

from mrclassify.block import RECORD_BYTES, Block, Floats, Ints, Text
from mrclassify.frozen import frozen
from mrclassify.summaries.neighbours import Neighbours
from mrclassify.summaries.runs import changes, chunks, run_sums, stable_order, starts_of


@frozen
class Answer:
    """What one shard found for some of a piece of queries."""

    places: Ints  # in the piece, rising
    size: int  # of the piece
    neighbours: Neighbours

    def spread(self) -> Neighbours:
        """The neighbours of the whole piece, with none for the queries that did not come."""
        found, sizes = self.neighbours, np.zeros((2, self.size), np.int32)
        sizes[0, self.places] = found.sizes
        if found.named:
            sizes[1, self.places] = found.named.sizes
        return replace(found, sizes=sizes[0], named=found.named and replace(found.named, sizes=sizes[1]))


@frozen
class Visitors:
    queries: Block
    pieces: Text  # (queries,): the key of the piece that each is voted on with
    places: Ints  # (queries, 2): its place in that piece, and the piece's size
    reach: Floats  # (queries,): no row beyond this is among its nearest

    @classmethod
    def of(cls, piece: Block) -> Self:
        size = len(piece)
        places = np.stack([np.arange(size, dtype=np.int32), np.full(size, size, np.int32)], axis=1)
        queries = replace(piece, ids=(), labels=None, groups=None, empty=None, weights=None)
        return cls(queries, Text([piece.key], np.zeros(size, np.int8)), places, np.full(size, np.inf))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        places, reach = np.concatenate([part.places for part in parts]), np.concatenate([part.reach for part in parts])
        return cls(Block.join([part.queries for part in parts]), Text.join([p.pieces for p in parts]), places, reach)

    def __len__(self) -> int:
        return len(self.reach)

    def take(self, rows: Ints | slice) -> Self:
        return type(self)(self.queries.take(rows), self.pieces.take(rows), self.places[rows], self.reach[rows])

    def records(self, least: int = 1) -> Iterator[Self]:
        """Cut into at least so many parts, small enough to shuffle."""
        size = min(RECORD_BYTES * len(self) // (self.queries.nbytes + 20 * len(self)), -(-len(self) // least))
        return map(self.take, chunks(len(self), 1, size)) if size < len(self) else iter([self])

    def in_order(self) -> Self:
        """Sort by piece, and by place within it."""
        keys = self.pieces.codes.astype(np.int64) << 32 | self.places[:, 0]
        return self.take(stable_order(keys)) if (keys[1:] < keys[:-1]).any() else self

    def answers(self, found: Neighbours, first: int) -> Iterator[tuple[str, Answer]]:
        """Key by piece the neighbours of the queries from `first` on, if any is within reach. They must be in order."""
        useful = np.flatnonzero(found.sizes)
        useful = useful[found.distances[starts_of(found.sizes)[useful]] <= self.reach[first + useful]]
        codes, found = self.pieces.codes[first + useful], found if len(useful) == len(found) else found.take(useful)
        for start, stop in pairwise([*np.flatnonzero(changes(codes)).tolist(), len(useful)]):
            places = self.places[first + useful[start:stop]]
            answer = Answer(places[:, 0], int(places[0, 1]), found.take(slice(start, stop)))
            yield self.pieces.values[codes[start]], answer


def reach_of(neighbours: Neighbours) -> Floats:
    """(queries,): the distance of each one's k-th nearest row, or inf if it has fewer."""
    filled = run_sums(neighbours.counts, neighbours.sizes) if neighbours.weights is None else neighbours.sizes
    full = np.flatnonzero(filled >= neighbours.k)
    reach = np.full(len(neighbours), np.inf)
    reach[full] = neighbours.distances[np.cumsum(neighbours.sizes)[full] - 1]
    return reach
