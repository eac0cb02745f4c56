"""The labels that callers pass as y, which may be of any type, and the text that stands for them in a model."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.utils import column_or_1d

from mrclassify import limits
from mrclassify.block import MISSING, Floats, Ints, Text, look_up, numbered
from mrclassify.errors import UserError
from mrclassify.estimators.distinct import distinct, spelt
from mrclassify.table import forms, names


@dataclass(frozen=True)
class Classes:
    """Ties are broken on the text, as the commands break them: "10" sorts before "2"."""

    by_name: dict[str, Any]

    @classmethod
    def of(cls, y: Any, known: Collection[str] = (), missing: Collection[str] = ()) -> tuple[Self, Text]:
        """Also each row's label, which may be MISSING. A model may have `known` labels and `missing` tokens."""
        column = y if hasattr(y, "factorize") else _column(y)
        values, codes = distinct(column)
        if any(
            isinstance(value, float | np.floating) and value == value and not value.is_integer() for value in values
        ):
            raise UserError("Unknown label type: y is continuous, or infinite; a classifier needs classes")
        texts = list(map(names.cleaned, spelt(values, known)))
        numpy_type = column.dtype.type if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufU" else None
        by_name = {
            text: numpy_type(value) if numpy_type else value
            for text, value in zip(texts[::-1], values[::-1], strict=True)
            if text not in forms.MISSING_TOKENS and text not in missing
        }
        if len(by_name) == len(texts):
            return cls(by_name), Text(texts, codes)
        if len(by_name) < sum(text in by_name for text in texts):
            warnings.warn("labels that differ only in spacing, spelling of accents or type are one class", stacklevel=4)
        return cls(by_name), Text([*by_name], np.append(look_up(texts, numbered([*by_name]), MISSING), MISSING)[codes])

    @classmethod
    def named(cls, labels: Sequence[str]) -> Self:
        """A model file's labels: integers or booleans if that loses nothing, and otherwise text."""
        if set(labels) <= {"False", "True"}:
            return cls({label: label == "True" for label in labels})
        whole = all(
            label.removeprefix("-").isdecimal() and len(label) < 19 and str(int(label)) == label for label in labels
        )
        return cls({label: int(label) if whole else label for label in labels})

    def __post_init__(self) -> None:
        if len(self.by_name) > limits.CLASSES:
            raise UserError(f"y has {len(self.by_name):,} classes, and the most is {limits.CLASSES:,}")

    def __or__(self, newer: Self) -> Self:
        return type(self)(self.by_name | newer.by_name)

    @cached_property
    def _ordered(self) -> dict[str, Any]:
        """In the order of `classes_`. Where text is mixed with other types, all become text."""
        if len({isinstance(value, str) for value in self.by_name.values()}) > 1:
            return {name: name for name in sorted(self.by_name)}
        return dict(sorted(self.by_name.items(), key=lambda item: item[1]))

    @cached_property
    def values(self) -> np.ndarray:
        """What scikit-learn calls `classes_`."""
        values = list(self._ordered.values())
        return np.array(values, object if type(values[0]) is str else None)

    def places(self, labels: Sequence[str]) -> Ints:
        return look_up(labels, numbered([*self._ordered]), MISSING)

    def chosen(self, labels: Sequence[str], winners: Ints) -> np.ndarray:
        """winners: (rows,), places in `labels`."""
        return self.values[self.places(labels)].take(winners)

    def arranged(self, labels: Sequence[str], winners: Ints, figures: Floats, absent: float = 0) -> Floats:
        """figures (rows, labels) as (rows, classes), with each winner that tied raised until argmax finds it."""
        places = self.places(labels)
        if not np.array_equal(places, np.arange(len(self.values))):
            figures, by_label = np.full((len(figures), len(self.values)), float(absent)), figures
            figures[:, places], winners = by_label, places.take(winners)
        figures = np.ascontiguousarray(figures)
        tied = np.flatnonzero(figures.argmax(axis=1) != winners)
        figures[tied, winners[tied]] = np.nextafter(figures[tied].max(axis=1), np.inf)
        return figures


def _column(y: Any) -> np.ndarray:
    column = column_or_1d(y, warn=True)
    # NumPy would turn a NaN in a list of strings into the label "nan".
    return np.array(y, object).ravel() if column.dtype.kind == "U" and isinstance(y, list | tuple) else column
