"""Every conditional probability table of a model, as CSV."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrclassify.bayes.model import Model
from mrclassify.bayes.tables import Bins, Categories, Gaussians
from mrclassify.block import Floats, Ints, numbered
from mrclassify.model_file import Trained
from mrclassify.report.cells import csv_cells

LINES_AT_ONCE = 1 << 16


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


def class_rows(table: Categories, model: Model, classes: Ints) -> Iterator[tuple[Ints, Ints, Floats]]:
    """A few of these rising classes at a time, with their counts and probabilities (classes, categories)."""
    width, cells = len(table.names), table.counts
    added, divisors = table.smoothing(model.labels, model.alpha)
    owners = cells.labels.recode(numbered(model.labels))
    for some in np.array_split(classes, min(len(classes), 1 + len(classes) * width // LINES_AT_ONCE)):
        span = np.arange(*np.searchsorted(owners, np.array([some[0], some[-1] + 1], owners.dtype)))
        own = span[np.isin(owners[span], some)]
        counts = np.zeros((len(some), width), np.int64)
        counts[np.searchsorted(some, owners[own]), cells.categories.codes[own]] = cells.counts[own]
        # Unsmoothed, a label with no cells finds every category equally likely.
        even, divisor = np.full(counts.shape, 1 / max(width, 1)), divisors[some, None]
        yield some, counts, np.divide(counts + added, divisor, out=even, where=divisor > 0)


def _category_lines(table: Categories, model: Model, starts: NDArray[np.object_]) -> Iterator[str]:
    names = np.array(table.names if isinstance(table, Bins) else csv_cells(table.names), object)
    for classes, counts, probabilities in class_rows(table, model, np.arange(len(starts))):
        parts = starts[classes, None], names, _spelt(counts, ",{},".format), _spelt(probabilities, _probability)
        yield "".join(np.stack(np.broadcast_arrays(*parts), axis=-1).ravel().tolist())


def _curve_lines(table: Gaussians, model: Model, starts: NDArray[np.object_]) -> str:
    """A curve has no categories and no probabilities, so its line describes it and leaves the last cell empty."""
    counts, curves = table.moments.over(model.labels).counts, table.curves(model.labels)
    shapes = map("mean={} deviation={}".format, *curves) if curves else ["constant"] * len(starts)
    return "".join(map("{}{},{},\n".format, starts, shapes, counts))


def _probability(share: float) -> str:
    fixed = f"{share:.6f}\n"
    return fixed if float(fixed) or not share else f"{share:.2e}\n"


def _spelt(numbers: np.ndarray, spell: Callable[[Any], str]) -> NDArray[np.object_]:
    distinct, places = np.unique(numbers, return_inverse=True)
    return np.array(list(map(spell, distinct.tolist())), object)[places]
