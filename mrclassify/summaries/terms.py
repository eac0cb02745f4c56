"""How often each word, or each position of sparse rows, occurs with each label."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from mrclassify import limits
from mrclassify.bag import Bag, Extent, Terms, find_terms, take_strings, united, widest
from mrclassify.block import Amounts, Floats, Ints, Text, numbered
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import narrow, rename_text
from mrclassify.summaries.hashing import mixed
from mrclassify.summaries.magnitudes import FINEST_BITS
from mrclassify.summaries.runs import CACHED_CELLS, changes, chunks, spans, stable_order, starts_of, weighed_chunks

# Sparse values and weights may have fractions, which are added in fixed point so that their order cannot matter.
FRACTION_BITS = FINEST_BITS
HALF_BITS = FRACTION_BITS // 2  # fractions are summed in two halves, each with room to carry
VALUE_BITS = 32  # of a sparse value's fraction
SMALL_TOTAL = limits.TERM_TOTAL / (2 << VALUE_BITS)  # of values that can be added as whole numbers of their last bit
SHARD_BITS = 5
DENSE_SPAN = 2  # possible keys for each entry, up to which a table of them all is quicker than a sort
RECORD_CELLS = 1 << 17  # about 3 MB
_DROP_RARE = "drop the rare ones with --min-count 2, or a higher count"

Entries = tuple[Ints, Ints | None, Ints | None]  # keys, whole parts and fractions. None stands for ones, or zeros


@frozen
class TermCounts:
    """One cell for each (term, label) that occurs, in that order. A word counts once in a row."""

    terms: Terms  # (terms,), each with some cell
    words: pa.Array | None  # (terms,): how they are spelt, where the bags said
    extent: Extent | None  # None for text
    sizes: Ints  # (terms,): how many cells each has
    labels: Text  # (cells,), with sorted values
    counts: Ints  # (cells,)
    fractions: Ints | None = None  # (cells,): what each count has beyond its whole part; None if all are whole

    @classmethod
    def of(cls, labels: Text, bag: Bag, weights: Amounts | None = None) -> Self:
        """Count the rows that hold each word, or add up each position's values, which must not be negative."""
        labels = labels.sorted()
        span = len(bag.terms) * len(labels.values)
        # One integer can hold both the whole part and the fraction of a small total.
        in_steps = weights is None and bag.values is not None and bag.values.sum() < SMALL_TOTAL

        def entries(rows: slice) -> Entries:
            starts = bag.starts[rows.start : rows.stop + 1]
            own, sizes = slice(starts[0], starts[-1]), np.diff(starts)
            keys = np.multiply(bag.codes[own], len(labels.values), dtype=np.int64)
            keys += np.repeat(labels.codes[rows].astype(np.int64), sizes)
            values = None if bag.values is None else bag.values[own]
            if values is not None and in_steps:
                return keys, _steps(values, VALUE_BITS), None
            return keys, *_amounts(values, None if weights is None else np.repeat(weights[rows], sizes))

        if span <= DENSE_SPAN * len(bag.codes):
            keys, counts, fractions = _tabled(map(entries, weighed_chunks(bag.sizes, CACHED_CELLS)), span)
        else:
            keys, counts, fractions = _totals(entries(slice(0, len(bag))), span)
        if in_steps:
            counts, fractions = counts >> VALUE_BITS, counts % (1 << VALUE_BITS) << (FRACTION_BITS - VALUE_BITS)
        return cls._of_totals(bag.terms, bag.words, bag.extent, labels.values, keys, counts, fractions)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        extent, parts = widest(part.extent for part in parts), [part for part in parts if len(part)]
        if not parts:
            nothing = np.empty(0, np.int8)
            return cls(np.empty(0, np.uint64), None, extent, nothing, Text([], nothing), nothing)
        if len(parts) == 1:
            return replace(parts[0], extent=extent)
        terms, places, words = united(parts)
        labels = sorted({label for part in parts for label in part.labels.values})
        keys = np.multiply(np.concatenate(places), len(labels), dtype=np.int64)
        keys = np.repeat(keys, np.concatenate([part.sizes for part in parts]))
        keys += np.concatenate([part.labels.recode(numbered(labels)) for part in parts])
        counts, fractions = np.concatenate([part.counts for part in parts], dtype=np.int64), None
        if any(part.fractions is not None for part in parts):
            fractions = np.concatenate([part._fractions for part in parts])
        totals = _totals((keys, counts, fractions), len(terms) * len(labels))
        return cls._of_totals(terms, words, extent, labels, *totals)

    @classmethod
    def _of_totals(
        cls,
        terms: Terms,
        words: pa.Array | None,
        extent: Extent | None,
        labels: list[str],
        keys: Ints,
        counts: Ints,
        fractions: Ints | None,
    ) -> Self:
        """Build from each key's total. A key is the term's place x labels + the label's, and they rise."""
        if not (filled := counts != 0 if fractions is None else (counts | fractions) != 0).all():
            keys, counts, fractions = keys[filled], counts[filled], None if fractions is None else fractions[filled]
        places = keys // max(len(labels), 1)
        sizes = np.bincount(places, minlength=len(terms))
        if not sizes.all():
            used = np.flatnonzero(sizes)
            terms, words, sizes = terms[used], None if words is None else take_strings(words, used), sizes[used]
        owners = Text(labels, keys - places * len(labels)).narrowed()
        fractions = fractions if fractions is not None and fractions.any() else None
        return cls(terms, words, extent, narrow(sizes), owners, narrow(counts), fractions)

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def starts(self) -> Ints:
        """(terms,): where each one's cells begin."""
        return starts_of(self.sizes)

    @property
    def places(self) -> Ints:
        """(cells,): each one's place in `terms`."""
        return np.repeat(np.arange(len(self.terms)), self.sizes)

    @property
    def amounts(self) -> Floats:
        """(cells,): the counts, with their fractions."""
        whole = self.counts.astype(np.float64)
        return whole if self.fractions is None else whole + self.fractions / (1 << FRACTION_BITS)

    @property
    def _fractions(self) -> Ints:
        return np.zeros(len(self), np.int64) if self.fractions is None else self.fractions

    def take(self, places: Ints) -> Self:
        """Keep the terms at these places."""
        sizes = self.sizes.take(places)
        cells = spans(self.starts.take(places), sizes)
        return type(self)(
            self.terms.take(places),
            None if self.words is None else take_strings(self.words, places),
            self.extent,
            sizes,
            Text(self.labels.values, self.labels.codes.take(cells)),
            self.counts.take(cells),
            None if self.fractions is None else self.fractions.take(cells),
        )

    def among(self, terms: Terms) -> Self:
        places = find_terms(self.terms, terms)
        return self.take(places[places >= 0])

    def without(self, part: Self) -> Self:
        """Take away counts that were merged into these."""
        return self.merge([self, replace(part, counts=-part.counts, fractions=-part._fractions)])

    def common(self, min_count: int) -> Self:
        """Keep the words that at least so many rows hold. Positions all stay."""
        if min_count <= 1 or self.extent or not len(self):
            return self
        return self.take(np.flatnonzero(np.add.reduceat(self.amounts, self.starts) >= min_count))

    def shards(self) -> Iterator[tuple[int, Self]]:
        """Divide the terms evenly among a fixed number of shards. Even an empty one has a say in a fold's totals."""
        hashes = mixed(self.terms.copy()) if self.extent else self.terms
        shards = (hashes >> np.uint64(64 - SHARD_BITS)).astype(np.uint8)
        parts = np.split(
            np.argsort(shards, kind="stable"), np.cumsum(np.bincount(shards, minlength=1 << SHARD_BITS))[:-1]
        )
        return enumerate(map(self.take, parts))

    def records(self) -> Iterator[Self]:
        """Cut into at least one piece, each small enough to shuffle."""
        if len(self) <= RECORD_CELLS:
            return iter([self])
        pieces = chunks(len(self.terms), -(-len(self) // len(self.terms)), RECORD_CELLS)
        return (self.take(np.arange(piece.start, piece.stop)) for piece in pieces)

    def relabelled(self, mapping: Mapping[str, str]) -> Self:
        labels = rename_text(self.labels, mapping).sorted()
        keys, counts = self.places * len(labels.values) + labels.codes, self.counts.astype(np.int64)
        totals = _totals((keys, counts, self.fractions), len(self.terms) * len(labels.values))
        return self._of_totals(self.terms, self.words, self.extent, labels.values, *totals)


def check_words(name: str, count: int, are_positions: bool = False) -> None:
    if count > limits.WORDS:
        what, way = ("filled positions", "hash them into fewer") if are_positions else ("different words", _DROP_RARE)
        raise UserError(f'"{name}" has more than {limits.WORDS:,} {what}, which is the limit; {way}')


def _check_total(total: float) -> None:
    if total > limits.TERM_TOTAL:
        raise UserError(
            f"the weighted counts of words or positions total more than {limits.TERM_TOTAL:g}, which is the limit; "
            "divide all the weights by one number"
        )


def _amounts(values: Floats | None, weights: Amounts | None) -> tuple[Ints | None, Ints | None]:
    """Multiply entries' values by their weights, into whole parts and fractions."""
    if values is None:
        return (weights, None) if weights is None or weights.dtype.kind != "f" else _fixed(weights, FRACTION_BITS)
    if weights is None:
        return _fixed(values, VALUE_BITS)
    _check_total(float((values * weights).sum()))
    if weights.dtype.kind == "f":
        return _fixed(values * weights, FRACTION_BITS)
    # Exactly what so many copies would add. The product wraps round, which loses only its whole part.
    whole, fractions = _fixed(values, VALUE_BITS)
    left = fractions * weights & ((1 << FRACTION_BITS) - 1)
    carried = np.rint(np.ldexp(fractions.astype(np.float64) * weights - left, -FRACTION_BITS)).astype(np.int64)
    return whole * weights + carried, left


def _fixed(numbers: Floats, bits: int) -> tuple[Ints, Ints]:
    """Split numbers into whole parts and fractions, which are rounded to so many bits."""
    whole = numbers.astype(np.int64)
    return whole, _steps(numbers - whole, bits) << (FRACTION_BITS - bits)


def _steps(numbers: Floats, bits: int) -> Ints:
    steps = numbers * float(1 << bits)
    return np.rint(steps, out=steps).astype(np.int64)


def halves(fractions: Ints) -> tuple[Ints, Ints]:
    return fractions >> HALF_BITS, fractions & ((1 << HALF_BITS) - 1)


def _tabled(parts: Iterable[Entries], span: int) -> tuple[Ints, Ints, Ints | None]:
    """Total by key in a table of all the keys. The entries may come in parts that fit the cache."""
    whole, high, low = (np.zeros(span, np.int64) for _ in range(3))
    total, has_fractions = 0.0, False
    for keys, counts, fractions in parts:
        _check_total(total := total + (0 if counts is None else counts.sum(dtype=np.float64)))
        np.add.at(whole, keys, 1 if counts is None else counts)
        if fractions is not None:
            has_fractions = True
            for table, half in zip((high, low), halves(fractions), strict=True):
                np.add.at(table, keys, half)
    keys = np.flatnonzero((whole | high | low if has_fractions else whole) != 0)
    return (keys, *_carried(whole[keys], high[keys], low[keys])) if has_fractions else (keys, whole[keys], None)


def _totals(entries: Entries, span: int) -> tuple[Ints, Ints, Ints | None]:
    """Total by key, in integers throughout. Keys lie in range(span), and may be overwritten."""
    keys, counts, fractions = entries
    if span <= DENSE_SPAN * len(keys):
        return _tabled([entries], span)
    _check_total(0 if counts is None else counts.sum(dtype=np.float64))
    if counts is None:
        keys = np.sort(keys.astype(np.int32) if span < 1 << 31 else keys)
        firsts = np.flatnonzero(changes(keys))
        return keys.take(firsts), np.diff(firsts, append=len(keys)), None
    bits = int(counts.max(initial=0)).bit_length()
    if fractions is None and span << bits < 1 << 63 and counts.min(initial=0) >= 0:
        keys <<= bits  # to carry the counts through a plain sort, which is several times faster than an argsort
        keys |= counts
        keys.sort()
        keys, counts = keys >> bits, keys & ((1 << bits) - 1)
    else:
        order = stable_order(keys)
        keys, counts, fractions = keys.take(order), counts.take(order), None if fractions is None else fractions[order]
    lasts = np.flatnonzero(np.roll(changes(keys), -1))

    def added(amounts: Ints) -> Ints:
        return np.diff(np.cumsum(amounts).take(lasts), prepend=0)  # a running total may wrap round, harmlessly

    if fractions is None:
        return keys.take(lasts), added(counts), None
    return keys.take(lasts), *_carried(added(counts), *map(added, halves(fractions)))


def _carried(whole: Ints, high: Ints, low: Ints) -> tuple[Ints, Ints]:
    """Turn the totals of whole parts, and of the halves of fractions, into whole parts and fractions."""
    carries, low = halves(low)
    carries, high = halves(high + carries)
    return whole + carries, high << HALF_BITS | low
