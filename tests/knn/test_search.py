import pickle
import tracemalloc
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from mrclassify.block import Text
from mrclassify.knn import search
from mrclassify.knn.choices import METRICS
from mrclassify.knn.distance import Distance
from mrclassify.knn.index import byte_product, kdtree, scan, shortlist, tree
from mrclassify.knn.index.axes import every_width
from mrclassify.knn.index.kdtree import KdTree
from mrclassify.knn.index.shard import Shard
from mrclassify.knn.index.sketch import Projection
from mrclassify.knn.search import Index, Method
from mrclassify.summaries.neighbours import Neighbours
from tests.knn.reference import distance_table, entries, nearest, points

ROWS, QUERIES, COLUMNS = 260, 30, 18
SHAPE = (ROWS + QUERIES, COLUMNS)


def smooth(random, shape=SHAPE):
    """Near a space of three dimensions, so that trees and sketches rule most rows out."""
    return random.normal(size=(shape[0], 3)) @ random.normal(size=(3, shape[1])) + 0.01 * random.normal(size=shape)


def sprinkled(random, values):
    return np.where(random.random(SHAPE) < 0.01, random.choice(values, SHAPE), smooth(random))


def far_clusters(random):
    return smooth(random) + 1e9 * random.integers(3, size=(SHAPE[0], 1))


def near_ties(random):
    """Rows on a sphere around the queries, whose radii float32 cannot tell apart."""
    table = smooth(random)
    table *= (1 + 1e-8 * random.random((len(table), 1))) / np.linalg.norm(table, axis=1, keepdims=True)
    table[ROWS:] *= 1e-9
    return table


def far_queries(random):
    """From some of these, no rows tie; from others all do, or all those with the same flag."""
    table = smooth(random)
    table[:, 1] = table[:, 1] > 0
    table[np.arange(ROWS, len(table)), np.arange(QUERIES) % 2] = -(10.0 ** np.linspace(2, 16, QUERIES))
    return table


TABLES = {
    "far queries": far_queries,
    "noise": lambda random: random.normal(size=SHAPE),
    "one column": lambda random: random.normal(size=(SHAPE[0], 1)),
    "timestamps": lambda random: 1.7e12 + np.round(100 * smooth(random)),
    "far clusters": far_clusters,
    "near ties": near_ties,
    "tenths": lambda random: 1000 + random.integers(3, size=(SHAPE[0], 4)) / 10,
    "duplicates": lambda random: smooth(random)[random.integers(12, size=SHAPE[0])],
    "one row repeated": lambda random: np.full(SHAPE, 0.1),
    "mostly zeros": lambda random: (random.random(SHAPE) < 0.06) * random.integers(1, 4, SHAPE),
    "outliers": lambda random: sprinkled(random, [1e6, -1e19, 1e30, 1e150]),
    "constant columns": lambda random: np.where(np.arange(COLUMNS) % 2, smooth(random), 1e15),
    "huge": lambda random: smooth(random) * 1e148,
    "tiny": lambda random: smooth(random) * 1e-140,
    "float32 underflow": lambda random: (smooth(random) * 1e-22).astype(np.float32),
    "float32 extremes": lambda random: sprinkled(random, [-3e38, 3e38]).astype(np.float32),
    "bytes in column order": lambda random: np.asfortranarray((128 + 20 * smooth(random)).clip(0, 255), np.uint8),
    "booleans": lambda random: smooth(random) > 0,
    "half floats": lambda random: (1000 * smooth(random)).astype(np.float16),
    "wide integers": lambda random: (2**30 + 50 * smooth(random)).astype(np.int32),
}


@pytest.fixture(params=["floats", "bytes"])
def any_product(request, monkeypatch):
    if request.param == "bytes" and not byte_product.LOADER.kernel_for(1 << 40):
        pytest.skip("this processor has no product of bytes")
    uses_bytes = request.param == "bytes"
    monkeypatch.setattr(
        scan.Scanner,
        "_bytes_pay",
        lambda self, rows, queries: uses_bytes and rows >= 6 and queries and self.views[-1].distance.power == 2,
    )


def every_method(rows, labels, scale, metric, k, ids=None):
    """Their tiles are tiny and their cuts free, so that a small table meets all that a large one does."""
    plain, gathered = (Shard(rows, labels, scale, metric, ids, gather_copies=gather) for gather in (False, True))
    with patch.object(scan, "_MOST_ROWS", 40):
        methods = [Method.scan(plain, k), Method.tiles(plain, k)]
    methods.append(Method.tiles(gathered, k))
    if not rows.categories.size and (kernel := kdtree.LOADER.kernel_for(1 << 40)):
        for tiles in Method.tiles(plain, k), Method.tiles(gathered, k):
            methods.append(replace(tiles, tree=KdTree(tiles.shard.rows, k, kernel, tiles.tree)))
        methods[-1].tree._fair_work = 6  # so that it gives up on some queries
    if len(scale) >= 16:
        one = every_width(plain.rows)
        two = Projection(one.origin, [one.axes[0][:, :2], one.axes[0]])
        with patch.object(scan, "_MOST_ROWS", 70):
            methods += [Method.tiles(gathered, k, one), Method.tiles(plain, k, two)]
    for method in methods:
        method.scanner.costs = replace(method.scanner.costs, query=5, row=0, cell=20)
    for method in methods[::2]:  # these count every crowd
        method.scanner.full_costs = method.scanner.costs
    return methods


def assert_every_method_is_exact(rows, queries, scale, metric, k):
    labels = np.arange(len(rows)) % 7
    expected = nearest(distance_table(rows, queries, scale, metric), labels, k)
    found = [entries(method.nearest(queries)) for method in every_method(rows, labels, scale, metric, k)]

    assert all(answer == found[0] for answer in found)
    lone = Method.scan(Shard(rows, labels, scale, metric, None), k)
    assert [entries(lone.nearest(queries.take([query])))[0] for query in range(len(queries))] == found[0]
    for ours, theirs in zip(found[0], expected, strict=True):
        assert [entry[1:] for entry in ours] == [entry[1:] for entry in theirs]
        assert [entry[0] for entry in ours] == pytest.approx([entry[0] for entry in theirs], rel=4e-9, abs=0)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(("k", "scaled"), [(1, False), (6, True)])
def test_every_method_finds_what_brute_force_does(name, metric, k, scaled, any_product):
    random = np.random.default_rng(k)
    table = TABLES[name](random)
    scale = random.uniform(0.1, 2, table.shape[1]) if scaled else np.ones(table.shape[1])

    assert_every_method_is_exact(points(table[:ROWS]), points(table[ROWS:]), scale, metric, k)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("name", TABLES)
def test_every_row_within_a_given_reach_is_found(name, metric, any_product):
    table, labels, k = TABLES[name](np.random.default_rng(0)), np.arange(ROWS) % 7, 6
    rows, queries, scale = points(table[:ROWS]), points(table[ROWS:]), np.ones(table.shape[1])
    whole = entries(Index(rows, labels, scale, metric).nearest(queries, k))  # held to brute force above
    reach = np.array([own[query % len(own)][0] / (1 + query % 2) for query, own in enumerate(whole)])

    def within(found):
        return [[entry for entry in own if entry[0] <= most] for own, most in zip(found, reach, strict=True)]

    for method in every_method(rows, labels, scale, metric, k):
        assert within(entries(method.nearest(replace(queries, reach=reach)))) == within(whole)


def test_copies_of_a_query_may_differ_in_reach():
    rows, queries = points(np.arange(10.0)[:, None]), points(np.zeros((300, 1)))
    reach = np.where(np.arange(300) == 150, 4.0, 0.0)

    found = Index(rows, np.arange(10), np.ones(1), "euclidean").nearest(replace(queries, reach=reach), 3)

    assert [entry[0] for entry in entries(found)[150]] == [0, 1, 4]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize(("numeric", "categorical", "values"), [(0, 6, 3), (0, 300, 2), (2, 2, 200), (18, 3, 4)])
def test_each_different_category_adds_one(numeric, categorical, values, metric):
    random = np.random.default_rng(0)
    codes = random.integers(-1, values, (ROWS + QUERIES, categorical))
    codes[ROWS::3, 0] = -2
    table = points(0.3 * smooth(random)[:, :numeric], codes)

    assert_every_method_is_exact(table.take(slice(ROWS)), table.take(slice(ROWS, None)), np.ones(numeric), metric, 4)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("size", "factor"), [(1e37, 1e-37), (1e37, 1e-44), (1e-38, 1e45), (1e-42, 1e-60)])
def test_a_scale_may_lie_beyond_float32(size, factor, metric, any_product):
    table = (smooth(np.random.default_rng(0)) * 2 * size).astype(np.float32)
    scale = np.where(np.arange(COLUMNS) == 3, 0, factor)

    assert_every_method_is_exact(points(table[:ROWS]), points(table[ROWS:]), scale, metric, 3)


@pytest.mark.parametrize("metric", METRICS)
def test_a_lone_query_may_have_a_finer_type_than_the_rows(metric):
    random = np.random.default_rng(0)
    table, codes = 2**22 + 3 * smooth(random), random.integers(2, size=(ROWS + 1, 0 if metric == "cosine" else 8))
    rows, query = points(table[:ROWS].astype(np.float32), codes[:ROWS]), points(table[-1:], codes[-1:])

    assert_every_method_is_exact(rows, query, np.ones(COLUMNS), metric, 3)


def test_a_query_whose_distances_overflow_ties_with_every_row():
    table = smooth(np.random.default_rng(0)) * 1e-100
    table[ROWS] = 1e150

    assert_every_method_is_exact(points(table[:ROWS]), points(table[ROWS:]), np.full(COLUMNS, 1e100), "euclidean", 3)


@pytest.mark.parametrize("k", [50, ROWS, ROWS + 5])
def test_k_may_exceed_a_tile_or_the_whole_shard(k):
    table = smooth(np.random.default_rng(0))

    assert_every_method_is_exact(points(table[:ROWS]), points(table[ROWS:]), np.ones(COLUMNS), "euclidean", k)


@pytest.mark.parametrize("name", ["mostly zeros", "noise"])
def test_running_short_of_memory_changes_nothing(name, monkeypatch):
    monkeypatch.setattr(shortlist, "MOST_PAIRS", 40)
    monkeypatch.setattr(tree, "KEPT_BYTES", 0)
    table = TABLES[name](np.random.default_rng(0))

    assert_every_method_is_exact(points(table[:ROWS]), points(table[ROWS:]), np.ones(COLUMNS), "euclidean", 3)


@pytest.mark.parametrize("offset", [1, 2**50])
def test_every_method_names_the_first_rows_by_distance_label_and_id(offset):
    random = np.random.default_rng(0)
    table = random.integers(2, size=(6, COLUMNS))[random.integers(6, size=ROWS + QUERIES)]
    rows, queries, scale = points(table[:ROWS]), points(table[ROWS:] + offset), np.ones(COLUMNS)
    labels, names = random.integers(20, size=ROWS), [f"r{row}" for row in random.permutation(ROWS)]
    distances = distance_table(rows, queries, scale, "manhattan") * (offset == 1)  # from afar, all tie
    expected = [name for each in distances for *_, name in sorted(zip(each, labels, names, strict=True))[:4]]

    for method in every_method(rows, labels, scale, "manhattan", 4, Text(names, np.arange(ROWS))):
        ids = method.nearest(queries).named.ids
        assert [ids.values[code] for code in ids.codes] == expected


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("name", ["noise", "tenths", "duplicates", "bytes in column order"])
def test_shards_and_row_order_change_no_bit(name, metric):
    random = np.random.default_rng(0)
    table = TABLES[name](random)
    labels, scale, queries = random.integers(3, size=ROWS), random.random(table.shape[1]), points(table[ROWS:])
    shards = np.split(random.permutation(ROWS), [0, 1, 4, 100])

    parts = [Index(points(table[shard].astype(float)), labels[shard], scale, metric) for shard in shards]

    whole = Index(points(table[:ROWS]), labels, scale, metric).nearest(queries, 5)
    assert entries(Neighbours.merge([part.nearest(queries, 5) for part in parts])) == entries(whole)


@pytest.mark.parametrize(("metric", "columns"), [("euclidean", 4), ("cosine", 200), ("manhattan", 40)])
def test_an_index_answers_alike_as_it_grows_in_threads_and_after_pickling(metric, columns):
    random = np.random.default_rng(0)
    table = smooth(random, (26_000, columns)).astype(np.float32)
    rows, labels, scale = points(table[:20_000]), random.integers(5, size=20_000), np.ones(columns)
    queries = points(table[20_000 + random.integers(6000, size=6000)])
    index = Index(rows, labels, scale, metric, threads=3)

    first = index.nearest(queries.take(slice(20)), 3)
    many = index.nearest(queries, 3)
    again = pickle.loads(pickle.dumps(index)).nearest(queries.take(slice(-20, None)), 3)

    assert entries(many.take(slice(20))) == entries(first)
    assert entries(many.take(slice(-20, None))) == entries(again)
    assert index.nearest(queries.take(slice(20)), 7).sizes.tolist() == [7] * 20


@pytest.mark.parametrize(("dimensions", "is_sketched"), [(20, True), (400, False)])
def test_tables_of_one_shape_get_the_method_that_suits_their_values(dimensions, is_sketched, monkeypatch):
    monkeypatch.setattr("mrclassify.knn.index.axes.BYTES_GAIN", 1)  # as on any processor
    random = np.random.default_rng(0)
    axes = np.linalg.qr(random.normal(size=(400, dimensions)))[0].T
    table = (random.normal(size=(14_000, dimensions)) @ axes).astype(np.float32)
    index = Index(points(table[:10_000]), np.zeros(10_000, int), np.ones(400), "euclidean")

    index.nearest(points(table[8000:]), 1)

    assert bool(index._method.scanner.projection) == is_sketched


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("dimensions", "is_chosen"), [(3, True), (24, False)])
def test_the_compiled_tree_answers_just_where_rows_spread_in_few_dimensions(dimensions, is_chosen, metric):
    if not kdtree.LOADER.kernel_for(1 << 40):
        pytest.skip("needs Numba")
    random = np.random.default_rng(0)
    table = random.normal(size=(12_000, dimensions)) @ np.linalg.qr(random.normal(size=(24, dimensions)))[0].T
    index = Index(points(table[:10_000]), np.zeros(10_000, int), np.ones(24), metric)

    index.nearest(points(table[10_000:]), 3)

    assert isinstance(index._method.tree, KdTree) == is_chosen


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("rows", "queries"), [(0, 2), (2, 0), (0, 0), (0, 5000)])
def test_no_rows_or_no_queries_give_no_neighbours(rows, queries, metric):
    index = Index(points(np.ones((rows, 3))), np.zeros(rows, int), np.ones(3), metric)

    assert entries(index.nearest(points(np.ones((queries, 3))), 2)) == [[]] * queries


def test_without_columns_every_row_is_as_near():
    index = Index(points(np.empty((3, 0))), np.array([0, 1, 1]), np.empty(0), "euclidean")

    assert entries(index.nearest(points(np.empty((300, 0))), 1)) == [[(0, 0, 1), (0, 1, 2)]] * 300


def test_copies_take_no_memory_for_each_query():
    rows = points(np.repeat([[0.0, 0], [5, 5]], 100_000, axis=0))
    index = Index(rows, np.arange(200_000) % 2, np.ones(2), "manhattan")
    queries = points(np.column_stack([np.arange(1000) / 1024, np.zeros(1000)]))

    tracemalloc.start()
    found = index.nearest(queries, 5)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert entries(found) == [[(query / 1024, 0, 50_000), (query / 1024, 1, 50_000)] for query in range(1000)]
    assert peak < 20e6


@pytest.mark.parametrize("distinct", [2, 600])
def test_ties_among_many_classes_are_answered_in_small_parts(distinct, monkeypatch):
    for module in shortlist, search:
        monkeypatch.setattr(module, "MOST_ENTRIES", 2000)
    index = Index(points(np.repeat([[0.0], [9]], 100, axis=0)), np.arange(200) % 100, np.ones(1), "manhattan")
    places = np.arange(600) % distinct / 1024

    parts = [*index.in_parts(points(places[:, None]), 5)]
    pieces = [*Neighbours.recut(iter(parts), [0, 1, 299, 300])]

    assert max(len(part.labels) for part in parts) <= 2100
    assert [*map(len, pieces)] == [0, 1, 299, 300]
    assert entries(Neighbours.join(pieces)) == [[(place, label, 1) for label in range(100)] for place in places]


@pytest.mark.parametrize("value", [999_999, 1e9, 1e30])
def test_far_queries_measure_few_pairs(value):
    table = np.random.default_rng(0).normal(size=(20_100, 12))
    table[20_000:, 0] = value
    index = Index(points(table[:20_000]), np.arange(20_000) % 3, np.ones(12), "euclidean")

    with patch.object(Distance, "between", autospec=True, side_effect=Distance.between) as between:
        index.nearest(points(table[20_000:]), 5)

    assert sum(len(call.args[2]) for call in between.call_args_list) < 100 * 100


@pytest.mark.parametrize(("rows", "queries", "columns"), [(6, 1, 4), (7, 64, 8), (50, 77, 388)])
def test_the_product_of_bytes_is_exact(rows, queries, columns):
    if not byte_product.LOADER.kernel_for(1 << 40):
        pytest.skip("this processor has no product of bytes")
    random = np.random.default_rng(0)
    left, right = (random.integers(-127, 128, (count, columns), np.int8) for count in (rows, queries))
    steps, norms, own = (np.float32(2.0 ** random.integers(3, size=count)) for count in (rows, rows, queries))
    expected = norms[:, None] + steps[:, None] * own * (left.astype(int) @ right.T)

    assert (byte_product.byte_scores(left, left.sum(1, np.int32), steps, norms, right, own) == expected).all()
