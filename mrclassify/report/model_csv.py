"""Every conditional probability table of a model, as CSV."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrclassify.bayes.model import Model
from mrclassify.bayes.tables import Bins, Categories, Gaussians
from mrclassify.bayes.words import Words
from mrclassify.model_file import Trained
from mrclassify.report.cells import csv_cells


def model_csv(trained: Trained) -> Iterator[bytes]:
    """A line for each attribute, label and category, nested in that order."""
    model = trained.model
    labels = np.array(csv_cells(model.labels), object)
    yield b"label,attribute,category,count,probability\n"
    for name, table in zip(csv_cells(model.names), model.tables, strict=True):
        starts = labels + f",{name},"
        if isinstance(table, Gaussians):
            yield _curve_lines(table, model, starts).encode()
        else:
            yield from (lines.encode() for lines in _category_lines(table, model, starts))


def _category_lines(table: Categories | Words, model: Model, starts: NDArray[np.object_]) -> Iterator[str]:
    names = np.array(table.names if isinstance(table, Bins) else csv_cells(table.names), object)
    for classes, counts, probabilities in table.rows(model.labels, model.alpha, np.arange(len(starts))):
        parts = (
            starts[classes, None],
            names,
            _format_each(counts, ",{},".format),
            _format_each(probabilities, _probability),
        )
        yield "".join(np.stack(np.broadcast_arrays(*parts), axis=-1).ravel().tolist())


def _curve_lines(table: Gaussians, model: Model, starts: NDArray[np.object_]) -> str:
    """A curve has no categories and no probabilities, so its line describes it and leaves the last cell empty."""
    counts, curves = table.moments.over(model.labels).counts, table.curves(model.labels)
    shapes = map("mean={} deviation={}".format, *curves) if curves else ["constant"] * len(starts)
    return "".join(map("{}{},{},\n".format, starts, shapes, counts))


def _probability(share: float) -> str:
    fixed = f"{share:.6f}\n"
    return fixed if float(fixed) or not share else f"{share:.2e}\n"


def _format_each(numbers: np.ndarray, format_one: Callable[[Any], str]) -> NDArray[np.object_]:
    distinct, places = np.unique(numbers, return_inverse=True)
    return np.array(list(map(format_one, distinct.tolist())), object)[places]
