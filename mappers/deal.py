"""Send all copies of a row to one reducer, which deals them round the folds.

    in:   sunny,hot,yes
    out:  00007<TAB>a block of rows, packed

Rows whose fold is known already carry it. With a group column that is all rows, and no reducer is needed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from mrclassify.block import Block, batches
from mrclassify.codec import Record
from mrclassify.evaluation.folds import copies, folds_of, row_hashes, text_hashes

BATCH_BYTES = 32 << 20


def deal(blocks: Iterable[Block], folds: int, buckets: int) -> Iterator[Record]:
    for batch in batches(blocks, BATCH_BYTES):
        rows = Block.join([replace(block, ids=()) for block in batch]).narrowed()
        if rows.groups:
            targets = buckets + folds_of(text_hashes(rows.groups), 0, folds)
        else:
            # Whole rounds of copies are dealt here, so that millions of them burden no one reducer.
            hashes = row_hashes(rows)
            turns, totals = copies(hashes)
            in_rounds = turns < totals - totals % folds
            targets = np.where(in_rounds, buckets + turns % folds, ((hashes >> 32) % buckets).astype(np.intp))
        for target, part in replace(rows, groups=None).split_by(targets):
            for turn, piece in enumerate(part.records()):
                if target < buckets:
                    yield f"{target:05d}", piece
                else:
                    yield f"{(target + turn) % buckets:05d}", replace(piece, fold=target - buckets)


if __name__ == "__main__":
    from mrclassify.filters import SCHEMA, filtering
    from mrclassify.options import FOLDS, option, whole

    BUCKETS = option("--buckets", type=whole, default=64, help="keys to spread the rows over (default: 64)")
    with filtering(__doc__, SCHEMA, FOLDS, BUCKETS) as task:
        task.write(deal(task.blocks(), task.options.folds or 10, task.options.buckets))
