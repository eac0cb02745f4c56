"""Class weights in the commands and the functions."""

import pytest

import mrclassify
from tests.commands import write


@pytest.fixture(autouse=True)
def tables(cli):
    write("t.csv", "plan,x,y\ngold,1,1\ngold,2,1\ngold,3,1\nbasic,7,1\nbasic,8,1\nbasic,9,1\ngold,4,2\ngold,20,2\n")
    write("q.csv", "plan,x\ngold,2.4\n")


@pytest.mark.parametrize(("weights", "factor"), [("balanced", 3), ("2.0=5", 5), ("01=2,2=1", 0.5), ("1=0", 1e12)])
def test_class_weights_multiply_priors_and_votes(cli, weights, factor):
    cli(f"nb-train t.csv --ignore x --class-weights {weights} -o m")

    ((_, by_bayes),) = cli.predictions("nb-predict q.csv --model m --positive 1")
    ((_, by_votes),) = cli.predictions(f"knn-predict t.csv --queries q.csv -k 4 --positive 1 --class-weights {weights}")

    assert by_bayes == pytest.approx(6 * 4 / 8 / (6 * 4 / 8 + factor * 2 * 3 / 4), abs=1e-6)
    assert by_votes == pytest.approx(3 / (3 + factor), abs=1e-6)


def test_neighbours_that_all_weigh_nothing_still_vote(cli):
    assert cli.predictions("knn-predict t.csv --queries q.csv -k 2 --class-weights 1=0") == [("1", 1)]


def test_nb_show_gives_the_priors_in_use(cli):
    cli("nb-train t.csv --class-weights 2=9 -o m")

    lines = [line.split() for line in cli("nb-show m").splitlines()]

    assert ["2", "2", "9", "75.0%"] in lines


@pytest.mark.parametrize(("command", "cell"), [("nb-evaluate", "a"), ("knn-evaluate -k 3", "1")])
def test_each_fold_is_balanced_by_its_own_training_rows(cli, command, cell):
    """The one attribute says nothing, so balanced classes get 1/2 each, though the two folds' shares differ."""
    groups = [("first", "AAAB"), ("second", "ABBBBB"), ("third", "AAAAAB"), ("fourth", "ABB")]
    write("u.csv", [[group, cell, label] for group, labels in groups for label in labels], ["g", "x", "y"])

    best = cli.json(f"{command} u.csv --group g --folds 50 --class-weights balanced")["best"]

    assert best["log_loss"] == pytest.approx(0.693147, abs=1e-6)


def test_an_update_keeps_the_class_weights_unless_it_is_given_others(cli):
    cli("nb-train t.csv --class-weights 2=9 -o m")
    write("u.csv", "plan,x,y\ngold,5,2\n")

    assert cli("nb-train u.csv --update m") == cli("nb-train t.csv u.csv --class-weights 2=9")
    assert cli("nb-train u.csv --update m --class-weights 1=3") == cli("nb-train t.csv u.csv --class-weights 1=3")


def test_a_function_takes_a_dict(cli):
    write("w.csv", 'x,n,y\na,2,"p,q=r"\nb,0.5,s\n')

    model = mrclassify.nb_train("w.csv", target="y", row_weights="n", class_weights={"p,q=r": 3})

    assert model.json.decode() == cli("nb-train w.csv --row-weights n --class-weights '\"p,q=r=3\"'")


@pytest.mark.parametrize("command", ["nb-train", "nb-evaluate", "knn-predict --queries q.csv -k 1", "knn-evaluate"])
@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ("3=1", 'names "3", but no training row has that label'),
        ("1=-1", "is not a number from 0"),
        ("1=nan", "is not a number from 0"),
        ("1=0,2=0", "are all zero"),
        ("1=1,1.0=2", 'names "1" twice'),
        ("even", "is not LABEL=WEIGHT"),
    ],
)
def test_bad_class_weights_are_refused(cli, command, weights, message):
    assert message in cli.fails(f"{command} t.csv --class-weights {weights}")
