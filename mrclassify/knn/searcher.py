"""Searching one block of training rows for the neighbours of other blocks."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify.block import Block, Text, numbered
from mrclassify.knn.points import Points
from mrclassify.knn.search import Index
from mrclassify.knn.space import Space
from mrclassify.summaries.neighbours import Neighbours

UNSEEN = -2


class Searcher:
    """Finds neighbours among some rows. Their labels are places in `labels`, and they carry the rows' ids if any."""

    def __init__(self, rows: Block, labels: list[str], space: Space, threads: int = 1) -> None:
        self._space = space
        self._numbers = [numbered(column.values) for column in rows.categories]
        points = self._points(rows, [column.codes for column in rows.categories])
        codes = rows.known_labels.recode(numbered(labels))
        self._index = Index(points, codes, space.scale, space.metric, _names(rows.ids), threads)

    def nearest(self, queries: Block, k: int) -> Neighbours:
        pairs = zip(queries.categories, self._numbers, strict=True)
        return self._index.nearest(self._points(queries, [text.recode(known, UNSEEN) for text, known in pairs]), k)

    def blank(self, queries: Block) -> NDArray[np.bool_]:
        """Find the queries that are all zeros, and so have no direction for cosine to compare."""
        if self._space.metric != "cosine":
            return np.zeros(len(queries), bool)
        return np.count_nonzero(self._space.placed(queries.numbers) * self._space.scale, axis=1) == 0

    def _points(self, block: Block, codes: list[np.ndarray]) -> Points:
        narrowest = np.min_scalar_type(UNSEEN - max(map(len, self._numbers), default=0))
        categories = np.empty((len(block), len(codes)), narrowest)
        for place, column in enumerate(codes):
            categories[:, place] = column
        return Points(self._space.placed(block.numbers), categories)


def _names(ids: tuple[pa.Array, ...]) -> Text | None:
    if not ids:
        return None
    return Text.of(list(map(" ".join, zip(*(column.to_pylist() for column in ids), strict=True))))
