"""Score labelled rows under each alpha, and compare the scores with the labels.

in:   sunny,hot,yes
out:  confusions<TAB>the counts and score histograms for each alpha, packed
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from mrclassify.bayes.deciding import decide
from mrclassify.bayes.model import Model
from mrclassify.bayes.pairs import Tuning
from mrclassify.block import Block, Floats, Ints, look_up, numbered
from mrclassify.codec import Record
from mrclassify.decision import LIKELIEST, Decision
from mrclassify.evaluation.copies import Fingerprints
from mrclassify.evaluation.folds import attribute_hashes
from mrclassify.evaluation.judge import Judge
from mrclassify.evaluation.judged import JUDGED, Judged
from mrclassify.summaries.merging import Pile
from mrclassify.summaries.unseen import UNSEEN, Unseen

Tunings = Mapping[tuple[int | None, float], Tuning | None]  # by fold and alpha


def judge(
    blocks: Iterable[Block],
    models: Mapping[int | None, Model],
    alphas: Sequence[float],
    decision: Decision = LIKELIEST,
    tunings: Tunings | None = None,
) -> Iterator[Record]:
    """models: the one for each fold's rows; None stands for no folds."""
    labels = sorted({label for model in models.values() for label in model.labels})
    pile: Pile[Judged] = Pile()
    prints: Pile[Fingerprints] = Pile()
    unseen = Unseen.merge([])
    for fold, run in groupby(blocks, lambda block: block.fold):
        smoothed = [replace(models[fold], alpha=alpha) for alpha in alphas]
        if tunings:
            smoothed = [replace(model, tuning=tunings[fold, model.alpha]) for model in smoothed]
        first = smoothed[0]
        known = look_up(first.labels, numbered(labels), -1)
        for rows in (piece for block in run for piece in first.pieces(block)):
            cells = first.read(rows)
            unseen = Unseen.merge([unseen, first.unseen(rows, cells)])
            referee, outcomes, correct = Judge(rows.known_labels, labels, decision.positive, rows.weights), [], []
            dropped = [each.ranking.dropped for each in pile.merged.outcomes] if pile.merged else [0] * len(alphas)
            for model, bits in zip(smoothed, dropped, strict=True):
                own = cells if model.tuning is first.tuning else model.read(rows)  # its pairs may differ
                winners, scores = _among_all(model, model.scores(own, len(rows)), decision, known, len(labels))
                outcomes.append(referee.of_scores(winners, scores, bits))
                correct.append(winners == referee.places)
            pile.add(Judged(labels, decision, tuple(outcomes)))
            prints.add(Fingerprints.of(attribute_hashes(rows), fold, correct, prints.merged, rows.weights))
    if pile:
        yield from ((JUDGED, piece) for piece in replace(pile.total(), copies=prints.total()).records())
        yield UNSEEN, unseen


def _among_all(model: Model, scores: Floats, decision: Decision, known: Ints, classes: int) -> tuple[Ints, Floats]:
    """Give winners and scores among all the classes, of which a fold's model may know only some."""
    if len(known) == classes:
        return decide(model, scores, decision), scores
    own = replace(decision, positive=next(iter(np.flatnonzero(known == decision.positive).tolist()), None))
    widened = np.full((len(scores), classes), -np.inf)
    widened[:, known] = scores
    return known[decide(model, scores, own)], widened


if __name__ == "__main__":
    from mrclassify.filters import SCHEMA, filtering
    from mrclassify.options import ALPHAS, DECIDING, MODEL

    with filtering(__doc__, SCHEMA, MODEL, ALPHAS, *DECIDING) as task:
        decision = task.decision(task.model.classes, judging=True)
        task.write(judge(task.blocks(), {None: task.model}, task.options.alpha, decision))
