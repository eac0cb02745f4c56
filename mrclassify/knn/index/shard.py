"""The rows of a shard as the search measures them, and what each stands for."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from mrclassify.block import Amounts, Floats, Ints, Text
from mrclassify.knn.distance import Distance
from mrclassify.knn.index.cosine import Directions, between_directions
from mrclassify.knn.index.duplicates import Copies
from mrclassify.knn.index.sketch import View
from mrclassify.knn.points import Points
from mrclassify.summaries.neighbours import NamedRows, Neighbours, in_text_order, places_of, sort_keys
from mrclassify.summaries.runs import spans, stable_order, starts_of


class Shard:
    def __init__(
        self,
        rows: Points,
        labels: Ints,
        scale: Floats,
        metric: str,
        ids: Text | None,
        weights: Floats | None = None,
        amounts: Amounts | None = None,
        *,
        gather_copies: bool = False,
    ) -> None:
        """Rows that have bags always have their copies gathered, and are put in order of label and id.

        weights: the columns'. amounts: the rows' weights.
        """
        self._sizes: Ints = np.broadcast_to(1, len(rows))  # how many of the given rows each distinct one stands for
        self._id_places = None if amounts is None else places_of(amounts)
        self.counts = self._sizes if self._id_places is None else self._id_places
        self.fractional = amounts if amounts is not None and amounts.dtype.kind == "f" else None
        if gather_copies or (rows.bags and len(rows)):
            copies = Copies.among(rows, labels)
            copies = _in_order(copies, labels, ids) if rows.bags else copies
            firsts, self._sizes = copies.firsts, copies.counts
            self.counts = self._sizes if amounts is None else _totals(self.counts, copies)
            self.fractional = None if self.fractional is None else _totals(self.fractional, copies)
            rows, labels = rows.take(firsts), labels[firsts]
            if ids:
                ids = in_text_order(ids)
                order = np.lexsort((ids.codes, copies.groups))  # group by group, and in text order within each
                ids = Text(ids.values, ids.codes[order])
                self._id_places = None if self._id_places is None else self._id_places[order]
        penalties = None if weights is None else weights[: rows.categories.shape[1]]
        self.bag_weights = [1.0] * len(rows.bags) if weights is None else weights[rows.categories.shape[1] :].tolist()
        self.bags, rows = rows.bags, replace(rows, bags=())
        if metric == "cosine" and len(scale):
            rows, distance = Directions.of(rows, scale, are_queries=False), between_directions(len(scale))
        else:
            distance = Distance(scale, 1 if metric == "manhattan" else 2, penalties=penalties)
        self.rows, self.labels, self._ids = View(rows, distance), labels, ids
        self._id_starts = starts_of(self._sizes if ids else self._sizes[:0])

    def comparable(self, queries: Points) -> Points:
        """Convert queries to the form that the rows have."""
        if isinstance(self.rows.points, Directions):
            return Directions.of(queries, self.rows.points.scale, are_queries=True).take(slice(None))
        return queries

    @property
    def is_named(self) -> bool:
        return self._ids is not None

    def in_order(self, rows: Ints) -> Ints:
        """Sort these rows by label, and then by their first id."""
        return rows[np.lexsort((self._first_ids[rows], self.labels[rows]))]

    @cached_property
    def _first_ids(self) -> Ints:
        return in_text_order(self._ids).codes[self._id_starts] if self._ids else np.broadcast_to(0, len(self.labels))

    def neighbours(self, k: int, queries: int, query_numbers: Ints, row_numbers: Ints, distances: Floats) -> Neighbours:
        """Select the nearest among the given (pairs,), which must all differ."""
        keys = sort_keys(query_numbers, distances)
        labels, counts = self.labels[row_numbers], self.counts[row_numbers]
        named = None
        if self._ids:
            shown = np.minimum(self._sizes[row_numbers], k)
            rows = spans(self._id_starts[row_numbers], shown)
            places = None if self._id_places is None else self._id_places[rows]
            named = NamedRows.of(k, queries, keys.repeat(shown), labels.repeat(shown), self._ids.take(rows), places)
        weights = None if self.fractional is None else self.fractional[row_numbers]
        return Neighbours.of(k, queries, keys, labels, counts, named, weights)


def _in_order(copies: Copies, labels: Ints, ids: Text | None) -> Copies:
    """Sort the groups by label, and then by their first id."""
    keys = labels[copies.firsts].astype(np.int64)
    if ids:
        ids = in_text_order(ids)
        keys = keys * (int(ids.codes.max()) + 1) + np.minimum.reduceat(
            ids.codes[copies.members], starts_of(copies.counts)
        )
    return copies.take(stable_order(keys))


def _totals(amounts: Amounts, copies: Copies) -> Amounts:
    return np.add.reduceat(amounts[copies.members], starts_of(copies.counts))
