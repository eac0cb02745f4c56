"""The figures that judge a classifier, all derived from what its judges kept."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from mrclassify.block import Amounts, Floats, Ints, look_up, numbered
from mrclassify.evaluation.copies import Copies
from mrclassify.evaluation.judged import LOSS_UNIT, Judged, Outcome
from mrclassify.evaluation.measures import ACCURACY, MEASURES, Measure
from mrclassify.evaluation.ranking import Curves, shares
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import totals_by
from mrclassify.summaries.magnitudes import Magnitudes

TEST_TABLE = "a test table"  # as a method
Z_95 = 1.959963984540054  # 95% of a normal distribution lies within so many deviations


def wilson_interval(correct: float, rows: float) -> tuple[float, float]:
    """The 95% score interval of a share. Unlike mean ± 2 errors, it keeps some width at 0% and 100%.

    >>> [round(end, 4) for end in wilson_interval(81, 263)]
    [0.2553, 0.3662]
    """

    def lower_end(hits: float) -> float:
        return (
            hits**2 / rows / (hits + Z_95**2 / 2 + Z_95 * math.sqrt(max(hits * (rows - hits), 0) / rows + Z_95**2 / 4))
        )

    return lower_end(correct), 1 - lower_end(rows - correct)


@frozen
class Scorecard:
    """The figures for one setting. Its classes are the labels that were actual or predicted, sorted."""

    setting: int | float
    labels: list[str]
    actual: Ints  # (cells,): places in labels
    predicted: Ints  # (cells,)
    counts: Amounts  # (cells,)
    outcome: Outcome
    ranked: list[str]  # the classes in the outcome's ranking
    worth: float = 1  # how many observations a weight of 1 is worth

    @classmethod
    def of(cls, setting: int | float, outcome: Outcome, ranked: list[str], worth: float = 1) -> Self:
        confusion = outcome.confusion
        labels = sorted({*confusion.labels.values, *confusion.categories.values})
        places = numbered(labels)
        actual, predicted = confusion.labels.recode(places), confusion.categories.recode(places)
        return cls(setting, labels, actual, predicted, confusion.counts, outcome, ranked, worth)

    @cached_property
    def sizes(self) -> Amounts:
        """(classes,): the rows that have each label."""
        return self._by_class(self.actual, self.counts)

    @cached_property
    def predictions(self) -> Amounts:
        """(classes,): the rows that were given each label."""
        return self._by_class(self.predicted, self.counts)

    @cached_property
    def hits(self) -> Amounts:
        """(classes,): the rows that were correctly given each label."""
        return self._by_class(self.actual, self.counts * (self.actual == self.predicted))

    def _by_class(self, classes: Ints, counts: Amounts) -> Amounts:
        return totals_by(classes, counts, len(self.labels))

    @property
    def rows(self) -> float:
        return self.sizes.sum().item()

    @property
    def correct(self) -> float:
        return self.hits.sum().item()

    @property
    def accuracy(self) -> float:
        return self.correct / self.rows

    @property
    def interval(self) -> tuple[float, float]:
        return self.interval_of(self.correct, self.rows)

    def interval_of(self, correct: float, rows: float) -> tuple[float, float]:
        return wilson_interval(correct * self.worth, rows * self.worth)

    @property
    def observations(self) -> float:
        return self.rows * self.worth

    @cached_property
    def precision(self) -> Floats:
        """(classes,): NaN for a label that was never predicted."""
        return shares(self.hits, self.predictions)

    @cached_property
    def recall(self) -> Floats:
        """(classes,): NaN for a label that no judged row has."""
        return shares(self.hits, self.sizes)

    @cached_property
    def f1(self) -> Floats:
        return shares(2 * self.hits, self.sizes + self.predictions)

    @property
    def macro_f1(self) -> float:
        return math.fsum(self.f1) / len(self.labels)

    @property
    def balanced_accuracy(self) -> float:
        return _mean(self.recall)

    @property
    def log_loss(self) -> float:
        return self.outcome.loss / LOSS_UNIT / self.rows

    @property
    def auc(self) -> float:
        return self._areas[0]

    @property
    def average_precision(self) -> float:
        return self._areas[1]

    @cached_property
    def _areas(self) -> tuple[float, float]:
        curves = self.curves()
        return _mean(curves.auc), _mean(curves.average_precision)

    def curves(self) -> Curves:
        sizes = np.append(self.sizes, 0)[look_up(self.ranked, numbered(self.labels), -1)]
        return self.outcome.ranking.curves(sizes, self.rows)

    def figure(self, measure: Measure) -> float:
        """NaN where the judged rows leave it undefined."""
        return getattr(self, measure.key)

    def matrix(self, classes: Sequence[int]) -> Amounts:
        """(classes, classes): the counts among these classes, actual down and predicted across."""
        places = np.full(len(self.labels), -1)
        places[classes] = np.arange(len(classes))
        matrix = np.zeros((len(classes) + 1, len(classes) + 1), self.counts.dtype)  # other classes fall in the margin
        matrix[places[self.actual], places[self.predicted]] = self.counts
        return matrix[:-1, :-1]

    def commonest_mistakes(self) -> Ints:
        """The cells off the diagonal, largest first."""
        wrong = np.flatnonzero(self.actual != self.predicted)
        return wrong[np.argsort(-self.counts[wrong], kind="stable")]

    def to_json(self) -> dict[str, Any]:
        figures = zip(self.labels, self.sizes.tolist(), self.precision, self.recall, self.f1.tolist(), strict=True)
        confusion: dict[str, dict[str, float]] = {}
        for actual, predicted, count in zip(
            self.actual.tolist(), self.predicted.tolist(), self.counts.tolist(), strict=True
        ):
            confusion.setdefault(self.labels[actual], {})[self.labels[predicted]] = count
        return {
            "correct": self.correct,
            "accuracy": self.accuracy,
            "interval": list(self.interval),
            **{measure.key: _or_null(self.figure(measure)) for measure in MEASURES.values()},
            "classes": {
                label: {"rows": rows, "precision": _or_null(precision), "recall": _or_null(recall), "f1": f1}
                for label, rows, precision, recall, f1 in figures
            },
            "confusion": confusion,
            **({"thresholds": self._thresholds()} if self.outcome.chances else {}),
        }

    def _thresholds(self) -> list[dict[str, Any]]:
        assert self.outcome.chances
        lines = zip(*(part.tolist() for part in self.outcome.chances.at_thresholds()), strict=True)
        return [
            {"threshold": threshold, "rows": rows, "precision": _or_null(precision), "recall": _or_null(recall)}
            for threshold, rows, precision, recall in lines
        ]


@frozen
class Evaluation:
    """The same rows, judged under each value of one parameter."""

    parameter: Literal["k", "alpha"]
    settings: Sequence[int | float]
    judged: Judged  # in canonical form
    majority: str  # the training table's commonest label
    method: str  # such as "10-fold cross-validation"
    by: Measure = ACCURACY
    copies: Copies | None = None
    weights: Magnitudes | None = None  # the judged rows'
    remark: str = ""  # follows the best setting in the report

    @property
    def positive(self) -> str | None:
        place = self.judged.decision.positive
        return None if place is None else self.judged.labels[place]

    @cached_property
    def results(self) -> list[Scorecard]:
        pairs = zip(self.settings, self.judged.outcomes, strict=True)
        worth = 1.0
        if self.weights and not self.weights.whole:
            worth = self.weights.effective_rows / float(self.judged.outcomes[0].confusion.counts.sum())
        return [Scorecard.of(setting, outcome, self.judged.ranked, worth) for setting, outcome in pairs]

    @cached_property
    def best(self) -> Scorecard:
        """The best by the chosen measure. A tie goes to the smallest setting, so their order does not matter."""
        sign = 1 if self.by.is_loss else -1
        return min(self.results, key=lambda result: (sign * round(result.figure(self.by), 12), result.setting))

    @property
    def baseline(self) -> float:
        """The accuracy of always answering with the majority label."""
        sizes = dict(zip(self.best.labels, self.best.sizes.tolist(), strict=True))
        return sizes.get(self.majority, 0) / self.best.rows

    @property
    def fresh(self) -> tuple[float, float]:
        """Of the rows examined that have no copy in training: how many the best setting got right, out of how many."""
        assert self.copies is not None
        return self.copies.correct[self.settings.index(self.best.setting)].item(), self.copies.fresh

    def to_json(self) -> dict[str, Any]:
        results = [{self.parameter: result.setting, **result.to_json()} for result in self.results]
        return {
            "method": self.method,
            "rows": self.best.rows,
            "by": self.by.key,
            "positive": self.positive,
            "threshold": self.judged.decision.threshold,
            "baseline": {"label": self.majority, "accuracy": self.baseline},
            "copies": None if self.copies is None else self._copies_json(self.copies),
            "results": results,
            "best": results[self.settings.index(self.best.setting)],
        }

    def _copies_json(self, copies: Copies) -> dict[str, Any]:
        correct, fresh = self.fresh
        without = correct / fresh if fresh else None
        return {"examined": copies.rows, "copied": copies.rows - fresh, "accuracy_without": without}


def _mean(figures: Floats) -> float:
    """The mean over the classes for which a figure is defined."""
    defined = figures[~np.isnan(figures)]
    return math.fsum(defined) / len(defined) if len(defined) else math.nan


def _or_null(share: float) -> float | None:
    return None if math.isnan(share) else float(share)
