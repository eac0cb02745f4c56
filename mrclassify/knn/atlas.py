"""Which shard holds which part of space: all that a task needs in order to send a query to the right ones."""

from dataclasses import field
from functools import cached_property

import numpy as np

from mrclassify.block import Block, Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.knn.boxes import Boxes, Reaching
from mrclassify.knn.regions import Regions
from mrclassify.knn.space import Space

MOST_VISITED = 0.7  # of the other shards. Beyond this, finding out which to skip costs more than it saves


@frozen
class Atlas:
    regions: Regions
    homes: Ints  # (regions,): the shard that a query in each searches first
    boxes: dict[int | None, list[Boxes]]  # for each fold, round each shard's rows of the other folds
    skips: bool = True  # whether queries can skip enough shards. If not, they search them all at once

    _hulls: dict[int | None, tuple[Ints, Boxes]] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def shards(self) -> int:
        return len(next(iter(self.boxes.values())))

    def visits(self, queries: Block, reach: Floats, space: Space, home: int) -> dict[int, Ints]:
        """List, for each shard but their home, the queries that it could be within reach of. reach: (queries,)."""
        boxes = self.boxes[queries.fold]
        if queries.fold not in self._hulls:
            filled: Ints = np.flatnonzero(list(map(len, boxes)))
            self._hulls[queries.fold] = filled, Boxes.join([boxes[shard].hull() for shard in filled])
        filled, hulls = self._hulls[queries.fold]
        reached = Reaching(queries, reach, space).shards([boxes[shard] for shard in filled], hulls, filled != home)
        return {shard: own for shard, own in zip(filled.tolist(), reached, strict=True) if len(own)}
