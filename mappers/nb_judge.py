"""Score labelled rows under each alpha, and count which label was taken for which.

in:   sunny,hot,yes
out:  confusions<TAB>the counts for each alpha, packed
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from mrclassify.bayes.model import Model
from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.evaluation.confusions import CONFUSIONS, Confusions
from mrclassify.summaries.merging import Pile
from mrclassify.summaries.unseen import UNSEEN, Unseen


def judge(blocks: Iterable[Block], models: Mapping[int | None, Model], alphas: Sequence[float]) -> Iterator[Record]:
    """models: the one for each fold's rows; None stands for no folds."""
    pile: Pile[Confusions] = Pile()
    unseen = Unseen.merge([])
    for fold, run in groupby(blocks, lambda block: block.fold):
        smoothed = [replace(models[fold], alpha=alpha) for alpha in alphas]
        first = smoothed[0]
        for rows in (piece for block in run for piece in first.pieces(block)):
            cells = first.read(rows)
            unseen = Unseen.merge([unseen, first.unseen(rows, cells)])
            winners = (model.winners(model.scores(cells, len(rows))) for model in smoothed)
            pile.add(Confusions.of(rows.known_labels, first.labels, winners))
    if pile:
        yield CONFUSIONS, pile.total()
        yield UNSEEN, unseen


if __name__ == "__main__":
    from mrclassify.filters import SCHEMA, filtering
    from mrclassify.options import ALPHAS, MODEL

    with filtering(__doc__, SCHEMA, MODEL, ALPHAS) as task:
        task.write(judge(task.blocks(), {None: task.model}, task.options.alpha))
