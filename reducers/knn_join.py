"""Search one shard of training rows for one group of queries.

in:   00002-00000<TAB>a block of rows or of queries, packed
out:  a piece of the queries' position<TAB>their neighbours in this shard, packed
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

from mrclassify.block import Block, batches
from mrclassify.codec import Record
from mrclassify.knn.found import Found
from mrclassify.knn.plan import Plan

BATCH_NEIGHBOURS = 1 << 20  # the search gains from many queries at once
BATCH_BYTES = 32 << 20


def join(key: str, blocks: Iterable[Block], plan: Plan) -> Iterator[Record]:
    rows: list[Block] = []
    queries: list[Block] = []
    for block in blocks:  # they come in no set order
        (queries if block.is_query else rows).append(block)
    queries.sort(key=lambda block: (block.fold, block.position))
    for fold, pieces in groupby(queries, lambda block: block.fold):
        others = [block for block in rows if fold is None or block.fold != fold]
        yield from _search(others, list(pieces), plan, first_shard=key.startswith("00000-"))


def _search(rows: list[Block], pieces: list[Block], plan: Plan, first_shard: bool) -> Iterator[Record]:
    sample = pieces[0]
    searcher = plan.searcher(rows or [sample.no_rows()], sample.fold)
    for batch in batches(pieces, min(BATCH_NEIGHBOURS // plan.k, sample.rows_in(BATCH_BYTES)), len):
        for piece, own in zip(batch, searcher.each(batch, plan.k), strict=True):
            yield (
                piece.key,
                Found(own, piece.without_attributes(), searcher.blank(piece)) if first_shard else Found(own),
            )


if __name__ == "__main__":
    from mrclassify.filters import SEARCH, filtering

    with filtering(__doc__, *SEARCH) as task:
        task.write(task.reduced(join, plan=task.plan))
