"""What --tune chose, in words."""

from collections.abc import Sequence

import numpy as np

from mrclassify.bayes.model import Model
from mrclassify.bayes.pairs import Pair
from mrclassify.model_file import Trained
from mrclassify.report.layout import short, table
from mrclassify.wording import counted, listed


def describe_model(model: Model) -> str:
    """Say in one line what tuning did to a Naive Bayes model."""
    assert model.tuning
    weights, pairs = model.tuning.weights[: len(model.tables)], model.pairs
    start = f"tuned on {counted(model.tuning.rows, 'row')}: "
    if (weights == 1).all() and not pairs and not model.tuning.biases.any():
        return start + "nothing beat the plain model on held-out rows"
    least, most = (weights.min(), weights.max()) if len(weights) else (0, 0)
    parts = [f"every attribute weighs {most:g}" if least == most else f"attributes weigh {least:g} to {most:g}"]
    if unused := [name for name, weight in zip(model.names, weights, strict=True) if not weight]:
        parts.append(f"left out {listed(unused, 3)}")
    if pairs:
        heaviest = np.argsort(-model.tuning.weights[len(weights) :], kind="stable")
        names = dict.fromkeys(pair_name(model, pairs[at]) for at in heaviest)
        parts.append(f"added {counted(len(pairs), 'pair')}: {listed([*names], 3)}")
    return start + "; ".join(parts)


def tuning_text(trained: Trained, classes: Sequence[int]) -> str:
    """Build nb-show's sections on the biases of some classes and on the pairs, if the model was tuned."""
    model, tuning = trained.model, trained.model.tuning
    if not tuning:
        return ""
    biases = [(short(model.labels[at]), f"{tuning.biases[at]:.3f}") for at in classes]
    text = (
        f"Tuned on {counted(tuning.rows, 'row')}. A class's score is ln prior + bias, plus weight x ln P for each "
        f"attribute.\n{table(('class', 'bias'), biases)}"
    )
    if not tuning.pairs:
        return text
    weights = tuning.weights[len(model.tables) :]
    rows = [
        (short(pair_name(model, pair), 80), f"{pair.first.levels} x {pair.second.levels}", f"{weight:g}")
        for weight, pair in sorted(zip(weights, tuning.pairs, strict=True), key=lambda each: -each[0])
    ]
    return (
        f"{text}\n\nPairs, each of which adds weight x ln lift. A lift is how much more often two values come together "
        f"in a class\nthan chance would have it; --csv has them all.\n{table(('pair', 'levels', 'weight'), rows)}"
    )


def pair_name(model: Model, pair: Pair) -> str:
    return f"{model.names[pair.first.place]} & {model.names[pair.second.place]}"
