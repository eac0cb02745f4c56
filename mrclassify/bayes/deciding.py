"""From Naive Bayes scores to each row's class, under a decision."""

import numpy as np

from mrclassify.bayes.model import TIED, Model, shares_of
from mrclassify.block import Floats, Ints
from mrclassify.decision import Decision


def decide(model: Model, scores: Floats, decision: Decision) -> Ints:
    """Choose each row's class (rows,). scores: (rows, classes), from the model."""

    def likeliest(passed_over: int | None) -> Ints:
        return model.winners(scores if passed_over is None else _without(scores, passed_over))

    return decision.winners(likeliest, lambda place: shares_of(scores)[:, place])


def _without(scores: Floats, place: int) -> Floats:
    """Mark with 0 each row's best among the other classes, ties included, as `Model.winners` expects."""
    others = scores.copy(order="K")
    others[:, place] = -np.inf
    best = others.max(axis=1, keepdims=True)
    return np.where(others >= best - TIED * (np.abs(best) + 10), 0.0, -1.0)
