import json
from collections import Counter

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from mrclassify.block import Text, numbered
from mrclassify.evaluation.judge import Judge
from mrclassify.evaluation.judged import Judged
from mrclassify.evaluation.scores import Evaluation, wilson_interval
from mrclassify.table.positive import decision_for


def evaluation_of(actual, predictions, parameter="k", majority=None):
    """predictions: for each setting, a label for each row, which gets all of that row's votes."""
    labels, rows = sorted({*actual}.union(*predictions.values())), np.arange(len(actual))
    decision = decision_for(dict.fromkeys(labels, 0) | Counter(actual), None, None, judging=True)
    judge = Judge(Text.of(actual), labels, decision.positive)
    each = (Text.of(found).recode(numbered(labels)) for found in predictions.values())
    outcomes = tuple(judge.of_votes(winners, rows, winners, np.ones(len(rows))) for winners in each)
    judged = Judged.merge([Judged(labels, decision, outcomes)])
    return Evaluation(parameter, list(predictions), judged, majority or actual[0], "10-fold cross-validation")


@pytest.mark.parametrize(("correct", "rows"), [(0, 1), (0, 20), (1, 29), (81, 263), (178, 178), (4 * 10**9, 5 * 10**9)])
def test_the_interval_is_wilsons(correct, rows):
    expected = binomtest(correct, rows, p=correct / rows).proportion_ci(method="wilson")

    assert wilson_interval(correct, rows) == pytest.approx(tuple(expected), abs=1e-12)


def test_the_interval_ends_exactly_at_all_wrong_and_all_right():
    assert wilson_interval(0, 7)[0] == 0
    assert wilson_interval(7, 7)[1] == 1


def test_figures_match_scikit_learn_where_some_labels_are_only_actual_or_only_predicted():
    chance = np.random.default_rng(1)
    actual, predicted = (chance.choice(list(labels), 300).tolist() for labels in ("abcd", "bcde"))

    best = evaluation_of(actual, {3: predicted}).best

    precision, recall, f1, sizes = metrics.precision_recall_fscore_support(
        actual, predicted, average=None, zero_division=np.nan
    )
    np.testing.assert_allclose([best.precision, best.recall, best.f1, best.sizes], [precision, recall, f1, sizes])
    assert best.accuracy == pytest.approx(metrics.accuracy_score(actual, predicted))
    assert best.macro_f1 == pytest.approx(metrics.f1_score(actual, predicted, average="macro"))
    assert best.matrix([3, 1]).tolist() == metrics.confusion_matrix(actual, predicted, labels=["d", "b"]).tolist()


def test_a_tie_goes_to_the_smallest_setting_in_any_order_of_asking():
    predictions = {9: "aab", 1: "bbb", 3: "abb", 5: "aab"}

    evaluation = evaluation_of("aaa", predictions)

    assert evaluation.best.setting == 5
    assert [result.setting for result in evaluation.results] == [9, 1, 3, 5]


@pytest.mark.parametrize(("majority", "share"), [("b", 0.25), ("absent", 0)])
def test_the_baseline_answers_with_the_training_majority_not_the_judged_one(majority, share):
    assert evaluation_of("aaab", {1: "aaaa"}, majority=majority).baseline == share


def test_json_is_strict_and_has_null_for_what_is_undefined():
    evaluation = evaluation_of("aab", {0.0: "ccc", 1.0: "acc"}, "alpha")

    report = json.loads(json.dumps(evaluation.to_json(), allow_nan=False))

    assert (report["rows"], report["baseline"]) == (3, {"label": "a", "accuracy": 2 / 3})
    assert report["best"] == report["results"][1]
    assert (report["best"]["alpha"], report["best"]["correct"]) == (1, 1)
    assert report["best"]["confusion"] == {"a": {"a": 1, "c": 1}, "b": {"c": 1}}
    assert report["best"]["classes"] == {
        "a": {"rows": 2, "precision": 1, "recall": 0.5, "f1": 2 / 3},
        "b": {"rows": 1, "precision": None, "recall": 0, "f1": 0},
        "c": {"rows": 0, "precision": 0, "recall": None, "f1": 0},
    }
