"""The rows nearest to each query, as counts by distance and label.

Queries have different numbers of entries, so their entries lie end to end in flat arrays.
A Euclidean distance is kept squared.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Amounts, Floats, Ints, Text, numbered
from mrclassify.frozen import frozen
from mrclassify.summaries.runs import changes, spans, stable_order, starts_of

TIE_BITS = 30  # distances that agree in this many significant bits are tied
_DROPPED_BITS = 53 - TIE_BITS
_DISTANCE_BITS = 63 - _DROPPED_BITS
_MANY_ROWS = 1 << 30  # more than any k; a running total of larger weights could overflow
MOST_QUERIES = 1 << _DROPPED_BITS  # a query's number must fit beside a distance in one integer
_UNSPELT: list[str] = []


def sort_keys(queries: Ints, distances: Floats) -> Ints:
    """Integers that order pairs by query, then by rounded distance."""
    # Floats that are not negative sort as their bits do.
    rounded = (distances.view(np.int64) + (1 << (_DROPPED_BITS - 1))) >> _DROPPED_BITS
    return rounded | (queries.astype(np.int64, copy=False) << _DISTANCE_BITS)


def split_keys(keys: Ints) -> tuple[Ints, Floats]:
    """The queries and the rounded distances."""
    return keys >> _DISTANCE_BITS, ((keys & ((1 << _DISTANCE_BITS) - 1)) << _DROPPED_BITS).view(np.float64)


def tie_bounds(distances: Floats) -> tuple[Floats, Floats]:
    """Each distance ties with those from the first bound up to the second. The first is NaN for 0."""
    half = 1 << (_DROPPED_BITS - 1)
    rounded = (distances.view(np.int64) + half) >> _DROPPED_BITS << _DROPPED_BITS
    return (rounded - half).view(np.float64), (rounded + half).view(np.float64)


def numbers_as_ids(numbers: Ints) -> Text:
    """Ids that are only their codes, so that none has to be spelt or sorted."""
    return Text(_UNSPELT, numbers)


def in_text_order(ids: Text) -> Text:
    """The same text, with codes that sort as it does. A missing id becomes an empty one."""
    if ids.values is _UNSPELT:
        return ids
    values = sorted({"", *ids.values})
    return Text(values, np.maximum(ids.recode(numbered(values)), 0))


def places_of(weights: Amounts) -> Ints:
    """How many of the k places each row fills: its weight to the nearest whole number, and at least one."""
    return np.maximum(np.floor(weights + 0.5), 1).astype(np.int64)


def _owners(sizes: Ints) -> Ints:
    return np.repeat(np.arange(len(sizes)), sizes)


def _entries(sizes: Ints, queries: Ints | slice) -> Ints | slice:
    if isinstance(queries, slice) and queries.step is None:
        start = int(sizes[: queries.start or 0].sum())
        return slice(start, start + int(sizes[queries].sum()))
    return spans(starts_of(sizes)[queries], sizes[queries])


def _sizes(owners: Ints, queries: int) -> Ints:
    return np.bincount(owners, minlength=queries).astype(np.int32)


@frozen
class NamedRows:
    """Each query's first k rows, in order of distance, label and id."""

    sizes: Ints  # (queries,): how many entries each has
    distances: Floats  # (entries,)
    labels: Ints  # (entries,)
    ids: Text  # (entries,)

    @classmethod
    def of(cls, k: int, queries: int, keys: Ints, labels: Ints, ids: Text, places: Ints | None = None) -> Self:
        """Build from (pairs,) arrays in any order; `keys` come from `sort_keys`. Each place gets a name."""
        ids = in_text_order(ids.take(slice(None)))
        order = np.lexsort((ids.codes, labels, keys))
        if places is not None:
            order = order.repeat(_first_places(k, _sizes(keys >> _DISTANCE_BITS, queries), places[order]))
        owners, distances = split_keys(keys[order])
        found = _sizes(owners, queries)
        sizes = np.minimum(found, k)
        first = spans(starts_of(found), sizes)
        return cls(sizes, distances[first], labels[order[first]].astype(np.int32), ids.take(order[first]))

    @classmethod
    def merge(cls, parts: Sequence[Self], k: int) -> Self:
        keys = np.concatenate([sort_keys(_owners(part.sizes), part.distances) for part in parts])
        labels = np.concatenate([part.labels for part in parts])
        return cls.of(k, len(parts[0].sizes), keys, labels, Text.join([part.ids for part in parts]))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.distances for part in parts]),
            np.concatenate([part.labels for part in parts]),
            Text.join([part.ids for part in parts]),
        )

    def take(self, queries: Ints | slice) -> Self:
        entries = _entries(self.sizes, queries)
        return type(self)(self.sizes[queries], self.distances[entries], self.labels[entries], self.ids.take(entries))


@frozen
class Neighbours:
    """Each query's rows as far as its k-th nearest, counted. Entries are in order of query, distance and label."""

    k: int
    sizes: Ints  # (queries,): how many entries each has
    distances: Floats  # (entries,), rounded to TIE_BITS
    labels: Ints  # (entries,)
    counts: Ints  # (entries,), above 0: the places that the rows fill
    named: NamedRows | None = None
    # (entries,): the rows' weights, if those have fractions. Then each entry is kept as if it filled one place, so that
    # a heavy row can be left out whole.
    weights: Floats | None = None

    @classmethod
    def of(
        cls,
        k: int,
        queries: int,
        keys: Ints,
        labels: Ints,
        counts: Ints,
        named: NamedRows | None = None,
        weights: Floats | None = None,
    ) -> Self:
        """Build from (pairs,) arrays in any order; `keys` come from `sort_keys`."""
        assert queries <= MOST_QUERIES
        if (keys[1:] < keys[:-1]).any():
            order = stable_order(keys)
            keys, labels, counts = keys[order], labels[order], counts[order]
            weights = None if weights is None else weights[order]
        sizes = _sizes(keys >> _DISTANCE_BITS, queries)
        if sizes.max(initial=0) > k or counts.max(initial=0) > 1:
            near = np.flatnonzero(_rows_nearer(sizes, changes(keys), counts if weights is None else counts > 0) < k)
            keys, labels, counts = keys[near], labels[near], counts[near]
            weights = None if weights is None else weights[near]
        begins = changes(keys)
        if not begins.all():
            # Numbering the distances makes room for the label in one integer, which sorts faster than two do.
            cells = np.cumsum(begins) * (int(labels.max()) + 1) + labels
            order = stable_order(cells)
            firsts = np.flatnonzero(changes(cells[order]))
            keys, labels, counts = keys[firsts], labels[order[firsts]], _run_totals(counts[order], firsts)
            weights = None if weights is None else np.add.reduceat(weights[order], firsts)
        owners, distances = split_keys(keys)
        labels, counts = labels.astype(np.int32), counts.astype(np.int64)
        return cls(k, _sizes(owners, queries), distances, labels, counts, named, weights)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Merge the same queries' neighbours from several shards."""
        parts = [part for part in parts if len(part)] or parts[:1]
        if len(parts) <= 1:
            return cls.join(parts)
        k = parts[0].k
        named = [part.named for part in parts if part.named]
        return cls.of(
            k,
            len(parts[0]),
            np.concatenate([part.keys for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.counts for part in parts]),
            NamedRows.merge(named, k) if named else None,
            _joined_weights(parts),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Concatenate the neighbours of several batches of queries. With no batches there are no queries."""
        if not parts:
            none = np.empty(0, np.int64)
            return cls.of(0, 0, none, none, none)
        if len(parts) == 1:
            return parts[0]
        named = [part.named for part in parts if part.named]
        return cls(
            parts[0].k,
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.distances for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.counts for part in parts]),
            NamedRows.join(named) if named else None,
            _joined_weights(parts),
        )

    @classmethod
    def recut(cls, parts: Iterator[Self], sizes: Iterable[int]) -> Iterator[Self]:
        """Cut a stream of one part or more into pieces with these numbers of queries."""
        part, start = next(parts), 0
        for size in sizes:
            taken, end = [], start + size
            while end > len(part):
                taken.append(part.take(slice(start, None)))
                start, end, part = 0, end - len(part), next(parts)
            yield cls.join([*taken, part.take(slice(start, end))])
            start = end

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def owners(self) -> Ints:
        """(entries,): the query that each belongs to."""
        return _owners(self.sizes)

    @property
    def keys(self) -> Ints:
        return sort_keys(self.owners, self.distances)

    @property
    def amounts(self) -> Amounts:
        """(entries,): the weight of each one's rows."""
        return self.counts if self.weights is None else self.weights

    def within_k(self) -> Self:
        """Drop the entries that lie beyond the k places."""
        if self.weights is None:
            return self
        near = np.flatnonzero(self.ranks()[0] < self.k)
        own = self.keys[near], self.labels[near], self.counts[near], self.named, self.weights[near]
        return self.of(self.k, len(self), *own)

    def ranks(self) -> tuple[Ints, Ints]:
        """Count, for each entry, the query's rows that are nearer and those that are exactly as near."""
        begins = changes(self.distances)
        begins[starts_of(self.sizes)[self.sizes > 0]] = True
        nearer = _rows_nearer(self.sizes, begins, self.counts)
        if begins.all():
            return nearer, self.counts
        return nearer, _run_totals(self.counts, np.flatnonzero(begins))[np.cumsum(begins) - 1]

    def first_rows(self) -> tuple[Floats, Ints]:
        """The distances and labels (queries * k,) of each query's first k rows, which are those that `named` names."""
        shown = _first_places(self.k, self.sizes, self.counts)
        return self.distances.repeat(shown), self.labels.repeat(shown)

    def take(self, queries: Ints | slice) -> Self:
        entries = _entries(self.sizes, queries)
        named = self.named.take(queries) if self.named else None
        own = self.distances[entries], self.labels[entries], self.counts[entries]
        return type(self)(
            self.k, self.sizes[queries], *own, named, None if self.weights is None else self.weights[entries]
        )

    def without_own_row(self, labels: Ints, blank: NDArray, weights: Amounts | None = None) -> Self:
        """The k - 1 nearest other rows, for queries that are training rows themselves. Names are not kept.

        labels: (queries,), their own. blank: (queries,), how far each is from itself, as an empty angle adds 1.
        weights: (queries,), their own. Of a whole weight one copy is left out, and of a fractional one all.
        """
        owners, (_, blank) = self.owners, split_keys(sort_keys(np.zeros_like(labels), blank.astype(np.float64)))
        is_own = (self.labels == labels[owners]) & (self.distances == blank[owners])
        counts, others = self.counts - is_own, None
        if self.weights is not None and weights is not None:
            counts, others = self.counts - is_own * places_of(weights)[owners], self.weights - is_own * weights[owners]
        left = counts > 0
        others = None if others is None else others[left]
        return self.of(self.k - 1, len(self), self.keys[left], self.labels[left], counts[left], weights=others)


def _joined_weights(parts: Sequence[Neighbours]) -> Floats | None:
    return None if all(part.weights is None for part in parts) else np.concatenate([part.amounts for part in parts])


def _first_places(k: int, sizes: Ints, counts: Ints) -> Ints:
    """(entries,): how many of its query's first k places each fills, if ties go by their order."""
    return np.clip(k - _rows_nearer(sizes, np.ones(len(counts), bool), counts), 0, counts)


def _rows_nearer(sizes: Ints, begins: NDArray[np.bool_], counts: NDArray) -> Ints:
    """(entries,): how many rows are nearer to the same query. `begins` marks the first entry at each distance."""
    before = np.append(0, np.cumsum(np.minimum(counts, _MANY_ROWS, dtype=np.int64)))
    nearer = before[:-1] if begins.all() else np.maximum.accumulate(before[:-1] * begins)
    return nearer - before[starts_of(sizes)].repeat(sizes)


def _run_totals(counts: Ints, firsts: Ints) -> Ints:
    # On short runs this is several times faster than reduceat.
    return np.diff(starts_of(counts)[firsts], append=counts.sum(dtype=np.int64))
