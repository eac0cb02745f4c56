"""How a task reads its share of a table into records, under every runner.

Notes ride among the records, under keys of their own: the census of what was read, a stage's `watch` on
it, and on a cluster any fault in the input. So they reach the launcher without counters or logs.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import BinaryIO

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.storage.faults import checking_sizes
from mrclassify.storage.source import decompressed
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.reader import TableReader

BLOCK = "block"
CENSUS = "!census"
FAULT = "!fault"
WATCHED = "!watched"
NOTES = (CENSUS, FAULT, WATCHED)


def read_text(table: ReadPlan, number: int, stream: BinaryIO, start: int) -> Iterator[Record]:
    reader = TableReader(table, number)
    yield from ((BLOCK, block) for block in reader.blocks(stream, start))
    yield CENSUS, reader.census


def read_row_groups(table: ReadPlan, number: int, file: BinaryIO | str, groups: range) -> Iterator[Record]:
    reader = TableReader(table, number)
    yield from ((BLOCK, block) for block in reader.blocks(file, groups))
    yield CENSUS, reader.census


def as_queries(records: Iterable[Record]) -> Iterator[Record]:
    """Mark a join's second table, whose census an earlier stage has taken."""
    return ((key, replace(block, is_query=True)) for key, block in records if key not in NOTES)


def read_whole(table: ReadPlan) -> Block:
    """Read a small table, whose files are on this machine, into one block."""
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
