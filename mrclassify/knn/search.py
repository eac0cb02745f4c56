"""Exact nearest neighbours within one shard of rows."""

from __future__ import annotations

import numpy as np

from mrclassify.block import Floats, Ints, Text
from mrclassify.knn.points import Points
from mrclassify.summaries.neighbours import NamedRows, Neighbours, sort_keys

METRICS = ("euclidean", "manhattan", "cosine")


class Index:
    def __init__(
        self, rows: Points, labels: Ints, scale: Floats, metric: str, ids: Text | None = None, threads: int = 1
    ) -> None:
        self.rows, self.labels, self.scale, self.metric, self.ids = rows, labels, scale, metric, ids

    def nearest(self, queries: Points, k: int) -> Neighbours:
        keys, found = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        rows = np.ascontiguousarray(self.rows.numbers, np.float64)
        for query in range(len(queries) if len(rows) else 0):
            distances = self._distances(rows, queries.numbers[query].astype(np.float64))
            distances += (self.rows.categories != queries.categories[query]).sum(axis=1)
            place = min(k, len(rows)) - 1
            near = np.flatnonzero(distances <= np.partition(distances, place)[place] * (1 + 1e-8))
            keys.append(sort_keys(np.full(len(near), query), distances[near]))
            found.append(near)
        key, row = np.concatenate(keys), np.concatenate(found)
        named = NamedRows.of(k, len(queries), key, self.labels[row], self.ids.take(row)) if self.ids else None
        return Neighbours.of(k, len(queries), key, self.labels[row], np.ones(len(row), np.int64), named)

    def _distances(self, rows: Floats, query: Floats) -> Floats:
        if self.metric == "cosine":
            rows, query = rows * self.scale, query * self.scale
            norms = np.linalg.norm(rows, axis=1) * np.linalg.norm(query)
            distances = 1 - (rows * query).sum(axis=1) / np.where(norms > 0, norms, 1)
            return np.where(distances < 1e-14, 0, distances)
        gaps = np.abs((rows - query) * self.scale)
        return (gaps if self.metric == "manhattan" else gaps * gaps).sum(axis=1)
