"""A column whose cells are lists of numbers: vectors, or sparse rows."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import types

from mrclassify import limits
from mrclassify.bag import Extent
from mrclassify.block import MISSING, Ints
from mrclassify.frozen import frozen
from mrclassify.summaries.runs import spans
from mrclassify.table.arrays import Mask, from_numpy, strings, to_numpy, widened

NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf|infinity))"
SPARK_FIELDS = ["type", "size", "indices", "values"]

_NUMPY_CALL = r"np\.\w+\(([^()]*)\)"  # np.float32(0.1), as a list of NumPy's numbers is printed
_ITEM = rf"(?:{NUMBER}|np\.\w+\({NUMBER}\)|None|null|\.\.\.)"
_WRITTEN = rf"^\[\s*{_ITEM}(?:(?:\s*,\s*|\s+){_ITEM})*\s*\]$"


@frozen
class Lists:
    """The rows' entries lie end to end."""

    starts: Ints  # (rows + 1,), from 0
    values: NDArray[np.floating]  # (entries,): float32 or float64
    lengths: Ints  # (rows,): of each vector, or MISSING. A cell that is no list has 0
    positions: Ints | None = None  # (entries,), if zeros are left out
    extent: Extent | None = None  # only for sparse rows, whose `lengths` only show gaps

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, rows: slice) -> Self:
        start, stop, _ = rows.indices(len(self))
        entries = slice(self.starts[start], self.starts[stop])
        positions = None if self.positions is None else self.positions[entries]
        starts = self.starts[start : stop + 1] - entries.start
        return type(self)(starts, self.values[entries], self.lengths[rows], positions, self.extent)

    @classmethod
    def sparse(cls, starts: Ints, positions: Ints, values: NDArray[np.floating], extent: Extent) -> Self:
        """Make sparse rows, whose entries may come in any order."""
        rows = cls(starts, values, np.ones(len(starts) - 1, np.int32), positions, extent)
        if not len(rows.out_of_order):
            return rows
        order = np.lexsort((positions, rows.owners))
        return replace(rows, values=values[order], positions=positions[order])

    @classmethod
    def typed(cls, array: pa.Array) -> Self | None:
        """Take a column of lists of numbers, or of Spark's vectors. Returns None for any other."""
        array = getattr(array, "storage", array)
        if types.is_struct(array.type) and [field.name for field in array.type] == SPARK_FIELDS:
            return cls._from_spark(array)
        if not is_list_of_numbers(array.type):
            return None
        sizes, items = pc.list_value_length(array), array.flatten()
        items = items.cast(pa.string()) if types.is_decimal(items.type) else items
        items = items.cast(pa.float32() if items.type in (pa.float16(), pa.float32()) else pa.float64(), safe=False)
        lengths = np.where(to_numpy(array.is_null()), MISSING, to_numpy(sizes, gaps=False))
        return cls(np.append(0, np.cumsum(lengths.clip(0))), to_numpy(items), lengths)

    @classmethod
    def _from_spark(cls, array: pa.StructArray) -> Self | None:
        kind, size, indices, values = array.flatten()
        found, given = cls.typed(values), cls.typed(indices)
        if found is None or given is None or not (types.is_integer(kind.type) and types.is_integer(size.type)):
            return None
        is_sparse = to_numpy(kind) == 0
        if (given.sizes != found.sizes * is_sparse).any():
            return None
        positions, lengths = found.places, np.where(is_sparse, to_numpy(size, gaps=False).clip(0), found.lengths)
        positions[is_sparse[found.owners]] = np.nan_to_num(given.values, nan=-1)
        inside = (positions >= 0) & (positions < lengths[found.owners])
        values, widths = np.where(inside, found.values, np.nan), np.unique(lengths[lengths != MISSING])
        if len(widths) == 1 and widths[0] > limits.COLUMNS:  # as hashed words are
            rows = cls.sparse(found.starts, positions.clip(0), values, (0, int(widths[0]) - 1))
            return replace(rows, lengths=lengths)
        return cls(found.starts, values, lengths, positions if is_sparse.any() else None)

    @classmethod
    def parse(cls, texts: pa.Array, missing: Mask) -> Self:
        """Read cells like [0.1, 0.2] or [0.1 0.2], as Python and NumPy print them."""
        fits = pc.match_substring_regex(texts, _WRITTEN)
        bare = pc.ascii_trim(pc.replace_substring_regex(texts.filter(fits), _NUMPY_CALL, r"\1"), "[] \t\r\n\f")
        items = pc.ascii_split_whitespace(pc.replace_substring(bare, ",", " "))
        numbers = items.flatten()
        numbers = pc.if_else(pc.is_in(numbers, strings(["None", "null", "..."])), strings(["nan"])[0], numbers)
        sizes = np.zeros(len(texts), np.int64)
        sizes[to_numpy(fits)] = to_numpy(pc.list_value_length(items))
        values = to_numpy(numbers.cast(pa.float64()))
        return cls(np.append(0, np.cumsum(sizes)), values, np.where(missing & (sizes == 0), MISSING, sizes))

    def take(self, rows: Ints) -> Self:
        """Only for vectors with every entry written."""
        sizes = self.sizes[rows]
        return type(self)(
            np.append(0, np.cumsum(sizes)), self.values[spans(self.starts[rows], sizes)], self.lengths[rows]
        )

    @property
    def sizes(self) -> Ints:
        """(rows,): how many entries each has."""
        return np.diff(self.starts)

    @cached_property
    def owners(self) -> Ints:
        """(entries,): the row that each belongs to."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def places(self) -> Ints:
        """(entries,): each one's position."""
        return np.arange(len(self.values)) - self.starts[self.owners] if self.positions is None else self.positions

    @cached_property
    def out_of_order(self) -> Ints:
        """The entries whose positions do not rise within their row."""
        assert self.positions is not None
        falls = np.append(False, self.positions[1:] <= self.positions[:-1])
        falls[self.starts[self.starts < len(falls)]] = False
        return np.flatnonzero(falls)

    @cached_property
    def largest(self) -> float:
        """The size of the largest value, or NaN if there is one."""
        return float(np.maximum(-self.values.min(initial=0), self.values.max(initial=0)))

    @cached_property
    def unusable(self) -> Mask:
        """(rows,): those that hold NaN, an infinity or a number that is too large."""
        most = min(limits.MAGNITUDE, float(np.finfo(self.values.dtype).max))
        if self.largest <= most:
            return np.zeros(len(self), bool)
        return self.holding(~(np.abs(self.values) <= most))

    def holding(self, entries: Mask | Ints) -> Mask:
        """(rows,): those that have any of these entries."""
        return np.bincount(self.owners[entries], minlength=len(self)) > 0

    @property
    def doubles(self) -> NDArray[np.float64]:
        """The values as float64, each the number that it prints as."""
        return widened(self.values) if self.values.itemsize == 4 else self.values  # type: ignore[return-value]

    def needs_doubles(self, rows: Mask) -> bool:
        """Whether some value in these rows is no float32, neither exactly nor as one is printed."""
        if self.values.itemsize == 4:
            return False
        values = self.values if rows.all() else self.values[rows[self.owners]]
        with np.errstate(over="ignore"):
            inexact = (part[part.astype(np.float32) != part] for part in (values[:100], values))
            return any((widened(part.astype(np.float32)) != part).any() for part in inexact)

    def spelt(self) -> pa.Array:
        """Write each cell as [0.1, 0.2], or as 1:0.1 5:0.2 if its zeros are left out."""
        items, (nothing, colon, space, comma, *ends) = from_numpy(self.values).cast(pa.string()), strings(_MARKS)
        if self.positions is not None:
            items = pc.binary_join_element_wise(from_numpy(self.positions).cast(pa.string()), items, colon)
        cells = pa.ListArray.from_arrays(from_numpy(self.starts.astype(np.int32)), items)
        if self.extent:
            return pc.binary_join(cells, space)
        bracketed = pc.binary_join_element_wise(ends[0], pc.binary_join(cells, comma), ends[1], nothing)
        return pc.if_else(from_numpy(self.lengths == MISSING), nothing, bracketed)


_MARKS = ["", ":", " ", ", ", "[", "]"]


def is_list_of_numbers(kind: pa.DataType) -> bool:
    lists = (types.is_list, types.is_large_list, types.is_fixed_size_list, types.is_list_view, types.is_large_list_view)
    numbers = (types.is_integer, types.is_floating, types.is_decimal, types.is_null)
    return any(test(kind) for test in lists) and any(test(kind.value_type) for test in numbers)


def bracketed(texts: pa.Array) -> Mask:
    """Find the cells that may be written lists."""
    return to_numpy(pc.starts_with(texts, "["))
