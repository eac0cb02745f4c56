"""Each query's neighbours in words."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.knn.distance import lengths
from mrclassify.knn.names import spoken
from mrclassify.summaries.neighbours import Neighbours


def explain(neighbours: Neighbours, labels: Sequence[str], metric: str) -> list[str]:
    """Format each query's neighbours: `r17 (B) at 0.42; 3 more tied` or, without ids, `B at 0.42; 2 x A at 0.5`."""
    named = neighbours.named
    if named is None:
        pairs = zip(neighbours.amounts.tolist(), neighbours.labels.tolist(), strict=True)
        rows = [labels[label] if count == 1 else f"{_times(count)} x {labels[label]}" for count, label in pairs]
        return _lists(rows, lengths(neighbours.distances, metric), neighbours.sizes)
    pairs = zip(named.ids.codes.tolist(), named.labels.tolist(), strict=True)
    rows = [f"{spoken(named.ids.values[code])} ({labels[label]})".lstrip() for code, label in pairs]
    texts = _lists(rows, lengths(named.distances, metric), named.sizes)
    unnamed = np.bincount(neighbours.owners, neighbours.counts, len(neighbours)).astype(np.int64) - named.sizes
    return [f"{text}; {more} more tied" if more else text for text, more in zip(texts, unnamed.tolist(), strict=True)]


def _times(weight: float) -> str:
    return f"{weight:.0f}" if weight >= 1000 else f"{weight:.4g}"


def _lists(rows: Sequence[str], distances: Floats, sizes: Ints) -> list[str]:
    phrases = (f"{row} at {distance:.4g}" for row, distance in zip(rows, distances.tolist(), strict=True))
    return ["; ".join(islice(phrases, size)) for size in sizes.tolist()]
