"""nb-train, nb-predict and nb-show against answers from elsewhere."""

import random
from pathlib import Path

import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from mrclassify.bayes import model
from mrclassify.bayes.crowding import Ranges
from mrclassify.bayes.cuts import find_cuts
from mrclassify.block import Text
from mrclassify.summaries.histogram import Histogram
from tests import reference
from tests.commands import write
from tests.samples import HEADER, mixed_rows, unlabelled

# Mitchell, Machine Learning (1997), table 3.2.
TENNIS = """outlook,temperature,humidity,wind,play
sunny,hot,high,weak,no\nsunny,hot,high,strong,no\novercast,hot,high,weak,yes\nrain,mild,high,weak,yes
rain,cool,normal,weak,yes\nrain,cool,normal,strong,no\novercast,cool,normal,strong,yes\nsunny,mild,high,weak,no
sunny,cool,normal,weak,yes\nrain,mild,normal,weak,yes\nsunny,mild,normal,strong,yes\novercast,mild,high,strong,yes
overcast,hot,normal,weak,yes\nrain,mild,high,strong,no
"""


def predict(cli, training, queries, train_with="", predict_with=""):
    write("t.csv", training)
    write("q.csv", queries)
    cli(f"nb-train t.csv -o m {train_with}")
    return cli.rows(f"nb-predict q.csv --model m {predict_with}")


def assert_agrees(found, expected):
    for row, (winner, shares) in zip(found, expected, strict=True):
        assert row["prediction"] == winner
        assert float(row["probability"]) == pytest.approx(shares[winner], abs=2e-6)
        assert {label: float(row[f"p({label})"]) for label in shares} == pytest.approx(shares, abs=2e-6)


def test_mitchells_worked_example(cli):
    (row,) = predict(
        cli, TENNIS, "outlook,temperature,humidity,wind\nsunny,cool,high,strong\n", "--alpha 0", "--explain"
    )

    assert (row["prediction"], row["probability"]) == ("no", "0.795417")
    # ln(3/5 / 2/9), ln(4/5 / 3/9) and ln(3/5 / 3/9)
    assert row["explanation"] == "against yes: outlook=sunny +0.99; humidity=high +0.88; wind=strong +0.59"


def test_an_explanation_names_what_ruled_a_class_out_or_says_that_nothing_weighed(cli):
    rows = predict(cli, TENNIS, "outlook,temperature,humidity,wind\novercast,,,\nfog,,,\n", "--alpha 0", "--explain")

    assert [row["explanation"] for row in rows] == ["against no: outlook=overcast +inf", "against no: the priors alone"]


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
@pytest.mark.parametrize("seed", range(2))
def test_a_mixed_table_with_gaps_agrees_with_brute_force(cli, seed, numeric_model, alpha):
    rows, queries = mixed_rows(250, seed), unlabelled(mixed_rows(120, seed + 100))

    options = f"--alpha {alpha} --numeric-model {numeric_model}"
    found = predict(cli, [HEADER, *rows], [HEADER[:-1], *queries], options, "--proba")

    assert_agrees(found, reference.naive_bayes(rows, queries, alpha, numeric_model == "gaussian"))


@pytest.mark.parametrize("dense_cells", [0, model.DENSE_CELLS])
def test_many_classes_and_categories_agree_with_brute_force(cli, monkeypatch, dense_cells):
    monkeypatch.setattr(model, "DENSE_CELLS", dense_cells)
    chance = random.Random(0)
    rows = [
        [f"p{chance.randrange(300)}", chance.choice(["a", "b", None]), f"c{chance.randrange(40)}"] for _ in range(900)
    ]
    queries = [[f"p{chance.randrange(330)}", chance.choice("abc")] for _ in range(60)]

    found = predict(cli, [["page", "flag", "label"], *rows], [["page", "flag"], *queries], "", "--proba")

    assert_agrees(found, reference.naive_bayes(rows, queries))


def test_categories_agree_with_scikit_learn(cli):
    codes = np.random.default_rng(1).integers(0, 5, (400, 6))
    labels = (codes[:, 0] + codes[:, 1] // 2 + codes[:, 5]) % 3
    table = [list("abcde"), *(["uvwxy"[code] for code in row[:5]] for row in codes)]
    training = [[*row, label] for row, label in zip(table, ["label", *labels], strict=True)]

    found = predict(cli, training, table, "--alpha 0.3", "--proba")

    expected = CategoricalNB(alpha=0.3).fit(codes[:, :5], labels).predict_proba(codes[:, :5])
    np.testing.assert_allclose([[float(row[f"p({c})"]) for c in range(3)] for row in found], expected, atol=1e-6)


def test_gaussians_agree_with_scikit_learn(cli):
    chance = np.random.default_rng(2)
    labels = chance.integers(0, 3, 300)
    numbers = chance.normal(labels[:, None], [1, 2, 0.7])
    training = [[*row, label] for row, label in zip(numbers.tolist(), labels, strict=True)]

    found = predict(cli, training, numbers.tolist(), "--numeric-model gaussian", "--proba")

    expected = GaussianNB().fit(numbers, labels).predict_proba(numbers)
    np.testing.assert_allclose([[float(row[f"p({c})"]) for c in range(3)] for row in found], expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_cuts_agree_with_the_recursive_rule(seed):
    chance = random.Random(seed)
    values = [float(chance.randrange(chance.choice([15, 60, 60]))) for _ in range(300)]
    bands = [chance.randrange(2 + seed % 5) for _ in range(8)]
    labels = [str(bands[int(value) // 8] if chance.random() > seed / 20 else chance.randrange(3)) for value in values]

    found = find_cuts(Ranges.of(Histogram.merge([Histogram.of(Text.of(labels), np.array(values))])))

    assert found.tolist() == reference.cuts(list(zip(values, labels, strict=True)))


def test_a_value_on_a_cut_goes_below_it(cli):
    rows = predict(cli, "x,y\n0.1,low\n0.7,high\n", "x\n0.4\n0.40001\n")

    assert [row["prediction"] for row in rows] == ["low", "high"]


def test_a_tie_goes_to_the_larger_class_and_then_to_the_first_label(cli):
    larger = predict(cli, "x,y\nu,b\nv,b\nu,a\n", "x\nu\n", "--alpha 0")
    first = predict(cli, "x,y\nu,b\nu,a\n", "x\nu\n")

    assert [(row["prediction"], row["probability"]) for row in larger + first] == [("b", "0.500000"), ("a", "0.500000")]


def test_1200_attributes_do_not_underflow(cli):
    header = [f"c{number}" for number in range(1200)]
    rows = [[*[cell] * 1200, key, label] for cell in "uv" for key, label in ("pA", "qB")]

    (row,) = predict(cli, [[*header, "key", "y"], *rows], [[*header, "key"], rows[1][:-1]])

    assert (row["prediction"], row["probability"]) == ("B", "0.750000")


def test_a_number_too_far_out_for_a_gaussian_is_named(cli):
    predict(cli, "x,y\n0.000001,A\n0.000002,A\n0.000008,B\n", "x\n1\n", "--numeric-model gaussian")
    write("q.csv", "x\n1e149\n")

    assert '"x" holds 1e+149' in cli.fails("nb-predict q.csv --model m")


def test_an_attribute_with_no_cells_is_no_evidence(cli):
    rows = predict(cli, "x,z,y\n,,A\n,,A\n,u,A\n,u,B\n", "x,z\n3,u\n", "--numeric x -r inline")

    assert (rows[0]["prediction"], rows[0]["probability"]) == ("A", "0.750000")


@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
def test_an_update_with_new_classes_and_categories_equals_one_training(cli, numeric_model):
    old, new = mixed_rows(200, 3, ("cat", "dog")), mixed_rows(300, 4, ("cat", "ant", "dog", "eel"))
    for name, rows in (("old.csv", old), ("new.csv", new), ("all.csv", new + old)):
        write(name, rows, HEADER)

    cli(f"nb-train old.csv --alpha 0.5 --numeric-model {numeric_model} -o m")
    cli("nb-train new.csv --update m -o m")

    assert Path("m").read_text() == cli(f"nb-train all.csv --alpha 0.5 --numeric-model {numeric_model}")


def test_an_update_that_changes_the_meaning_of_na_is_refused(cli):
    predict(cli, "x,c,y\n1,NA,A\n2,u,A\n", "x,c\n1,u\n")
    write("new.csv", "x,c,y\nNA,v,B\n3,NA,B\n")

    assert '"NA" now means missing' in cli.fails("nb-train new.csv --update m")


def test_an_update_warns_of_labels_spelt_otherwise(cli):
    predict(cli, "x,y\n1,no\n2,yes\n", "x\n1\n")
    write("new.csv", "x,y\n1,Yes\n2,no\n")

    cli("nb-train new.csv --update m -q")

    assert '"Yes", "yes" look alike' in cli.stderr


def test_scoring_takes_the_options_of_training_unless_they_contradict_it(cli):
    options = "--target y --ignore z --categorical x --missing -9,-1"

    assert predict(cli, "x,z,y\n1,1,A\n2,2,B\n", "x\n2\n", options, options)[0]["prediction"] == "B"
    assert "not trained with --ignore" in cli.fails("nb-predict q.csv --model m --ignore x")


def test_an_update_cannot_change_the_numeric_model(cli):
    predict(cli, "x,y\n1,A\n2,B\n", "x\n1\n")

    assert "--numeric-model bins" in cli.fails("nb-train t.csv --update m --numeric-model gaussian")


def test_the_summary_counts_unseen_cells_and_quiet_keeps_only_warnings(cli):
    predict(cli, TENNIS, "outlook,temperature,humidity,wind\nfog,icy,high,weak\n")
    assert '2 cells of a category that training never saw, in "outlook", "temperature"' in cli.stderr

    cli("nb-train t.csv -q -o m")
    assert [line.split(":")[0] for line in cli.stderr.splitlines()] == ["warning"] * 2  # a guessed target and header


@pytest.mark.parametrize(
    ("cells", "shown"), [("2026-01-04 2026-01-06", "..2026-01-05 "), ("08:00 09:00", "..8:30:00 ")]
)
def test_an_explanation_shows_a_date_as_a_date(cli, cells, shown):
    write("t.csv", list(zip(cells.split(), "AB", strict=True)), ["at", "y"])
    cli("nb-train t.csv -o m")

    assert shown in cli("nb-predict t.csv --model m --explain")
