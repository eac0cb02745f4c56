"""What one attribute's cell says about each class: its table, as logarithms ready to look up."""

from typing import Any, Protocol

import numpy as np

from mrclassify import limits
from mrclassify.bayes.tables import Bins, Categories, Conditional, Gaussians
from mrclassify.bayes.word_likelihood import WordLikelihood
from mrclassify.bayes.words import Words
from mrclassify.block import Floats, Ints, numbered
from mrclassify.errors import UserError
from mrclassify.summaries.runs import spans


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
        self._even = -np.log(max(table.width, 1))
        added, divisors = table.smoothing(labels, alpha)
        order = np.argsort(table.counts.categories.codes, kind="stable")
        categories = table.counts.categories.codes[order]
        self._labels = table.counts.labels.recode(numbered(labels))[order]
        # Two more categories, with no cells, stand for unseen and missing.
        self._sizes = np.bincount(categories, minlength=known + 2)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._blank = divisors == 0
        self._divisors = np.log(np.where(self._blank, 1, divisors))
        with np.errstate(divide="ignore"):
            self._added = np.log(np.append(added, [1, 1]))
        self._counted = np.log(table.counts.counts[order] + added[categories]) - self._divisors[self._labels]
        self._dense = self._compute(np.arange(known + 2)) if known * len(labels) <= max_cells else None

    def logs(self, cells: Ints) -> Floats:
        return self._compute(cells) if self._dense is None else self._dense.take(cells, axis=0)

    def _compute(self, categories: Ints) -> Floats:
        logs = self._added[categories, None] - self._divisors
        sizes = self._sizes[categories]
        cells = spans(self._starts[categories], sizes)
        logs[np.repeat(np.arange(len(categories)), sizes), self._labels[cells]] = self._counted[cells]
        logs[:, self._blank] = self._even
        logs[(categories < 0) | (categories >= self._known)] = 0
        return logs


class _Curves:
    source = "numbers"

    def __init__(self, name: str, table: Gaussians, labels: list[str]) -> None:
        self._name, self._curves = name, table.curves(labels)
        if self._curves:
            self._means, deviations = (part[:, None] for part in self._curves)
            self._widths, self._peaks = deviations * np.sqrt(2), -np.log(deviations / deviations.max())

    def read(self, column: np.ndarray) -> np.ndarray:
        if self._curves and len(column):
            means, deviations = self._curves
            for extreme in (float(np.fmin.reduce(column)), float(np.fmax.reduce(column))):
                if np.any(np.abs(extreme - means) / limits.MAGNITUDE > deviations):
                    raise UserError(
                        f'"{self._name}" holds {extreme:g}, too far from its training values for a Gaussian to '
                        "score; fix the cell, or train with --numeric-model bins"
                    )
        return column

    def logs(self, cells: np.ndarray) -> Floats:
        if self._curves is None:
            return np.zeros((len(cells), 1))
        logs = cells - self._means  # (classes, rows), so that each pass runs along the rows
        logs /= self._widths
        logs *= logs
        np.subtract(self._peaks, logs, out=logs)
        if (gaps := np.isnan(cells)).any():
            logs[:, gaps] = 0
        return logs.T
