"""What a map or reduce task does between its input and its output, under every runner.

Notes ride among the records, under keys of their own: the census of what was read, and on a cluster any
fault in the input. So they reach the launcher without counters or logs.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import BinaryIO

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.runtime.stage import Stage
from mrclassify.storage.faults import checking_sizes
from mrclassify.storage.source import decompressed
from mrclassify.table.census import Census
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.reader import TableReader

BLOCK = "block"
CENSUS = "!census"
FAULT = "!fault"
NOTES = (CENSUS, FAULT)


def read_text(table: ReadPlan, number: int, stream: BinaryIO, start: int) -> Iterator[Record]:
    reader = TableReader(table, number)
    yield from ((BLOCK, block) for block in reader.blocks(stream, start))
    yield CENSUS, reader.census


def read_row_groups(table: ReadPlan, number: int, file: BinaryIO | str, groups: range) -> Iterator[Record]:
    reader = TableReader(table, number)
    yield from ((BLOCK, block) for block in reader.row_groups(file, groups))
    yield CENSUS, reader.census


def as_queries(records: Iterable[Record]) -> Iterator[Record]:
    """Mark a join's second table, whose census an earlier stage has taken."""
    return ((key, replace(block, is_query=True)) for key, block in records if key not in NOTES)


def read_whole(table: ReadPlan) -> Block:
    """A shipped table, whose files are on this machine."""
    records: list[Record] = []
    with checking_sizes(table.files):
        for number, file in enumerate(table.files):
            if not file.by_lines:
                records += read_row_groups(table, number, file.uri, range(len(file.row_groups)))
            else:
                with open(file.uri, "rb") as raw, closing(decompressed(raw, file.uri)) as stream:
                    records += read_text(table, number, stream, 0)
    return joined(records)


def joined(records: Iterable[Record]) -> Block:
    blocks = sorted((block for key, block in records if key not in NOTES), key=lambda block: block.position)
    return replace(Block.join(blocks), position=())


def run_mapper(stage: Stage, records: Iterable[Record], shipped: Block | None) -> Iterator[Record]:
    censuses: list[Census] = []
    faults: list[Record] = []

    def blocks() -> Iterator[Block]:
        for key, value in records:
            if key == CENSUS:
                censuses.append(value)
            elif key == FAULT:
                faults.append((key, value))
            else:
                yield value

    yield from stage.mapper(blocks(), **_arguments(shipped))
    yield from faults
    if censuses:
        yield CENSUS, Census.merge(censuses)


def run_reducer(stage: Stage, step: int, records: Iterable[Record], shipped: Block | None) -> Iterator[Record]:
    for key, group in groupby(records, itemgetter(0)):
        if key in NOTES:
            yield from group
        else:
            yield from stage.reducers[step](key, map(itemgetter(1), group), **_arguments(shipped))


def _arguments(shipped: Block | None) -> dict[str, Block]:
    return {} if shipped is None else {"queries": shipped}
