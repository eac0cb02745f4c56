"""One column of X as numbers or as categories. Its text is cleaned and read by the table reader's own code."""

import sys
from collections.abc import Collection
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any

import numpy as np

from mrclassify.block import Floats, Ints, Text
from mrclassify.errors import UserError
from mrclassify.estimators.distinct import distinct, spelt
from mrclassify.table import forms
from mrclassify.table.arrays import from_numpy, strings
from mrclassify.table.cells import Cells, as_text, listed
from mrclassify.table.evidence import FEW
from mrclassify.table.schema import Attribute, Schema
from mrclassify.wording import quoted

FEW_CELLS = 256
SECOND = np.timedelta64(1, "s")
# What a column's type says of all its cells, by NumPy's letter for the type.
FORM_OF_TYPE = dict.fromkeys("iuf", forms.WHOLE) | dict.fromkeys("Mm", forms.DATE) | {"b": forms.WORD}


class Column:
    """`schema` gives the missing tokens and the date format."""

    def __init__(self, data: Any, schema: Schema) -> None:
        if data.dtype.kind == "c":
            raise UserError("Complex data not supported")
        self._data, self._schema = _unboxed(data), schema

    @cached_property
    def _distinct(self) -> tuple[list[Any], Ints]:
        return distinct(self._data)

    @cached_property
    def _cells(self) -> Cells:
        return self._examined(spelt(self._distinct[0]))

    def _examined(self, texts: list[str]) -> Cells:
        examine = _examine_few if len(texts) <= FEW_CELLS else _examine
        # The empty cell at the end is the one that the code MISSING, -1, picks.
        return examine((*texts, ""), self._schema.missing, self._schema.date_format)

    def forms(self) -> dict[int, tuple[int, list[str]]]:
        """The forms that its cells take, each with its count and a few cells: what its kind is judged on."""
        form = forms.WORD if self._data.dtype.name == "category" else FORM_OF_TYPE.get(self._data.dtype.kind)
        if form == forms.WORD and not _is_empty(self._data):
            return {form: (len(self._data), spelt(self._distinct[0][: FEW + 1]))}
        if form is not None:
            return {} if _is_empty(self._data) else {form: (len(self._data), [])}
        cells, codes = self._cells, self._distinct[1]
        present = np.unique(cells.forms[:-1]).tolist()
        counts = np.bincount(cells.forms.take(codes)) if len(present) > 1 else dict.fromkeys(present, len(codes))
        examples = (from_numpy(np.flatnonzero(cells.forms == form)[: FEW + 1]) for form in present)
        found = {form: (counts[form], listed(cells.texts.take(at))) for form, at in zip(present, examples, strict=True)}
        if cells.amounts:
            own = np.array([*(amount.unit for amount in cells.amounts), ""])[cells.dress]
            firsts = np.unique(own, return_index=True)[1][: FEW + 1]
            found[forms.UNIT] = (int((own != "").take(codes).sum()), listed(cells.texts.take(from_numpy(firsts))))
        return found

    def text(self, na_is_missing: bool, known: Collection[str] = ()) -> Text:
        values, codes = self._distinct
        cells = self._examined(spelt(values, known)) if known else self._cells
        missing = cells.among([forms.MISSING, forms.BARE_NA] if na_is_missing else [forms.MISSING])
        return as_text(cells.texts, codes, missing)

    def numbers(self, attribute: Attribute) -> Floats:
        """(rows,), with NaN for a missing cell."""
        data, is_date = self._data, attribute.kind == "date"
        if data.dtype.kind in ("Mm" if is_date else "biuf"):
            return _seconds(data) if is_date else _floats(data)
        cells = self._cells
        gaps = cells.among(forms.GAPS)
        # 1,234 may be a thousand and more, or a little over one, and no file is at hand to show which.
        plain = ~gaps & (cells.forms != forms.MAYBE_COMMA)
        read = cells.dates(slice(None), attribute.day_first) if is_date else cells.numbers(plain, ".")
        values = np.where(gaps | cells.unfit(slice(None), attribute.unit), np.nan, read)
        for place in np.flatnonzero(np.isnan(values) & ~gaps):
            what, mend = ("date", "to_datetime") if is_date else ("finite number", "to_numeric")
            raise UserError(
                f"{quoted(attribute.name)} holds {quoted(cells.texts[place].as_py())}, which is not plainly a {what}; "
                f"convert the column with pandas.{mend}, or train with it in categorical="
            )
        return values.take(self._distinct[1])


def missing_numbers(schema: Schema) -> Floats:
    """The numbers among a model's --missing tokens, such as -999."""
    return _examine(schema.missing, (), None).numbers(np.ones(len(schema.missing), bool), ".")


def _examine(texts: tuple[str, ...], missing: tuple[str, ...], date_format: str | None) -> Cells:
    return Cells.of(strings(texts), Schema("", (), missing=missing, date_format=date_format), False)


_examine_few = lru_cache(_examine)  # the columns of a wide table mostly share a few values, such as 0 and 1


def _unboxed(data: Any) -> Any:
    """A column of Python numbers and Nones as floats, which spares spelling each and reading it back."""
    if data.dtype != object or isinstance(next(iter(data)), str):
        return data
    cells = np.asarray(data)
    types = set(map(type, cells)) - {type(None)}
    if bool in types or not all(issubclass(kind, Real) for kind in types):
        return data
    try:
        floats = cells.astype(np.float64)
    except OverflowError:
        return data
    return data if np.fmax.reduce(np.abs(floats)) >= 2**53 else floats  # a long code would lose digits


def _is_empty(data: Any) -> bool:
    return bool(data.isna().all() if hasattr(data, "isna") else np.isnan(data).all())


def _floats(data: Any) -> Floats:
    return data.to_numpy(np.float64, na_value=np.nan) if hasattr(data, "isna") else data.astype(np.float64)


def _seconds(data: Any) -> Floats:
    """Since 1970 in UTC, or of a duration."""
    if not isinstance(data.dtype, np.dtype):
        pandas = sys.modules["pandas"]
        data = pandas.DatetimeIndex(data) if data.dtype.kind == "M" else pandas.TimedeltaIndex(data)
        data = data.tz_convert(None) if getattr(data, "tz", None) else data
    times = np.asarray(data)
    if times.dtype.kind == "m":
        return times / SECOND
    whole = times.astype("M8[s]")  # the fraction is added last, as it is for text, so that both round alike
    return (whole - np.datetime64(0, "s")) / SECOND + (times - whole) / SECOND
