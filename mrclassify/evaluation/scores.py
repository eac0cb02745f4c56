"""The figures that judge a classifier, all derived from how often each label got each prediction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from mrclassify.block import Floats, Ints, numbered
from mrclassify.summaries.counts import Counts

Z_95 = 1.959963984540054  # 95% of a normal distribution lies within so many deviations


def wilson_interval(correct: int, rows: int) -> tuple[float, float]:
    """The 95% score interval of a share. Unlike mean ± 2 errors, it keeps some width at 0% and 100%.

    >>> [round(end, 4) for end in wilson_interval(81, 263)]
    [0.2553, 0.3662]
    """

    def lower_end(hits: int) -> float:
        return hits**2 / rows / (hits + Z_95**2 / 2 + Z_95 * math.sqrt(hits * (rows - hits) / rows + Z_95**2 / 4))

    return lower_end(correct), 1 - lower_end(rows - correct)


@dataclass(frozen=True)
class Scorecard:
    """The figures for one setting. Its classes are the labels that were actual or predicted, sorted."""

    setting: int | float
    labels: list[str]
    actual: Ints  # (cells,): places in labels
    predicted: Ints  # (cells,)
    counts: Ints  # (cells,)

    @classmethod
    def of(cls, setting: int | float, confusion: Counts) -> Self:
        labels = sorted({*confusion.labels.values, *confusion.categories.values})
        places = numbered(labels)
        return cls(
            setting, labels, confusion.labels.recode(places), confusion.categories.recode(places), confusion.counts
        )

    @cached_property
    def sizes(self) -> Ints:
        """(classes,): the rows that have each label."""
        return self._by_class(self.actual, self.counts)

    @cached_property
    def predictions(self) -> Ints:
        """(classes,): the rows that were given each label."""
        return self._by_class(self.predicted, self.counts)

    @cached_property
    def hits(self) -> Ints:
        """(classes,): the rows that were correctly given each label."""
        return self._by_class(self.actual, self.counts * (self.actual == self.predicted))

    def _by_class(self, classes: Ints, counts: Ints) -> Ints:
        return np.bincount(classes, counts, len(self.labels)).astype(np.int64)

    @property
    def rows(self) -> int:
        return int(self.sizes.sum())

    @property
    def correct(self) -> int:
        return int(self.hits.sum())

    @property
    def accuracy(self) -> float:
        return self.correct / self.rows

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.correct, self.rows)

    @cached_property
    def precision(self) -> Floats:
        """(classes,): NaN for a label that was never predicted."""
        return _shares(self.hits, self.predictions)

    @cached_property
    def recall(self) -> Floats:
        """(classes,): NaN for a label that no judged row has."""
        return _shares(self.hits, self.sizes)

    @cached_property
    def f1(self) -> Floats:
        return _shares(2 * self.hits, self.sizes + self.predictions)

    @property
    def macro_f1(self) -> float:
        return math.fsum(self.f1) / len(self.labels)

    def matrix(self, classes: Sequence[int]) -> Ints:
        """(classes, classes): the counts among these classes, actual down and predicted across."""
        places = np.full(len(self.labels), -1)
        places[classes] = np.arange(len(classes))
        matrix = np.zeros((len(classes) + 1, len(classes) + 1), np.int64)  # other classes fall in the margin
        matrix[places[self.actual], places[self.predicted]] = self.counts
        return matrix[:-1, :-1]

    def commonest_mistakes(self) -> Ints:
        """The cells off the diagonal, largest first."""
        wrong = np.flatnonzero(self.actual != self.predicted)
        return wrong[np.argsort(-self.counts[wrong], kind="stable")]

    def to_json(self) -> dict[str, Any]:
        figures = zip(self.labels, self.sizes.tolist(), self.precision, self.recall, self.f1.tolist(), strict=True)
        confusion: dict[str, dict[str, int]] = {}
        for actual, predicted, count in np.column_stack([self.actual, self.predicted, self.counts]).tolist():
            confusion.setdefault(self.labels[actual], {})[self.labels[predicted]] = count
        return {
            "correct": self.correct,
            "accuracy": self.accuracy,
            "interval": list(self.interval),
            "macro_f1": self.macro_f1,
            "classes": {
                label: {"rows": rows, "precision": _or_null(precision), "recall": _or_null(recall), "f1": f1}
                for label, rows, precision, recall, f1 in figures
            },
            "confusion": confusion,
        }


@dataclass(frozen=True)
class Evaluation:
    """The same rows, judged under each value of one parameter."""

    parameter: Literal["k", "alpha"]
    settings: Sequence[int | float]
    confusions: Sequence[Counts]  # one per setting, in canonical form: labels are actual and categories predicted
    majority: str  # the training table's commonest label
    method: str  # such as "10-fold cross-validation"

    @cached_property
    def results(self) -> list[Scorecard]:
        return [Scorecard.of(*pair) for pair in zip(self.settings, self.confusions, strict=True)]

    @cached_property
    def best(self) -> Scorecard:
        """The most accurate result. A tie goes to the smallest setting, so the settings' order does not matter."""
        return min(self.results, key=lambda result: (-result.correct, result.setting))

    @property
    def baseline(self) -> float:
        """The accuracy of always answering with the majority label."""
        sizes = dict(zip(self.best.labels, self.best.sizes.tolist(), strict=True))
        return sizes.get(self.majority, 0) / self.best.rows

    def to_json(self) -> dict[str, Any]:
        results = [{self.parameter: result.setting, **result.to_json()} for result in self.results]
        return {
            "method": self.method,
            "rows": self.best.rows,
            "baseline": {"label": self.majority, "accuracy": self.baseline},
            "results": results,
            "best": results[self.settings.index(self.best.setting)],
        }


def _shares(parts: Ints, wholes: Ints) -> Floats:
    return np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes > 0)


def _or_null(share: float) -> float | None:
    return None if math.isnan(share) else float(share)
