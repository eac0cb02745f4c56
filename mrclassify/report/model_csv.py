"""Every conditional probability table of a model, as CSV."""

from collections.abc import Callable, Iterator
from itertools import product, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrclassify.bayes.model import Model, shares_of
from mrclassify.bayes.pairs import Tuning
from mrclassify.bayes.tables import Bins, Categories, Gaussians
from mrclassify.bayes.words import Words
from mrclassify.model_file import Trained
from mrclassify.report.cells import csv_cells
from mrclassify.report.tuning import pair_name


def model_csv(trained: Trained) -> Iterator[bytes]:
    """A line for each attribute, label and category, nested in that order. A tuned model adds a column and lines."""
    model = trained.model
    labels = np.array(csv_cells(model.labels), object)
    yield f"label,attribute,category,count,probability{',weight' * bool(model.tuning)}\n".encode()
    for place, (name, table) in enumerate(zip(csv_cells(model.names), model.tables, strict=True)):
        starts, end = labels + f",{name},", f",{model.tuning.weights[place]:g}\n" if model.tuning else "\n"
        if isinstance(table, Gaussians):
            yield _curve_lines(table, model, starts, end).encode()
        else:
            yield from (lines.encode() for lines in _category_lines(table, model, starts, end))
    if model.tuning:
        yield from (lines.encode() for lines in _tuning_lines(model, model.tuning, labels))


def _tuning_lines(model: Model, tuning: Tuning, labels: NDArray[np.object_]) -> Iterator[str]:
    """A pair's lines have its lifts in place of probabilities. Then each class has its prior, times its bias."""
    for pair, weight in zip(tuning.pairs, tuning.weights[len(model.tables) :], strict=True):
        name, *cells = csv_cells(
            [pair_name(model, pair), *map(" & ".join, product(pair.first.names(), pair.second.names()))]
        )
        lifts = np.exp(pair.log_lifts()).reshape(len(labels), pair.first.levels + 1, -1)[:, 1:, 1:]
        figures = zip(product(labels, cells), pair.counts.ravel().tolist(), lifts.ravel().tolist(), strict=True)
        yield "".join(
            f"{label},{name},{cell},{_count(n)},{_probability(lift)},{weight:g}\n" for (label, cell), n, lift in figures
        )
    priors = map(_probability, shares_of(model.blank_scores[None])[0])
    yield "".join(map("{},,,{},{},1\n".format, labels, map(_count, model.classes.counts.tolist()), priors))


def _category_lines(table: Categories | Words, model: Model, starts: NDArray[np.object_], end: str) -> Iterator[str]:
    names = np.array(table.names if isinstance(table, Bins) else csv_cells(table.names), object)
    for classes, counts, probabilities in table.rows(model.labels, model.alpha, np.arange(len(starts))):
        parts = (
            starts[classes, None],
            names,
            _format_each(counts, lambda count: f",{_count(count)},"),
            _format_each(probabilities, lambda share: _probability(share) + end),
        )
        yield "".join(np.stack(np.broadcast_arrays(*parts), axis=-1).ravel().tolist())


def _curve_lines(table: Gaussians, model: Model, starts: NDArray[np.object_], end: str) -> str:
    """A curve has no categories and no probabilities, so its line describes it and leaves the last cell empty."""
    counts, curves = table.moments.over(model.labels).counts, table.curves(model.labels)
    shapes = map("mean={} deviation={}".format, *curves) if curves else ["constant"] * len(starts)
    return "".join(map("{}{},{},{}".format, starts, shapes, map(_count, counts), repeat(end)))


def _count(count: float) -> str:
    """Leave out the digits of a fractional count that only show how its weights were rounded."""
    return f"{count:.0f}" if count >= 1e6 or count == int(count) else f"{count:.7g}"


def _probability(share: float) -> str:
    fixed = f"{share:.6f}"
    return fixed if float(fixed) or not share else f"{share:.2e}"


def _format_each(numbers: np.ndarray, format_one: Callable[[Any], str]) -> NDArray[np.object_]:
    distinct, places = np.unique(numbers, return_inverse=True)
    return np.array(list(map(format_one, distinct.tolist())), object)[places]
