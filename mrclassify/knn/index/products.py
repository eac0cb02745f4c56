"""Distances within one column of text or sparse rows: exact ones for a few pairs, and estimates for all.

Write N(x) for a row's distance from zero, and u for the unit roundoff. The distance d is N(q) + N(x), less the
*overlap* of each term that both hold: 2xq if it is squared, and |x| + |q| - |x - q| for Manhattan. So an estimate
visits only the terms that a pair shares. The commonest go through one dense matrix product, and the rest through
lists of the rows that hold each.

Adding a zero is exact, so a query with n entries makes at most n + 2 roundings in any order of adding. The sizes
total at most 2 (N(x) + N(q)), and each carries at most six roundings of its own. With g = (2n + 24) u, the argument
in tile.py then puts an estimate within 3g N(q) + 2g d of d.
"""

import numpy as np
from scipy.sparse import csr_array

from mrclassify.bag import Bag, united
from mrclassify.block import Floats, Ints
from mrclassify.knn.bags import Angles
from mrclassify.knn.distance import Precision, Reals
from mrclassify.knn.index.cosine import PARALLEL
from mrclassify.summaries.runs import run_sums, weighed_chunks

# Rough nanoseconds: for a pair that shares a listed term; and for a dense term, for each pair and for each row.
_LISTED, _DENSE_PAIR, _DENSE_ROW = 3.0, 0.02, 1.0
_MOST_DENSE = 1024
_MEASURED_ENTRIES = 1 << 17


class BagColumn:
    """One column of a shard's rows and of a batch of queries, with their terms numbered alike."""

    def __init__(self, rows: Bag, queries: Bag, power: int, weight: float = 1.0) -> None:
        """weight: multiplies the distances, and is at most 1."""
        self._are_angles, self.weight = isinstance(rows, Angles), weight
        self.power = 2 if self._are_angles else power
        terms, places, _ = united([rows, queries])
        self._rows, self._queries = (_matrix(*pair, len(terms)) for pair in zip((rows, queries), places, strict=True))
        self._row_sizes, self.query_sizes = rows.sizes, queries.sizes
        self.row_norms, self.query_norms = self._norms(self._rows), self._norms(self._queries)

        holders = np.bincount(self._rows.indices, minlength=len(terms))
        pairs = holders * np.bincount(self._queries.indices, minlength=len(terms))
        dense = np.flatnonzero(pairs * _LISTED > len(rows) * (len(queries) * _DENSE_PAIR + _DENSE_ROW))
        dense = np.sort(dense[np.argsort(-pairs[dense])[: _MOST_DENSE if self.power == 2 else 0]])
        pairs[dense] = 0
        listed = np.flatnonzero(pairs)
        self.dense_rows, self.dense_queries = self._rows[:, dense], self._queries[:, dense]
        self.listed_rows, self.listed_queries = self._rows[:, listed], self._queries[:, listed]
        # (queries,): how many listed terms each shares with an average row
        self.shared = run_sums(holders[listed][self.listed_queries.indices], _sizes(self.listed_queries)) / len(rows)

    def between(self, rows: Ints, queries: Ints) -> Floats:
        """Measure (pairs,). Each adds up its own differences in the order of their terms, whatever the shard."""
        distances = np.empty(len(rows))
        row_sizes, query_sizes = self._row_sizes[rows], self.query_sizes[queries]
        for chunk in weighed_chunks(row_sizes + query_sizes, _MEASURED_ENTRIES):
            distances[chunk] = self._sums(self._rows[rows[chunk]] - self._queries[queries[chunk]])
        if self._are_angles:
            distances[distances < PARALLEL] = 0
            distances[(row_sizes == 0) | (query_sizes == 0)] = 1
        return distances * self.weight

    def _norms(self, matrix: csr_array) -> Floats:
        return np.full(matrix.shape[0], 0.5) if self._are_angles else self._sums(matrix)

    def _sums(self, matrix: csr_array) -> Floats:
        return run_sums(np.square(matrix.data) if self.power == 2 else np.abs(matrix.data), _sizes(matrix))


class BagTile:
    """Some rows of a column, prepared for estimates. They are padded to `width` with rows that score inf."""

    def __init__(self, column: BagColumn, rows: Ints, width: int, precision: Precision) -> None:
        self._column, self._precision, self._rows = column, precision, len(rows)
        self._table = np.zeros((width, column.dense_rows.shape[1] + 1), precision)
        self._table[: len(rows), :-1] = column.dense_rows[rows].astype(precision).toarray()
        # The last column is the row's own part of the score.
        self._table[: len(rows), -1], self._table[len(rows) :, -1] = column.row_norms[rows], np.inf
        self._lists = column.listed_rows[rows].astype(precision).T.tocsr()  # (terms, rows)

    def estimates(self, queries: Ints) -> tuple[Reals, Floats, Floats, float]:
        """scores: (queries, width). bases and slacks: (queries,). And the relative error, as in `Estimates`."""
        column, limits = self._column, np.finfo(self._precision)
        factors = np.ones((len(queries), self._table.shape[1]), self._precision)
        np.multiply(column.dense_queries[queries].toarray(), -2, out=factors[:, :-1])
        scores = self._listed_scores(column.listed_queries[queries])
        scores += factors @ self._table.T if factors.shape[1] > 1 else self._table.T
        roundings = 2 * int(column.query_sizes[queries].max()) + 24
        error, norms = roundings * float(limits.eps) / 2, column.query_norms[queries]
        if column.weight != 1:
            scores[:, : self._rows] *= column.weight
            norms = norms * column.weight
        return scores, norms, 3 * error * norms + roundings * float(limits.tiny), 2 * error

    def _listed_scores(self, queries: csr_array) -> Reals:
        """(queries, width): minus the overlap in the listed terms."""
        lists = self._lists[queries.indices]  # (the queries' entries, rows)
        cells, sizes, own = lists.data, _sizes(lists), queries.data.astype(self._precision)
        if self._column.power == 2:
            cells *= (-2 * own).repeat(sizes)
        else:
            own = own.repeat(sizes)
            cells = np.abs(cells - own) - np.abs(cells) - np.abs(own)
        # Each query's lists become one row, whose repeated columns add up. SciPy's product would take twice as long.
        shape = queries.shape[0], len(self._table)
        return csr_array((cells, lists.indices, lists.indptr[queries.indptr]), shape).toarray()


def _matrix(bag: Bag, places: Ints, terms: int) -> csr_array:
    starts = bag.starts.astype(np.int32) if len(bag.codes) < 1 << 31 else bag.starts
    return csr_array((bag.values, places.take(bag.codes), starts), (len(bag), terms))


def _sizes(matrix: csr_array) -> Ints:
    return np.diff(matrix.indptr)
