"""A bounded sample of a table's rows that is the same in any order and any split.

It keeps the distinct rows of least hash. A row that is kept in the end was therefore kept by every part that saw
it, and none of its copies were lost on the way.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from mrclassify.block import RECORD_BYTES, Amounts, Block, Ints
from mrclassify.evaluation.folds import row_hashes
from mrclassify.frozen import frozen
from mrclassify.summaries.hashing import Hashes
from mrclassify.summaries.runs import changes, chunks, starts_of

MOST_ROWS = 30_000
MOST_CELLS = 4_000_000


@frozen
class RowSample:
    """Distinct rows in order of hash, so that the first few are a fair sample too."""

    rows: Block
    hashes: Hashes  # (rows,)
    copies: Ints  # (rows,). Whole weights are counted here; fractional ones are totalled in `rows.weights`
    size: int  # the most rows that it keeps

    @classmethod
    def of(cls, block: Block, size: int = MOST_ROWS, earlier: Self | None = None) -> Self:
        """Sample labelled rows. earlier: a sample that this will be merged with, which rules most rows out."""
        hashes, rows = row_hashes(block), replace(block, ids=(), groups=None, fold=None, empty=None, position=())
        if earlier is not None and earlier.is_full:
            kept = np.flatnonzero(hashes <= earlier.hashes[-1])
            rows, hashes = rows.take(kept), hashes[kept]
        if rows.copies is not None:
            return cls._least(replace(rows, weights=None), hashes, rows.copies, size)
        return cls._least(rows, hashes, np.ones(len(hashes), np.int64), size)

    @classmethod
    def of_pieces(cls, pieces: Iterable[Block]) -> Self:
        sample = cls.merge([])
        for piece in pieces:
            sample = cls.merge([cls.of(piece, earlier=sample), sample])
        return sample

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        if not parts:
            return cls(Block(np.empty((0, 0))).no_rows(), np.empty(0, np.uint64), np.empty(0, np.int64), MOST_ROWS)
        parts = [part for part in parts if len(part.rows)] or parts[:1]
        hashes, copies = np.concatenate([p.hashes for p in parts]), np.concatenate([p.copies for p in parts])
        return cls._least(Block.join([part.rows for part in parts]), hashes, copies, parts[0].size)

    @classmethod
    def _least(cls, rows: Block, hashes: Hashes, copies: Ints, size: int) -> Self:
        order = np.argsort(hashes)
        edges = np.append(np.flatnonzero(changes(hashes[order])), len(order))[: size + 1]
        firsts = order[edges[:-1]]
        kept = starts_of(_cells(rows)[firsts]) < MOST_CELLS

        def totals(amounts: Amounts) -> Amounts:
            return np.diff(np.append(0, np.cumsum(amounts[order]))[edges])[kept]

        least = replace(rows.take(firsts[kept]), weights=None if rows.weights is None else totals(rows.weights))
        return cls(least, hashes[firsts[kept]], totals(copies), size)

    @property
    def amounts(self) -> Amounts:
        """(rows,): the weight of each, with its copies'."""
        return self.copies if self.rows.weights is None else self.rows.weights

    @property
    def is_full(self) -> bool:
        """Whether it may have left rows out."""
        return len(self.rows) == self.size or int(_cells(self.rows).sum()) >= MOST_CELLS

    def take(self, rows: Ints | slice) -> Self:
        return type(self)(self.rows.take(rows), self.hashes[rows], self.copies[rows], self.size)

    def records(self) -> Iterator[Self]:
        """Cut into pieces that are small enough to shuffle, and merge back into this sample."""
        return map(self.take, chunks(len(self.rows), 1, self.rows.rows_in(RECORD_BYTES)))

    def __len__(self) -> int:
        """About how many cells it holds."""
        return self.rows.nbytes // 8


def _cells(block: Block) -> Ints:
    """(rows,): the cells of each, with one for each word or filled position."""
    return sum((bag.sizes for bag in block.bags), np.full(len(block), block.numbers.shape[1] + len(block.categories)))
