"""Count the pairs of attributes that tuning chose, for one model or for each fold's.

in:   sunny,hot,yes
out:  a model's number and a pair's, such as 0-12<TAB>that pair's counts, packed
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mrclassify.bayes.pairs import PairCounts
from mrclassify.block import Block, batches
from mrclassify.codec import Record
from mrclassify.summaries.runs import columns_of
from mrclassify.table.schema import Schema

BATCH_ROWS = 50_000  # enough to cover the cost of a table of counts, and few enough for the cache


def count_pairs(
    blocks: Iterable[Block], schema: Schema, blanks: Sequence[tuple[int | None, PairCounts]]
) -> Iterator[Record]:
    """blanks: each model's fold, whose rows it leaves out, and its pairs."""
    totals = [blank for _, blank in blanks]
    for block in map(Block.join, batches(blocks, BATCH_ROWS, len)):
        columns: dict[int, Any] = dict(zip(schema.categorical, block.categories, strict=True))
        columns.update(zip(schema.numeric, columns_of(block.numbers), strict=True))
        for number, (fold, _) in enumerate(blanks):
            if fold is None or fold != block.fold:
                totals[number] = totals[number].plus(columns, block.known_labels, block.weights)
    for number, total in enumerate(totals):
        yield from ((pair_key(number, place), pair) for place, pair in enumerate(total.pairs))


def pair_key(model: int, place: int) -> str:
    """Each pair has a record of its own, as with many classes all of a model's are too large for one."""
    return f"{model}-{place}"
