import datetime
import io
import os
import pickle
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from mrclassify.errors import UserError
from mrclassify.estimators import KNeighbors, NaiveBayes
from tests.commands import write
from tests.samples import HEADER, mixed_rows

BOTH = pytest.mark.parametrize("make", [NaiveBayes, KNeighbors])


def table(rows, seed, labels=(2, 10, 33)):
    """X and y. The labels sort one way as numbers and another as text."""
    frame = pd.DataFrame(mixed_rows(rows, seed, labels), columns=HEADER)
    return frame.drop(columns="label"), frame["label"]


def typed_table(rows, seed):
    """A column of each of pandas' types, with gaps and untidy text."""
    chance = np.random.default_rng(seed)

    def some(values, dtype):
        return pd.Series(chance.choice(np.array([*values, None], object), rows), dtype=dtype)

    days = pd.date_range("2026-01-01", periods=40, freq="37h250ms")
    X = pd.DataFrame(
        {
            "town": some(["Malmö", " Malmo\u0308 ", "Lund", "?", ""], object),
            "plan": some(["gold", "basic", "None"], "string"),
            "grade": some(["a", "b", "c"], "category"),
            "paid": some([True, False], "boolean"),
            "new": chance.random(rows) < 0.3,
            "visits": some(range(30), "Int64"),
            "store_id": some([1, 2, 30], "Int16"),
            "spent": some(["1.5", "20", "?", "N/A"], "str"),
            "price": some([Decimal("0.10"), Decimal("7.25")], object),
            "seen": some(days, "M8[ns]"),
            "left": some(days.tz_localize("Asia/Tokyo"), "datetime64[ms, Asia/Tokyo]"),
            "born": some([datetime.date(1999, 12, 31), datetime.date(1950, 1, 2)], object),
            "joined": some(["31/01/2026", "01/02/2026", "05/03/2025"], "str"),
            "unused": np.nan,
        }
    )
    return X, pd.Series(chance.choice(["no", "yes"], rows), name="label")


def write_tables(X, y, queries):
    X.assign(label=y).to_csv("train.csv", index=False)
    queries.to_csv("queries.csv", index=False)


def assert_agrees(estimator, queries, output):
    printed = pd.read_csv(io.StringIO(output), dtype={"prediction": str})
    shares, predicted = estimator.predict_proba(queries), estimator.predict(queries)
    assert list(map(str, predicted)) == printed["prediction"].tolist()
    np.testing.assert_allclose(shares, printed[[f"p({label})" for label in estimator.classes_]], atol=6e-7)
    np.testing.assert_array_equal(estimator.classes_[shares.argmax(axis=1)], predicted)


def saved(estimator, folder):
    estimator.save(folder / "saved.json")
    return (folder / "saved.json").read_text()


@pytest.mark.parametrize("estimator", [NaiveBayes(), NaiveBayes(numeric_model="gaussian"), KNeighbors()], ids=repr)
def test_scikit_learns_checks_pass(estimator, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check is skipped

    assert {check["status"] for check in check_estimator(estimator)} == {"passed"}


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_neighbours_match_scikit_learn(metric, weights):
    chance = np.random.default_rng(0)
    X, queries = chance.normal(3, [1, 10, 100], (2, 300, 3))
    y = chance.integers(12, size=300)
    scaler = StandardScaler(with_mean=metric != "cosine", with_std=metric != "cosine")
    theirs = make_pipeline(scaler, KNeighborsClassifier(weights=weights, metric=metric)).fit(X, y)

    ours = KNeighbors(weights=weights, metric=metric, n_jobs=2).fit(X, y)

    np.testing.assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries), atol=1e-7)
    distances, positions = theirs[-1].kneighbors(scaler.transform(queries))
    np.testing.assert_allclose(ours.kneighbors(queries)[0], distances, atol=1e-8)
    np.testing.assert_array_equal(ours.kneighbors(queries, return_distance=False), positions)


def test_naive_bayes_matches_scikit_learn():
    X, y = load_wine(return_X_y=True)
    codes = np.random.default_rng(0).integers(5, size=X.shape)

    gaussian, categorical = NaiveBayes(numeric_model="gaussian"), NaiveBayes(0.5, categorical="all")

    expected = GaussianNB(var_smoothing=0).fit(X, y).predict_log_proba(X)
    np.testing.assert_allclose(gaussian.fit(X, y).predict_log_proba(X), expected, rtol=1e-6, atol=1e-9)
    expected = CategoricalNB(alpha=0.5).fit(codes, y).predict_proba(codes)
    np.testing.assert_allclose(categorical.fit(codes, y).predict_proba(codes), expected)


@pytest.mark.parametrize("sample", [table, typed_table])
@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (KNeighbors(4), "-k 4"),
        (KNeighbors(2, "minmax", "distance", "manhattan"), "-k 2 --scale minmax --weights distance --metric manhattan"),
        (KNeighbors(2, "none"), "-k 2 --scale none"),
    ],
)
def test_neighbours_answer_as_the_command_does(cli, sample, estimator, options):
    (X, y), (queries, _) = sample(120, 1), sample(80, 2)
    write_tables(X, y, queries)

    output = cli(f"knn-predict train.csv --queries queries.csv --proba -r inline {options}")

    assert_agrees(estimator.fit(X, y), queries, output)


@pytest.mark.parametrize("sample", [table, typed_table])
@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
def test_model_files_go_both_ways(cli, tmp_path, sample, numeric_model):
    (X, y), (queries, _) = sample(200, 1), sample(80, 2)
    write_tables(X, y, queries)
    cli(f"nb-train train.csv -o trained.json --numeric-model {numeric_model} -r inline")

    fitted = NaiveBayes(numeric_model=numeric_model).fit(X, y)

    assert saved(fitted, tmp_path) == Path("trained.json").read_text()
    assert fitted.describe() == cli("nb-show trained.json")
    output = cli("nb-predict queries.csv --model saved.json --proba -r inline")
    assert_agrees(NaiveBayes.load("trained.json"), queries, output)
    assert NaiveBayes.load("saved.json").score(X, y) == fitted.score(X, y)


def test_a_loaded_model_knows_the_cells_that_pandas_has_converted(cli):
    write("t.csv", "zip,windy,age,class\n007,TRUE,-999,01\n007,TRUE,30,01\n120,FALSE,40,02\n120,FALSE,50,02\n")
    cli("nb-train t.csv -o m --missing=-999 -r inline")
    frame = pd.read_csv("t.csv")

    model = NaiveBayes.load("m")

    assert_agrees(model, frame, cli("nb-predict t.csv --model m --proba -r inline"))
    assert model.partial_fit(frame, frame["class"]).classes_.tolist() == [1, 2]


def test_a_model_of_a_file_without_a_header_takes_columns_by_position(cli):
    write("t.csv", "a,1,5\na,2,5\nb,8,6\nb,9,6\n")
    cli("nb-train t.csv --target 1 -o m -r inline")

    model = NaiveBayes.load("m")

    assert model.predict([[1, 5], [9, 6]]).tolist() == ["a", "b"]
    assert model.predict(pd.DataFrame({"x": [9], "z": [6]})).tolist() == ["b"]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    old = saved(NaiveBayes().fit([[1]], ["a"]), tmp_path)
    monkeypatch.setattr(os, "fsync", full_disk)

    with pytest.raises(ValueError, match="No space"):
        saved(NaiveBayes().fit([[2]], ["b"]), tmp_path)

    assert [path.read_text() for path in tmp_path.iterdir()] == [old]


@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
def test_partial_fits_equal_one_fit(tmp_path, numeric_model):
    X, y = table(300, 3)
    X.loc[:99, ["shop", "weight"]] = None
    X.loc[200:, "colour"], y[250:] = "pink", 7
    first = X[:100].assign(shop=np.nan)  # as pandas reads a chunk in which a column is empty

    model = NaiveBayes(numeric_model=numeric_model).partial_fit(first, y[:100])
    model.partial_fit(X[100:200], y[100:200]).partial_fit(X[200:], y[200:])

    assert model.classes_.tolist() == [2, 7, 10, 33]
    assert saved(model, tmp_path) == saved(NaiveBayes(numeric_model=numeric_model).fit(X, y), tmp_path)


def test_announced_classes_have_columns_before_they_have_rows():
    model = NaiveBayes().partial_fit([["x"]], ["b"], classes=["a", "b", "c"])

    assert model.predict_proba([["x"]]).tolist() == [[0, 1, 0]]


def test_a_refused_batch_changes_nothing(tmp_path):
    model = NaiveBayes().fit([[1], [2]], ["a", "b"])
    before = saved(model, tmp_path)

    with pytest.raises(UserError, match='"column 1" holds "5more"'):
        model.partial_fit([["5more"]], ["c"])

    assert (saved(model, tmp_path), model.classes_.tolist()) == (before, ["a", "b"])


@pytest.mark.parametrize("estimator", [NaiveBayes(), KNeighbors(2)], ids=repr)
def test_a_tie_goes_to_the_label_that_sorts_first_as_text_and_argmax_agrees(estimator):
    estimator.fit([[0], [0]], [2, 10])

    assert estimator.predict([[0]]).tolist() == [10]
    assert estimator.predict_proba([[0]]).tolist() == [[0.5, np.nextafter(0.5, 1)]]


@BOTH
def test_columns_match_by_name(make):
    X, y = table(60, 4)
    model = make().fit(X, y)

    jumbled = X[X.columns[::-1]].rename(columns=lambda name: f" {name.upper()}").assign(extra=1)

    np.testing.assert_array_equal(model.predict_proba(jumbled), model.predict_proba(X))
    with pytest.raises(UserError, match='lacks the column "shop"'):
        model.predict(X.drop(columns="shop"))


@BOTH
@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.to_numpy(),
        lambda X: X.to_numpy().tolist(),
        lambda X: X.astype(object).where(X.notna(), None).to_numpy().tolist(),
        lambda X: X.astype(object).where(X.notna(), "?").to_numpy().astype(str),
        lambda X: X.convert_dtypes(),
        lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
        pa.Table.from_pandas,
    ],
)
def test_every_form_of_a_table_gives_one_answer(make, convert):
    X, y = table(60, 5)

    shares = make().fit(convert(X), y.tolist()).predict_proba(convert(X))

    np.testing.assert_array_equal(shares, make().fit(X, y).predict_proba(X))


@BOTH
@pytest.mark.parametrize("dtype", ["u1", "i1", "u4", "i8", "u8", ">i4", "f2", "f4", "g"])
def test_every_type_of_number_gives_one_answer(make, dtype):
    chance = np.random.default_rng(6)
    X, y = chance.integers(0, 127, (80, 3)), chance.integers(3, size=80)

    shares = make().fit(X.astype(dtype), y).predict_proba(X.astype(dtype))

    np.testing.assert_array_equal(shares, make().fit(X.astype(float), y).predict_proba(X.astype(float)))


@pytest.mark.parametrize("scale", ["none", "zscore"])
def test_a_gap_in_a_query_is_the_training_mean(scale):
    model = KNeighbors(1, scale).fit([[0], [4], [11]], ["low", "middle", "high"])

    assert model.predict([[np.nan]]).tolist() == ["middle"]
    assert model.predict(np.ma.masked_equal([[11], [0]], 11)).tolist() == ["middle", "low"]


def test_kinds_are_guessed_as_the_commands_guess_them_unless_overruled():
    X = pd.DataFrame(
        {"id": [1, 2], "rooms": [3, 4], "zip": [5, 6], "flag": [True, False], "size": pd.Categorical([7, 8])}
    )

    with pytest.warns(UserWarning, match='left out "id"'):
        guessed = NaiveBayes().fit(X, [0, 1]).feature_kinds_
    told = NaiveBayes(categorical=[1], numeric="all").fit(X, [0, 1]).feature_kinds_
    masked = NaiveBayes(categorical=X.columns == "rooms", numeric="all").fit(X, [0, 1]).feature_kinds_

    assert guessed == {"rooms": "numeric", "zip": "categorical", "flag": "categorical", "size": "categorical"}
    assert masked == told == dict.fromkeys(X, "numeric") | {"rooms": "categorical"}


def test_a_gap_does_not_change_an_integer_category():
    model = KNeighbors(1, categorical="all").fit([[1], [2]], ["one", "two"])

    assert model.predict(np.array([[2], [np.nan]]))[0] == "two"


def test_rows_without_labels_are_skipped():
    with pytest.warns(UserWarning, match="skipped 2 rows"):
        model = KNeighbors(1).fit([[0], [1], [2], [9]], [None, "a", np.nan, " b"])

    assert model.predict([[0], [8]]).tolist() == ["a", " b"]
    assert model.kneighbors([[0], [8]], return_distance=False).tolist() == [[1], [3]]


@BOTH
@pytest.mark.parametrize("cell", [np.inf, -1e200, "1e999", "12kg", "1,5"])
def test_an_unusable_number_is_refused_by_column(make, cell):
    X, y = pd.DataFrame({"age": [np.nan, *range(20, 49)], "weight": np.arange(50.0, 80)}), np.arange(30) % 2
    bad = X.assign(weight=[*X["weight"][:-1], cell])

    with pytest.raises(UserError, match='"weight" holds'):
        make().fit(bad, y)
    with pytest.raises(UserError, match='"weight" holds'):
        make().fit(X, y).predict(bad)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (KNeighbors(0), "n_neighbors must be"),
        (KNeighbors(3), "only 2 training rows"),
        (KNeighbors(1, scale="standard"), "scale must be one of"),
        (KNeighbors(1, metric="cosine"), 'numeric columns only, and "colour"'),
        (NaiveBayes(-1), "alpha must be"),
        (NaiveBayes(categorical=["color"]), "no column 'color'"),
        (NaiveBayes(categorical=["colour"], numeric=[0]), "in both"),
    ],
)
def test_a_wrong_parameter_is_named(estimator, message):
    X = pd.DataFrame({"colour": ["red", "blue"]})

    with pytest.raises(UserError, match=message):
        estimator.fit(X, [0, 1]).predict(X)


@pytest.mark.parametrize(("make", "grid"), [(NaiveBayes, {"alpha": [1e6, 1]}), (KNeighbors, {"n_neighbors": [90, 5]})])
def test_a_grid_search_over_a_pipeline_finds_the_sensible_setting_and_pickles(make, grid):
    X, y = table(150, 7)
    ((name, (_, sensible)),) = grid.items()
    grid = {f"{make.__name__.lower()}__{name}": grid[name]}

    search = GridSearchCV(make_pipeline(make()), grid, cv=KFold(3), error_score="raise").fit(X, y)

    assert list(search.best_params_.values()) == [sensible]
    np.testing.assert_array_equal(search.predict_proba(X), pickle.loads(pickle.dumps(search)).predict_proba(X))


def test_the_estimators_work_without_pandas_and_as_their_docstrings_say():
    script = """
import doctest, sys
sys.modules["pandas"] = None
from mrclassify.estimators import k_neighbors, naive_bayes
print([tuple(doctest.testmod(module)) for module in (k_neighbors, naive_bayes)])
"""

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[(0, 2), (0, 2)]\n"


def test_amounts_are_numbers_as_in_a_file():
    model = KNeighbors(1).fit(pd.DataFrame({"price": ["$1", "$2", "$9"]}), ["A", "A", "B"])
    assert list(model.predict(pd.DataFrame({"price": ["$8"]}))) == ["B"]
    with pytest.raises(ValueError, match="€8"):
        model.predict(pd.DataFrame({"price": ["€8"]}))


@pytest.mark.parametrize("kind", [np.int8, np.uint16, np.int64])
def test_whole_numbers_as_categories_count_as_their_text_does(kind):
    chance = np.random.default_rng(0)
    codes = chance.integers([0, 1, 5, -2, 0], [2, 32, 6, 2, 100], size=(300, 5)).astype(kind)
    texts, y = codes.astype(str).astype(object), chance.integers(3, size=300)

    by_codes, by_texts = (NaiveBayes(categorical="all").fit(X[:40], y[:40]) for X in (codes, texts))

    assert by_codes.describe() == by_texts.describe()
    assert by_codes.predict_proba(codes).tolist() == by_texts.predict_proba(texts).tolist()


@BOTH
@pytest.mark.parametrize("spellings", [("0", "1", "2"), ("00", "01", "02"), ("False", "True"), ("0.0", "1.0", "2.0")])
def test_an_array_of_codes_is_scored_as_a_frame_of_them_is(make, spellings):
    chance = np.random.default_rng(0)
    X, y = np.array(spellings)[chance.integers(len(spellings), size=(60, 3))], chance.integers(3, size=60)
    model, codes = make(categorical="all").fit(X, y), chance.integers(4, size=(40, 3))
    assert (model.predict_proba(codes) == model.predict_proba(pd.DataFrame(codes))).all()


def test_gaussians_do_not_depend_on_the_scale_even_among_the_least_floats():
    chance = np.random.default_rng(0)
    X, y = chance.integers(1 << 20, size=(50, 2)).astype(float), chance.integers(2, size=50)
    tiny, model = np.ldexp(X, -1050), NaiveBayes(numeric_model="gaussian")
    expected = GaussianNB().fit(X, y).predict_proba(X)
    assert model.fit(tiny, y).predict_proba(tiny) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("far", [0, 1e12])
def test_tied_neighbours_come_in_order_of_label_and_position(far):
    chance = np.random.default_rng(0)
    X, y = chance.integers(4, size=(3000, 3)).astype(float), chance.integers(3, size=3000)
    queries = X[:600] + np.array([far, 0, 0])
    distances = np.square(X - queries[:, None]).sum(axis=2) * (not far)  # from so far, all are tied
    expected = [np.lexsort((y, own))[:7].tolist() for own in distances]
    assert KNeighbors(7, "none").fit(X, y).kneighbors(queries, return_distance=False).tolist() == expected
