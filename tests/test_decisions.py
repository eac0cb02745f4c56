"""--positive, --threshold and --by, by every way in."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

import mrclassify
from mrclassify.errors import LowAccuracyError, UserError
from mrclassify.estimators import KNeighbors, NaiveBayes
from tests.commands import write
from tests.test_evaluate import confusions
from tests.test_measures import table

METHODS = {
    "nb": ("nb-predict q.csv --model m", "nb-evaluate t.csv --test q.csv", NaiveBayes()),
    "knn": ("knn-predict t.csv --queries q.csv -k 10", "knn-evaluate t.csv --test q.csv -k 10", KNeighbors(10)),
}


@pytest.fixture
def tables(cli):
    train, test = table(300, 3, 1), table(150, 3, 2)
    train.to_csv("t.csv", index=False)
    test.to_csv("q.csv", index=False)
    cli("nb-train t.csv -o m")
    return train, test


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("positive", "threshold"), [("c", 0.2), ("a", 0.7), ("b", 0), ("a", 1)])
def test_the_positive_class_wins_from_the_threshold_and_else_the_likeliest_other(
    cli, tables, method, positive, threshold
):
    (train, test), (predict, evaluate, estimator) = tables, METHODS[method]
    options = f"--positive {positive} --threshold {threshold}"

    rows, report = cli.rows(f"{predict} {options} --proba --explain"), cli.json(f"{evaluate} {options}")

    for row in rows:
        others = [float(row[f"p({label})"]) for label in "abc" if label != positive]
        assert row["probability"] == row[f"p({positive})"]
        assert (row["prediction"] == positive) == (float(row["probability"]) >= threshold)
        assert row["prediction"] == positive or float(row[f"p({row['prediction']})"]) == max(others)
    predicted = [row["prediction"] for row in rows]
    assert confusions(report) == [{label: Counter(np.array(predicted)[test.y == label]) for label in "abc"}]
    estimator.set_params(pos_label=positive, threshold=threshold).fit(train[["u", "v"]], train.y)
    assert estimator.predict(test[["u", "v"]]).tolist() == predicted


@pytest.mark.parametrize("method", METHODS)
def test_each_listed_threshold_is_what_the_option_gives(cli, tables, method):
    evaluate = f"{METHODS[method][1]} --positive b"

    for line in cli.json(evaluate)["best"]["thresholds"][1::2]:
        found = cli.json(f"{evaluate} --threshold {line['threshold']}")["best"]["classes"]["b"]
        assert (found["precision"], found["recall"]) == (line["precision"], line["recall"])


def test_positive_alone_changes_only_the_probability(cli, tables):
    plain, named = (cli.rows(f"nb-predict q.csv --model m --proba {more}") for more in ("", "--positive c"))

    assert named == [row | {"probability": row["p(c)"]} for row in plain]


def test_a_threshold_alone_is_for_the_rarer_of_two_and_says_so(cli):
    write("t.csv", "x,y\n1,ok\n2,ok\n3,ok\n4,bad\n")

    assert cli.predictions("knn-predict t.csv --queries t.csv -k 4 --threshold 0.25 -q") == [("bad", 0.25)] * 4
    assert 'took "bad", the rarer class' in cli.stderr


@pytest.mark.parametrize(
    ("labels", "typed", "found"),
    [
        (("0", "1"), "1.0", "1"),
        (("0", "1"), "false", "0"),
        (("False", "True"), "1", "True"),
        (("007", "012"), "7", "007"),
        (("2", "2.0"), "2.0", "2.0"),
        (("-1", "1"), "-1", "-1"),
        (("café", "tea"), " cafe\u0301", "café"),
    ],
)
def test_the_positive_class_matches_by_value(cli, labels, typed, found):
    write("t.csv", [[x, labels[x % 2]] for x in range(7)], ["x", "y"])

    assert cli.json(f"nb-evaluate t.csv --test t.csv --positive '{typed}'")["positive"] == found


@pytest.mark.parametrize("command", [line for lines in METHODS.values() for line in lines[:2]] + ["nb-evaluate t.csv"])
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--positive z", '"z", but no training row has that label; choose from "a", "b", "c"'),
        ("--positive B", 'did you mean "b"?'),
        ("--threshold 0.2", "with 3 classes, --threshold needs --positive"),
        ("--positive a --threshold 20", "from 0 to 1"),
    ],
)
def test_a_bad_decision_is_refused_before_the_rows_to_score_are_read(cli, tables, command, options, words):
    write("q.csv", "other,columns\n1,2\n")

    assert words in cli.fails(f"{command} {options}")


@pytest.mark.parametrize("by", ["accuracy", "balanced-accuracy", "macro_f1", "auc", "average-precision", "log-loss"])
def test_by_picks_the_best_and_is_what_fail_under_tests(cli, tables, by):
    line, key, sign = f"knn-evaluate t.csv -k 1,3,9,40 --by {by}", by.replace("-", "_"), -1 if by == "log-loss" else 1

    report = cli.json(line)

    best = report["best"][key]
    assert report["by"] == key and sign * best == max(sign * result[key] for result in report["results"])
    assert cli(f"{line} --fail-under {best!r}")
    assert f"{best:.6g}, is {'below' if sign > 0 else 'above'}" in cli.fails(
        f"{line} --fail-under {best + sign * 0.001}"
    )


def test_only_a_loss_may_have_a_bound_above_one(cli, tables):
    assert cli("nb-evaluate t.csv --by log-loss --fail-under 5")
    assert "from 0 to 1" in cli.fails("nb-evaluate t.csv --by auc --fail-under 5")


def test_the_functions_take_labels_as_values(cli):
    write("t.csv", [[x, x % 3 == 0] for x in range(9)], ["x", "y"])
    shared = {"target": "y", "k": 9, "threshold": 0.3}

    scored = mrclassify.knn_predict("t.csv", queries="t.csv", positive=True, **shared)
    with pytest.raises(LowAccuracyError, match=r"balanced accuracy, 0\.5,") as refusal:
        mrclassify.knn_evaluate(
            "t.csv", test="t.csv", positive=np.int8(0), by="balanced_accuracy", fail_under=0.6, **shared
        )

    assert scored.to_pylist() == [{"prediction": "True", "probability": 0.333333}] * 9
    assert refusal.value.report["positive"] == "False"


def test_the_filters_decide_and_measure_as_the_commands_do(cli, tables):
    write("schema.json", cli("inspect t.csv --json"))
    options, python = "--positive c --threshold 0.2", f"{sys.executable} -m mrclassify"
    script = f"""
        {python}.mappers.nb_score --schema schema.json --model m {options} < q.csv > nb
        {python}.mappers.nb_judge --schema schema.json --model m {options} < q.csv |
            {python}.reducers.confusions --measures > measures
        {python}.mappers.knn_survey --schema schema.json < t.csv > survey
        search='--schema schema.json --survey survey --queries q.csv -k 10'
        {python}.mappers.knn_search $search < t.csv | {python}.reducers.knn_vote $search {options} > knn
    """

    subprocess.run(["bash", "-eo", "pipefail", "-c", script], check=True)

    for method, (predict, _, _) in METHODS.items():
        assert Path(method).read_text() == cli(f"{predict} {options}").partition("\n")[2]
    measures = {
        json.loads(key)[1]: float(value) for key, value in map(str.split, Path("measures").read_text().splitlines())
    }
    assert len(measures) == 6 and measures.items() <= cli.json(f"{METHODS['nb'][1]} {options}")["best"].items()


@pytest.mark.parametrize("kind", [NaiveBayes, KNeighbors])
def test_an_estimators_threshold_can_be_searched_and_leaves_probabilities_alone(kind):
    rows = table(400, 2, 3)
    X, y = rows[["u", "v"]], pd.Series(rows.y == "b")

    search = GridSearchCV(kind(pos_label=True), {"threshold": [0.9, 0.1, 0.5]}, scoring="recall", cv=2).fit(X, y)

    assert search.best_params_ == {"threshold": 0.1}
    np.testing.assert_array_equal(search.predict_proba(X), kind().fit(X, y).predict_proba(X))


@pytest.mark.parametrize("kind", [NaiveBayes, KNeighbors])
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"pos_label": 7}, 'pos_label is "7"'),
        ({"threshold": 0.5}, "needs pos_label"),
        ({"pos_label": 1, "threshold": 2}, "0 to 1"),
    ],
)
def test_an_estimator_refuses_a_bad_decision_when_fitted(kind, settings, words):
    with pytest.raises(UserError, match=words):
        kind(**settings).fit(np.arange(9)[:, None], [0, 1, 2] * 3)
