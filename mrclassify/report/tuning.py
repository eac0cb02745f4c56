"""What --tune chose, in words."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from mrclassify.bayes.model import Model
from mrclassify.bayes.pairs import Pair
from mrclassify.block import Floats
from mrclassify.frozen import frozen
from mrclassify.model_file import Trained
from mrclassify.report.layout import number, short, table
from mrclassify.wording import counted, quoted
lazy from mrclassify.tuning.knn import Settings

MOST_LINES = 20
PLAIN = "nothing beat the plain model on held-out rows"


@frozen
class Chosen:
    """What one run of a tuner chose."""

    words: str  # one line
    figures: dict[str, Any]  # all of it, for JSON

    @classmethod
    def of_model(cls, model: Model, fold: int | None = None) -> Self:
        assert model.tuning
        own, paired = np.split(model.tuning.weights, [len(model.tables)])
        figures = {
            "fold": fold,
            "rows": model.tuning.rows,
            "alpha": model.alpha,
            "biases": dict(zip(model.labels, model.tuning.biases.tolist(), strict=True)),
            "attributes": dict(zip(model.names, own.tolist(), strict=True)),
            "pairs": [
                {"attributes": [model.names[pair.first.place], model.names[pair.second.place]], "weight": weight}
                for pair, weight in zip(model.pairs, paired.tolist(), strict=True)
            ],
        }
        if (own == 1).all() and not model.pairs and not model.tuning.biases.any():
            return cls(PLAIN, figures)
        words = _weights_text(model.names, own)
        if model.pairs:
            heaviest = quoted(pair_name(model, model.pairs[paired.argmax()]), 40)
            words += f"; {counted(len(paired), 'pair')}, led by {heaviest}"
        return cls(words, figures)

    @classmethod
    def of_settings(cls, settings: Settings, fold: int | None = None) -> Self:
        k, scale, metric, votes = settings.k, settings.scale, settings.space.metric, settings.weights
        figures = {"fold": fold, "rows": settings.rows, "k": k, "scale": scale, "metric": metric, "weights": votes}
        words = f"-k {k} --scale {scale} --metric {metric} --weights {votes}"
        if weights := settings.attributes:
            words += f", and {_weights_text(list(weights), np.array(list(weights.values())))}"
        return cls(words, figures | {"attributes": weights})

    @property
    def note(self) -> str:
        return f"tuned on {counted(self.figures['rows'], 'row')}: {self.words}"


def _weights_text(names: Sequence[str], weights: Floats) -> str:
    if len(set(weights.tolist())) == 1:
        return f"each attribute weighs {weights[0]:g}"
    if not len(weights):
        return "no attributes"
    most, least = (f"{weights[at]:g} for {quoted(names[int(at)], 24)}" for at in (weights.argmax(), weights.argmin()))
    return f"weights from {most} to {least}"


def chosen_text(choices: Sequence[Chosen]) -> str:
    """Build the last section of an evaluation's report, if it was tuned."""
    if not choices:
        return ""
    is_sweep = len({each.figures.get("alpha") for each in choices}) > 1
    lines = ["", "What tuning chose; --json has it in full"]
    for each in choices[:MOST_LINES]:
        where = [] if each.figures["fold"] is None else [f"fold {each.figures['fold']}"]
        where += [f"alpha {number(each.figures['alpha'])}"] if is_sweep else []
        lines.append(f"  {', '.join(where)}{': ' * bool(where)}{short(each.words, 200)}")
    return "\n".join(lines) + "\n"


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
