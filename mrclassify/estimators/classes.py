"""The labels that callers pass as y, which may be of any type, and the text that stands for them in a model."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.utils import column_or_1d

from mrclassify import limits
from mrclassify.block import MISSING, Floats, Ints, Text, look_up, numbered
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.table.arrays import from_numpy, strings, to_numpy
from mrclassify.table.cells.cells import CellRules, Cells
from mrclassify.table.cells.spelling import Spelling
from mrclassify.table.formats.batch import as_text
from mrclassify.table.formats.frame import to_arrow
from mrclassify.table.kinds import Category
from mrclassify.table.schema import Schema
from mrclassify.wording import counted


@frozen
class Labels:
    """A y, as its distinct values and a code for each row."""

    name: str
    values: list[Any]  # as they were given
    texts: list[str]  # as a file would spell them
    codes: Ints

    @classmethod
    def of(cls, y: Any) -> Self:
        name = y.name if isinstance(getattr(y, "name", None), str) else "class"
        is_column = hasattr(y, "factorize") or (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuOU")
        column = y if is_column else column_or_1d(y, warn=True)
        if column.dtype.kind == "U" and isinstance(y, list | tuple):  # NumPy turns a NaN among strings into "nan"
            column = np.array(y, object).ravel()
        if (
            isinstance(column, np.ndarray)
            and column.dtype.kind == "i"
            and 0 <= column.min(initial=0) <= column.max(initial=0) <= limits.CLASSES
        ):
            present = np.flatnonzero(counts := np.bincount(column)).astype(column.dtype)  # quicker than hashing
            return cls(
                name, list(present), list(map(str, present)), (np.cumsum(counts > 0, dtype=np.int32) - 1).take(column)
            )
        encoded = as_text(to_arrow(column))
        codes, rows = to_numpy(encoded.indices), np.full(len(encoded.dictionary), -1)
        rows[codes[::-1]] = np.arange(len(codes))[::-1]
        values = list(getattr(column, "array", column)[rows]) if len(codes) else []
        texts = [text * (row >= 0) for text, row in zip(encoded.dictionary.to_pylist(), rows.tolist(), strict=True)]
        for place, value in enumerate(values):
            if texts[place] and isinstance(value, float | np.floating) and not value.is_integer():
                raise UserError("Unknown label type: y is continuous, or infinite; a classifier needs classes")
            if texts[place] and isinstance(value, float | np.floating | bool | np.bool_):
                texts[place] = str(value if isinstance(value, bool | np.bool_) else int(value))
        return cls(name, values, texts, codes)

    def take(self, rows: Ints) -> Self:
        """Keep the rows at these positions. A label that none of them has is no class."""
        used = np.bincount(self.codes[rows], minlength=len(self.texts)).tolist()
        texts = [text if count else "" for text, count in zip(self.texts, used, strict=True)]
        return type(self)(self.name, self.values, texts, self.codes[rows])

    @property
    def column(self) -> pa.Array:
        return pa.DictionaryArray.from_arrays(from_numpy(self.codes), strings(self.texts))

    @cached_property
    def _cells(self) -> Cells:
        return Cells(strings(self.texts), CellRules())

    def spelling(self) -> Spelling:
        styles = self._cells.styles
        return Spelling() if styles is None else Spelling.of(styles.max(axis=0), as_typed=True)

    def each_row(self, schema: Schema, codes: Ints | None = None) -> Text:
        """Read the labels as the table's reader does."""
        cells = self._cells if schema.rules == self._cells.rules else Cells(strings(self.texts), schema.rules)
        codes = self.codes if codes is None else codes
        return Category(self.name, schema.labels).convert(cells, slice(None), codes)

    def classes(self, schema: Schema) -> Classes:
        """Also warns of rows that have no label, and of labels that have become one."""
        read = self.each_row(schema, np.arange(len(self.texts)))
        pairs = [(read.values[code], value) for code, value in zip(read.codes, self.values, strict=True) if code >= 0]
        if (read.codes < 0).any() and (skipped := int((read.codes[self.codes] < 0).sum())):
            warnings.warn(f"skipped {counted(skipped, 'row')} with no label", stacklevel=3)
        if len(dict(pairs)) < len(pairs):
            warnings.warn(
                "labels that differ only in spacing or in the spelling of accents are one class", stacklevel=3
            )
        return Classes(dict(reversed(pairs)))


@frozen
class Classes:
    """Ties are broken on the text, as the commands break them: "10" sorts before "2"."""

    by_name: dict[str, Any]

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

    def respelt(self, spelling: Spelling) -> Self:
        return type(self)({spelling.respell(name): value for name, value in self.by_name.items()})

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
