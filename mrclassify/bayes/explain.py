"""The attributes and words that weighed most between a row's two likeliest classes."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from mrclassify.bayes.model import Model
from mrclassify.bayes.pairs import Side
from mrclassify.bayes.tables import Bins, Gaussians
from mrclassify.bayes.word_likelihood import WordLikelihood
from mrclassify.bayes.words import Words
from mrclassify.block import Floats, Ints, Text

SHOWN = 3
RULED_OUT = 1 << 62  # in place of an infinite weight


def explain(
    model: Model, cells: Sequence[np.ndarray], scores: Floats, winners: Ints, dates: Collection[int] = ()
) -> list[Text]:
    """Build columns of words that together read `against Yes: humidity=high +0.88; wind=weak -0.41`.

    A weight is the natural logarithm of the factor by which the cell moved the odds of the winner.
    `dates` are the places of the attributes whose bins are of dates.
    """
    rows = np.arange(len(winners))
    if len(model.labels) == 1:
        return [Text(["the only class"], np.zeros_like(rows))]
    others = scores.copy()
    others[rows, winners] = -np.inf
    rivals = np.round(others, 9).argmax(axis=1)
    rivals[rivals == winners] = 1  # all others are ruled out, and the winner is the first class

    # The heaviest so far, heaviest first: weights in hundredths, and which (attribute, category) each is.
    weights, causes = np.zeros((2, SHOWN, len(rows)), np.int64)
    for place, odds, categories in _candidates(model, cells, winners, rivals):
        weight = np.rint(np.nan_to_num(100 * odds, posinf=RULED_OUT, neginf=-RULED_OUT).clip(-RULED_OUT, RULED_OUT))
        weight = weight.astype(np.int64)
        cause, moved = np.full(len(rows), place << 32) + categories, np.zeros(len(rows), bool)
        for slot in range(SHOWN):
            moved |= np.abs(weight) > np.abs(weights[slot])
            weights[slot], weight = np.where(moved, weight, weights[slot]), np.where(moved, weights[slot], weight)
            causes[slot], cause = np.where(moved, cause, causes[slot]), np.where(moved, causes[slot], cause)

    def level_name(side: Side, level: int) -> str:
        return f"{model.names[side.place]}{'=' if side.categories else ' in '}{side.names(side.place in dates)[level]}"

    def cause_name(cause: int) -> str:
        if cause >> 32 >= len(model.tables):
            pair = model.pairs[(cause >> 32) - len(model.tables)]
            return " & ".join(map(level_name, (pair.first, pair.second), pair.levels_of(cause & 0xFFFFFFFF)))
        name, table = model.names[cause >> 32], model.tables[cause >> 32]
        if isinstance(table, Gaussians):
            return name
        if isinstance(table, Words):
            term = table.name(cause & 0xFFFFFFFF)
            return f"{name}[{term}]" if table.counts.extent else f"{name} has {term}"
        names = table.date_names if isinstance(table, Bins) and cause >> 32 in dates else table.names
        return f"{name}{' in ' if isinstance(table, Bins) else '='}{names[cause & 0xFFFFFFFF]}"

    words = [Text([f"against {label}: " for label in model.labels], rivals)]
    for slot in range(SHOWN):
        shown = weights[slot] != 0
        words += [
            Text(["", "; "] if slot else ["the priors alone", ""], shown.astype(np.int8)),
            _format_each(causes[slot], shown, cause_name),
            _format_each(weights[slot], shown, _weight_name),
        ]
    return words


def _candidates(
    model: Model, cells: Sequence[Any], winners: Ints, rivals: Ints
) -> Iterator[tuple[int, Floats, Ints | int]]:
    """Yield a term's place, its log odds for each row's winner, and the category, word or cell that gave them."""
    rows = np.arange(len(winners))
    for place, weight, source in model.terms:
        column = cells[place]
        if isinstance(source, WordLikelihood):
            yield from ((place, weight * odds, word) for odds, word in source.heaviest(column, winners, rivals, SHOWN))
            continue
        logs = np.broadcast_to(source.logs(column), (len(rows), len(model.labels)))
        with np.errstate(invalid="ignore"):
            odds = logs[rows, winners] - logs[rows, rivals]
        is_curve = place < len(model.tables) and isinstance(model.tables[place], Gaussians)
        yield place, weight * odds, 0 if is_curve else column.astype(np.int64)


def _weight_name(hundredths: int) -> str:
    return f" {hundredths / 100 if abs(hundredths) < RULED_OUT else hundredths * np.inf:+.2f}"


def _format_each(numbers: Ints, shown: np.ndarray, format_one: Callable[[int], str]) -> Text:
    distinct, places = np.unique(numbers[shown], return_inverse=True)
    codes = np.zeros(len(numbers), np.intp)
    codes[shown] = places + 1
    return Text(["", *map(format_one, distinct.tolist())], codes)
