"""One view of what callers pass as X: a data frame, an array or a list of rows."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from mrclassify.block import Ints
from mrclassify.errors import UserError

Choice = Literal["all"] | Sequence[str | int] | None


@dataclass(frozen=True)
class Frame:
    cells: Any  # a pandas DataFrame, or an array (rows, width)
    names: list[str] | None = None  # only if every column's name is a string, as elsewhere in scikit-learn

    @classmethod
    def of(cls, X: Any) -> Self:
        if hasattr(X, "to_pandas"):  # Polars and Arrow
            X = X.to_pandas()
        # No DataFrame can exist unless the caller has imported pandas, so we never need to.
        pandas = sys.modules.get("pandas")
        if not (pandas and isinstance(X, pandas.DataFrame)):
            return cls(_array(X))
        if X.empty:
            raise UserError(f"X is empty: its shape is {X.shape}")
        names = X.columns.tolist()
        return cls(X, names if all(isinstance(name, str) for name in names) else None)

    @property
    def rows(self) -> int:
        return self.cells.shape[0]

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    @property
    def _by_position(self) -> Any:
        return getattr(self.cells, "iloc", self.cells)

    @cached_property
    def plain(self) -> NDArray[np.bool_]:
        """(width,): which columns hold NumPy's own integers or floats."""
        dtypes = getattr(self.cells, "dtypes", None)
        if dtypes is None:
            return np.full(self.width, self.cells.dtype.kind in "iuf")
        return np.array([isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes])

    @cached_property
    def filled_numbers(self) -> NDArray[np.bool_]:
        """(width,): the plain columns that begin with a number, and so need no closer look."""
        filled = self.plain.copy()
        filled[self.plain] = ~np.isnan(np.asarray(self._by_position[:1])[0, self.plain].astype(np.float64))
        return filled

    def take(self, rows: Ints) -> Self:
        return type(self)(self._by_position[rows], self.names)

    def column(self, place: int) -> Any:
        """A pandas Series, or an array (rows,)."""
        return self._columns[place]

    @cached_property
    def _columns(self) -> Any:
        if isinstance(self.cells, np.ndarray):
            return self.cells.T
        if self.plain.all() and len(set(self.cells.dtypes)) == 1:
            return self.cells.to_numpy().T
        return [column for _, column in self.cells.items()]

    def numbers(self, places: list[int]) -> np.ndarray:
        """(rows, places) of plain columns, with no copy if they are all the columns, in order, and of one type."""
        return np.asarray(self.cells if places == list(range(self.width)) else self._by_position[:, places])


def _array(X: Any) -> np.ndarray:
    if type(X) is np.ndarray and X.ndim == 2 and X.size:
        return X
    array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    if array.dtype.kind == "U":  # NumPy has turned the rows' numbers into text
        return np.array(X, object)
    if np.ma.isMaskedArray(X):
        return np.where(X.mask, np.nan if array.dtype.kind in "iuf" else np.array(None), array)
    return array
