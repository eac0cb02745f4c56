"""The checks on figures that flatter: each fires for its cause, and is silent without it."""

import numpy as np
import pandas as pd
import pytest

from mrclassify import codec
from mrclassify.evaluation import copies
from mrclassify.evaluation.copies import Fingerprints
from tests.commands import ROOT

EVALUATE = ["nb-evaluate", "knn-evaluate -k 1,5"]


def ordinary(rows=400, seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(2, size=rows)
    columns = {"u": random.normal(y).round(4), "v": random.normal(100 + 10 * y, 10).round(3)}
    return pd.DataFrame(columns | {"shop": random.choice(list("pqrs"), rows), "y": np.array(["no", "yes"])[y]})


@pytest.fixture
def warned(cli):
    """Run a command on some tables, and give its warnings."""

    def run(line, **tables):
        for name, rows in tables.items():
            rows.to_csv(f"{name}.csv", index=False)
        cli(f"{line} -q" + " --target y" * ("nb-predict" not in line))
        return cli.stderr

    return run


@pytest.mark.parametrize("command", EVALUATE)
def test_ordinary_tables_get_no_warning(cli, warned, command):
    few_values = (ordinary(2000)[["u", "v"]] > [0.5, 105]).assign(y=ordinary(2000).y)

    assert warned(f"{command} t.csv", t=ordinary()) == ""
    assert warned(f"{command} t.csv --test q.csv", q=ordinary(seed=1)) == ""
    assert warned(f"{command} t.csv", t=few_values) == ""
    for table in ("wine.csv --target class", "penguins.csv --target species"):
        assert cli(f"{command} {ROOT}/data/{table} -q") and cli.stderr == ""


@pytest.mark.parametrize("command", [*EVALUATE, "nb-evaluate --test t.csv", "knn-evaluate --leave-one-out"])
@pytest.mark.parametrize(
    "leak",
    [
        lambda rows: rows.y.str.upper(),
        lambda rows: (rows.y == "yes") * 50 + rows.u,
        lambda rows: rows.v.where(rows.y == "yes"),
        lambda rows: rows.shop + rows.y,
    ],
)
def test_a_column_that_gives_the_label_away_is_named(warned, command, leak):
    rows = ordinary().assign(**{"paid out": leak})
    rows.loc[0, "y"] = {"yes": "no", "no": "yes"}[rows.y[0]]
    name, _, options = command.partition(" ")

    assert '"paid out" alone gives the label away' in (warning := warned(f"{name} t.csv {options}", t=rows))
    assert "--ignore 'paid out'" in warning


def test_codes_that_only_name_repeated_rows_give_nothing_away(warned):
    rows = ordinary(100).assign(code=[f"c{row}" for row in range(100)])

    assert "gives the label away" not in warned("nb-evaluate t.csv", t=pd.concat([rows] * 4))


@pytest.mark.parametrize("command", ["knn-evaluate -k 1", "nb-evaluate --categorical u,v"])
def test_copies_in_a_test_table_are_counted_and_accuracy_is_given_without_them(cli, warned, command):
    train, fresh = ordinary(), ordinary(200, seed=1)
    warning = warned(f"{command} t.csv --test q.csv", t=train, q=pd.concat([fresh, train[:300]]), fresh=fresh)

    report, alone = (cli.json(f"{command} t.csv --target y --test {name}.csv") for name in ("q", "fresh"))

    accuracy = alone["best"]["accuracy"]
    assert report["copies"] == {"examined": 500, "copied": 300, "accuracy_without": accuracy}
    assert (
        f"60.0% of the rows judged have an exact copy in training; accuracy without them is {accuracy:.1%}" in warning
    )
    assert "from the test table" in warning


@pytest.mark.parametrize("command", EVALUATE)
@pytest.mark.parametrize(("options", "copied"), [("", 200), ("--group shop", 0)])
def test_a_copy_counts_only_if_it_lies_in_another_fold(cli, command, options, copied):
    rows = ordinary()
    pd.concat([rows, rows[:100]]).to_csv("t.csv", index=False)

    assert cli.json(f"{command} t.csv --target y {options}")["copies"]["copied"] == copied


@pytest.mark.parametrize("seed", range(3))
def test_a_sample_of_fingerprints_is_the_same_in_any_split_and_finds_copies_exactly(monkeypatch, seed):
    monkeypatch.setattr(copies, "MOST_FINGERPRINTS", 50)
    random = np.random.default_rng(seed)
    hashes = random.choice(random.integers(1 << 64, size=400, dtype=np.uint64), 600)
    folds, right = random.integers(3, size=600), random.random(600) < 0.7

    def merged(shards):
        total = Fingerprints.merge([])
        for rows in (shard[folds[shard] == fold] for shard in shards for fold in range(3)):
            total = Fingerprints.merge(
                [Fingerprints.of(hashes[rows], int(folds[rows[0]]), [right[rows]], total), total]
            )
        return total

    whole = merged([np.arange(600)])

    assert codec.dumps(merged(np.array_split(random.permutation(600), 7))) == codec.dumps(whole)
    examined = hashes >> 8 < whole.limit
    fresh = examined & ~((hashes[:, None] == hashes) & (folds[:, None] != folds)).any(axis=1)
    found = whole.look_up(None)
    assert (found.rows, found.fresh, *found.correct) == (examined.sum(), fresh.sum(), (fresh & right).sum())
    assert 0 < found.rows < 100


def test_a_class_never_predicted_and_a_loss_to_the_baseline_are_pointed_out(warned):
    noise = ordinary(1000).assign(y=["fine"] * 950 + ["fraud"] * 50)

    assert 'no row is predicted as "fraud"; choose k with --by' in warned("knn-evaluate t.csv -k 1,25", t=noise)
    assert "below the baseline of 95.00%" in warned("knn-evaluate t.csv -k 1")
    assert warned("knn-evaluate t.csv -k 25 --positive fraud --threshold 0.05") == ""


@pytest.mark.parametrize(
    "line",
    [
        "nb-predict q.csv --model m",
        "knn-predict t.csv --queries q.csv",
        "nb-evaluate t.csv --test q.csv",
        "knn-evaluate t.csv --test q.csv",
    ],
)
def test_rows_far_outside_the_training_range_are_pointed_out(warned, line):
    rows = ordinary(50, seed=1)
    warned("nb-train t.csv --numeric-model gaussian -o m", t=ordinary())

    assert "far outside" not in warned(line, q=rows.assign(v=rows.v * 1.5))
    assert '"v" holds 999999, far outside' in warned(line, q=rows.assign(v=[999999, *rows.v[1:]]))
    assert '"v" runs from 0.' in warned(line, q=rows.assign(v=rows.v / 1000))


@pytest.mark.parametrize("line", ["knn-evaluate t.csv", "knn-predict t.csv --queries t.csv --scale minmax"])
@pytest.mark.parametrize("wild", [1, 5])
def test_wild_values_that_set_a_scale_are_pointed_out(warned, line, wild):
    rows = ordinary()
    rows.loc[: wild - 1, "v"] = -99999

    warning = warned(line, t=rows)

    assert 'as far as -99999, set the scale of "v"' in warning and "--scale robust" in warning
    assert warned(f"{line} --missing -99999") == ""
    assert "wild" not in warned(f"{line} --scale none")


@pytest.mark.parametrize("command", ["nb-evaluate", "knn-evaluate -k 1,3 --shard-rows 200"])
def test_figures_and_warnings_are_the_same_on_any_runner_and_in_any_order(cli, command):
    rows = pd.concat([ordinary(150)] * 2 + [ordinary(150, seed=1)]).assign(paid=lambda rows: rows.y + "!")
    printed = set()

    for seed, runner in enumerate(["--num-cores 1", "--num-cores 3", "-r inline"]):
        rows.sample(frac=1, random_state=seed).to_csv("t.csv", index=False)
        printed.add((cli(f"{command} t.csv --target y --json -q {runner}"), cli.stderr))

    ((_, warning),) = printed
    assert '"paid" alone' in warning
