"""Tables in memory: the data frames, arrays and lists of rows that the estimators are given."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import KW_ONLY, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.summaries.runs import columns_of
from mrclassify.table.arrays import from_numpy, strings, widened
from mrclassify.table.cells import forms
from mrclassify.table.formats.base import Batches, InputFile, Probe, Request
from mrclassify.table.formats.batch import Batch, Need
from mrclassify.table.lists import is_list_of_numbers

SAMPLE_CELLS = 1 << 14
SMALL_CODES = 32


class Frame:
    """`cells` is a pandas or Arrow table, or an array (rows, width). `labels` become one more column."""

    is_series = False  # it was given as one column, not as a table

    def __init__(self, cells: Any, labels: pa.Array | None = None) -> None:
        self.cells, self.labels, (self.rows, self.width) = cells, labels, cells.shape
        self._columns: dict[int, Any] = {}

    def labelled(self, labels: pa.Array) -> Self:
        frame = copy(self)
        frame.labels = labels
        return frame

    def take(self, rows: np.ndarray) -> Self:
        """Keep the rows at these positions."""
        frame, cells = copy(self), self.cells.tocsr() if hasattr(self.cells, "tocsr") else self.cells
        frame.cells = cells.take(rows) if isinstance(cells, pa.Table) else getattr(cells, "iloc", cells)[rows]
        frame.rows, frame._columns = len(rows), {}
        return frame

    def column(self, place: int) -> Any:
        if place < self.width and place not in self._columns:
            self._columns[place] = self._column(place)
        return self._columns.get(place, self.labels)

    @property
    def names(self) -> list[str] | None:
        """Only if every column's name is a string, as elsewhere in scikit-learn."""
        found = getattr(self.cells, "column_names", None) if isinstance(self.cells, pa.Table) else None
        found = found or list(getattr(self.cells, "columns", [None]))
        return found if all(isinstance(name, str) for name in found) and found != [""] else None

    @cached_property
    def types(self) -> list[Any]:
        if isinstance(self.cells, pa.Table):
            return self.cells.schema.types
        return [self.cells.dtype] * self.width if isinstance(self.cells, np.ndarray) else self.cells.dtypes.tolist()

    def matrix(self, places: Sequence[int], rows: slice) -> np.ndarray | None:
        """(rows, places), if these columns all hold one of NumPy's types of number."""
        dtype, *others = {self.types[place] for place in places} or [None]
        if others or not (isinstance(dtype, np.dtype) and dtype.kind in "iuf"):
            return None
        cells = getattr(self.cells, "iloc", self.cells)
        numbers = as_numbers(np.asarray(cells[rows] if places == [*range(self.width)] else cells[rows, places]))
        return numbers + 0.0 if dtype.kind == "f" else numbers  # -0.0 becomes 0.0, as in every format

    def codes(self, places: Mapping[int, int], rows: slice) -> dict[int, pa.Array]:
        """Convert to text, all at once, those of these columns that hold small whole numbers. Keys stay as given."""
        kinds = {key: self.types[place] for key, place in places.items() if place < self.width}
        whole = [key for key, kind in kinds.items() if isinstance(kind, np.dtype) and kind.kind in "iu"]
        if not whole or (numbers := self.matrix([places[key] for key in whole], rows)) is None:
            return {}
        highs = numbers.view(f"u{numbers.itemsize}").max(axis=0).tolist()  # so a negative number is a large one
        columns = columns_of(numbers.astype(np.int8))
        names = [strings(list(map(str, range(high + 1)))) for high in range(SMALL_CODES)]
        every = from_numpy(columns.astype(np.int32).ravel())
        return {
            key: pa.DictionaryArray.from_arrays(every.slice(at * len(numbers), len(numbers)), names[high], safe=False)
            for at, (key, high) in enumerate(zip(whole, highs, strict=True))
            if high < SMALL_CODES
        }

    def _column(self, place: int) -> pa.Array:
        if isinstance(self.cells, pa.Table):
            return _flat(self.cells.column(place))
        return to_arrow(getattr(self.cells, "iloc", self.cells)[:, place])


@frozen
class FrameFile(InputFile):
    _: KW_ONLY
    frame: Frame

    @classmethod
    def of(cls, frame: Frame, columns: Sequence[str], named: bool) -> Probe:
        def sample(file: InputFile, request: Request) -> Batches:
            # A lone column is mostly text or sparse rows, whose kind is known and whose cells are long.
            return file.batches(None, slice(max(SAMPLE_CELLS // frame.width * (frame.width > 1), 8)), request)

        coded = map(_is_coded, frame.types)
        kinds = {name: "categorical" for name, is_coded in zip(columns, coded, strict=False) if is_coded}
        if frame.is_series and frame.column(0).type in (pa.string(), pa.large_string()):
            kinds[columns[0]] = "text"  # a list of documents, however short
        return Probe(cls(name="X", uri="", size=0, columns=(*columns,), frame=frame), named, sample, kinds=kinds)

    def batches(self, handle: None, part: slice, request: Request) -> Batches:
        numeric = [column for column, need in request.needs.items() if need in (Need.ANY, Need.WHOLE, Need.FRACTIONS)]
        matrix = self.frame.matrix([self.places[column] for column in numeric], part)
        taken = set() if matrix is None else set(numeric)
        others = {at: request.needs[at] for at in request.needs if at not in taken}
        coded = self.frame.codes({at: self.places[at] for at, need in others.items() if need == Need.TEXT}, part)
        others = {at: need for at, need in others.items() if at not in coded}
        arrays = [self.frame.column(self.places[column])[part] for column in others]
        rows = len(range(self.frame.rows)[part])
        rest = Batch.typed(arrays, others) if others else Batch({}, {}, np.empty((rows, 0), np.uint8))
        if coded:
            texts = coded | dict(rest.texts)
            rest = replace(rest, texts={at: texts[at] for at in request.needs if at in texts})
        if matrix is None:
            yield (), rest
            return
        numbers = np.hstack([matrix, rest.numbers]) if rest.parsed else matrix
        yield (), replace(rest, parsed=dict.fromkeys(numeric, forms.WHOLE) | dict(rest.parsed), numbers=numbers)

    def option(self, switch: str) -> str | None:
        return {"--categorical": "categorical=", "--numeric": "numeric=", "--text": "text="}.get(switch)


def _is_coded(kind: Any) -> bool:
    return not isinstance(kind, np.dtype) and str(kind).startswith(("category", "dictionary"))


def as_numbers(array: np.ndarray) -> np.ndarray:
    """Convert floats of any size to float64, each as the number that it prints as."""
    if array.dtype.kind == "f" and array.itemsize < 8:
        return widened(array.astype(np.float32, order="C").ravel()).reshape(array.shape)
    return array.astype(np.float64 if array.dtype.kind == "f" else array.dtype.newbyteorder("="), copy=False)


def to_arrow(column: Any) -> pa.Array:
    """Convert a pandas Series or an array. Cells of mixed or unusual types become their text."""
    if column.dtype.kind == "c":
        raise UserError("Complex data not supported")
    with suppress(pa.ArrowException, TypeError, ValueError, OverflowError, AttributeError):
        array = _flat(pa.array(column, from_pandas=True))
        kind = getattr(array.type, "value_type", array.type) if pa.types.is_dictionary(array.type) else array.type
        if is_list_of_numbers(kind) or not (pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType)):
            return array
    return strings(list(map(_as_text, column)))


def _flat(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    return array.cast(pa.large_string()) if array.type == pa.string_view() else array


def _as_text(cell: Any) -> str:
    if isinstance(cell, list | np.ndarray) and np.ndim(cell) == 1 and np.asarray(cell).dtype.kind in "iuf":
        return f"[{','.join(map(str, cell))}]"  # one of several vectors whose types differ
    if isinstance(cell, dict | list | set | np.ndarray):
        raise TypeError(f"each cell of the argument must be a string, a number or a date, not a {type(cell).__name__}")
    text = cell.decode() if isinstance(cell, bytes) else str(cell)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # half of a surrogate pair is no text
    return "" if not isinstance(cell, str) and text in ("None", "nan", "<NA>", "NaT") else text
