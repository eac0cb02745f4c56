"""Merge each query's neighbours from all shards into the nearest k, and let them vote.

in:   000000000000000<TAB>some queries' neighbours in one shard, packed
out:  setosa,0.800000
"""

from collections.abc import Iterable, Iterator

import numpy as np

from mrclassify.block import Block, Text
from mrclassify.codec import Record
from mrclassify.decision import LIKELIEST, Decision
from mrclassify.knn.explain import explain
from mrclassify.knn.found import Found
from mrclassify.knn.vote import vote
from mrclassify.report.neighbours import Listing
from mrclassify.report.predictions import Predictions
from mrclassify.summaries.merging import merge_all


def predict(
    key: str,
    parts: Iterable[Found],
    labels: list[str],
    weights: str,
    metric: str,
    explained: bool = False,
    decision: Decision = LIKELIEST,
    listed: bool = False,
    queries: Block | None = None,
) -> Iterator[Record]:
    """listed: also emit the neighbours themselves."""
    found = merge_all(parts)
    neighbours, rows = found.neighbours.within_k(), found.rows(key, queries)
    winners, shares = vote(neighbours, neighbours.k, len(labels), weights, metric, decision)
    reasons = [Text(explain(neighbours, labels, metric), np.arange(len(rows)))] if explained else []
    yield key, Predictions.of(rows, winners, shares, reasons, decision.positive)
    if listed:
        yield key, Listing.of(rows, neighbours, metric)


if __name__ == "__main__":
    from mrclassify.filters import QUERIES, SCHEMA, SEARCH, filtering
    from mrclassify.options import CLASS_WEIGHTS, DECIDING, PROBA, WEIGHTS

    with filtering(__doc__, SCHEMA, *QUERIES, WEIGHTS, CLASS_WEIGHTS, PROBA, *DECIDING, *SEARCH) as task:
        settings = {"labels": task.plan.labels, "weights": task.options.weights, "explained": task.options.explain}
        settings["decision"] = task.voting_decision()
        shipped = task.queries() if task.options.queries else None
        predictions = task.reduced(predict, **settings, metric=task.plan.metric, queries=shipped)
        task.write(task.writer(task.plan.labels).formatted(predictions))
