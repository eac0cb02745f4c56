"""The search among text and sparse rows, against a brute force over dense copies of them."""

import tracemalloc
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from mrclassify.bag import Bag
from mrclassify.block import Text
from mrclassify.knn.bags import Angles, as_vectors
from mrclassify.knn.choices import METRICS
from mrclassify.knn.index import products, shortlist, sparse
from mrclassify.knn.search import Index
from mrclassify.summaries.neighbours import Neighbours
from tests.knn.reference import distance_table, entries, nearest, points, rounded

ROWS, QUERIES, TERMS = 400, 30, 40
SHAPE = (ROWS + QUERIES, TERMS)


def bag_of(table):
    owners, positions = table.nonzero()
    terms, codes = np.unique(positions, return_inverse=True)
    starts = np.searchsorted(owners, np.arange(len(table) + 1))
    return Bag(terms.astype(np.uint64), starts, codes, table[owners, positions].astype(float), extent=(0, TERMS))


def sparse_points(table, metric):
    return replace(points(np.empty((len(table), 0))), bags=(as_vectors(bag_of(table), None, metric),))


def filled(random):
    """A few terms are common, and most are rare."""
    return random.random(SHAPE) < 0.8 / (1 + np.arange(TERMS))


def signed(random):
    return filled(random) * random.normal(size=SHAPE)


def strangers(random):
    """Rows of one length, few of which share a term with any query."""
    table = np.eye(TERMS)[random.integers(20, size=SHAPE[0])] + np.eye(TERMS)[random.integers(20, 35, SHAPE[0])]
    table[ROWS:] = np.eye(TERMS)[random.integers(33, TERMS, QUERIES)]
    return table


TABLES = {
    "signed": signed,
    "counts": lambda random: filled(random) * random.integers(1, 4, SHAPE),
    "mostly empty": lambda random: signed(random) * (random.random((SHAPE[0], 1)) < 0.1),
    "all empty": lambda _: np.zeros(SHAPE),
    "strangers": strangers,
    "duplicates": lambda random: signed(random)[random.integers(12, size=SHAPE[0])],
    "parallel": lambda random: signed(random)[random.integers(5, size=SHAPE[0])] * random.random((SHAPE[0], 1)),
    "timestamps": lambda random: signed(random) + (np.arange(TERMS) == 3) * 1.7e9,
    "near ties": lambda random: strangers(random) * (1 + 1e-8 * random.random((SHAPE[0], 1))),
    "outliers": lambda random: signed(random) * np.where(random.random(SHAPE) < 0.01, 1e12, 1),
    "huge": lambda random: signed(random) * 1e148,
    "tiny": lambda random: signed(random) * 1e-140,
    "float32 underflow": lambda random: signed(random) * 1e-22,
}


@pytest.fixture(params=["one tile", "small tiles"])
def any_tiles(request, monkeypatch):
    if request.param == "small tiles":
        monkeypatch.setattr(sparse, "_MOST_ROWS", 150)
        monkeypatch.setattr(sparse, "_MOST_SCORES", 2000)
        monkeypatch.setattr(shortlist, "MOST_PAIRS", 50)
        monkeypatch.setattr(products, "_MEASURED_ENTRIES", 500)


@pytest.mark.usefixtures("any_tiles")
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("name", TABLES)
def test_the_nearest_rows_and_their_names_are_exact(name, metric):
    random = np.random.default_rng(1)
    table, labels = TABLES[name](random), random.integers(5, size=ROWS)
    ids = [f"r{number}" for number in random.permutation(ROWS)]
    distances = distance_table(points(table[:ROWS]), points(table[ROWS:]), 1, metric)
    index = Index(sparse_points(table[:ROWS], metric), labels, np.empty(0), metric, Text.of(ids))

    for k in 1, 6:
        found = index.nearest(sparse_points(table[ROWS:], metric), k)

        assert entries(found) == nearest(distances, labels, k)
        names = [name for own in distances for *_, name in sorted(zip(map(rounded, own), labels, ids, strict=True))[:k]]
        assert [found.named.ids.values[code] for code in found.named.ids.codes] == names


@pytest.mark.usefixtures("any_tiles")
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("name", ["signed", "strangers", "mostly empty"])
def test_bags_add_to_the_distance_of_other_columns_in_any_shards(name, metric):
    random = np.random.default_rng(2)
    words, counts, labels = np.abs(TABLES[name](random)), strangers(random), np.arange(ROWS) % 3
    numbers = random.integers(2, size=(SHAPE[0], 2)) * [1e6, 0.1]
    others = points(numbers, None if metric == "cosine" else random.integers(2, size=(SHAPE[0], 1)))
    scale, rows, queries = np.array([1e-6, 1]), slice(ROWS), slice(ROWS, None)
    distances = distance_table(others.take(rows), others.take(queries), scale, metric)
    distances += distance_table(points(words[rows]), points(words[queries]), 1, "cosine")
    distances += distance_table(points(counts[rows]), points(counts[queries]), 1, metric)
    table = replace(others, bags=(Angles.of(bag_of(words)), as_vectors(bag_of(counts), None, metric)))

    shards = np.split(random.permutation(ROWS), [0, 3, 100])
    found = [Index(table.take(own), labels[own], scale, metric).nearest(table.take(queries), 4) for own in shards]

    assert entries(Neighbours.merge(found)) == nearest(distances, labels, 4)


@pytest.mark.parametrize("metric", METRICS)
def test_a_crowd_of_tied_rows_is_counted_without_being_measured_or_held(metric):
    def templates(first, count):
        """Each row has one term that all share, and one of its own."""
        codes = np.stack([np.zeros(count, int), 1 + np.arange(count)], axis=1).ravel()
        terms = np.append(0, first + np.arange(count)).astype(np.uint64)
        bag = Bag(terms, np.arange(0, 2 * count + 1, 2), codes, np.ones(2 * count), extent=(0, 0))
        return replace(points(np.empty((count, 0))), bags=(as_vectors(bag, None, metric),))

    index = Index(templates(1, 20_000), np.arange(20_000) % 2, np.empty(0), metric)
    tracemalloc.start()
    with patch.object(products.BagColumn, "between", autospec=True, side_effect=products.BagColumn.between) as between:
        found = index.nearest(templates(50_000, 500), 3)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    distance = 0.5 if metric == "cosine" else 2
    assert entries(found) == [[(distance, 0, 10_000), (distance, 1, 10_000)]] * 500
    assert sum(len(call.args[1]) for call in between.call_args_list) < 500 * 20
    assert peak < 60 << 20
