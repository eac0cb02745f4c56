"""The measures, against scikit-learn's on the probabilities that the estimators give."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_softmax, softmax
from sklearn import metrics
from sklearn.calibration import calibration_curve

from mrclassify import codec
from mrclassify.block import Text
from mrclassify.decision import Decision
from mrclassify.estimators import KNeighbors, NaiveBayes
from mrclassify.evaluation import ranking
from mrclassify.evaluation.copies import Copies
from mrclassify.evaluation.judge import Judge
from mrclassify.evaluation.judged import Judged, Outcome
from mrclassify.evaluation.ranking import levels_of
from mrclassify.evaluation.scores import Scorecard
from tests.commands import write


def table(rows, classes, seed):
    """Each class is rarer than the last. The whole numbers tie many distances."""
    random = np.random.default_rng(seed)
    y = random.choice(classes, rows, p=softmax(-np.arange(classes) / 1.5))
    numbers = {"u": np.round(random.normal(y, 1.5)), "v": np.round(random.normal(y % 2, 1), 1)}
    return pd.DataFrame(numbers | {"y": np.array(list("abcdef"))[y]})


def scikit_learns(y, labels, shares, predicted, positive=None):
    ranked = [labels.index(positive)] if positive else range(len(labels))
    scores = shares.round(7)  # so that shares which differ by rounding alone tie
    return {
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
        "auc": np.mean([metrics.roc_auc_score(y == labels[at], scores[:, at]) for at in ranked]),
        "average_precision": np.mean(
            [metrics.average_precision_score(y == labels[at], scores[:, at]) for at in ranked]
        ),
        "log_loss": metrics.log_loss(y, shares, labels=labels),
    }


@pytest.mark.parametrize(
    ("command", "estimators"),
    [
        ("nb-evaluate --alpha 5,0.1", [NaiveBayes(5), NaiveBayes(0.1)]),
        ("nb-evaluate --numeric-model gaussian", [NaiveBayes(numeric_model="gaussian")]),
        ("knn-evaluate -k 9,1,4,9", [KNeighbors(k) for k in (9, 1, 4, 9)]),
        ("knn-evaluate -k 12 --weights distance --route join", [KNeighbors(12, weights="distance")]),
    ],
)
@pytest.mark.parametrize(
    ("classes", "option", "positive"), [(2, "", "b"), (2, "--positive a", "a"), (4, "", None), (4, "--positive c", "c")]
)
def test_each_result_has_scikit_learns_measures(cli, command, estimators, classes, option, positive):
    train, test = table(300, classes, 1), table(200, classes, 2)
    train.to_csv("t.csv", index=False)
    test.to_csv("q.csv", index=False)

    report = cli.json(f"{command} t.csv --test q.csv {option}")

    assert report["positive"] == positive
    for result, estimator in zip(report["results"], estimators, strict=True):
        fitted, X = estimator.fit(train[["u", "v"]], train.y), test[["u", "v"]]
        expected = scikit_learns(test.y, list(fitted.classes_), fitted.predict_proba(X), fitted.predict(X), positive)
        assert {key: result[key] for key in expected} == pytest.approx(expected, abs=1e-6)


def scored(rows, classes, spread, seed=0):
    random = np.random.default_rng(seed)
    y, scores = random.integers(classes, size=rows), random.normal(size=(rows, classes))
    scores[np.arange(rows), y] += 1.5
    return y, (scores - scores.max(axis=1, keepdims=True)) * spread


def outcome_of(y, scores, positive=None):
    labels = [f"c{place:04}" for place in range(scores.shape[1])]
    return Judge(Text(labels, y), labels, positive).of_scores(scores.argmax(axis=1), scores)


def card_of(y, scores, positive=None):
    labels = [f"c{place:04}" for place in range(scores.shape[1])]
    judged = Judged.merge([Judged(labels, Decision(positive), (outcome_of(y, scores, positive),))])
    return Scorecard.of(1, judged.outcomes[0], judged.ranked)


@pytest.mark.parametrize("spread", [1e-3, 1, 60])
def test_scores_that_crowd_near_a_half_or_near_0_and_1_keep_their_order(spread):
    y, scores = scored(100_000, 2, spread)

    card = card_of(y, scores, positive=1)

    log_odds = scores[:, 1] - scores[:, 0]
    assert card.auc == pytest.approx(metrics.roc_auc_score(y, log_odds), abs=1e-5)
    assert card.average_precision == pytest.approx(metrics.average_precision_score(y, log_odds), abs=1e-4)
    assert card.log_loss == pytest.approx(metrics.log_loss(y, softmax(scores, axis=1)), abs=1e-8)


@pytest.mark.parametrize(("rows", "classes"), [(20_000, 26), (4000, 1000)])
def test_many_classes_stay_close_in_bounded_memory(rows, classes):
    y, scores = scored(rows, classes, 3)

    card = card_of(y, scores)

    logs, hits = log_softmax(scores, axis=1), y[:, None] == np.arange(classes)
    assert card.outcome.ranking.dropped and len(card.outcome.ranking) <= ranking.MOST_CELLS
    present = hits.any(axis=0)
    assert card.auc == pytest.approx(metrics.roc_auc_score(hits[:, present], logs[:, present]), abs=1e-4)
    expected = metrics.average_precision_score(hits[:, present], logs[:, present])
    assert card.average_precision == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("positive", [None, 1])
@pytest.mark.parametrize("seed", range(4))
def test_any_split_and_any_order_of_merging_give_the_same_bytes(monkeypatch, seed, positive):
    monkeypatch.setattr(ranking, "MOST_CELLS", 200)
    random, (y, scores) = np.random.default_rng(seed), scored(3000, 3, 10, seed)
    shards = np.split(random.permutation(3000), np.sort(random.choice(np.arange(1, 3000), 12, replace=False)))
    parts = [outcome_of(y[shard], scores[shard], positive) for shard in shards] + [Outcome.merge([])]

    while len(parts) > 1:
        random.shuffle(parts)
        parts = [Outcome.merge(parts[:3]), *parts[3:]]

    assert parts[0].ranking.dropped
    assert codec.dumps(parts[0]) == codec.dumps(Outcome.merge([outcome_of(y, scores, positive)]))


def test_dropping_bits_early_changes_no_merge():
    labels, (y, scores) = ["c0000", "c0001", "c0002"], scored(5000, 3, 10, seed=1)
    earlier = Outcome.merge([outcome_of(*scored(30_000, 3, 10))])

    early = Judge(Text(labels, y), labels, None).of_scores(scores.argmax(axis=1), scores, earlier.ranking.dropped)

    assert earlier.ranking.dropped
    assert codec.dumps(Outcome.merge([earlier, early])) == codec.dumps(Outcome.merge([earlier, outcome_of(y, scores)]))


def test_a_large_total_is_sent_in_pieces_that_merge_back(monkeypatch):
    monkeypatch.setattr("mrclassify.evaluation.judged.RECORD_CELLS", 500)
    outcomes = tuple(outcome_of(*scored(100, 3, 1, seed)) for seed in range(5))
    total = Judged.merge([Judged(["c0000", "c0001", "c0002"], Decision(), outcomes, Copies(100, 90, np.arange(5)))])

    pieces = list(total.records())

    assert len(pieces) == 3
    assert codec.dumps(Judged.merge(pieces[::-1])) == codec.dumps(total)


def test_levels_rise_with_the_odds_from_zero_to_infinity():
    levels = levels_of(np.array([0, 1e-300, 1e-9, 0.999999, 1, 1.000001, 1e9, 1e300, np.inf]))

    assert (np.diff(levels) > 0).all() and levels[0] >= 0 and levels[-1] < 1 << ranking.LEVEL_BITS


def test_the_reliability_curve_is_scikit_learns():
    y, scores = scored(5000, 2, 2)

    rows, predicted, hits = card_of(y, scores, positive=1).outcome.chances.reliability()

    expected = calibration_curve(y, softmax(scores, axis=1)[:, 1], n_bins=10, strategy="uniform")
    np.testing.assert_allclose([hits / rows, predicted], expected, atol=1e-7)


@pytest.mark.parametrize("command", ["nb-evaluate --folds 3", "knn-evaluate --folds 3 -k 2"])
def test_a_class_that_a_fold_never_saw_gets_no_probability(cli, command):
    write("t.csv", [["p", "b"]] * 9 + [["q", "c"]] * 9 + [["r", "a"]], ["x", "y"])

    best = cli.json(f"{command} t.csv --positive a --threshold 0.9")["best"]

    assert (best["correct"], best["classes"]["a"]["recall"]) == (18, 0)
    assert best["auc"] <= 0.5 and best["log_loss"] > 36 / 19


def test_a_measure_that_the_test_rows_leave_undefined_is_null_and_cannot_choose(cli):
    write("t.csv", "x,y\n1,low\n2,low\n3,low\n8,high\n9,high\n")
    write("q.csv", "x,y\n1,low\n")

    best = cli.json("knn-evaluate t.csv --test q.csv --plot p.svg")["best"]

    assert (best["auc"], best["average_precision"], best["balanced_accuracy"]) == (None, None, 1)
    assert 'with and without "high"' in cli.fails("knn-evaluate t.csv --test q.csv --by auc")
