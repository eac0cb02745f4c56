"""A weight for each attribute in k-NN's distance: guessed from its information, and then refined on neighbours."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from mrclassify.block import Block, Floats, Ints, Text
from mrclassify.frozen import frozen
from mrclassify.knn.bags import as_vectors
from mrclassify.knn.searcher import Searcher
from mrclassify.knn.space import Space
from mrclassify.knn.vocabulary import Idf
from mrclassify.summaries.runs import changes, chunks
from mrclassify.table.arrays import strings
from mrclassify.table.schema import Schema
from mrclassify.tuning.components import refined
from mrclassify.tuning.information import information
from mrclassify.tuning.logistic import to_three_digits
lazy from mrclassify.knn.index.products import BagColumn  # which imports SciPy

NEIGHBOURS = 40
ROUNDS = 2  # each finds the neighbours again, under the last one's weights
FLOOR = 0.2  # of the mean information: a column that says nothing alone may say much beside another
MOST_REFINED = 200  # attributes; more keep the first guess


@frozen
class Attributes:
    """What gets a weight. A vector's positions share one, and so do a text's words."""

    names: list[str]
    owners: Ints  # for each of a block's numbers, then its categories, and then its bags: a place in names
    is_vector: list[bool]  # for each name

    @classmethod
    def of(cls, schema: Schema) -> Attributes:
        owners = [attribute.name for attribute in schema.attributes for _ in attribute.features]
        vectors = {owners[place] for place, scaled in zip(schema.numeric, schema.scaled, strict=True) if not scaled}
        places = (*schema.numeric, *schema.categorical, *schema.bags)
        names = Text.of([owners[at] if owners[at] in vectors else schema.feature_names[at] for at in places])
        return cls(names.values, names.codes, [name in vectors for name in names.values])


@frozen
class Weigher:
    """Learns weights from some labelled rows, for a space that is not cosine."""

    rows: Block
    attributes: Attributes
    space: Space
    idfs: Mapping[int, Idf]
    keeps_scale: bool  # whether the user chose how numbers compare with each other

    def weights(self, queries: Ints) -> Floats:
        """(attributes,). queries: the rows whose neighbours are to be of their own class."""
        weights = guess = self._guess()
        for _ in range(ROUNDS if len(weights) <= MOST_REFINED else 0):
            neighbours = self._neighbours(queries, normalised(weights))
            parts = self._parts(queries.repeat(neighbours.shape[1]), neighbours.ravel())
            are_same = self._labels[neighbours] == self._labels[queries, None]
            weights = refined(parts.reshape(*neighbours.shape, -1), are_same, weights, guess)
        return weights

    @cached_property
    def _labels(self) -> Ints:
        return self.rows.known_labels.sorted().codes

    @cached_property
    def _numbers(self) -> Floats:
        return np.ascontiguousarray(self.space.placed(self.rows.numbers), np.float64)

    def _guess(self) -> Floats:
        """Weigh each attribute by its information, over what it usually adds to a distance."""
        owners, columns = self.attributes.owners, [*self._numbers.T, *self.rows.categories]
        told = np.full(len(self.attributes.names), np.nan)
        for owner, column in zip(owners, columns, strict=False):
            if not self.attributes.is_vector[owner]:
                told[owner] = information(column, self._labels)
        is_simple = ~np.isnan(told)
        shares = np.where(is_simple, told / max(np.nansum(told) / max(is_simple.sum(), 1), 1e-9), 1) + FLOOR
        some = np.arange(min(len(self.rows), 2000))
        parts = np.sort(self._parts(some, np.roll(some, len(some) // 2)), axis=0)
        usual = np.minimum(parts, parts[int(0.99 * (len(parts) - 1))]).mean(axis=0)  # whatever a few wild rows do
        usual = np.where(usual > 0, usual, np.where(parts[-1] > 0, parts[-1] / 50, 1))
        usual[owners[self._numbers.shape[1] : len(columns)]] = self._power  # two categories differ by 1, however few do
        if self.keeps_scale:
            usual[is_simple] = self._power
        return shares ** (self._power / 2) / usual

    @property
    def _power(self) -> int:
        return 1 if self.space.metric == "manhattan" else 2

    def _neighbours(self, queries: Ints, weights: Floats) -> Ints:
        """(queries, neighbours): the nearest other rows. They have no labels here, so that ties favour no class."""
        count = len(self.rows)
        ids, unlabelled = strings([f"{row:06}" for row in range(count)]), Text([""], np.zeros(count, np.int8))
        space, k = self.space.weighted(weights[self.attributes.owners]), min(NEIGHBOURS + 1, count)
        searcher = Searcher(
            replace(self.rows, labels=unlabelled, ids=(ids,), weights=None), [""], space, idfs=self.idfs
        )
        found = searcher.nearest(self.rows.take(queries), k).named
        assert found is not None
        rows = np.array([int(name or 0) for name in found.ids.values])[found.ids.codes].reshape(-1, k)
        return np.take_along_axis(rows, np.argsort(rows == queries[:, None], axis=1, kind="stable")[:, :-1], axis=1)

    def _parts(self, firsts: Ints, seconds: Ints) -> Floats:
        """(pairs, attributes): what each adds to the distance between two rows, at weight 1."""
        numbers, parts = self._numbers, np.empty((len(firsts), len(self.attributes.names)))
        starts = np.flatnonzero(changes(self.attributes.owners[: numbers.shape[1]]))
        for chunk in chunks(len(firsts) if len(starts) else 0, numbers.shape[1]):
            gaps = np.abs(numbers[firsts[chunk]] - numbers[seconds[chunk]]) * self.space.scale
            parts[chunk, : len(starts)] = np.add.reduceat(np.minimum(gaps, 1e15) ** self._power, starts, axis=1)
        for place, column in enumerate(self.rows.categories, len(starts)):
            parts[:, place] = column.codes[firsts] != column.codes[seconds]
        for place, bag in enumerate(self.rows.bags):
            vectors = as_vectors(bag, self.idfs.get(place), self.space.metric)
            parts[:, place - len(self.rows.bags)] = BagColumn(vectors, vectors, self._power).between(firsts, seconds)
        return parts


def normalised(weights: Floats) -> Floats:
    """Scale weights so that the largest is 1, and round them."""
    return to_three_digits(weights / weights.max())
