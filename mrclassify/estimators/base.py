"""What both estimators do alike: taking in X and y, and scikit-learn's conventions."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from mrclassify.block import Floats, Ints
from mrclassify.class_weights import ClassWeights
from mrclassify.decision import Decision
from mrclassify.errors import UserError
from mrclassify.estimators.classes import Classes, Labels
from mrclassify.estimators.reading import (
    Choice,
    Rows,
    as_frame,
    header_of,
    holds_integers,
    options_for,
    plain_rows,
    probe_known,
    read,
    width_of,
)
from mrclassify.estimators.weighing import checked_weights, weighed
from mrclassify.frozen import frozen
from mrclassify.table.describe import column_warnings
from mrclassify.table.formats.frame import Frame, FrameFile
from mrclassify.table.infer.stored import with_evidence
from mrclassify.table.kinds import Category, Number
from mrclassify.table.options import TableOptions
from mrclassify.table.planning import outline_known, outline_training, sampled
from mrclassify.table.positive import class_weights_for, decision_for
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema
from mrclassify.wording import counted


@frozen
class Labelled:
    """What `fit` was given, without the rows of weight 0."""

    frame: Frame
    labels: Labels
    weights: Floats | None
    positions: Ints | None  # of these rows in X, if some were dropped

    def rows_read(self, schema: Schema) -> Ints:
        """Find the rows that have a label, which are those that reading keeps."""
        return np.flatnonzero(self.labels.each_row(schema).codes >= 0)

    def weights_read(self, schema: Schema) -> Floats | None:
        return None if self.weights is None else self.weights[self.rows_read(schema)]


class Classifier(ClassifierMixin, BaseEstimator):
    categorical: Choice
    numeric: Choice
    class_weight: Any
    pos_label: Any
    threshold: float | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    @property
    def feature_kinds_(self) -> dict[str, str]:
        """How each column in use is read: as "categorical", "numeric", "date", "text", "sparse" and so on."""
        return {attribute.name: attribute.kind for attribute in self._fitted_schema().attributes}

    def _fitted_schema(self) -> Schema:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")
        return self._schema

    def _decision(self, sizes: Mapping[str, float]) -> Decision:
        """sizes: each label's training rows. Read at each prediction, so a new threshold needs no new fit."""
        threshold, positive = self.threshold, self.pos_label
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise UserError(f"threshold must be a number from 0 to 1, or None, not {threshold!r}")
        return decision_for(
            sizes, None if positive is None else str(positive), threshold, names=("pos_label", "threshold")
        )

    def _class_weights(self, labels: Collection[str], more_to_come: bool = False) -> ClassWeights | None:
        return class_weights_for(self.class_weight, labels, "class_weight", more_to_come)

    def _labelled(self, X: Any, y: Any, sample_weight: Any) -> Labelled:
        if y is None:
            raise UserError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        frame, labels = as_frame(X), Labels.of(y)
        if len(labels.codes) != frame.rows:
            raise UserError(f"X has {counted(frame.rows, 'row')}, but y has {counted(len(labels.codes), 'label')}")
        weights, positions = None if sample_weight is None else checked_weights(sample_weight, frame.rows), None
        if weights is not None and not weights.all():
            positions = np.flatnonzero(weights)
            frame, labels, weights = frame.take(positions), labels.take(positions), weights[positions]
        return Labelled(frame.labelled(labels.column), labels, weights, positions)

    def _training_rows(self, given: Labelled) -> tuple[Schema, Rows]:
        schema, rows = self._read_afresh(given.frame, given.labels)
        if given.weights is None:
            return schema, rows
        schema, block = weighed(schema, rows.block, given.weights_read(schema), None)
        return schema, replace(rows, block=block)

    def _read_afresh(self, frame: Frame, labels: Labels) -> tuple[Schema, Rows]:
        *columns, target = header = header_of(frame, labels.name)
        options = self._options(columns, target)
        if not (options.categorical or options.numeric or options.text) and (rows := plain_rows(frame)):
            given = dict.fromkeys(columns, Number.kind)
            schema = Schema(target, (*map(Number, columns),), (*header,), False, given=given, labels=labels.spelling())
            block = replace(rows.block, labels=labels.each_row(schema))
            kept = block.known_labels.codes >= 0
            if kept.any():
                return schema, replace(rows, block=block if kept.all() else block.take(np.flatnonzero(kept)))
        probes = [FrameFile.of(frame, header, bool(frame.names))]
        plan = outline_training(probes, options)
        if {*options.categorical} == {*columns} and holds_integers(frame):  # then a sample could tell nothing new
            plan = replace(plan, schema=replace(plan.schema, attributes=(*map(Category, columns),), empty=()))
        else:
            plan, _ = sampled(plan, probes)
        plan, rows = self._read_to_learn(plan)
        return with_evidence(plan), rows

    def _options(self, columns: Sequence[str], target: str) -> TableOptions:
        text, ngrams = getattr(self, "text", None), getattr(self, "ngrams", 1)
        return options_for(columns, target, self.categorical, self.numeric, text, ngrams=ngrams)

    def _read_to_learn(self, plan: ReadPlan) -> tuple[ReadPlan, Rows]:
        plan, block = read(plan)
        for warning in column_warnings(plan):
            warnings.warn(warning, stacklevel=5)
        return plan, Rows(block)

    def _rows_to_score(self, X: Any) -> Rows:
        schema, frame = self._fitted_schema(), as_frame(X)
        if rows := plain_rows(frame, schema):
            return rows
        probe = probe_known(frame, schema, type(self).__name__)
        return Rows(read(outline_known([probe], schema, TableOptions(), "scoring"))[1])

    def _adopt(self, schema: Schema, classes: Classes) -> Self:
        self._schema, self._classes = schema, classes
        self.classes_, self.n_features_in_ = classes.values, width_of(schema)
        return self

    def _name_features(self, names: Sequence[str] | None) -> None:
        if names:
            self.feature_names_in_ = np.array(names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_


def check_choice(parameter: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise UserError(f"{parameter} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_min_count(value: object) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise UserError(f"min_count must be a whole number, 1 or more, not {value!r}")


def check_switch(parameter: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise UserError(f"{parameter} must be True or False, not {value!r}")
