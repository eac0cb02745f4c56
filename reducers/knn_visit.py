"""Search a stored shard for the queries that were sent to it, and send them on to the shards within their reach."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from mrclassify.block import gathered
from mrclassify.codec import Record
from mrclassify.knn.atlas import Atlas
from mrclassify.knn.found import Found
from mrclassify.knn.plan import Plan
from mrclassify.knn.visitors import Answer, Visitors, reach_of
from mrclassify.mappers.knn_visits import SHARD, Voters, addressed
from mrclassify.reducers.knn_join import BATCH_BYTES, BATCH_NEIGHBOURS
from mrclassify.stored.shards import Folder, StoredFile
from mrclassify.summaries.merging import Pile
from mrclassify.summaries.neighbours import Neighbours


def visit(
    key: str,
    parts: Iterable[Any],
    plan: Plan,
    folder: Folder,
    files: list[StoredFile],
    atlas: Atlas | None = None,
    workers: int = 1,
) -> Iterator[Record]:
    """atlas: given if this is the queries' first shard. Records that are bound for the vote pass through."""
    if not key.startswith(SHARD):
        yield from ((key, part) for part in parts)
        return
    shard, first = int(key.split("-")[1]), next(rest := iter(parts))
    fold = first.queries.fold
    searcher = plan.searcher([plan.as_rows(folder.rows(files[shard], fold))], fold)
    size = min(BATCH_NEIGHBOURS // plan.k, first.queries.rows_in(BATCH_BYTES))
    for batch in gathered(chain([first], rest), size):
        visitors = Visitors.join(batch).in_order()
        reach, start = np.empty(len(visitors)), 0
        for found in searcher.in_parts(
            visitors.queries, plan.k, visitors.reach if np.isfinite(visitors.reach).all() else None
        ):
            reach[start : start + len(found)] = reach_of(found)
            yield from visitors.answers(found, start)
            start += len(found)
        if atlas:
            onward = replace(visitors, reach=reach)
            for other, own in atlas.visits(onward.queries, onward.reach, plan.spaces[fold], shard).items():
                yield from addressed(onward.take(own), other, workers / atlas.shards)


def gather(parts: Iterable[Voters | Answer]) -> Found:
    """Merge all that the shards found for one piece of queries."""
    pile: Pile[Neighbours] = Pile()
    for part in parts:
        if isinstance(part, Voters):
            voters = part
        else:
            pile.add(part.spread())
    return Found(pile.total(), voters.queries, voters.blank)
