"""--tune for Naive Bayes."""

import csv
import io
import json
import math
import random
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from mrclassify import model_file
from mrclassify.bayes.model import Model
from mrclassify.bayes.pairs import Pair, PairCounts, Side, pair_cells
from mrclassify.bayes.tally import Tally
from mrclassify.block import numbered
from mrclassify.errors import UserError
from mrclassify.estimators import KNeighbors, NaiveBayes
from mrclassify.runtime.local import splits
from mrclassify.tuning import samples
from mrclassify.tuning.left_out import attribute_logs, pair_logs
from mrclassify.tuning.logistic import Prior, fit
from mrclassify.tuning.observations import Observations
from tests.commands import ROOT, write
from tests.samples import HEADER, mixed_rows
from tests.texts import messages

CROSSED = ["side", "x", "hint", "echo", "label"]
FIXTURES = ROOT / "tests" / "models"


def crossed_rows(count, seed):
    """The label follows from side and x together, and from neither alone. A weak hint is given twice."""
    chance, rows = random.Random(seed), []
    for _ in range(count):
        side, x = chance.choice(["left", "right"]), round(chance.uniform(-1, 1), 2)
        label = "AB"[((side == "left") == (x > 0)) != (chance.random() < 0.05)]
        hint = label.lower() if chance.random() < 0.3 else chance.choice("ab")
        rows.append([side, x if chance.random() > 0.02 else None, hint, hint * 2, label])
    return rows


@pytest.fixture
def crossed(cli):
    write("t.csv", rows := crossed_rows(600, 0), CROSSED)
    write("q.csv", crossed_rows(400, 1), CROSSED)
    return rows


def test_the_weights_are_those_of_logistic_regression():
    random = np.random.default_rng(0)
    x, amounts = random.normal(size=(300, 3)), random.integers(4, size=300)
    labels = (x @ [2, -1, 0] + random.logistic(size=300) > 0).astype(int)
    terms = np.stack([np.zeros_like(x.T), x.T], axis=1)

    def expected(columns):
        return LogisticRegression(alpha=2, fit_intercept=False, tol=1e-9).fit(x[:, columns], labels, amounts).coef_[0]

    free, floored = (fit(terms, labels, amounts, Prior.of(3, 0, 2, floor), np.zeros(3)) for floor in (-np.inf, 0))

    assert free == pytest.approx(expected([0, 1, 2]), abs=1e-3)
    assert floored[1] == 0
    assert floored[floored > 0] == pytest.approx(expected(floored > 0), abs=1e-3)


@pytest.mark.parametrize("weights", [None, np.resize([0.5, 1.0, 2.25], 60)])
def test_a_row_left_out_is_scored_as_by_tables_that_never_counted_it(weights):
    frame = pd.DataFrame(mixed_rows(60, 0), columns=HEADER).assign(note=[text for text, _ in messages(60, 0)])
    reader = NaiveBayes(text=["note"])
    schema, rows = reader._training_rows(reader._labelled(frame[["size", "shop", "note"]], frame.label, None))
    block, blank = (
        replace(rows.block, weights=weights),
        Pair.blank(Side(0, cuts=(1.0, 2.0)), Side(1, categories=("s1", "s2", "s3")), 3),
    )

    def trained(block):
        model = Model.of(schema.names, Tally.merge([schema.tally(block, "bins")]), 0.5)
        return model, PairCounts(model.labels, (blank,)).plus(model.columns(block), block.labels, block.weights).pairs[
            0
        ]

    model, pair = trained(block)
    seen = Observations(block.labels.recode(numbered(model.labels)), np.ones(60, int), block.amounts, 1)
    found = [attribute_logs(model, place, cells, seen) for place, cells in enumerate(model.read(block))]
    lifts = pair_logs(pair, pair_cells([pair], model.columns(block))[0], seen)

    for row in range(len(block)):
        own, (others, pair) = block.take(np.array([row])), trained(block.take(np.delete(np.arange(len(block)), row)))
        # The smoothing of words depends on the size of the vocabulary, which still counts the row.
        for place, (cells, slack) in enumerate(zip(others.read(own), (1e-6, 1e-6, 0.5), strict=True)):
            logs = others.likelihoods[place].logs(cells)[0]
            assert found[place][:, row] == pytest.approx(logs - logs.max(), abs=slack)
        assert lifts[:, row] == pytest.approx(pair.logs(pair_cells([pair], model.columns(own))[0])[0])


@pytest.mark.parametrize("options", ["", "--numeric-model gaussian", "--alpha 0"])
def test_it_learns_what_two_attributes_say_only_together(cli, crossed, options):
    plain, tuned = (cli.json(f"nb-evaluate t.csv --test q.csv {options} {tune}") for tune in ("", "--tune"))

    assert plain["best"]["accuracy"] < 0.72 < 0.88 < tuned["best"]["accuracy"]
    assert ["side", "x"] in [pair["attributes"] for pair in tuned["tuning"][0]["pairs"]]


def test_a_table_of_four_distinct_rows_can_be_tuned():
    rows, labels = [["a", "a"], ["a", "b"], ["b", "a"], ["b", "b"]], ["same", "other", "other", "same"]

    assert NaiveBayes(tune=True).fit(rows * 50, labels * 50).predict(rows).tolist() == labels


@pytest.mark.parametrize("columns", [8, 200])
def test_a_column_given_many_times_counts_once(columns):
    random = np.random.default_rng(0)
    labels = random.random(2000) < 0.5
    hints = np.repeat((labels != (random.random(2000) < 0.25))[:, None], columns, axis=1).astype(float)

    shares = NaiveBayes(tune=True).fit(hints, labels).predict_proba(hints[:1])

    assert shares.max() == pytest.approx(0.75, abs=0.03)


def test_labels_drawn_at_random_stay_at_the_baseline(cli):
    chance = random.Random(0)
    rows = [[*(f"v{chance.randrange(30)}" for _ in range(8)), chance.choice("AAB")] for _ in range(600)]
    write("t.csv", rows, [*"abcdefgh", "label"])

    result = cli.json("nb-evaluate t.csv --tune --folds 5")

    assert result["best"]["accuracy"] == pytest.approx(result["baseline"]["accuracy"], abs=0.015)
    assert result["best"]["log_loss"] < 0.66


@pytest.mark.parametrize("command", ["nb-train {} --tune", "nb-evaluate {} --tune --folds 3 --alpha 0.5,2 --json"])
@pytest.mark.parametrize("sampled", [250, 30_000])
def test_any_split_in_any_order_gives_the_same_bytes(cli, crossed, monkeypatch, command, sampled):
    monkeypatch.setattr(splits, "STRIPE_BYTES", 700)
    monkeypatch.setattr(samples, "MOST_ROWS", sampled)
    rows = random.Random(0).sample(crossed, len(crossed))
    write("1.csv", rows[:170], CROSSED)
    write("2.csv", rows[170:], CROSSED)

    expected = cli(command.format("t.csv --num-cores 1"))

    assert re.search(r'"pairs": \[\{', expected)
    assert cli(command.format("2.csv 1.csv --num-cores 3")) == expected


def test_pairs_are_counted_on_all_the_rows_and_not_just_the_sample(cli, crossed, monkeypatch):
    monkeypatch.setattr(samples, "MOST_ROWS", 250)

    tuning = json.loads(cli("nb-train t.csv --tune"))["tuning"]

    pair = next(pair for pair in tuning["pairs"] if [side["attribute"] for side in pair["sides"]] == [0, 1])
    expected = np.zeros_like(pair["counts"])
    for side, x, _, _, label in crossed:
        if x is not None:
            expected["AB".index(label), int(side == "right"), sum(x > cut for cut in pair["sides"][1]["cuts"])] += 1
    assert tuning["rows"] < 400
    assert pair["counts"] == expected.tolist()


def messages_of_a_region(count, seed):
    """Three words that no other region uses always come together, and are right two times in three."""
    rows = enumerate(messages(count, seed))
    return [
        [text + "".join(f" {label if at % 3 else 'A'}{seed}{end}" for end in "xyz"), label]
        for at, (text, label) in rows
    ]


@pytest.mark.parametrize(("make", "header"), [(crossed_rows, CROSSED), (messages_of_a_region, ["message", "label"])])
def test_each_fold_is_tuned_on_the_other_folds_alone(cli, make, header):
    parts = {"north": make(300, 0), "south": make(200, 1)}
    write("t.csv", [[shop, *row] for shop, rows in parts.items() for row in rows], ["shop", *header])
    for shop, rows in parts.items():
        write(f"{shop}.csv", rows, header)

    folds = cli.json("nb-evaluate t.csv --group shop --tune")

    apart = [cli.json(f"nb-evaluate {a}.csv --test {b}.csv --tune") for a, b in (parts, reversed(parts))]
    by_rows = {each["rows"]: each | {"fold": None} for each in folds["tuning"]}
    assert [by_rows[300], by_rows[200]] == [each["tuning"][0] for each in apart]
    assert folds["best"]["correct"] == sum(each["best"]["correct"] for each in apart)


def holds(category, cell):
    if ".." not in category or not cell:
        return category == cell
    low, high = category.split("..")
    return float(low or "-inf") < float(cell) <= float(high or "inf")


def test_the_shown_tables_give_the_predictions_and_their_reasons(cli, crossed):
    cli("nb-train t.csv --tune -o m")
    assert 'led by "side & x"' in cli.stderr
    lines, queries = cli.rows("nb-show m --csv"), list(csv.DictReader(io.StringIO(Path("q.csv").read_text())))[:40]

    for query, answer in zip(queries, cli.rows("nb-predict q.csv --model m --proba --explain"), strict=False):
        odds = defaultdict(float)
        for line in lines:
            parts = list(zip(line["attribute"].split(" & "), line["category"].split(" & "), strict=True))
            if all(holds(category, query.get(name, "")) for name, category in parts):
                cause = " & ".join(f"{name}{' in ' if '..' in category else '='}{category}" for name, category in parts)
                sign = 1 if line["label"] == answer["prediction"] else -1
                odds[cause] += sign * float(line["weight"]) * math.log(float(line["probability"]))
        assert float(answer["probability"]) == pytest.approx(1 / (1 + math.exp(-sum(odds.values()))), abs=1e-4)
        for reason in answer["explanation"].partition(": ")[2].split("; "):
            cause, _, weight = reason.rpartition(" ")
            assert float(weight) == pytest.approx(odds[cause], abs=0.006)
    assert re.search(r"side & x +2 x \d+", cli("nb-show m"))


def test_text_gets_one_weight_beside_other_columns(cli):
    for name, seed in ("t.csv", 0), ("q.csv", 1):
        rows = [[text, text, at % 7, label] for at, (text, label) in enumerate(messages(400, seed))]
        write(name, rows, ["subject", "again", "day", "label"])

    plain, tuned = (cli.json(f"nb-evaluate t.csv --test q.csv {tune}") for tune in ("", "--tune"))

    weights = tuned["tuning"][0]["attributes"]
    assert weights["subject"] == weights["again"] < 0.6
    assert tuned["best"]["log_loss"] < 0.9 * plain["best"]["log_loss"]


@pytest.mark.parametrize("rows", ["a,A\n", "a,A\nb,A\n", "a,A\nb,B\n", "1,A\n1,B\n1,B\n", "a,,A\nb,2,B\n,2,B\nb,,C\n"])
@pytest.mark.parametrize("alpha", [0, 1])
def test_tiny_tables_are_left_plain(cli, rows, alpha):
    write("t.csv", rows)
    cli(f"nb-train t.csv --no-header --alpha {alpha} -o plain")
    cli(f"nb-train t.csv --no-header --alpha {alpha} --tune -o tuned")

    plain, tuned = (cli.rows(f"nb-predict t.csv --model {model}") for model in ("plain", "tuned"))

    assert [row["prediction"] for row in tuned] == [row["prediction"] for row in plain]


def test_the_estimator_writes_the_model_that_the_command_does(cli):
    write("t.csv", crossed_rows(2000, 0), CROSSED)
    frame = pd.read_csv("t.csv")

    estimator = NaiveBayes(tune=True).fit(frame.iloc[:, :-1], frame.label)

    estimator.save("m")
    assert json.loads(Path("m").read_text())["tuning"] == json.loads(cli("nb-train t.csv --tune"))["tuning"]
    assert NaiveBayes.load("m").tuning_ == estimator.tuning_
    assert not hasattr(estimator, "partial_fit")
    with pytest.raises(UserError, match="needs all the rows"):
        estimator.partial_fit(frame.iloc[:, :-1], frame.label)
    with pytest.raises(UserError, match="was tuned"):
        estimator.set_params(tune=False).partial_fit(frame.iloc[:, :-1], frame.label)


def test_a_row_of_weight_3_is_three_rows(cli, crossed):
    write("w.csv", [[1 + at % 3, *row] for at, row in enumerate(crossed)], ["n", *CROSSED])
    write("t.csv", [row for at, row in enumerate(crossed) for _ in range(1 + at % 3)], CROSSED)

    weighted, repeated = (json.loads(cli(f"nb-train {table} --tune")) for table in ("w.csv --row-weights n", "t.csv"))

    assert weighted["tuning"] == repeated["tuning"]


@pytest.mark.parametrize("make", [NaiveBayes, KNeighbors])
@pytest.mark.parametrize("size", [0.25, 1000])
def test_weights_of_any_size_are_honoured_and_give_no_label_away(make, size):
    """The rows that weigh most follow x. Codes that are nearly all different would pass for the best attribute."""
    random = np.random.default_rng(0)
    x, is_heavy = random.integers(-4, 5, 3000), random.random(3000) < 0.4
    frame = pd.DataFrame({"x": x, "code": [f"c{code}" for code in random.integers(1200, size=3000)]})
    labels, weights = (x > 0) == is_heavy, np.where(is_heavy, 9, 1) * size

    model = make(tune=True).fit(frame[:2000], labels[:2000], sample_weight=weights[:2000])

    assert model.tuning_["attributes"].get("code", 0) < 0.2 * model.tuning_["attributes"].get("x", 1)
    assert model.score(frame[2000:], x[2000:] > 0) > 0.8


def test_class_weights_multiply_the_tuned_odds(cli, crossed):
    cli("nb-train t.csv --tune -o even")
    cli("nb-train t.csv --tune --class-weights A=3,B=1 -o leaning")

    even, leaning = (cli.rows(f"nb-predict q.csv --model {model} --proba")[0] for model in ("even", "leaning"))

    assert float(leaning["p(A)"]) == pytest.approx(3 * float(even["p(A)"]) / (1 + 2 * float(even["p(A)"])), abs=1e-5)


def test_tuning_and_updating_do_not_go_together(cli, crossed):
    cli("nb-train t.csv -o plain")
    cli("nb-train t.csv --tune -o tuned")

    assert "tuning afresh needs the old rows" in cli.fails("nb-train q.csv --update tuned")
    assert "--tune needs all the rows" in cli.fails("nb-train q.csv --update plain --tune")


def test_a_stored_tuned_model_gives_its_recorded_answers(cli):
    """These files must never be made afresh. The model is from `crossed_rows(300, 0)`."""
    stored = FIXTURES / "version3-tuned.json"
    write("q.csv", crossed_rows(20, 1), CROSSED)
    with open(stored, "rb") as old, open("saved", "wb") as new:
        model_file.save(model_file.load(old, "m"), new)

    for model in (stored, "saved"):
        predictions = cli(f"nb-predict q.csv --model {model} --proba --explain")
        assert predictions == (FIXTURES / "version3-tuned-predictions.csv").read_text()
