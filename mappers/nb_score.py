"""Score rows with a Naive Bayes model.

in:   sunny,hot
out:  no,0.795417
"""

from collections.abc import Collection, Iterable, Iterator

from mrclassify.bayes.deciding import decide
from mrclassify.bayes.explain import explain
from mrclassify.bayes.model import Model, shares_of
from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.decision import LIKELIEST, Decision
from mrclassify.report.predictions import Predictions
from mrclassify.summaries.unseen import UNSEEN, Unseen


def score(
    blocks: Iterable[Block],
    model: Model,
    explained: bool = False,
    dates: Collection[int] = (),
    decision: Decision = LIKELIEST,
) -> Iterator[Record]:
    unseen = Unseen.merge([])
    for block in blocks:
        for rows in model.pieces(block):
            cells = model.read(rows)
            scores = model.scores(cells, len(rows))
            winners = decide(model, scores, decision)
            reasons = explain(model, cells, scores, winners, dates) if explained else ()
            yield rows.key, Predictions.of(rows, winners, shares_of(scores), reasons, decision.positive)
            unseen = Unseen.merge([unseen, model.unseen(rows, cells)])
    yield UNSEEN, unseen


def check(blocks: Iterable[Block], model: Model) -> Iterator[Record]:
    """Raise any fault that scoring would, and count the unseen cells."""
    yield UNSEEN, Unseen.merge([model.unseen(block, model.read(block)) for block in blocks])


if __name__ == "__main__":
    from mrclassify.filters import SCHEMA, filtering
    from mrclassify.options import DECIDING, EXPLAIN, MODEL, PROBA

    with filtering(__doc__, SCHEMA, MODEL, PROBA, EXPLAIN, *DECIDING) as task:
        dates, decision = task.table.schema.dates, task.decision(task.model.classes)
        predictions = score(task.blocks(labelled=False), task.model, task.options.explain, dates, decision)
        task.write(task.writer(task.model.labels).formatted(predictions))
