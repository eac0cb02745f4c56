"""Both evaluations, against separate predictions and brute force."""

import subprocess
import sys
from collections import Counter, defaultdict

import numpy as np
import pytest

from mrclassify import codec
from mrclassify.block import Block, Text
from mrclassify.mappers.deal import deal
from mrclassify.reducers.deal import finish_deal
from tests import reference
from tests.commands import ROOT, write
from tests.samples import HEADER, mixed_rows


def confusion(rows, predictions):
    table = defaultdict(Counter)
    for row, (predicted, _) in zip(rows, predictions, strict=True):
        table[row[-1]][predicted] += 1
    return table


def confusions(report):
    return [{actual: +Counter(row) for actual, row in result["confusion"].items()} for result in report["results"]]


@pytest.fixture
def folds(cli):
    """t.csv's rows by fold, as the filters deal them."""
    rows = mixed_rows(150, 5)
    write("t.csv", [[*row, number] for number, row in enumerate(rows)], [*HEADER, "row"])
    write("schema.json", cli("inspect t.csv --ignore row --json"))
    python = f"{sys.executable} -m mrclassify"
    line = f"{python}.mappers.deal --schema schema.json --folds 4 < t.csv | sort | {python}.reducers.deal --folds 4"
    dealt = defaultdict(list)
    for _, block in codec.from_lines(subprocess.check_output(line, shell=True).splitlines()):
        texts = [[[*text.values, None][code] for code in text.codes] for text in (*block.categories, block.labels)]
        numbers = np.where(np.isnan(block.numbers), None, block.numbers.astype(float)).T.tolist()
        dealt[block.fold] += map(list, zip(texts[0], numbers[0], texts[1], *numbers[1:], texts[2], strict=True))
    assert sorted(map(str, rows)) == sorted(str(row) for fold in dealt.values() for row in fold)
    return list(dealt.values())


def cross_validate(folds, method, *settings):
    """Each fold is predicted from the other folds' rows alone."""
    others = [[row for other in folds if other is not fold for row in other] for fold in folds]
    predictions = [found for fold, rows in zip(folds, others, strict=True) for found in method(rows, fold, *settings)]
    return confusion([row for fold in folds for row in fold], predictions)


def test_nothing_learnt_sees_its_own_fold(cli, folds):
    table = "t.csv --ignore row --folds 4 --num-cores 2"

    bins = cli.json(f"nb-evaluate {table} --alpha 0,2")
    curves = cli.json(f"nb-evaluate {table} --numeric-model gaussian")
    searches = [cli.json(f"knn-evaluate {table} -k 4,1 {shards}") for shards in ("", "--shard-rows 30")]

    assert confusions(bins) == [cross_validate(folds, reference.naive_bayes, alpha) for alpha in (0, 2)]
    assert confusions(curves) == [cross_validate(folds, reference.naive_bayes, 1, True)]
    assert confusions(searches[0]) == [cross_validate(folds, reference.nearest_neighbours, k) for k in (4, 1)]
    assert searches[0] == searches[1]


@pytest.mark.parametrize("shards", ["", "--shard-rows 25"])
def test_leave_one_out_agrees_with_brute_force(cli, shards):
    rows = mixed_rows(120, 6)
    write("t.csv", rows, HEADER)

    report = cli.json(f"knn-evaluate t.csv --leave-one-out -k 1,2,7 {shards}")

    expected = [confusion(rows, reference.nearest_neighbours(rows, rows, k, own_row=True)) for k in (1, 2, 7)]
    assert confusions(report) == expected


def test_wine_standardised_and_raw(cli):
    wine = f"knn-evaluate {ROOT}/data/wine.csv --leave-one-out"

    standardised, raw = cli.json(f"{wine} -k 1,5"), cli.json(f"{wine} -k 1 --scale none")

    assert [result["correct"] for result in standardised["results"] + raw["results"]] == [170, 173, 137]


@pytest.mark.parametrize("route", ["ship", "join"])
def test_a_sweep_of_k_equals_separate_predictions(cli, route):
    tests = mixed_rows(90, 8)
    write("t.csv", mixed_rows(200, 7), HEADER)
    write("q.csv", tests, HEADER)

    report = cli.json(f"knn-evaluate t.csv --test q.csv -k 8,1-3 --weights distance --route {route}")

    singles = [cli.predictions(f"knn-predict t.csv --queries q.csv -k {k} --weights distance") for k in (8, 1, 2, 3)]
    assert confusions(report) == [confusion(tests, single) for single in singles]
    assert [result["k"] for result in report["results"]] == [8, 1, 2, 3]


def test_a_sweep_of_alpha_equals_separate_predictions(cli):
    tests = mixed_rows(90, 8)
    write("t.csv", mixed_rows(60, 7), HEADER)
    write("q.csv", tests, HEADER)

    report = cli.json("nb-evaluate t.csv --test q.csv --alpha 30,0,1")

    for alpha, found in zip((30, 0, 1), confusions(report), strict=True):
        cli(f"nb-train t.csv --alpha {alpha} -o m")
        assert found == confusion(tests, cli.predictions("nb-predict q.csv --model m"))


def test_a_table_of_four_distinct_rows_scores_as_under_shuffled_folds(cli):
    write("t.csv", "a,b,y\n" + "0,0,n\n0,1,y\n1,0,y\n1,1,n\n" * 100)

    assert cli.json("knn-evaluate t.csv -k 3")["best"]["correct"] == 400


@pytest.mark.parametrize("mappers", [1, 3, 50])
def test_copies_are_dealt_evenly_however_they_are_split(mappers):
    values = np.random.default_rng(mappers).permutation(np.repeat([1.0, 2.0], [1003, 7]))
    blocks = [Block(part[:, None], labels=Text.of(["A"] * len(part))) for part in np.array_split(values, mappers)]

    shuffled = defaultdict(list)
    for key, piece in (record for block in blocks for record in deal([block], folds=10, buckets=3)):
        shuffled[key].append(piece)
    dealt = [block for key, pieces in shuffled.items() for _, block in finish_deal(key, pieces, folds=10)]

    sizes = Counter((value, block.fold) for block in dealt for value in block.numbers[:, 0])
    assert sorted(sizes.values()) == [1] * 7 + [100] * 7 + [101] * 3


@pytest.mark.parametrize("command", ["knn-evaluate -k 1", "nb-evaluate --categorical x"])
def test_a_group_stays_in_one_fold(cli, command):
    write("t.csv", [[f"u{user}", user, f"c{user}"] for user in range(18) for _ in range(9)], ["user", "x", "y"])

    assert cli.json(f"{command} t.csv --ignore user")["best"]["correct"] == 162
    assert cli.json(f"{command} t.csv --group user")["best"]["correct"] == 0


@pytest.mark.parametrize("command", ["knn-evaluate", "nb-evaluate"])
def test_test_labels_unknown_to_training_are_named_and_count_as_wrong(cli, command):
    write("t.csv", "x,y\n1,low\n2,low\n8,high\n9,high\n")
    write("q.csv", "x,y\n1,low.\n9,high\n")

    assert cli.json(f"{command} t.csv --test q.csv -q")["best"]["correct"] == 1
    assert '"low."' in cli.stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--leave-one-out -k 1 --fail-under 0.990", "0.990"),
        ("--leave-one-out --folds 3", "cannot be used together"),
        ("--test t.csv --group g", "cannot be used together"),
        ("--group g", "too few groups"),
        ("--leave-one-out -k 4", "only 3 other rows"),
        ("-k 5-2", "2-5"),
        ("--folds 1", "from 2"),
        ("--plot p.bmp", ".png"),
    ],
)
def test_refusals_name_their_cause(cli, options, words):
    write("t.csv", "g,x,y\na,0,A\na,1,B\na,2,A\na,3,B\n")

    assert words in cli.fails(f"knn-evaluate t.csv {options}")
