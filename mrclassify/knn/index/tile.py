"""Estimates of the distances from many queries to some rows, at the speed of a matrix product.

Rows x and queries q are measured from one of the tile's own rows and only then rounded to float32, so errors go
with the size of the tile and not with any offset. Write N(x) for the distance from that origin, n for the
number of columns and u for the unit roundoff, eps / 2. Each cell of x and q carries at most three roundings.

- Euclidean: d = N(q) + (N(x) - 2 x·q). The terms' sizes total at most 2 (N(x) + N(q)), as 2 |x·q| <= N(x) + N(q).
  Each carries at most seven roundings, and adding them in any order brings n more, or 2n to those of N(x). So the
  error is at most (3n + 15) u (N(x) + N(q)). By the triangle inequality, N(x) <= 2 N(q) + 2d.
- Manhattan: d = -sum(q) + (-sum(x) + 2 sum(max(x, q))). The sizes total at most 3 (N(x) + N(q)), so the error is at
  most (3n + 18) u (N(x) + N(q)), and N(x) <= N(q) + d.

Either way, with g = (4n + 24) u, an estimate is within 3g N(q) + 2g d of the distance d. The first part, the
*slack*, is known for each query, and no outlying row can spoil it. The spare roundings in g pay for
adding the categories' penalties, and for products of errors. Underflow costs at most `tiny` a column, which joins
the slack. A query for which a sum could overflow gets an infinite slack. Where slacks are too wide to be of use, the
search makes smaller tiles, or a float64 one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.knn.distance import Distance, Precision, Reals
from mrclassify.knn.points import Points
from mrclassify.summaries.runs import chunks

_MOST_LAYERS = 32


@frozen
class Pairs:
    """Queries and rows, with bounds on the distance between them. All are (pairs,)."""

    queries: Ints
    rows: Ints
    floors: Floats
    ceilings: Floats

    def __len__(self) -> int:
        return len(self.queries)

    def take(self, pairs: Ints) -> Pairs:
        return Pairs(self.queries[pairs], self.rows[pairs], self.floors[pairs], self.ceilings[pairs])

    @classmethod
    def join(cls, parts: list[Pairs]) -> Pairs:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass
class Estimates:
    """The estimate for a pair is its score plus its query's base. It is within slack + error * d of the distance d.

    Rows are stacked in layers. The least score of each stack takes one quick pass to find, and rules out nearly all.
    """

    rows: Ints
    queries: Ints
    scores: Reals  # (layers, stacks, queries), in any memory order
    bases: Floats  # (queries,)
    slacks: Floats  # (queries,)
    error: float

    def __post_init__(self) -> None:
        self._least = self.scores.min(axis=0)  # (stacks, queries)

    @property
    def stacks(self) -> int:
        return len(self._least)

    def any_within(self, reach: Floats) -> NDArray[np.bool_]:
        """(queries,): whether each has a floor within its reach."""
        return self._least.min(axis=0) <= self._limits(reach)

    def all(self) -> Floats:
        """Every estimate, as (rows, queries)."""
        return self.scores.reshape(-1, len(self.queries))[: len(self.rows)] + self.bases

    def stacks_within(self, reach: Floats) -> Ints:
        """The places in (stacks, queries) that hold a floor within the query's reach."""
        return (self._least <= self._limits(reach)).ravel().nonzero()[0]

    def pairs(self, places: Ints, reach: Floats) -> Pairs:
        """The pairs in these places whose floors are within reach."""
        stacks = places // len(self.queries)
        queries = places - stacks * len(self.queries)
        if self.scores.flags.c_contiguous:  # where take is faster than indexing
            scores = self.scores.reshape(len(self.scores), -1).take(places, axis=1)
        else:
            scores = np.ascontiguousarray(self.scores[:, stacks, queries])
        near = (scores <= self._limits(reach)[queries]).ravel().nonzero()[0]
        layers = near // max(len(places), 1)
        place = near - layers * len(places)
        queries, rows = queries[place], layers * len(self._least) + stacks[place]
        estimates, slacks = scores.take(near) + self.bases[queries], self.slacks[queries]
        floors, ceilings = (estimates - slacks) / (1 + self.error), (estimates + slacks) / (1 - self.error)
        return Pairs(self.queries[queries], self.rows[rows], floors, ceilings)

    def kth_ceilings(self, k: int) -> Floats:
        """(queries,): a distance within which each has k rows, or all the rows if that is inf."""
        if len(self._least) < k:
            return np.full(len(self.queries), np.inf)
        least = self._least.T.copy()
        least.sort()
        return (least[:, k - 1] + self.bases + self.slacks) / (1 - self.error)

    def scores_within(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """(queries,) each: a score between these two has its floor above `low` and its ceiling below `high`."""
        return low * (1 + self.error) + self.slacks - self.bases, high * (1 - self.error) - self.slacks - self.bases

    def are_blurred(self, reach: Floats) -> NDArray[np.bool_]:
        """(queries,): whether the tile is so much larger than each one's reach that the slack matters."""
        return (self.slacks * 256 >= reach) & (self.slacks > 2.0**-100)

    def _limits(self, reach: Floats) -> Reals:
        # Rounding keeps order, so a score below the limit is not above the rounded limit. Padding scores inf.
        limits = reach * (1 + self.error) + self.slacks - self.bases
        return np.minimum(limits, np.finfo(self.scores.dtype).max).astype(self.scores.dtype)


class Tile:
    """Some rows, prepared for estimates. Columns in which they all agree go into the bases, at no cost per pair."""

    def __init__(self, shard: Points, rows: Ints, distance: Distance, k: int, precision: Precision) -> None:
        """Build a tile of the shard's rows with these numbers."""
        is_run = rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all()
        points = shard.take(slice(rows[0], rows[-1] + 1) if is_run else rows)
        self.rows, self.precision, self._distance = rows, precision, distance
        self.layers = layers_for(len(rows), k)
        self.error = (4 * points.columns + 24) * float(np.finfo(precision).eps) / 2
        self._underflow = (points.columns + 8) * float(np.finfo(precision).tiny)
        self._origin = self._origin_for(points.numbers)
        gaps = distance.gaps(points.numbers, self._origin, precision)
        norms = distance.norms(gaps)
        self.radius = float(norms.max())  # the greatest N(x)
        self._safe_norm = float(np.finfo(precision).max) / 16 - self.radius
        self._varying = _varying_columns(gaps)
        self._prepare(self._narrowed(gaps), norms, len(rows) + -len(rows) % self.layers)
        self._shared = (points.categories == points.categories[0]).all(axis=0)
        self._shared_codes = points.categories[0, self._shared]
        self._codes = points.categories[:, ~self._shared]

    @property
    def nbytes(self) -> int:
        return self._table.nbytes + self._codes.nbytes

    @property
    def varying_share(self) -> float:
        """The share of the numeric columns that cost anything per pair."""
        return float(self._varying.mean())

    def estimates(self, batch: Points, queries: Ints) -> Estimates:
        """Estimate the distances to the batch's queries with these numbers."""
        points = batch.take(queries)
        gaps = self._distance.gaps(points.numbers, self._origin, self.precision)
        norms = self._distance.norms(gaps)
        slacks = norms * (3 * self.error) + self._underflow
        scores, bases = self._scores(gaps, norms, slacks)
        if len(self._shared_codes):
            bases += self._distance.of_categories(points.categories[:, self._shared], self._shared_codes, self._shared)
        if self._codes.size:
            scores[: len(self.rows)] += self._penalties(points.categories[:, ~self._shared])
        if not norms.max() < self._safe_norm:
            unsafe = ~(norms < self._safe_norm)
            scores[: len(self.rows), unsafe], scores[len(self.rows) :] = 0, np.inf
            bases[unsafe], slacks[unsafe] = 0, np.inf
        return Estimates(
            self.rows, queries, scores.reshape(self.layers, -1, len(queries)), bases, slacks, 2 * self.error
        )

    def bounds(self, batch: Points, queries: Ints) -> tuple[Floats, Floats]:
        """A floor and a ceiling for all the rows at once, by the triangle inequality. They are close only from afar."""
        points, power = batch.take(queries), self._distance.power
        lengths = self._distance.norms(self._distance.gaps(points.numbers, self._origin)) ** (1 / power)
        spread = 1.01 * (self.radius + self._underflow) ** (1 / power) + self.error * lengths
        return np.maximum(lengths - spread, 0) ** power, (lengths + spread) ** power + points.categories.shape[1]

    def _origin_for(self, numbers: NDArray) -> NDArray:
        return numbers[len(numbers) // 2].copy()

    def _prepare(self, gaps: Reals, norms: Floats, height: int) -> None:
        # The last column is the row's own part of the score.
        self._table: NDArray = np.empty((height, gaps.shape[1] + 1), self.precision)
        table, padding = self._table[: len(gaps)], self._table[len(gaps) :]
        if self._distance.power == 2:
            np.multiply(gaps, -2, out=table[:, :-1])
            table[:, -1] = norms
        else:
            table[:, :-1], table[:, -1] = gaps, -_sums(gaps)
        padding[:, :-1], padding[:, -1] = 0, np.inf

    def _scores(self, gaps: Reals, norms: Floats, slacks: Floats) -> tuple[Reals, Floats]:
        """Compute the numeric columns' scores, (rows, queries), and bases. Any further error is added to `slacks`."""
        return (self._euclidean if self._distance.power == 2 else self._manhattan)(gaps, norms)

    def _penalties(self, queries: Ints) -> NDArray:
        """(rows, queries), from the categorical columns in which the rows differ among themselves."""
        if self._distance.penalties is None:
            return _outer_sums(_differ, self._codes, queries, np.min_scalar_type(queries.shape[1]))
        weights = self._distance.penalties[~self._shared].astype(self.precision)
        return _outer_sums(_differ, self._codes, queries, weights.dtype, weights)

    def _narrowed(self, gaps: Reals) -> Reals:
        return gaps if self._varying.all() else gaps.compress(self._varying, axis=1)

    def _euclidean(self, gaps: Reals, norms: Floats) -> tuple[Reals, Floats]:
        factors = np.empty((len(gaps), self._table.shape[1]), self.precision)
        factors[:, :-1], factors[:, -1] = self._narrowed(gaps), 1
        # NumPy keeps a product over one column away from BLAS, and is slow at it.
        scores = self._table @ factors.T if factors.shape[1] > 1 else self._table.repeat(len(gaps), axis=1)
        return scores, norms.copy()

    def _manhattan(self, gaps: Reals, norms: Floats) -> tuple[Reals, Floats]:
        # A maximum takes one pass, where a difference and its size take two.
        varying = self._narrowed(gaps)
        scores = _outer_sums(np.maximum, self._table[:, :-1], varying, gaps.dtype)
        scores *= 2
        scores += self._table[:, -1:]
        return scores, self._distance.norms(gaps[:, ~self._varying]) - _sums(varying)


def layers_for(rows: int, k: int) -> int:
    return min(max(isqrt(rows // k), 1), _MOST_LAYERS)


def _varying_columns(gaps: Reals) -> NDArray[np.bool_]:
    """Find which columns vary. If a sample shows that nearly all do, say all: selecting them would not pay."""
    if np.count_nonzero(gaps[:: len(gaps) // 16 + 1].any(axis=0)) >= 0.85 * gaps.shape[1]:
        return np.ones(gaps.shape[1], bool)
    return np.ones(len(gaps), gaps.dtype) @ np.abs(gaps) != 0


def _sums(gaps: Reals) -> Reals:
    return gaps @ np.ones(gaps.shape[1], gaps.dtype)


def _differ(left: Ints, right: Ints) -> Ints:
    return (left != right).view(np.uint8)


def _outer_sums(
    term: Callable[..., NDArray], rows: NDArray, queries: NDArray, dtype: np.dtype, weights: Reals | None = None
) -> NDArray:
    """(rows, queries): for each pair, the sum over columns of term(row's cell, query's cell), times any weight."""
    sums = np.zeros((len(rows), len(queries)), dtype)
    if 4 * len(queries) <= rows.shape[1]:  # Python takes the shorter loop
        for chunk in chunks(len(rows), rows.shape[1] * dtype.itemsize, 1 << 18):
            for place, query in enumerate(queries):
                terms = term(rows[chunk], query)
                sums[chunk, place] = np.einsum("ij->i", terms, dtype=dtype) if weights is None else terms @ weights
        return sums
    query_columns = np.ascontiguousarray(queries.T)
    for chunk in chunks(len(rows), len(queries) * dtype.itemsize, 1 << 18):
        part = sums[chunk]
        for column, cells in enumerate(zip(rows[chunk].T[:, :, None], query_columns, strict=True)):
            part += term(*cells) if weights is None else term(*cells) * weights[column]
    return sums
