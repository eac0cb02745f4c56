"""What one attribute's cell says about each class: its table, as logarithms ready to look up."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np

from mrclassify import limits
from mrclassify.bayes.tables import Bins, Categories, Conditional, Gaussians
from mrclassify.bayes.word_likelihood import WordLikelihood
from mrclassify.bayes.words import Words
from mrclassify.block import Floats, Ints
from mrclassify.errors import UserError
from mrclassify.summaries.runs import spans, starts_of


class Likelihood(Protocol):
    source: str  # the field of a block that holds its column

    def read(self, column: Any) -> Any:
        """Convert a block's column to the cells that the other methods take."""

    def logs(self, cells: Any) -> Floats:
        """(rows, classes): log P(cell | class), up to a constant; 0 for a cell that is missing or unseen."""


def likelihood_of(name: str, table: Conditional, labels: list[str], alpha: float, max_cells: int) -> Likelihood:
    if isinstance(table, Words):
        return WordLikelihood(table, labels, alpha)
    return _Curves(name, table, labels) if isinstance(table, Gaussians) else _Lookup(table, labels, alpha, max_cells)


class _Lookup:
    def __init__(self, table: Categories, labels: list[str], alpha: float, max_cells: int) -> None:
        self.source, self.read = "numbers" if isinstance(table, Bins) else "categories", table.codes
        self._known = known = len(table.names)
        self._even = -np.log(float(max(table.width, 1)))
        added, divisors = table.smoothing(labels, alpha)
        self._categories, self._labels = table.counts.categories.codes, table.owners(labels)
        self._blank = None if alpha * known else divisors == 0  # labels with no cells, if nothing is added to them
        self._divisors = np.log(divisors if self._blank is None else divisors + self._blank)
        # Two more categories, with no cells, stand for unseen and missing.
        self._added = np.zeros(known + 2)
        with np.errstate(divide="ignore"):
            np.log(added, out=self._added[:known])
        self._counted = np.log(table.counts.counts + added[self._categories]) - self._divisors[self._labels]
        is_small = known * len(labels) <= max_cells
        self._dense = (
            self._compute(slice(None), self._categories, slice(None), slice(known, None)) if is_small else None
        )

    def logs(self, cells: Ints) -> Floats:
        if self._dense is not None:
            return self._dense.take(cells, axis=0)
        order, starts, sizes = self._by_category
        rows, counted = np.arange(len(cells)).repeat(sizes[cells]), order[spans(starts[cells], sizes[cells])]
        return self._compute(cells, rows, counted, (cells < 0) | (cells >= self._known))

    @cached_property
    def _by_category(self) -> tuple[Ints, Ints, Ints]:
        """The counts in order of category, and each category's start and size in that order."""
        sizes = np.bincount(self._categories, minlength=self._known + 2)
        return np.argsort(self._categories, kind="stable"), starts_of(sizes), sizes

    def _compute(self, categories: Ints | slice, rows: Ints, counted: Ints | slice, unknown: Any) -> Floats:
        """counted: the counts of these categories. rows: the place in `categories` of each. unknown: places too."""
        logs = self._added[categories, None] - self._divisors
        logs[rows, self._labels[counted]] = self._counted[counted]
        if self._blank is not None:
            logs[:, self._blank] = self._even
        logs[unknown] = 0
        return logs


class _Curves:
    source = "numbers"

    def __init__(self, name: str, table: Gaussians, labels: list[str]) -> None:
        self._name, self._curves = name, table.curves(labels)
        if self._curves:
            self._means, deviations = (part[:, None] for part in self._curves)
            widths, self._peaks = deviations * np.sqrt(2), -np.log(deviations / deviations.max())
            # Dividing takes three times as long, but the least floats have no reciprocal.
            self._scaling = (np.multiply, 1 / widths) if widths.min() > 1e-300 else (np.divide, widths)
            self._listed = list(zip(*(part.tolist() for part in self._curves), strict=True))

    def read(self, column: np.ndarray) -> np.ndarray:
        if self._curves and len(column):
            for extreme in (float(np.fmin.reduce(column)), float(np.fmax.reduce(column))):
                if any(abs(extreme - mean) / limits.MAGNITUDE > deviation for mean, deviation in self._listed):
                    raise UserError(
                        f'"{self._name}" holds {extreme:g}, too far from its training values for a Gaussian to '
                        "score; fix the cell, or train with --numeric-model bins"
                    )
        return column

    def logs(self, cells: np.ndarray) -> Floats:
        if self._curves is None:
            return np.zeros((len(cells), 1))
        logs = cells - self._means  # (classes, rows), so that each pass runs along the rows
        operation, operand = self._scaling
        operation(logs, operand, out=logs)
        logs *= logs
        np.subtract(self._peaks, logs, out=logs)
        if (gaps := np.isnan(cells)).any():
            logs[:, gaps] = 0
        return logs.T
