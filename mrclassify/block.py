"""A block of rows as arrays: the unit that every mapper and estimator works on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import chain, count, groupby, repeat
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
lazy import pyarrow.compute as pc  # which takes a while

from mrclassify.bag import Bag, take_strings
from mrclassify.frozen import frozen

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Amounts = NDArray[Any]  # weights and their sums: integers, or floats that add up exactly (see summaries/magnitudes.py)

MISSING = -1
MANY_VALUES = 20_000  # a dict of more strings outgrows the cache, and Arrow's hashing is quicker
RECORD_BYTES = 2 << 20  # Hadoop holds each record whole, several times over


def numbered(values: Sequence[str]) -> dict[str, int]:
    return dict(zip(values, range(len(values)), strict=True))


def look_up(values: Sequence[str], numbers: Mapping[str, int], absent: int) -> Ints:
    return np.fromiter(map(numbers.get, values, repeat(absent)), np.intp, len(values))


def _distinct(values: list[str]) -> tuple[list[str], Ints]:
    """Find the distinct values, in order, and each value's place among them."""
    data = "".join(values).encode()
    lengths = map(len, values if data.isascii() else map(str.encode, values))
    offsets = np.cumsum(np.fromiter(chain([0], lengths), np.int64, len(values) + 1))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    encoded = pa.Array.from_buffers(pa.large_string(), len(values), buffers).dictionary_encode()
    order = pc.sort_indices(encoded.dictionary)  # UTF-8 sorts as its characters do
    ranks = np.empty(len(order), np.int32)
    ranks[np.frombuffer(order.buffers()[1], np.int64, len(order))] = np.arange(len(order))
    places = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(values))
    return encoded.dictionary.take(order).to_pylist(), ranks.take(places)


@frozen
class Text:
    """A column of text, as its distinct values and a code for each row."""

    values: list[str]  # distinct, in any order; some may be unused
    codes: Ints  # (rows,), signed: a place in values, or MISSING

    @classmethod
    def of(cls, cells: Sequence[str]) -> Self:
        values = list(dict.fromkeys(cells))
        return cls(values, look_up(cells, numbered(values), MISSING))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        if all(part.values == parts[0].values for part in parts):
            return cls(parts[0].values, np.concatenate([part.codes for part in parts]))
        if max(len(part.values) for part in parts) > MANY_VALUES:
            values, places = _distinct([*chain.from_iterable(part.values for part in parts)])
            pieces = np.split(places, np.cumsum([len(part.values) for part in parts[:-1]]))
            codes = [np.append(own, np.int32(MISSING)).take(p.codes) for own, p in zip(pieces, parts, strict=True)]
            return cls(values, np.concatenate(codes))
        numbers: dict[str, int] = defaultdict(count().__next__)  # numbers each value as it is first met
        codes = [part._renumbered(map(numbers.__getitem__, part.values)) for part in parts]
        return cls(list(numbers), np.concatenate(codes))

    def recode(self, numbers: Mapping[str, int], unseen: int = MISSING) -> Ints:
        """Each row's code in another numbering of the values."""
        return self._renumbered(map(numbers.get, self.values, repeat(unseen)))

    def _renumbered(self, numbers: Iterable[int]) -> Ints:
        # MISSING is -1, so it picks the entry put last.
        return np.fromiter(chain(numbers, [MISSING]), np.int32, len(self.values) + 1).take(self.codes)

    def sorted(self) -> Self:
        """The same column with its values in order, and no unused ones."""
        used = np.zeros(len(self.values) + 1, bool)
        used[self.codes] = True
        order = sorted(used[:-1].nonzero()[0].tolist(), key=self.values.__getitem__)
        if order == list(range(len(self.values))):
            return type(self)(self.values, self.codes.astype(np.int32, copy=False))
        numbers = np.full(len(used), MISSING, np.int32)
        numbers[order] = np.arange(len(order))
        return type(self)(list(map(self.values.__getitem__, order)), numbers.take(self.codes))

    def narrowed(self) -> Self:
        return type(self)(self.values, self.codes.astype(np.min_scalar_type(-len(self.values) - 1), copy=False))

    def take(self, rows: Ints | slice) -> Self:
        codes = self.codes[rows]
        if len(self.values) <= len(codes):
            return type(self)(self.values, codes)
        used, codes = np.unique(np.append(codes, np.intp(MISSING)), return_inverse=True)
        return type(self)([self.values[code] for code in used[1:].tolist()], codes[:-1].astype(np.int32) - 1)


@frozen
class Block:
    """Some rows of a table. Attributes of one kind keep the schema's order."""

    # (rows, numeric attributes), in either memory order: float64 with NaN for a missing cell, or, where
    # all cells are whole and present, perhaps an integer type of at most 32 bits.
    numbers: NDArray[np.number]
    categories: tuple[Text, ...] = ()
    labels: Text | None = None  # never missing; None in rows to score
    groups: Text | None = None  # the --group column
    fold: int | None = None  # when cross-validating, the fold of all these rows
    is_query: bool = False  # tells the two sides of a join apart
    ids: tuple[pa.Array, ...] = ()  # string columns without nulls, to be written out as typed
    empty: NDArray[np.bool_] | None = None  # (rows,): rows to score in which no cell is filled
    position: tuple[int, ...] = ()  # sorts blocks into input order
    bags: tuple[Bag, ...] = ()  # text and sparse rows
    weights: Amounts | None = None  # (rows,), above 0. Integers count copies of a row. None if every row counts once

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def nbytes(self) -> int:
        codes = sum(column.codes.nbytes for column in self.categories)
        others = sum(column.nbytes for column in (*self.ids, *self.bags))
        return self.numbers.nbytes + codes + others + (4 if self.weights is None else 12) * len(self)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """One block of all these rows, with the fold and the position of the first."""
        first = parts[0]
        if len(parts) == 1:
            return first
        return replace(
            first,
            numbers=np.concatenate([part.numbers for part in parts]),
            categories=tuple(map(Text.join, zip(*(part.categories for part in parts), strict=True))),
            bags=tuple(map(Bag.join, zip(*(part.bags for part in parts), strict=True))),
            labels=first.labels and Text.join([part.labels for part in parts if part.labels]),
            groups=first.groups and Text.join([part.groups for part in parts if part.groups]),
            ids=tuple(map(pa.concat_arrays, zip(*(part.ids for part in parts), strict=True))),
            empty=None if first.empty is None else np.concatenate([p.empty for p in parts if p.empty is not None]),
            weights=None if first.weights is None else np.concatenate([part.amounts for part in parts]),
        )

    def take(self, rows: Ints | slice) -> Self:
        ids = self.ids
        if isinstance(rows, slice):
            ids = tuple(column[rows] for column in ids)
        else:
            ids = tuple(take_strings(column, rows) for column in ids)
        return replace(
            self,
            numbers=self.numbers[rows],
            categories=tuple(column.take(rows) for column in self.categories),
            bags=tuple(bag.take(rows) for bag in self.bags),
            labels=self.labels and self.labels.take(rows),
            groups=self.groups and self.groups.take(rows),
            ids=ids,
            empty=None if self.empty is None else self.empty[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def pieces(self, rows: int) -> Iterator[Self]:
        """Cut into equal pieces of at most so many rows, whose positions keep them in order."""
        total = -(-len(self) // max(rows, 1))
        for piece in range(total):
            start, stop = len(self) * piece // total, len(self) * (piece + 1) // total
            part = self if total == 1 else self.take(slice(start, stop))
            yield replace(part, position=(*self.position, start))

    def records(self, most_rows: int = RECORD_BYTES) -> Iterator[Self]:
        """Pieces small enough to shuffle."""
        return self.pieces(min(most_rows, self.rows_in(RECORD_BYTES)))

    def split_by(self, targets: Ints) -> Iterator[tuple[int, Self]]:
        """The rows of each target that has any. targets: (rows,), small and not negative."""
        order = np.argsort(targets.astype(np.min_scalar_type(targets.max())), kind="stable")
        ordered, sizes = self.take(order), np.bincount(targets)
        for target, (stop, size) in enumerate(zip(np.cumsum(sizes).tolist(), sizes.tolist(), strict=True)):
            if size:
                yield target, replace(ordered.take(slice(stop - size, stop)), position=(*self.position, target))

    def narrowed(self) -> Self:
        """The same rows in fewer bytes, for the shuffle."""
        categories = tuple(column.narrowed() for column in self.categories)
        return replace(self, categories=categories, labels=self.labels and self.labels.narrowed())

    @property
    def key(self) -> str:
        """Sorts as the position does."""
        return "-".join(f"{number:015d}" for number in self.position)

    def rows_in(self, size: int) -> int:
        """How many of these rows fit in so many bytes."""
        return size * len(self) // max(self.nbytes, 1)

    def without_attributes(self) -> Self:
        return replace(self, numbers=np.empty((len(self), 0)), categories=(), bags=())

    def no_rows(self) -> Self:
        """An empty block of training rows with the same attributes."""
        return replace(self.take(slice(0)), labels=Text.of([]), ids=())

    @property
    def amounts(self) -> Amounts:
        """(rows,): what each row counts for."""
        return np.ones(len(self), np.int64) if self.weights is None else self.weights

    @property
    def copies(self) -> Ints | None:
        """The weights, if they are whole."""
        return self.weights if self.weights is not None and self.weights.dtype.kind != "f" else None

    def reweighed(self, weights: Amounts) -> Self:
        """Give the rows other weights, and drop those that get 0."""
        return replace(self, weights=weights).take(np.flatnonzero(weights))

    @property
    def known_labels(self) -> Text:
        assert self.labels is not None, "rows to score have no labels"
        return self.labels


def batches(
    blocks: Iterable[Block], size: int, weigh: Callable[[Block], int] = lambda block: block.nbytes
) -> Iterator[list[Block]]:
    """Gather neighbouring blocks of one fold until they weigh `size`, in bytes unless told."""
    for _, own in groupby(blocks, lambda block: block.fold):
        yield from gathered(own, size, weigh)


def gathered[Part: Sized](parts: Iterable[Part], size: int, weigh: Callable[[Part], int] = len) -> Iterator[list[Part]]:
    """Gather neighbouring parts until they weigh `size`, in rows unless told."""
    batch: list[Part] = []
    held = 0
    for part in parts:
        batch.append(part)
        held += weigh(part)
        if held >= size:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch
