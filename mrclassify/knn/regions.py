"""Cutting space into regions, so that rows which lie together are stored together.

Regions only decide where a row is kept and where a query looks first. What a query may skip is decided by
boxes.py, from the rows that a shard really holds. So rounding here, or a poor sample, cannot change an answer.
"""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Block, Ints
from mrclassify.frozen import frozen
from mrclassify.knn.boxes import RUN, measured_numbers
from mrclassify.knn.space import Space
from mrclassify.summaries.hashing import text_hashes
from mrclassify.summaries.runs import chunks

Coordinates = NDArray[np.float32]  # (rows, axes)

CATEGORY_AXES = 4
ROUNDS = 4  # of moving the centres
SAMPLED_PER_CENTRE = 64
_FARTHEST = 1e9  # so that sums of squares stay finite
_CHUNK_CELLS = 1 << 18


@frozen
class Regions:
    """A tree of cuts. The regions from `first` up to `stop` are parted by the cut before their middle one."""

    normals: Coordinates  # (regions - 1, axes)
    thresholds: NDArray[np.float32]  # (regions - 1,)

    @classmethod
    def of(cls, sample: Block, space: Space, count: int) -> Self:
        """Cut so that each region has an equal share of the sample. So a crowded place gets many regions."""
        points = coordinates(sample, space)
        regions = cls(np.zeros((count - 1, points.shape[1]), np.float32), np.zeros(count - 1, np.float32))
        waiting = [(points, 0, count)]
        while waiting:
            points, first, stop = waiting.pop()
            if stop - first > 1 and len(points) > 1:
                middle = (first + stop) // 2
                normal, threshold = _cut(points, (middle - first) / (stop - first))
                regions.normals[middle - 1], regions.thresholds[middle - 1] = normal, threshold
                beyond = np.vecdot(points, normal) > threshold
                waiting += [(points[~beyond], first, middle), (points[beyond], middle, stop)]
        return regions

    def __len__(self) -> int:
        return len(self.thresholds) + 1

    def locate(self, block: Block, space: Space) -> Ints:
        """Find each row's region. The result is (rows,)."""
        first, stop = np.zeros(len(block), np.intp), np.full(len(block), len(self))
        points = coordinates(block, space) if len(self) > 1 else np.empty((0, 0), np.float32)
        for rows in chunks(len(points), points.shape[1], _CHUNK_CELLS):
            for _ in range((len(self) - 1).bit_length()):
                middle = (first[rows] + stop[rows]) // 2  # which is `first` once one region is left
                beyond = np.vecdot(points[rows], self.normals.take(middle - 1, axis=0)) > self.thresholds[middle - 1]
                beyond |= middle == first[rows]
                first[rows], stop[rows] = np.where(beyond, middle, first[rows]), np.where(beyond, stop[rows], middle)
        return first


def clusters(block: Block, space: Space, most: int) -> Ints:
    """Group rows round a few centres. Unlike regions, these may differ in size, so stray rows get their own."""
    points = coordinates(block, space) if most > 1 else np.empty((len(block), 0), np.float32)
    if not points.size:
        return np.zeros(len(block), np.intp)
    groups = _round_centres(points, min(most, RUN))
    if most < RUN * RUN:
        return groups
    finer = groups * RUN  # each group becomes a run
    for own in (np.flatnonzero(groups == group) for group in np.flatnonzero(np.bincount(groups))):
        finer[own] += _round_centres(points.take(own, axis=0), RUN)
    return finer


def _round_centres(points: Coordinates, most: int) -> Ints:
    points -= points[:: len(points) // SAMPLED_PER_CENTRE + 1].mean(axis=0)
    sample = points[:: max(len(points) // (most * SAMPLED_PER_CENTRE), 1)]
    centres: list[Coordinates] = []
    gaps = np.full(len(sample), np.inf)
    while len(centres) < most and gaps.max() > 0:
        centres.append(centre := sample[gaps.argmax()])
        gaps = np.minimum(gaps, np.vecdot(sample - centre, sample - centre))
    means = np.array(centres)
    for _ in range(ROUNDS):
        members = (_nearest(sample, means) == np.arange(len(means))[:, None]).astype(np.float32)
        means = members @ sample / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return _nearest(points, means)


@np.errstate(over="ignore")
def coordinates(block: Block, space: Space) -> Coordinates:
    """Place rows so that squared distances are about the real ones. Each category lies at a corner of a small cube."""
    numbers, distance = measured_numbers(block, space)
    origin = np.zeros(1) if space.metric == "cosine" else np.nan_to_num(space.means)
    width = numbers.shape[1]
    points = np.empty((len(block), width + CATEGORY_AXES * len(block.categories)), np.float32)
    for rows in chunks(len(block), width):
        points[rows, :width] = np.clip((numbers[rows] - origin) * distance.scale, -_FARTHEST, _FARTHEST)
    corners = np.arange(1 << CATEGORY_AXES)[:, None] >> np.arange(CATEGORY_AXES) & 1
    for place, column in enumerate(block.categories):
        side = np.sqrt(2 / CATEGORY_AXES * (1 if space.weights is None else space.weights[place]))
        start, codes = width + CATEGORY_AXES * place, (text_hashes(column) % len(corners)).astype(np.intp)
        points[:, start : start + CATEGORY_AXES] = (corners * side).astype(np.float32).take(codes, axis=0)
    return points


def _cut(points: Coordinates, share: float) -> tuple[Coordinates, np.float32]:
    """Find a plane between two centres, moved along until this share of the points lies before it."""
    before = min(max(round(len(points) * share), 1), len(points) - 1)
    centred = points - points.mean(axis=0)
    normal = np.sqrt(np.abs(centred).mean(axis=0)) * np.cos(np.arange(points.shape[1], dtype=np.float32))
    for _ in range(ROUNDS):
        order = np.argpartition(centred @ normal, before)
        normal = centred[order[before:]].mean(axis=0) - centred[order[:before]].mean(axis=0)
    heights = np.sort(np.vecdot(points, normal))
    return normal, (heights[before - 1] + heights[before]) / 2


def _nearest(points: Coordinates, centres: Coordinates) -> Ints:
    halves = np.vecdot(centres, centres) / 2
    parts = chunks(len(points), len(centres), _CHUNK_CELLS)
    return np.concatenate([(points[rows] @ centres.T - halves).argmax(axis=1) for rows in parts])
