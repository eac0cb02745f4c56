"""What a row's words, or its filled positions, say about each class."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from mrclassify.bag import Bag, find_terms
from mrclassify.bayes.words import Words
from mrclassify.block import Floats, Ints, numbered
from mrclassify.errors import UserError
from mrclassify.summaries.runs import changes

LARGEST_COUNT = 1e9  # sums over billions of rows stay within 64 bits
DENSE_SHARE = 8  # a term that one class in so many has gets a row with every class, which is far quicker to add


class WordLikelihood:
    """Its cells are a SciPy matrix (rows, terms + 2). The last columns are for uncounted positions and unseen terms."""

    source = "bags"

    def __init__(self, table: Words, labels: list[str], alpha: float) -> None:
        self._counts, self._classes = table.counts, len(labels)
        self._owners = table.counts.labels.recode(numbered(labels))
        added, divisors = table.smoothing(labels, alpha)
        self._impossible = added == 0  # the classes that an uncounted term rules out
        # (classes,): log P of an uncounted term; and (cells,): what a count adds to that.
        self._floors = np.log(np.where(self._impossible, divisors, added)) - np.log(divisors)
        self._gains = (
            np.log(table.counts.amounts + added[self._owners]) - (self._floors + np.log(divisors))[self._owners]
        )

    def read(self, bag: Bag) -> Any:
        check_counts(bag)
        known = len(self._counts.terms)
        first, last = self._counts.extent or (1, 0)
        places = find_terms(self._counts.terms, bag.terms)
        places = np.where(places < 0, known + ((bag.terms < first) | (bag.terms > last)), places).astype(np.int32)
        values = np.ones(len(bag.codes)) if bag.values is None else bag.values
        return _matrix(values, places.take(bag.codes), bag.starts, known + 2)

    def logs(self, cells: Any) -> Floats:
        logs = self._sums.over(cells)
        if self._impossible.any():
            filled = _matrix(np.ones(cells.nnz), cells.indices, cells.indptr, cells.shape[1])
            logs[(self._uncounted.over(filled) > 0) & self._impossible] = -np.inf
        return logs

    @cached_property
    def _sums(self) -> "_Sums":
        return _Sums(self._counts.sizes, self._owners, self._gains, self._floors)

    @cached_property
    def _uncounted(self) -> "_Sums":
        return _Sums(self._counts.sizes, self._owners, np.full(len(self._gains), -1.0), np.ones(self._classes))

    def heaviest(self, cells: Any, winners: Ints, rivals: Ints, count: int) -> Iterator[tuple[Floats, Ints]]:
        """Yield each row's weightiest terms in turn: their log odds for the winner (rows,), and their places."""
        counted = np.flatnonzero(cells.indices < len(self._counts.terms))
        rows, places = np.repeat(np.arange(len(winners)), np.diff(cells.indptr))[counted], cells.indices[counted]
        with np.errstate(invalid="ignore"):
            odds = cells.data[counted] * (self._log(places, winners[rows]) - self._log(places, rivals[rows]))
        sizes, firsts = np.fmax(np.abs(odds), 0).round(9), np.flatnonzero(changes(rows))
        for _ in range(count if len(rows) else 0):
            most = np.repeat(np.maximum.reduceat(sizes, firsts), np.diff(firsts, append=len(rows)))
            leaders = np.flatnonzero((sizes == most) & (sizes > 0))
            leaders = leaders[changes(rows[leaders])]
            weights, terms = np.zeros(len(winners)), np.zeros(len(winners), np.int64)
            weights[rows[leaders]], terms[rows[leaders]], sizes[leaders] = odds[leaders], places[leaders], 0
            yield weights, terms

    def _log(self, places: Ints, classes: Ints) -> Floats:
        """log P(term | class) for some pairs."""
        cells = find_terms(self._keys, places.astype(np.int64) * self._classes + classes)  # type: ignore[arg-type]
        uncounted = np.where(self._impossible, -np.inf, self._floors)
        return np.where(cells < 0, uncounted[classes], self._floors[classes] + self._gains[cells])

    @cached_property
    def _keys(self) -> Any:
        return self._counts.places * self._classes + self._owners


class _Sums:
    """Adds up, over a row's terms, a floor for each class and a gain for each (term, class) that was counted."""

    def __init__(self, sizes: Ints, owners: Ints, gains: Floats, floors: Floats) -> None:
        is_dense = sizes >= -(-len(floors) // DENSE_SHARE)
        count, dense_cells = int(is_dense.sum()), np.repeat(is_dense, sizes)
        # Two more rows serve all the other terms, and the unseen ones.
        self._rows = np.append(np.where(is_dense, np.cumsum(is_dense) - 1, count), [count, count + 1]).astype(np.int32)
        self._dense = np.zeros((count + 2, len(floors)))
        self._dense[np.repeat(np.arange(count), sizes[is_dense]), owners[dense_cells]] = gains[dense_cells]
        self._dense[:-1] += floors
        starts = np.cumsum(np.concatenate([[0], np.where(is_dense, 0, sizes), [0, 0]]))
        self._sparse = _matrix(gains[~dense_cells], owners[~dense_cells], starts, len(floors))

    def over(self, cells: Any) -> Floats:
        if not self._sparse.nnz:
            return cells @ self._dense
        sums = _matrix(cells.data, self._rows.take(cells.indices), cells.indptr, len(self._dense)) @ self._dense
        return sums + (cells @ self._sparse).toarray()


def _matrix(values: Floats, columns: Ints, starts: Ints, width: int) -> Any:
    from scipy.sparse import csr_array  # slow to import, and most tables need none

    places = columns.astype(np.int32, copy=False), starts.astype(np.int32, copy=False)
    return csr_array((values, *places), (len(starts) - 1, width))


def check_counts(bag: Bag) -> None:
    """Refuse sparse rows whose values cannot be counts."""
    if bag.values is None or not len(bag.values):
        return
    if bag.values.min() < 0 or bag.values.max() > LARGEST_COUNT:
        what = "Negative values in data" if bag.values.min() < 0 else f"Values above {LARGEST_COUNT:,.0f}"
        raise UserError(
            f"{what} cannot be counts, which is how Naive Bayes reads sparse rows; "
            'to make each position a column of numbers, train with --numeric all (in Python, numeric="all")'
        )
