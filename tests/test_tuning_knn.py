"""--tune and --scale robust for k-NN."""

import random
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.sparse import csr_array
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler

from mrclassify.estimators import KNeighbors
from mrclassify.knn.index import scan
from mrclassify.knn.index.shard import Shard
from mrclassify.knn.quartiles import Quartiles
from mrclassify.knn.search import Method
from mrclassify.runtime.local import splits
from mrclassify.tuning import samples
from tests.commands import write
from tests.knn.reference import distance_table, entries, nearest, points
from tests.texts import messages

NOISY = ["x", "y", "side", *(f"noise{at}" for at in range(8)), "shop", "label"]


def noisy_rows(count, seed):
    """The label follows from x, y and side. The other columns are noise."""
    chance, rows = random.Random(seed), []
    for _ in range(count):
        x, y, *noise = (round(chance.gauss(0, 1), 3) for _ in range(10))
        side = chance.choice(["left", "right"])
        rows.append([x, y, side, *noise, f"s{chance.randrange(4)}", "AB"[x * x + y > 0.5 + (side == "left")]])
    return rows


@pytest.fixture
def noisy(cli):
    write("t.csv", rows := noisy_rows(400, 0), NOISY)
    write("q.csv", noisy_rows(300, 1), NOISY)
    return rows


def test_quartiles_count_each_copy_and_skip_gaps():
    random = np.random.default_rng(0)
    numbers = np.column_stack([random.normal(size=50), (np.arange(50) < 3) * 4.0, np.ones(50), np.full(50, np.nan)])
    numbers[7, 0], copies = np.nan, random.integers(1, 5, 50)
    low, median, high = np.nanquantile(numbers[:, 0].repeat(copies), [0.25, 0.5, 0.75])

    found = Quartiles.of(numbers, copies, np.ones(4, bool))

    assert found.medians == pytest.approx([median, 0, 1, np.nan], nan_ok=True)
    assert found.widths == pytest.approx([high - low, 4, 0, np.nan], nan_ok=True)


def test_the_robust_scale_is_scikit_learns(cli):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.standard_cauchy((300, 3)) * [1, 50, 0.01], columns=[*"abc"])
    frame["label"] = np.where(frame.a + 100 * frame.c > 0, "up", "down")
    frame[:200].to_csv("t.csv", index=False)
    frame[200:].to_csv("q.csv", index=False)
    rows, labels, queries = frame.iloc[:200, :3], frame.label[:200], frame.iloc[200:, :3]
    expected = make_pipeline(RobustScaler(), KNeighborsClassifier()).fit(rows, labels).predict_proba(queries)

    found = cli.rows("knn-predict t.csv --queries q.csv --scale robust --proba")

    assert [float(row["p(up)"]) for row in found] == pytest.approx(expected[:, 1])
    assert KNeighbors(scale="robust").fit(rows, labels).predict_proba(queries) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("queries", [1, 40])
def test_every_search_weighs_categories_as_brute_force_does(metric, queries):
    random = np.random.default_rng(0)
    table = points(random.integers(4, size=(300 + queries, 2)), random.integers(3, size=(300 + queries, 6)))
    rows, asked, labels = table.take(slice(300)), table.take(slice(300, None)), random.integers(3, size=300)
    scale, weights = np.array([0.3, 0.02]), np.array([1, 0.731, 0.05, 0.05, 1e-9, 0.2])
    numeric = distance_table(points(rows.numbers), points(asked.numbers), scale, metric)
    expected = nearest(numeric + ((rows.categories != asked.categories[:, None]) * weights).sum(axis=2), labels, 7)

    shard = Shard(rows, labels, scale, metric, None, weights)
    with patch.object(scan, "_MOST_ROWS", 40):
        methods = Method.scan(shard, 7), Method.tiles(shard, 7)

    for method in methods:
        method.scanner.costs = replace(method.scanner.costs, query=5, row=0, cell=20)
        assert entries(method.nearest(asked)) == expected


def test_columns_of_noise_and_a_wild_row_lose_their_say(cli, noisy):
    write("t.csv", [*noisy, [1e12, -1e9, *noisy[0][2:]]], NOISY)

    plain, tuned = (cli.json(f"knn-evaluate t.csv --test q.csv {options}") for options in ("-k 5", "--tune"))

    weights = tuned["tuning"][0]["attributes"]
    assert plain["best"]["accuracy"] < 0.7 < 0.9 < tuned["best"]["accuracy"]
    assert min(weights["x"], weights["y"]) > 3 * max(weights[name] for name in NOISY[3:-1])


def test_labels_drawn_at_random_stay_at_the_baseline(cli):
    chance = random.Random(0)
    write("t.csv", [[*row[:-1], chance.choice("AAAB")] for row in noisy_rows(500, 0)], NOISY)

    result = cli.json("knn-evaluate t.csv --tune --folds 3")

    assert result["best"]["accuracy"] == pytest.approx(result["baseline"]["accuracy"], abs=0.015)


def test_options_that_were_given_stand_even_if_they_are_the_defaults(cli, noisy):
    given = "-k 5 --scale zscore --metric euclidean --weights uniform"
    cli(f"knn-predict t.csv --queries q.csv --tune {given}")
    assert f"tuned on 400 rows: {given}, and weights from 1 for" in cli.stderr

    sweep = cli.json("knn-evaluate t.csv --tune -k 2,4 --folds 2 --metric manhattan")

    assert [result["k"] for result in sweep["results"]] == [2, 4]
    assert {(each["metric"], each["k"] in (2, 4)) for each in sweep["tuning"]} == {("manhattan", True)}


@pytest.mark.parametrize(
    "command",
    [
        "knn-predict {} --queries q.csv --tune --explain --route join --shard-rows 150",
        "knn-evaluate {} --tune --folds 2 --json",
        "knn-evaluate {} --scale robust --folds 3 --json",
    ],
)
def test_any_split_in_any_order_gives_the_same_bytes(cli, noisy, monkeypatch, command):
    monkeypatch.setattr(splits, "STRIPE_BYTES", 700)
    monkeypatch.setattr(samples, "MOST_ROWS", 150)
    rows = random.Random(0).sample(noisy, len(noisy))
    write("1.csv", rows[:170], NOISY)
    write("2.csv", rows[170:], NOISY)

    assert cli(command.format("2.csv 1.csv --num-cores 3")) == cli(command.format("t.csv --num-cores 1"))


def test_each_fold_is_tuned_on_the_other_folds_alone(cli):
    parts = {"north": noisy_rows(200, 0), "south": noisy_rows(150, 1)}
    write("t.csv", [[town, *row] for town, rows in parts.items() for row in rows], ["town", *NOISY])
    for town, rows in parts.items():
        write(f"{town}.csv", rows, NOISY)

    folds = cli.json("knn-evaluate t.csv --group town --tune")

    apart = [cli.json(f"knn-evaluate {a}.csv --test {b}.csv --tune") for a, b in (parts, reversed(parts))]
    by_rows = {each["rows"]: each | {"fold": None} for each in folds["tuning"]}
    assert [by_rows[200], by_rows[150]] == [each["tuning"][0] for each in apart]
    assert folds["best"]["correct"] == sum(each["best"]["correct"] for each in apart)


def test_the_estimator_answers_as_the_command_does_and_says_how(cli, noisy):
    rows, queries = pd.read_csv("t.csv"), pd.read_csv("q.csv").iloc[:, :-1]

    model = KNeighbors(tune=True).fit(rows.iloc[:, :-1], rows.label)

    answers = cli.rows("knn-predict t.csv --queries q.csv --tune --proba")
    assert model.predict_proba(queries)[:, 0] == pytest.approx([float(row["p(A)"]) for row in answers], abs=1e-6)
    chosen, numbers = model.tuning_, queries.select_dtypes("number").columns
    power = 1 if chosen["metric"] == "manhattan" else 2
    parts = (rows[["side", "shop"]] != queries.loc[0, ["side", "shop"]]).astype(float)
    widths = rows[numbers].quantile(0.75) - rows[numbers].quantile(0.25)
    parts[numbers] = ((rows[numbers] - queries.loc[0, numbers].astype(float)) / widths).abs() ** power
    expected = np.sort(parts @ pd.Series(chosen["attributes"]))[: chosen["k"]] ** (1 / power)
    assert model.kneighbors(queries[:1])[0][0] == pytest.approx(expected)


def test_each_text_gets_one_weight():
    def table(seed):
        rows, idle = messages(300, seed), messages(300, seed + 10)
        noise = np.random.default_rng(seed).normal(size=(300, 3))
        frame = pd.DataFrame(noise, columns=[*"abc"]).assign(note=[r[0] for r in rows], idle=[r[0] for r in idle])
        return frame, [label for _, label in rows]

    plain, tuned = (KNeighbors(tune=tune).fit(*table(0)) for tune in (False, True))

    weights = tuned.tuning_["attributes"]
    assert weights["note"] == 1 > 2 * max(weights[name] for name in ("a", "b", "c", "idle"))
    assert tuned.score(*table(1)) > plain.score(*table(1)) + 0.1
    frame, queries = table(0)[0], table(1)[0][:5]
    alone = {name: KNeighbors(300, metric="cosine").fit(frame[[name]], table(0)[1]) for name in ("note", "idle")}
    power, total = 1 if tuned.tuning_["metric"] == "manhattan" else 2, np.zeros((5, 300))
    for name, model in alone.items():
        distances, rows = model.kneighbors(queries[[name]])
        total += weights[name] * np.take_along_axis(distances, rows.argsort(), axis=1)
    for name in "abc":
        gaps = (queries[name].values[:, None] - frame[name].values) / np.ptp(frame[name].quantile([0.25, 0.75]))
        total += weights[name] * np.abs(gaps) ** power
    assert tuned.kneighbors(queries, 9)[0] ** power == pytest.approx(np.sort(total)[:, :9], rel=1e-6)


def test_a_vectors_positions_share_one_weight(cli):
    random = np.random.default_rng(0)
    labels = random.integers(3, size=400)
    vectors = (random.normal(size=(3, 12))[labels] + random.normal(size=(400, 12))).astype(np.float32) / 1000
    pq.write_table(pa.table({"v": list(vectors), "a": random.normal(size=400), "label": labels}), "t.parquet")

    plain, tuned = (cli.json(f"knn-evaluate t.parquet --folds 2 {options}") for options in ("-k 5", "--tune"))

    assert set(tuned["tuning"][0]["attributes"]) <= {"v", "a"}
    assert plain["best"]["accuracy"] < 0.6 < 0.9 < tuned["best"]["accuracy"]


def test_sparse_rows_of_uneven_length_are_compared_by_angle():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=300)
    rows = random.poisson(random.random((3, 40))[labels] ** 2) * np.exp(3 * random.normal(size=(300, 1)))

    assert KNeighbors(tune=True).fit(csr_array(rows), labels).tuning_["metric"] == "cosine"


@pytest.mark.parametrize("rows", ["a,A\n", "a,A\nb,B\n", "1,A\n1,B\n1,B\n", "1,,A\n" * 30, "1,a,A\n2,a,B\n" * 30])
def test_tiny_and_constant_tables_can_be_tuned(cli, rows):
    write("t.csv", rows)

    assert len(cli.rows("knn-predict t.csv --no-header --queries t.csv --tune")) == rows.count("\n")


def test_leave_one_out_is_refused(cli, noisy):
    assert "use --folds" in cli.fails("knn-evaluate t.csv --tune --leave-one-out")
