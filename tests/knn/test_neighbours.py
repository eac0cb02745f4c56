import numpy as np
import pytest

from mrclassify.block import Text
from mrclassify.knn.choices import METRICS
from mrclassify.knn.explain import explain
from mrclassify.knn.search import Index
from mrclassify.summaries.neighbours import Neighbours
from tests.knn.reference import distance_table, entries, nearest, points

K = 4
SCALE = np.ones(2)


def tied_table(seed):
    """Few distinct rows, some all zeros."""
    random = np.random.default_rng(seed)
    return random.integers(-1, 3, (60, 2)), random.integers(3, size=60), random


def search(table, labels, rows, queries):
    ids = Text([f"r{row}" for row in range(len(table))], rows)
    return Index(points(table[rows]), labels[rows], SCALE, "euclidean", ids).nearest(points(queries), K)


def everything(neighbours):
    return entries(neighbours), explain(neighbours, "ABC", "euclidean")


@pytest.mark.parametrize("seed", range(10))
def test_any_split_merged_in_any_order_gives_the_whole(seed):
    table, labels, random = tied_table(seed)
    queries = table[:9] + 0.5
    shards = np.split(random.permutation(60), np.sort(random.integers(61, size=6)))
    parts = [search(table, labels, shard, queries) for shard in shards]

    while len(parts) > 1:
        random.shuffle(parts)
        count = random.integers(1, 4)
        parts = [Neighbours.merge(parts[:count]), *parts[count:]]

    assert everything(parts[0]) == everything(search(table, labels, np.arange(60), queries))
    assert entries(parts[0]) == nearest(distance_table(points(table), points(queries), SCALE, "euclidean"), labels, K)


def test_joining_undoes_taking():
    table, labels, random = tied_table(0)
    whole, order = search(table, labels, np.arange(60), table + 0.25), random.permutation(60)

    joined = Neighbours.join([whole.take(piece) for piece in np.split(order, [0, 1, 25])])

    assert everything(joined) == everything(search(table, labels, np.arange(60), table[order] + 0.25))


@pytest.mark.parametrize("metric", METRICS)
def test_leaving_a_row_out_keeps_its_copies(metric):
    table, labels, _ = tied_table(0)
    found = Index(points(table), labels, SCALE, metric).nearest(points(table), K + 1)

    others = found.without_own_row(labels, ~table.any(axis=1) & (metric == "cosine"))

    for row in range(60):
        rest = Index(points(np.delete(table, row, axis=0)), np.delete(labels, row), SCALE, metric)
        assert entries(others.take(np.array([row]))) == entries(rest.nearest(points(table[[row]]), K))


def test_distances_that_differ_only_by_rounding_are_tied():
    index = Index(points([[1000.1], [1000.3]]), np.array([0, 1]), np.ones(1), "euclidean")

    assert index.nearest(points([[1000.2]]), 1).labels.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (None, "A at 0.5; 3 x B at 2"),
        (Text(["z", "y", "x", "w", "v"], np.arange(5)), "z (A) at 0.5; w (B) at 2; 2 more tied"),
    ],
)
def test_an_explanation_lists_the_neighbours_nearest_first(ids, expected):
    index = Index(points([[0.5], [2], [-2], [2], [9]]), np.array([0, 1, 1, 1, 0]), np.ones(1), "euclidean", ids)

    assert explain(index.nearest(points([[0]]), 2), ["A", "B"], "euclidean") == [expected]
