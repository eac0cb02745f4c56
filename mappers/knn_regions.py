"""Send each training row to its region of space, so that a shard holds rows that lie together."""

from collections.abc import Iterable, Iterator
from zlib import crc32

import numpy as np

from mrclassify.block import Block, batches
from mrclassify.codec import Record
from mrclassify.evaluation.row_sample import RowSample
from mrclassify.knn.plan import Plan
from mrclassify.knn.regions import Regions
from mrclassify.summaries.merging import Pile

SAMPLE = "sample"
BATCH_BYTES = 16 << 20  # cut together, so that each region's record is worth sending


def sample(blocks: Iterable[Block], size: int) -> Iterator[Record]:
    pile: Pile[RowSample] = Pile()
    for block in blocks:
        pile.add(RowSample.of(block, size, pile.merged))
    if pile:
        yield from ((SAMPLE, piece) for piece in pile.total().records())


def place(blocks: Iterable[Block], regions: Regions, plan: Plan) -> Iterator[Record]:
    space = next(iter(plan.spaces.values()))  # any fold's will do
    for batch in batches(map(plan.as_rows, blocks), BATCH_BYTES):
        rows = Block.join(batch).narrowed()
        if regions.normals.size:
            targets = regions.locate(rows, space)
        else:  # text and sparse rows have no place, and are dealt evenly
            targets = (np.arange(len(rows)) + crc32(rows.key.encode())) % len(regions)
        for region, own in rows.split_by(targets):
            yield from ((f"{region:05d}", piece) for piece in own.records())
