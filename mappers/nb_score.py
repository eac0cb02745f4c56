"""Score rows with a Naive Bayes model.

in:   sunny,hot
out:  no,0.795417
"""

from collections.abc import Iterable, Iterator

from mrclassify.bayes.explain import explain
from mrclassify.bayes.model import Model, shares_of
from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.report.predictions import Layout
from mrclassify.summaries.unseen import UNSEEN, Unseen


def score(blocks: Iterable[Block], model: Model, layout: Layout) -> Iterator[Record]:
    unseen = Unseen.merge([])
    for block in blocks:
        for rows in model.pieces(block):
            cells = model.read(rows)
            scores = model.scores(cells, len(rows))
            winners = model.winners(scores)
            words = explain(model, cells, scores, winners) if layout.explain else ()
            yield rows.key, layout.lines(rows, winners, shares_of(scores), words)
            unseen = Unseen.merge([unseen, model.unseen(rows, cells)])
    yield UNSEEN, unseen


def check(blocks: Iterable[Block], model: Model) -> Iterator[Record]:
    """Meet any fault that scoring would, and count the unseen cells."""
    yield UNSEEN, Unseen.merge([model.unseen(block, model.read(block)) for block in blocks])


if __name__ == "__main__":
    from mrclassify.filters import SCHEMA, filtering
    from mrclassify.options import EXPLAIN, MODEL, PROBA

    with filtering(__doc__, SCHEMA, MODEL, PROBA, EXPLAIN) as task:
        task.write(score(task.blocks(labelled=False), task.model, task.layout(task.model.labels)))
