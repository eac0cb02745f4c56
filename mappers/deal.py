"""Send all copies of a row to one reducer, which deals them round the folds.

    in:   sunny,hot,yes
    out:  00007<TAB>a block of rows, packed

Rows whose fold is known already carry it. With a group column that is all rows, and no reducer is needed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from mrclassify.block import Block, batches
from mrclassify.codec import Record
from mrclassify.evaluation.folds import dealing_hashes, dealt_round, folds_of, number_copies
from mrclassify.summaries.hashing import text_hashes

BATCH_BYTES = 32 << 20


def deal(blocks: Iterable[Block], folds: int, buckets: int) -> Iterator[Record]:
    for batch in batches(blocks, BATCH_BYTES):
        rows = Block.join([replace(block, ids=()) for block in batch]).narrowed()
        for target, part in _by_target(rows, folds, buckets):
            for turn, piece in enumerate(part.records()):
                if target < buckets:
                    yield f"{target:05d}", piece
                else:
                    yield f"{(target + turn) % buckets:05d}", replace(piece, fold=target - buckets)


def _by_target(rows: Block, folds: int, buckets: int) -> Iterator[tuple[int, Block]]:
    """Split rows by target: a bucket, or `buckets` + a fold."""
    if rows.groups:
        return replace(rows, groups=None).split_by(buckets + folds_of(text_hashes(rows.groups), 0, folds))
    # Whole rounds of copies are dealt here, so that millions of them burden no one reducer.
    hashes = dealing_hashes(rows)
    turns, totals = number_copies(hashes, rows.copies)
    targets, dealt_here = ((hashes >> 32) % buckets).astype(np.intp), totals - totals % folds
    if rows.copies is None:
        return rows.split_by(np.where(turns < dealt_here, buckets + turns % folds, targets))
    here = np.clip(dealt_here - turns, 0, rows.copies)
    dealt = ((buckets + fold, part) for fold, part in dealt_round(replace(rows, weights=here), turns % folds, folds))
    left = rows.copies - here
    return chain(dealt, rows.reweighed(left).split_by(targets[left > 0]) if left.any() else ())


if __name__ == "__main__":
    from mrclassify.filters import SCHEMA, filtering
    from mrclassify.options import FOLDS, option, whole

    BUCKETS = option("--buckets", type=whole, default=64, help="keys to spread the rows over (default: 64)")
    with filtering(__doc__, SCHEMA, FOLDS, BUCKETS) as task:
        task.write(deal(task.blocks(), task.options.folds or 10, task.options.buckets))
