"""knn-predict against answers from elsewhere, by both routes."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from tests import reference
from tests.commands import write
from tests.samples import HEADER, mixed_rows, unlabelled

ROUTES = ["--route ship", "--route ship --shard-rows 1", "--route join", "--route join --shard-rows 40"]


def predict(cli, training, queries, options):
    write("t.csv", training)
    write("q.csv", queries)
    return cli.rows(f"knn-predict t.csv --queries q.csv {options}")


@pytest.mark.parametrize(
    ("k", "scale", "metric", "weights", "route"),
    [
        (1, "zscore", "euclidean", "uniform", ROUTES[0]),
        (4, "minmax", "euclidean", "distance", ROUTES[1]),
        (6, "none", "euclidean", "uniform", ROUTES[2]),
        (5, "zscore", "manhattan", "distance", ROUTES[3]),
        (50, "none", "manhattan", "uniform", ROUTES[3]),
    ],
)
def test_a_mixed_table_with_gaps_and_ties_agrees_with_brute_force(cli, k, scale, metric, weights, route):
    rows = mixed_rows(200, k)
    queries = unlabelled(mixed_rows(60, 99) + rows[:10])

    options = f"-k {k} --scale {scale} --metric {metric} --weights {weights} --proba --num-cores 3 {route}"
    found = predict(cli, [HEADER, *rows], [HEADER[:-1], *queries], options)

    expected = reference.nearest_neighbours(rows, queries, k, scale, metric, weights)
    for row, (winner, shares) in zip(found, expected, strict=True):
        assert row["prediction"] == winner
        assert {label: float(row[f"p({label})"]) for label in shares} == pytest.approx(shares, abs=2e-6)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize(
    ("scale", "scaler"), [("zscore", StandardScaler()), ("minmax", MinMaxScaler()), ("none", None)]
)
def test_numbers_agree_with_scikit_learn(cli, metric, scale, scaler):
    chance = np.random.default_rng(0)
    numbers, queries = np.split(chance.normal(1, [1, 5, 0.2, 30], (380, 4)), [300])
    labels = chance.integers(0, 3, 300)
    training = [[*row, label] for row, label in zip(numbers.tolist(), labels, strict=True)]

    found = predict(cli, training, queries.tolist(), f"--scale {scale} --metric {metric} --weights distance --proba")

    peer = make_pipeline(scaler, KNeighborsClassifier(5, metric=metric, weights="distance")).fit(numbers, labels)
    shares = [[float(row[f"p({label})"]) for label in range(3)] for row in found]
    np.testing.assert_allclose(shares, peer.predict_proba(queries), atol=1e-6)


@pytest.mark.parametrize(
    ("training", "query", "options", "expected"),
    [
        ("-1,A\n1,B\n1,B\n5,A\n", "0", "-k 1", ("B", "0.666667")),  # tied rows share the last vote
        ("1,zebra\n3,dog\n50,zebra\n60,dog\n", "0", "-k 2", ("zebra", "0.500000")),  # the nearer row settles it
        ("1000.1,B\n1000.3,A\n", "1000.2", "-k 1", ("A", "0.500000")),  # then the first label
        ("0,Z\n1700000000,A\n1700000003,B\n1700000010,C\n", "1700000004", "-k 1", ("B", "1.000000")),
        ("0,A\n0,B\n0,B\n0.001,A\n0.002,A\n", "0", "--weights distance", ("B", "0.666667")),
        ("0,A\n" * 10_000 + "0,B\n" * 20_000, "0", "-k 3", ("B", "0.666667")),
        ("1e150,A\n-1e150,B\n", "-1e149", "-k 1 --scale none", ("B", "1.000000")),
    ],
    ids=range(7),
)
def test_worked_cases(cli, training, query, options, expected):
    (row,) = predict(cli, f"x,y\n{training}", f"x\n{query}\n", options)

    assert (row["prediction"], row["probability"]) == expected


@pytest.mark.parametrize("route", ROUTES)
def test_an_explanation_names_the_neighbours(cli, route):
    training = "ref,x,y\nr3,3,A\nr1,1,B\nr9,9,A\nr2,-1,B\n"

    rows = predict(cli, training, "ref,x\n007,0\n", f"-k 3 --scale none --id ref --explain {route}")

    assert [(row["ref"], row["explanation"]) for row in rows] == [("007", "r1 (B) at 1; r2 (B) at 1; r3 (A) at 3")]


@pytest.mark.parametrize(
    ("training", "query", "options", "words"),
    [
        ("x,y\n0,A\n1,A\n9,B\n", "x\n0\n", "", "k is 5, but there are only 3"),
        ("x,y\nu,A\nv,B\n", "x\nu\n", "-k 1 --metric cosine", '"x" is categorical'),
        ("x,y\n1e-20,A\n2e-20,B\n", "x\n1e140\n", "-k 1", '"x" holds 1e+140'),
        ("x,y\n0,A\n", "x\n0\n", "-k 10001", "10,000"),
        ("x,y\n0,A\n", "x\n0\n", "-k 0", "from 1"),
    ],
)
def test_what_no_search_could_answer_is_refused(cli, training, query, options, words):
    write("t.csv", training)
    write("q.csv", query)

    assert words in cli.fails(f"knn-predict t.csv --queries q.csv {options}")
