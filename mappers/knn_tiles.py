"""Lay training rows and queries out on a grid, so that each shard of rows meets each group of queries.

in:   5.1,3.5,setosa
out:  00002-00000<TAB>a block of rows or of queries for that shard and group, packed
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from zlib import crc32

import numpy as np

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.knn.grid import JoinGrid
from mrclassify.knn.plan import Plan


def lay_out(blocks: Iterable[Block], grid: JoinGrid, plan: Plan, both: bool = False) -> Iterator[Record]:
    """both: every training row is a query too."""
    shard_sizes, group_sizes = np.zeros(grid.shards, np.int64), np.zeros(grid.groups, np.int64)
    for block in blocks:
        if not block.is_query:
            for rows in plan.as_rows(block).narrowed().records(grid.row_piece):
                shard = _lightest(shard_sizes, range(grid.shards), rows)
                yield from ((f"{shard:05d}-{group:05d}", rows) for group in range(grid.groups))
        if block.is_query or both:
            for queries in plan.as_queries(block).records(min(grid.query_piece, plan.piece_rows)):
                group = _lightest(group_sizes, grid.groups_for(block.fold), queries)
                yield f"{0:05d}-{group:05d}", queries
                nameless = replace(queries, ids=(), labels=None, empty=None)
                yield from ((f"{shard:05d}-{group:05d}", nameless) for shard in range(1, grid.shards))


def _lightest(sizes: np.ndarray, choices: range, block: Block) -> int:
    """Choose, and add the block's size. Mappers break ties differently, or all would favour the first."""
    turned = np.roll(choices, crc32(block.key.encode()) % len(choices))
    choice = int(turned[sizes[turned].argmin()])
    sizes[choice] += len(block)
    return choice


if __name__ == "__main__":
    from mrclassify.filters import DEALT, SCHEMA, SEARCH, filtering
    from mrclassify.options import option, whole

    SIDE = option("--side", choices=("rows", "queries", "both"), default="rows", help="what the input is")
    SHARDS = option("--shards", type=whole, default=1, help="parts to cut the training rows into")
    GROUPS = option("--groups", type=whole, default=1, help="parts to cut the queries into")
    with filtering(__doc__, SCHEMA, DEALT, SIDE, SHARDS, GROUPS, *SEARCH) as task:
        side, plan = task.options.side, task.plan
        grid = JoinGrid(task.options.shards, task.options.groups, plan.shard_rows, plan.piece_rows)
        marked = (replace(block, is_query=side == "queries") for block in task.blocks(labelled=side != "queries"))
        task.write(lay_out(marked, grid, plan, both=side == "both"))
