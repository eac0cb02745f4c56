"""What both estimators do alike: taking in X and y, and scikit-learn's conventions."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from mrclassify.block import Ints, Text
from mrclassify.errors import UserError
from mrclassify.estimators.classes import Classes
from mrclassify.estimators.frame import Frame
from mrclassify.estimators.reader import Reader, Rows, inputs_of
from mrclassify.table.schema import Schema
from mrclassify.wording import counted


class Classifier(ClassifierMixin, BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    @property
    def feature_kinds_(self) -> dict[str, str]:
        """How each column in use is read: "categorical", "numeric" or "date"."""
        return {attribute.name: attribute.kind for attribute in self._fitted_schema().attributes}

    def _fitted_schema(self) -> Schema:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")
        return self._schema

    def _labelled(
        self, X: Any, y: Any, known: Collection[str] = (), missing: Collection[str] = ()
    ) -> tuple[Frame, Classes, Text, Ints | None]:
        """The rows that have labels, their classes and their labels; and which rows they are, unless all."""
        if y is None:
            raise UserError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        frame = Frame.of(X)
        classes, labels = Classes.of(y, known, missing)
        if len(labels.codes) != frame.rows:
            raise UserError(f"X has {counted(frame.rows, 'row')}, but y has {counted(len(labels.codes), 'label')}")
        if labels.codes.min() >= 0:
            return frame, classes, labels, None
        kept = np.flatnonzero(labels.codes >= 0)
        if not len(kept):
            raise UserError("there are no rows to train on, as every label in y is missing")
        warnings.warn(f"skipped {counted(frame.rows - len(kept), 'row')} with no label", stacklevel=3)
        return frame.take(kept), classes, labels.take(kept), kept

    def _rows(
        self, reader: Reader, schema: Schema, labels: Text | None, known: Mapping[str, Collection[str]] | None = None
    ) -> Rows:
        rows = reader.rows(schema, type(self).__name__, known or {})
        return replace(rows, block=replace(rows.block, labels=labels))

    def _rows_to_score(self, X: Any, known: Mapping[str, Collection[str]] | None = None) -> Rows:
        schema = self._fitted_schema()
        return self._rows(Reader(Frame.of(X), schema), schema, None, known)

    def _adopt(self, schema: Schema, classes: Classes) -> Self:
        self._schema, self._classes = schema, classes
        self.classes_, self.n_features_in_ = classes.values, len(inputs_of(schema))
        return self

    def _name_features(self, names: Sequence[str] | None) -> None:
        if names:
            self.feature_names_in_ = np.array(names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_


def check_choice(parameter: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise UserError(f"{parameter} must be one of {', '.join(map(repr, choices))}, not {value!r}")
