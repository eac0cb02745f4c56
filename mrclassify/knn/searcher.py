"""Searching one block of training rows for the neighbours of other blocks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mrclassify.bag import Bag
from mrclassify.block import Block, Floats, numbered
from mrclassify.knn.bags import Angles, as_vectors
from mrclassify.knn.names import join_names
from mrclassify.knn.points import Points
from mrclassify.knn.search import Index
from mrclassify.knn.space import Space
from mrclassify.knn.vocabulary import Idf
from mrclassify.summaries.neighbours import Neighbours

UNSEEN = -2


class Searcher:
    """Finds neighbours among some rows. Their labels are places in `labels`, and they carry the rows' ids if any."""

    def __init__(
        self, rows: Block, labels: list[str], space: Space, threads: int = 1, idfs: Mapping[int, Idf] | None = None
    ) -> None:
        """idfs: for each column of text, by its place among the bags."""
        self._space, self._idfs = space, idfs or {}
        self._numbers = [numbered(column.values) for column in rows.categories]
        points = self._points(rows, [column.codes for column in rows.categories])
        codes = rows.known_labels.recode(numbered(labels))
        self._index = Index(
            points, codes, space.scale, space.metric, join_names(rows.ids), threads, space.weights, rows.weights
        )

    def nearest(self, queries: Block, k: int) -> Neighbours:
        """Answer a few queries. Each can have as many entries as there are classes, so stream any more."""
        return Neighbours.join([*self.in_parts(queries, k)])

    def in_parts(self, queries: Block, k: int, reach: Floats | None = None) -> Iterator[Neighbours]:
        """Answer any number of queries in order, in parts of bounded size. Rows beyond `reach` may be left out."""
        pairs = zip(queries.categories, self._numbers, strict=True)
        points = self._points(queries, [text.recode(known, UNSEEN) for text, known in pairs])
        return self._index.in_parts(replace(points, reach=reach), k)

    def each(self, pieces: Sequence[Block], k: int) -> Iterator[Neighbours]:
        """Search these pieces as one batch, which is faster, and answer each in turn."""
        return Neighbours.recut(self.in_parts(Block.join(pieces), k), map(len, pieces))

    def blank(self, queries: Block) -> np.ndarray:
        """Count, for each query, the angles for which it has no direction. That is its distance from itself."""
        blank = np.zeros(len(queries), np.int16)
        if self._space.metric == "cosine" and len(self._space.scale):
            blank += np.count_nonzero(self._space.placed(queries.numbers) * self._space.scale, axis=1) == 0
        weights = self._space.weights
        for place, bag in enumerate(self._bags(queries), len(queries.categories)):
            blank = blank + (isinstance(bag, Angles) & (bag.sizes == 0)) * (True if weights is None else weights[place])
        return blank

    def _bags(self, block: Block) -> tuple[Bag, ...]:
        return tuple(as_vectors(bag, self._idfs.get(place), self._space.metric) for place, bag in enumerate(block.bags))

    def _points(self, block: Block, codes: list[np.ndarray]) -> Points:
        narrowest = np.min_scalar_type(UNSEEN - max(map(len, self._numbers), default=0))
        categories = np.empty((len(block), len(codes)), narrowest)
        for place, column in enumerate(codes):
            categories[:, place] = column
        return Points(self._space.placed(block.numbers), categories, bags=self._bags(block))
