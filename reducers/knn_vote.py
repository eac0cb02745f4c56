"""Merge each query's neighbours from all shards into the nearest k, and let them vote.

in:   000000000000000<TAB>some queries' neighbours in one shard, packed
out:  setosa,0.800000
"""

from collections.abc import Iterable, Iterator

import numpy as np

from mrclassify.block import Block, Text
from mrclassify.codec import Record
from mrclassify.knn.explain import explain
from mrclassify.knn.found import Found
from mrclassify.knn.vote import vote
from mrclassify.report.predictions import Layout
from mrclassify.summaries.merging import merge_all


def predict(
    key: str, parts: Iterable[Found], layout: Layout, weights: str, metric: str, queries: Block | None = None
) -> Iterator[Record]:
    found = merge_all(parts)
    neighbours, rows = found.neighbours, found.rows(key, queries)
    winners, shares = vote(neighbours, neighbours.k, len(layout.labels), weights, metric)
    words = [Text(explain(neighbours, layout.labels, metric), np.arange(len(rows)))] if layout.explain else []
    yield key, layout.lines(rows, winners, shares, words)


if __name__ == "__main__":
    from mrclassify.filters import QUERIES, SCHEMA, SEARCH, filtering
    from mrclassify.options import PROBA, WEIGHTS

    with filtering(__doc__, SCHEMA, *QUERIES, WEIGHTS, PROBA, *SEARCH) as task:
        settings = {"layout": task.layout(task.plan.labels), "weights": task.options.weights}
        shipped = task.queries() if task.options.queries else None
        task.write(task.reduced(predict, **settings, metric=task.plan.metric, queries=shipped))
