"""Naive Bayes as an estimator."""

import math
import os
from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np

from mrclassify import model_file
from mrclassify.bayes.model import shares_of
from mrclassify.bayes.tally import NUMERIC_MODELS, Tally
from mrclassify.block import Block, Floats, Ints
from mrclassify.errors import UserError
from mrclassify.estimators.base import Classifier, check_choice
from mrclassify.estimators.classes import Classes
from mrclassify.estimators.frame import Choice
from mrclassify.estimators.reader import Reader, inputs_of
from mrclassify.model_file import Trained
from mrclassify.report.model import model_text
from mrclassify.storage.local import Disk
from mrclassify.summaries.counts import Counts
from mrclassify.table.schema import Schema

ROWS_AT_ONCE = 1 << 18


class NaiveBayes(Classifier):
    """Naive Bayes on categories, numbers and gaps, with the answers and the model files of `mrclassify nb-train`.

    Parameters
    ----------
    alpha : float
        What is added to each count; 0 is no smoothing.
    numeric_model : {"bins", "gaussian"}
        Whether a numeric column is cut into bins by entropy, or has a normal curve for each class.
    categorical, numeric : "all", a list of column names or positions from 0, or a boolean mask
        These overrule the guess at each column's kind.

    Examples
    --------
    >>> model = NaiveBayes().fit([["sunny"], ["sunny"], ["rain"], [None]], ["go", "go", "stay", "stay"])
    >>> model.predict_proba([["sunny"], ["snow"]]).round(3).tolist()
    [[0.692, 0.308], [0.5, 0.5]]
    """

    def __init__(
        self, alpha: float = 1.0, numeric_model: str = "bins", *, categorical: Choice = None, numeric: Choice = None
    ) -> None:
        self.alpha = alpha
        self.numeric_model = numeric_model
        self.categorical = categorical
        self.numeric = numeric

    def fit(self, X: Any, y: Any) -> Self:
        self._check_parameters()
        frame, classes, labels, _ = self._labelled(X, y)
        reader = Reader(frame)
        schema = reader.new_schema(getattr(y, "name", None), self.categorical, self.numeric)
        self._learn(schema, self._rows(reader, schema, labels).block, [])
        self._name_features(frame.names)
        return self._adopt(schema, classes)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn more rows, which may bring new classes and categories. The result is that of one `fit` on all.

        `classes` is never needed. Those that it lists get a column in `predict_proba` even before they have rows.
        """
        if self.__sklearn_is_fitted__():
            self._update(X, y)
        else:
            self.fit(X, y)
        if classes is None:
            return self
        return self._adopt(self._schema, Classes.of(classes, self._classes.by_name)[0] | self._classes)

    def predict(self, X: Any) -> np.ndarray:
        winners = np.concatenate([winners for winners, _ in self._scored(X)])
        return self._classes.chosen(self._trained.model.labels, winners)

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

    def describe(self) -> str:
        """What `mrclassify nb-show` prints: the priors and the tables, the most telling attributes first."""
        self._fitted_schema()
        return model_text(self._trained)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file for the commands. An old file is replaced only once the new one is whole."""
        self._fitted_schema()
        with Disk().writing(os.fspath(path)) as file:
            model_file.save(self._trained, file)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model file, such as `mrclassify nb-train` writes. This runs none of the file's content."""
        with open(path, "rb") as file:
            trained = model_file.load(file, os.fspath(path))
        estimator, schema = cls(trained.model.alpha, trained.numeric_model), trained.schema
        estimator._trained = trained
        estimator._name_features(inputs_of(schema) if schema.named else None)
        return estimator._adopt(schema, Classes.named(trained.model.labels))

    def _check_parameters(self) -> None:
        check_choice("numeric_model", self.numeric_model, NUMERIC_MODELS)
        if not isinstance(self.alpha, Real) or not 0 <= self.alpha < math.inf:
            raise UserError(f"alpha must be a number, 0 or more, not {self.alpha!r}")

    def _update(self, X: Any, y: Any) -> None:
        self._check_parameters()
        if self.numeric_model != self._trained.numeric_model:
            raise UserError(f"this model was fitted with numeric_model={self._trained.numeric_model!r}; fit it afresh")
        frame, classes, labels, _ = self._labelled(X, y, self._classes.by_name, self._schema.missing)
        reader, classes = Reader(frame, self._schema), self._classes | classes
        schema, earlier = self._widened(reader)
        self._learn(schema, self._rows(reader, schema, labels, self._categories()).block, [earlier])
        self._adopt(schema, classes)

    def _widened(self, reader: Reader) -> tuple[Schema, Tally]:
        """The schema and the tally so far, with room for columns that have been empty until now."""
        old, tally = self._schema, self._trained.tally
        places = {name: at for name, at in reader.places(old, type(self).__name__).items() if name in old.empty}
        found = reader.judged(old, places, self.categorical, self.numeric) if places else None
        if not found or len(found.empty) == len(places):
            return old, tally
        attributes = {attribute.name: attribute for attribute in (*old.attributes, *found.attributes)}
        schema = replace(
            old,
            attributes=tuple(attributes[name] for name in old.columns if name in attributes),
            empty=tuple(name for name in old.empty if name not in found.names),
        )
        blanks = Tally.empty(len(attributes), schema.numeric, self.numeric_model).attributes
        kept = {name: summary for name, summary in zip(old.names, tally.attributes, strict=True) if len(summary)}
        return schema, Tally(tally.classes, tuple(map(kept.get, schema.names, blanks)))

    def _learn(self, schema: Schema, block: Block, earlier: list[Tally]) -> None:
        tallies = (Tally.of(piece, schema.numeric, self.numeric_model) for piece in block.pieces(ROWS_AT_ONCE))
        self._trained = Trained.of(schema, self.numeric_model, [*earlier, *tallies], float(self.alpha))

    def _categories(self) -> dict[str, list[str]]:
        summaries = zip(self._fitted_schema().names, self._trained.tally.attributes, strict=True)
        return {name: summary.categories.values for name, summary in summaries if isinstance(summary, Counts)}

    def _scored(self, X: Any) -> Iterator[tuple[Ints, Floats]]:
        """The winners (rows,) and the scores (rows, labels), a piece at a time."""
        block, model = self._rows_to_score(X, self._categories()).block, self._trained.model
        for piece in model.pieces(block):
            scores = model.scores(model.read(piece), len(piece))
            yield model.winners(scores), scores

    def _arranged(self, winners: Ints, figures: Floats, absent: float) -> Floats:
        return self._classes.arranged(self._trained.model.labels, winners, figures, absent)
