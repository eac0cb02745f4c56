"""Bounding boxes round a shard's rows. A query skips a shard if all its boxes lie beyond its k-th nearest row so far.

A bound leaves out text and sparse rows, which can only add to a distance.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Block, Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.knn.distance import Distance
from mrclassify.knn.index.cosine import Directions, between_directions
from mrclassify.knn.points import Points
from mrclassify.knn.space import Space
from mrclassify.summaries.hashing import text_hashes
from mrclassify.summaries.runs import chunks, stable_order

Masks = NDArray[np.uint64]

SLACK = 1 + 1e-6  # far more than rounding, or a tie, can move a distance
RUN = 16  # so many neighbouring boxes are first tried as one
_CHUNK_CELLS = 1 << 16
_LEAST_QUERIES = 64


def measured_numbers(block: Block, space: Space) -> tuple[NDArray, Distance]:
    """Get (rows, axes) and their distance, as a search measures them. Under cosine those are unit vectors."""
    numbers = space.placed(block.numbers)
    if space.metric != "cosine" or not len(space.scale):
        return numbers, Distance(space.scale, 1 if space.metric == "manhattan" else 2)
    with np.errstate(all="ignore"):
        points = Points(numbers, np.empty((len(block), 0), np.int8))
        units = Directions.of(points, space.scale, are_queries=block.is_query).take(slice(None))
    return units.numbers, between_directions(len(space.scale))


@frozen
class Boxes:
    low: Floats  # (boxes, axes)
    high: Floats  # (boxes, axes)
    masks: Masks  # (boxes, categorical columns): a bit is set, by its hash, for each category inside

    @classmethod
    def of(cls, rows: Block, space: Space, groups: Ints) -> Self:
        """Make a box round each group. An empty one repeats its neighbour's, to keep runs apart. groups: (rows,)."""
        numbers, bits = measured_numbers(rows, space)[0], _bits(rows)
        sizes = np.bincount(groups)
        members = [own for own in np.split(stable_order(groups), np.cumsum(sizes)) if len(own)]
        low, high = np.empty((2, len(members), numbers.shape[1]))
        masks = np.empty((len(members), bits.shape[1]), np.uint64)
        for box, own in enumerate(members):
            inside = numbers if len(own) == len(numbers) else numbers[own]
            low[box], high[box], masks[box] = inside.min(axis=0), inside.max(axis=0), np.bitwise_or.reduce(bits[own])
        places = np.maximum(np.cumsum(sizes > 0) - 1, 0)
        return cls(low[places], high[places], masks[places])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*((part.low, part.high, part.masks) for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.low)

    def take(self, boxes: Ints | slice) -> Self:
        return type(self)(self.low[boxes], self.high[boxes], self.masks[boxes])

    def hull(self) -> Self:
        """One box round all of these."""
        masks = np.bitwise_or.reduce(self.masks, keepdims=True)
        return type(self)(self.low.min(axis=0, keepdims=True), self.high.max(axis=0, keepdims=True), masks)


class Reaching:
    """Some queries, each with the distance beyond which no row can be among its nearest."""

    def __init__(self, queries: Block, reach: Floats, space: Space) -> None:
        numbers, self._distance = measured_numbers(queries, space)
        # Queries lie along the last axis, as NumPy is slow on short rows.
        self._numbers, self._bits = np.ascontiguousarray(numbers.T, np.float64), _bits(queries).T.copy()
        self._limits = reach * SLACK + 2 * self._distance.negligible + np.finfo(np.float64).tiny
        columns = len(queries.categories)
        self._penalties = np.ones(columns) if space.weights is None else space.weights[:columns]

    def shards(self, boxes: Sequence[Boxes], hulls: Boxes, wanted: NDArray[np.bool_]) -> list[Ints]:
        """List, for each wanted shard, the queries that may have a neighbour there. hulls: one for each shard."""
        numbers, bits = self._numbers, self._bits
        whole = Boxes(numbers.min(axis=1)[None], numbers.max(axis=1)[None], np.bitwise_or.reduce(bits, axis=1)[None])
        gaps = np.maximum(np.maximum(hulls.low - whole.high, whole.low - hulls.high), 0)
        apart = self._bounds(gaps.T, (hulls.masks & whole.masks).T)  # from the box round all the queries
        reached: list[Ints] = [np.empty(0, np.intp)] * len(boxes)
        possible = np.flatnonzero((apart <= self._limits.max()) & wanted)
        for some in (possible[run] for run in chunks(len(possible), 1, RUN)):
            near = np.flatnonzero(apart[some].min() <= self._limits)
            for shard, within in zip(some.tolist(), self._within(near, hulls.take(some)), strict=True):
                reached[shard] = near[within] if len(boxes[shard]) == 1 else self._reaching(near[within], boxes[shard])
        return reached

    def _reaching(self, queries: Ints, boxes: Boxes) -> Ints:
        """Keep the queries that reach any of these boxes."""
        if len(boxes) <= RUN or not len(queries):
            return queries[self._within(queries, boxes).any(axis=0)]
        runs = (boxes.take(slice(start, start + RUN)) for start in range(0, len(boxes), RUN))
        return np.unique(np.concatenate([self._reaching(self._reaching(queries, run.hull()), run) for run in runs]))

    def _within(self, queries: Ints, boxes: Boxes) -> NDArray[np.bool_]:
        """(boxes, queries): whether each is within reach."""
        low, high, masks = boxes.low[..., None], boxes.high[..., None], boxes.masks[..., None]
        within = np.empty((len(boxes), len(queries)), bool)
        for part in chunks(len(queries), 1, max(_CHUNK_CELLS // max(low.size + masks.size, 1), _LEAST_QUERIES)):
            own = queries[part]
            numbers = self._numbers.take(own, axis=1)
            gaps = np.maximum(numbers, low)
            np.minimum(gaps, high, out=gaps)
            gaps -= numbers
            within[:, part] = self._bounds(gaps, masks & self._bits.take(own, axis=1)) <= self._limits[own]
        return within

    @np.errstate(over="ignore")
    def _bounds(self, gaps: Floats, shared: Masks) -> Floats:
        """Add up along the last axis but one, which is the columns'."""
        gaps *= self._distance.scale[:, None]
        bounds = np.ones(gaps.shape[-2]) @ self._distance.terms(gaps)
        return bounds + self._penalties @ (shared == 0) if shared.size else bounds


def _bits(block: Block) -> Masks:
    bits = np.empty((len(block), len(block.categories)), np.uint64)
    for place, column in enumerate(block.categories):
        bits[:, place] = np.uint64(1) << (text_hashes(column) >> np.uint64(58))
    return bits
