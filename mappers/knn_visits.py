"""Send each query to the shard of its own region, or to every shard if none could be skipped."""

from collections.abc import Iterable, Iterator
from math import ceil
from zlib import crc32

import numpy as np

from mrclassify.block import Block, Ints, batches
from mrclassify.codec import Record
from mrclassify.frozen import frozen
from mrclassify.knn.atlas import Atlas
from mrclassify.knn.grid import LEAST_QUERIES
from mrclassify.knn.plan import Plan, unspelt
from mrclassify.knn.searcher import Searcher
from mrclassify.knn.visitors import Visitors

SHARD = "shard-"  # begins the keys that name a shard; the others name a piece of queries
BATCH_BYTES = 16 << 20


@frozen
class Voters:
    """What the vote needs of a piece of queries. It passes by the shards."""

    queries: Block
    blank: Ints


def set_out(blocks: Iterable[Block], atlas: Atlas, plan: Plan, workers: int) -> Iterator[Record]:
    """workers: how many tasks the queries of one fold should keep busy."""
    searchers: dict[int | None, Searcher] = {}  # of no rows: they only find which queries are blank
    for batch in batches(blocks, BATCH_BYTES):
        parts, fold = [], batch[0].fold
        if fold not in searchers:
            searchers[fold] = plan.searcher([unspelt(batch[0]).no_rows()], fold)
        for block in batch:
            for piece in plan.as_queries(block).records(plan.piece_rows):
                yield piece.key, Voters(piece.without_attributes(), searchers[fold].blank(piece))
                parts.append(Visitors.of(piece))
        visitors = Visitors.join(parts)
        if not atlas.skips:
            for shard in range(atlas.shards):
                yield from addressed(visitors, shard, workers / atlas.shards)
            continue
        homes = atlas.homes[atlas.regions.locate(visitors.queries, next(iter(plan.spaces.values())))]
        order, sizes = np.argsort(homes, kind="stable"), np.bincount(homes)
        for shard, own in enumerate(np.split(order, np.cumsum(sizes)[:-1])):
            if len(own):
                yield from addressed(visitors.take(own), shard, workers * len(own) / len(homes))


def addressed(visitors: Visitors, shard: int, tasks: float) -> Iterator[Record]:
    """Key queries by shard and fold. Those of a busy shard are shared among several tasks, which each read it."""
    groups, fold = ceil(tasks), visitors.queries.fold
    parts = visitors.records(min(groups, max(len(visitors) // LEAST_QUERIES, 1)))
    turn = crc32(visitors.queries.key.encode()) if len(visitors) >= LEAST_QUERIES else 0
    for group, part in enumerate(parts, turn):
        yield f"{SHARD}{shard:05d}-{fold or 0:03d}-{group % groups:05d}", part
