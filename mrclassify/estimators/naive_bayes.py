"""Naive Bayes as an estimator."""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np

from mrclassify import model_file
from mrclassify.bayes.deciding import decide
from mrclassify.bayes.model import Model, shares_of
from mrclassify.bayes.tally import NUMERIC_MODELS, Tally
from mrclassify.block import Block, Floats, Ints
from mrclassify.decision import LIKELIEST, Decision
from mrclassify.errors import UserError
from mrclassify.estimators.base import Classifier, check_choice, check_min_count, check_switch
from mrclassify.estimators.classes import Classes, Labels
from mrclassify.estimators.reading import Choice, inputs_of, probe_known
from mrclassify.estimators.weighing import weighed
from mrclassify.evaluation.row_sample import RowSample
from mrclassify.model_file import Trained
from mrclassify.report.formats import OutputFormat
from mrclassify.report.model import model_text
from mrclassify.report.tuning import Chosen
from mrclassify.storage.local import Disk
from mrclassify.storage.source import decompressed
from mrclassify.summaries.magnitudes import Magnitudes
from mrclassify.table.formats.frame import as_numbers
from mrclassify.table.infer.stored import with_evidence
from mrclassify.table.schema import Schema
from mrclassify.table.updating import carried_over, plan_update
from mrclassify.tuning.bayes import BayesTuner

ROWS_AT_ONCE = 1 << 18


class _NotAvailableError(UserError, AttributeError):
    """A refusal that `hasattr` takes for a missing method, which is how scikit-learn looks for `partial_fit`."""


class _UnlessTuned:
    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, estimator: Any, owner: type) -> Callable[..., Any]:
        if estimator is not None and estimator.tune:
            raise _NotAvailableError("tune=True needs all the rows, and partial_fit has only the new ones; use fit")
        return self._method.__get__(estimator, owner)


class NaiveBayes(Classifier):
    """Naive Bayes on categories, numbers, text and gaps, with the answers and the model files of `mrclassify nb-train`.

    Parameters
    ----------
    alpha : float
        What is added to each count; 0 is no smoothing.
    numeric_model : {"bins", "gaussian"}
        Whether a numeric column is cut into bins by entropy, or has a normal curve for each class.
    categorical, numeric, text : "all", a list of column names or positions from 0, or a boolean mask
        These overrule the guess at each column's kind.
    ngrams : {1, 2}
        2 counts pairs of words in text too.
    min_count : int
        Words that fewer training rows hold are dropped. Above 1, `partial_fit` cannot add text.
    tune : bool
        Learn weights and pairs of attributes, as `--tune` does; `tuning_` says which. It rules out `partial_fit`.
    class_weight : "balanced", a dict from label to weight, or None
        What the priors are multiplied by.
    pos_label, threshold : a label and a float, or None
        With a threshold, `predict` gives pos_label (by default the rarer of two) from that probability up.

    Examples
    --------
    >>> model = NaiveBayes().fit([["sunny"], ["sunny"], ["rain"], [None]], ["go", "go", "stay", "stay"])
    >>> model.predict_proba([["sunny"], ["snow"]]).round(3).tolist()
    [[0.692, 0.308], [0.5, 0.5]]
    """

    _trained: Trained

    def __init__(
        self,
        alpha: float = 1.0,
        numeric_model: str = "bins",
        *,
        categorical: Choice = None,
        numeric: Choice = None,
        text: Choice = None,
        ngrams: int = 1,
        min_count: int = 1,
        tune: bool = False,
        class_weight: Any = None,
        pos_label: Any = None,
        threshold: float | None = None,
    ) -> None:
        self.alpha = alpha
        self.numeric_model = numeric_model
        self.categorical = categorical
        self.numeric = numeric
        self.text = text
        self.ngrams = ngrams
        self.min_count = min_count
        self.tune = tune
        self.class_weight = class_weight
        self.pos_label = pos_label
        self.threshold = threshold

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row whose `sample_weight` is 3 counts as three rows."""
        self._begin(X, y, sample_weight)
        # partial_fit may yet bring the labels that the parameters name, but fit must.
        self._decision(self._trained.model.classes.by_label)
        self._class_weights(self._trained.model.labels)
        return self

    def _begin(self, X: Any, y: Any, sample_weight: Any) -> None:
        self._check_parameters()
        given = self._labelled(X, y, sample_weight)
        schema, rows = self._training_rows(given)
        classes = given.labels.classes(schema)
        self._learn(schema, rows.block, [])
        if self.tune:
            self._trained = replace(self._trained, model=_tuned(self._trained.model, schema, rows.block))
        self._name_features(given.frame.names)
        self._adopt(schema, classes)

    @_UnlessTuned
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows, which may bring new classes and categories. The result is that of one `fit` on all.

        `classes` is never needed. Those that it lists get a column in `predict_proba` even before they have rows.
        """
        if self.__sklearn_is_fitted__():
            self._update(X, y, sample_weight)
        else:
            self._begin(X, y, sample_weight)
        if classes is None:
            return self
        return self._adopt(self._schema, Labels.of(classes).classes(self._schema) | self._classes)

    def predict(self, X: Any) -> np.ndarray:
        self._fitted_schema()
        model = self._trained.model
        winners = [winners for winners, _ in self._scored(X, self._decision(model.classes.by_label))]
        return self._classes.chosen(model.labels, np.concatenate(winners))

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes)."""
        parts = [self._arranged(winners, shares_of(scores), 0) for winners, scores in self._scored(X)]
        return np.concatenate(parts)

    def predict_log_proba(self, X: Any) -> Floats:
        """(rows, classes), still finite where a probability is too small for a float."""
        parts = [
            self._arranged(winners, scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)), -np.inf)
            for winners, scores in self._scored(X)
        ]
        return np.concatenate(parts)

    @property
    def tuning_(self) -> dict[str, Any] | None:
        """What tuning chose: the `biases`, and the weights of the `attributes` and `pairs`. None without it."""
        self._fitted_schema()
        return Chosen.of_model(self._trained.model).figures if self._trained.model.tuning else None

    def describe(self) -> str:
        """What `mrclassify nb-show` prints: the priors and the tables, the most telling attributes first."""
        self._fitted_schema()
        return model_text(self._trained)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file for the commands. An old file is replaced only once the new one is whole."""
        self._fitted_schema()
        name = os.fspath(path)
        with Disk().writing(name) as raw, OutputFormat.choose(name, ["json"]).compressing(raw) as file:
            model_file.save(self._trained, file)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model file, such as `mrclassify nb-train` writes. This runs none of the file's content."""
        with open(path, "rb") as file:
            trained = model_file.load(decompressed(file, os.fspath(path)), os.fspath(path))
        estimator, schema = cls(trained.model.alpha, trained.numeric_model), trained.schema
        estimator.set_params(ngrams=schema.rules.ngrams, min_count=trained.min_count, tune=bool(trained.model.tuning))
        estimator.class_weight = trained.model.class_weights and trained.model.class_weights.choice
        estimator._trained = trained
        estimator._name_features(inputs_of(schema) if schema.named else None)
        return estimator._adopt(schema, Classes.named(trained.model.labels))

    def _check_parameters(self) -> None:
        check_choice("numeric_model", self.numeric_model, NUMERIC_MODELS)
        check_switch("tune", self.tune)
        if not isinstance(self.alpha, Real) or not 0 <= self.alpha < math.inf:
            raise UserError(f"alpha must be a number, 0 or more, not {self.alpha!r}")
        check_min_count(self.min_count)

    def _update(self, X: Any, y: Any, sample_weight: Any) -> None:
        self._check_parameters()
        if self.numeric_model != self._trained.numeric_model:
            raise UserError(f"this model was fitted with numeric_model={self._trained.numeric_model!r}; fit it afresh")
        self._trained.check_updatable()
        given, old, tally = self._labelled(X, y, sample_weight), self._schema, self._trained.tally
        probes, options = (
            [probe_known(given.frame, old, type(self).__name__)],
            self._options(inputs_of(old), old.target),
        )
        # The weights come apart from X, so the reading must neither look for them nor take them to be 1.
        plan = plan_update(probes, replace(old, row_weights=None), tally, options)
        plan, rows = self._read_to_learn(replace(plan, updates=replace(old, magnitudes=None, evidence={})))
        schema, block = replace(plan.schema, row_weights=old.row_weights), rows.block
        if old.magnitudes or given.weights is not None:
            earlier = old.magnitudes or Magnitudes.of_ones(int(tally.classes.counts.sum()))
            schema, block = weighed(schema, block, given.weights_read(schema), earlier)
        plan = replace(plan, schema=schema)
        classes = self._classes.respelt(schema.labels) | given.labels.classes(schema)
        self._learn(with_evidence(plan), block, [carried_over(plan, old, tally, self.numeric_model)])
        self._adopt(self._trained.schema, classes)

    def _learn(self, schema: Schema, block: Block, earlier: list[Tally]) -> None:
        tallies = (schema.tally(piece, self.numeric_model) for piece in _widened(schema, block.pieces(ROWS_AT_ONCE)))
        trained = Trained.of(schema, self.numeric_model, [*earlier, *tallies], float(self.alpha), int(self.min_count))
        self._trained = trained.weighing(self._class_weights(trained.model.labels, more_to_come=True))

    def _scored(self, X: Any, decision: Decision = LIKELIEST) -> Iterator[tuple[Ints, Floats]]:
        """The winners (rows,) and the scores (rows, labels), a piece at a time."""
        block, model = self._rows_to_score(X).block, self._trained.model
        for piece in _widened(self._schema, model.pieces(block)):
            scores = model.scores(model.read(piece), len(piece))
            yield decide(model, scores, decision), scores

    def _arranged(self, winners: Ints, figures: Floats, absent: float) -> Floats:
        return self._classes.arranged(self._trained.model.labels, winners, figures, absent)


def _tuned(model: Model, schema: Schema, block: Block) -> Model:
    tuner = BayesTuner(model, RowSample.of_pieces(_widened(schema, block.pieces(ROWS_AT_ONCE))))
    pairs = tuner.choose_pairs()
    if pairs and not tuner.saw_all:
        pairs = pairs.blank()
        for piece in _widened(schema, block.pieces(ROWS_AT_ONCE)):
            pairs = pairs.plus(model.columns(piece), piece.known_labels, piece.weights)
    return tuner.tuned(pairs.pairs)


def _widened(schema: Schema, pieces: Iterator[Block]) -> Iterator[Block]:
    """Read a plain array's float32 as the numbers that they print as. A vector's are exact."""
    return (replace(piece, numbers=as_numbers(piece.numbers)) for piece in pieces) if all(schema.scaled) else pieces
