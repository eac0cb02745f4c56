"""Find, in this mapper's training rows, the nearest to each of a small table of queries.

in:   5.1,3.5,setosa
out:  000000000000000<TAB>the neighbours of the queries from that row on, packed
"""

from collections.abc import Iterable, Iterator

from mrclassify.block import Block, batches
from mrclassify.codec import Record
from mrclassify.knn.found import Found
from mrclassify.knn.plan import Plan
from mrclassify.summaries.neighbours import Neighbours

FEW_QUERIES = 256
SCANNED_BYTES = 16 << 20
ROWS_PER_NEIGHBOUR = 1000  # each shard measures k rows exactly, which should be a small part of its work


def search(blocks: Iterable[Block], queries: Block, plan: Plan) -> Iterator[Record]:
    starts = range(0, len(queries), plan.piece_rows)
    sizes = [min(plan.piece_rows, len(queries) - start) for start in starts]
    for shard in batches(map(plan.as_rows, blocks), _shard_rows(queries, plan), len):
        pieces = Neighbours.recut(plan.searcher(shard).in_parts(queries, plan.k), sizes)
        yield from ((f"{start:015d}", Found(piece)) for start, piece in zip(starts, pieces, strict=True))


def _shard_rows(queries: Block, plan: Plan) -> int:
    """A few queries repay no index, so they gain nothing from a large shard, whose memory is slow to get."""
    if len(queries) > FEW_QUERIES or queries.bags:
        return plan.shard_rows
    return min(max(queries.rows_in(SCANNED_BYTES), ROWS_PER_NEIGHBOUR * plan.k), plan.shard_rows)


if __name__ == "__main__":
    from mrclassify.filters import QUERIES, SCHEMA, SEARCH, filtering

    with filtering(__doc__, SCHEMA, *QUERIES, *SEARCH) as task:
        task.write(search(task.blocks(), task.queries(), task.plan))
