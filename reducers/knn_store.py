"""Write one region's training rows as shards, and emit the boxes round them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from math import ceil

import numpy as np

from mrclassify.block import Block, Floats, Ints, gathered
from mrclassify.codec import Record
from mrclassify.evaluation.folds import attribute_hashes
from mrclassify.frozen import frozen
from mrclassify.knn.boxes import Boxes
from mrclassify.knn.plan import Plan
from mrclassify.knn.regions import clusters
from mrclassify.knn.visitors import reach_of
from mrclassify.stored.shards import Folder, StoredFile, pack_rows

SHARD = "shard"
CROWDED = 1.5  # times the rows that a shard should have
PROBES = 16


@frozen
class Layout:
    """How to store each region."""

    folder: Folder
    most_rows: int  # that fit in memory
    boxes: int  # the most for a shard
    probed: int  # one region in so many is probed; 0 for none


@frozen
class Written:
    region: int
    part: int
    file: StoredFile
    boxes: dict[int | None, Boxes]  # for each fold, round the others' rows
    probe: tuple[Block, Floats] | None  # a few of its rows as queries, and their reach within it


def store(key: str, blocks: Iterable[Block], plan: Plan, layout: Layout) -> Iterator[Record]:
    region = int(key)
    # Even a region of one row's copies never fills the memory.
    shards = chain.from_iterable(_split(batch, plan.shard_rows) for batch in gathered(blocks, layout.most_rows))
    for part, (rows, folds) in enumerate(shards):
        file = layout.folder.write(
            f"shard-{key}-{part:03d}.bin", pack_rows(rows, None if None in plan.spaces else folds)
        )
        groups, boxes = clusters(rows, next(iter(plan.spaces.values())), layout.boxes), {}
        for fold, space in plan.spaces.items():
            others: Ints | slice = slice(None) if fold is None else np.flatnonzero(folds != fold)
            boxes[fold] = Boxes.of(replace(rows, ids=(), bags=()).take(others), space, groups[others])
        probed = layout.probed and not (part or region % layout.probed)
        yield SHARD, Written(region, part, file, boxes, _probe(rows, plan) if probed else None)


def _split(blocks: list[Block], shard_rows: int) -> Iterator[tuple[Block, Ints]]:
    """Split a crowded region, and give each row's fold. Copies stay together, as a search counts them as one row."""
    rows = replace(Block.join(blocks), fold=None)
    folds = np.repeat(np.array([block.fold or 0 for block in blocks], np.int16), list(map(len, blocks)))
    blocks.clear()
    if len(rows) > CROWDED * shard_rows:
        hashes, ranks = np.unique(attribute_hashes(rows), return_inverse=True)
        if len(hashes) > CROWDED * shard_rows:
            parts = ceil(len(hashes) / shard_rows)
            yield from (
                (rows.take(own), folds[own]) for own in (np.flatnonzero(ranks % parts == n) for n in range(parts))
            )
            return
    yield rows, folds


def _probe(rows: Block, plan: Plan) -> tuple[Block, Floats]:
    fold, rows = next(iter(plan.spaces)), replace(rows, ids=())
    queries = replace(rows.take(np.arange(0, len(rows), ceil(len(rows) / PROBES))), is_query=True, fold=fold)
    return queries, reach_of(plan.searcher([rows], fold).nearest(queries, plan.k + 1))
