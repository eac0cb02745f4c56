"""A column of text or of sparse rows, as the terms that each row holds: its words, or its filled positions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify.frozen import frozen

Terms = NDArray[np.uint64]  # words' hashes, or positions; distinct and rising
Places = NDArray[np.integer]
Extent = tuple[int, int]  # the first and the last position that sparse rows have, filled or not

JOINER = "_"  # between the words of a pair; no word holds one


@frozen
class Bag:
    """Rows' entries lie end to end. Within a row they rise by term, so sums over them round alike in any block."""

    terms: Terms  # (terms,); some may be unused
    starts: Places  # (rows + 1,), from 0: where each row's entries begin
    codes: Places  # (entries,): places in terms
    values: NDArray[np.float64] | None = None  # (entries,), none of them 0; None for text, where each is 1
    words: pa.Array | None = None  # (terms,): how they are spelt, in text that is learnt from
    extent: Extent | None = None  # None for text

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def nbytes(self) -> int:
        return sum(
            part.nbytes for part in (self.terms, self.starts, self.codes, self.values, self.words) if part is not None
        )

    @property
    def sizes(self) -> Places:
        """(rows,): how many entries each has."""
        return np.diff(self.starts)

    @property
    def owners(self) -> Places:
        """(entries,): the row that each belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        terms, places, words = united(parts)
        return cls(
            terms,
            np.append(0, np.cumsum(np.concatenate([part.sizes for part in parts]))),
            np.concatenate([own.take(part.codes) for part, own in zip(parts, places, strict=True)]),
            None if parts[0].values is None else np.concatenate([p.values for p in parts if p.values is not None]),
            words,
            widest(part.extent for part in parts),
        )

    def take(self, rows: Places | slice) -> Self:
        firsts = self.starts[:-1][rows]
        sizes = self.starts[1:][rows] - firsts
        starts = np.append(0, np.cumsum(sizes))
        entries = np.repeat(firsts - starts[:-1], sizes) + np.arange(starts[-1])
        codes, values = self.codes.take(entries), None if self.values is None else self.values.take(entries)
        if len(codes) * 16 < len(self.terms):  # so that a few rows cost little, however many terms there are
            used, codes = np.unique(codes, return_inverse=True)
        else:
            is_used = np.bincount(codes, minlength=len(self.terms)) > 0
            used, codes = np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.int32) - 1).take(codes)
        words = None if self.words is None else take_strings(self.words, used)
        return type(self)(self.terms[used], starts, codes.astype(np.int32, copy=False), values, words, self.extent)

    def unspelt(self) -> Self:
        return replace(self, words=None)


def united(parts: Sequence[Any]) -> tuple[Terms, list[Places], pa.Array | None]:
    """Unite the `terms` of some parts. Returns them, the places of each part's own among them, and their `words`."""
    every = np.concatenate([part.terms for part in parts])
    order = np.argsort(every, kind="stable")  # which merges sorted runs
    every, begins = every.take(order), np.ones(len(every), bool)
    np.not_equal(every[1:], every[:-1], out=begins[1:])
    places = np.empty(len(every), np.int32)
    places[order] = np.cumsum(begins, dtype=np.int32) - 1
    spelt = [part.words for part in parts if part.words is not None]
    words = take_strings(pa.concat_arrays(spelt), order[begins]) if len(spelt) == len(parts) else None
    return every[begins], np.split(places, np.cumsum([len(part.terms) for part in parts[:-1]], dtype=int)), words


def find_terms(known: Terms, terms: Terms) -> Places:
    """Find each term's place among the known ones, or -1."""
    places = np.searchsorted(known, terms)
    return np.where(known.take(places, mode="clip") == terms, places, -1) if len(known) else places - 1


def widest(extents: Any) -> Extent | None:
    known = list(filter(None, extents))
    return (min(first for first, _ in known), max(last for _, last in known)) if known else None


def take_strings(texts: pa.Array, places: Places) -> pa.Array:
    # Arrow's own conversion from NumPy imports pandas.
    return texts.take(pa.Array.from_buffers(pa.int64(), len(places), [None, pa.py_buffer(places.astype(np.int64))]))
