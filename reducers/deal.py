"""Deal the copies of each row round the folds.

in:   00007<TAB>a block of rows, packed
out:  00007<TAB>a block of one fold's rows, packed
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.evaluation.folds import dealing_hashes, dealt_round, folds_of, number_copies


def finish_deal(key: str, blocks: Iterable[Block], folds: int) -> Iterator[Record]:
    waiting = []
    for block in blocks:
        if block.fold is None:
            waiting.append(block)
        else:
            yield key, block
    if waiting:
        rows = replace(Block.join(waiting), position=(int(key),)).narrowed()
        waiting.clear()
        hashes = dealing_hashes(rows)
        turns, _ = number_copies(hashes, rows.copies)
        for fold, part in dealt_round(rows, folds_of(hashes, turns, folds), folds):
            yield from ((key, piece) for piece in replace(part, fold=fold).records())


if __name__ == "__main__":
    from mrclassify.filters import filtering
    from mrclassify.options import FOLDS

    with filtering(__doc__, FOLDS) as task:
        task.write(task.reduced(finish_deal, folds=task.options.folds or 10))
