"""Row weights in the commands: whole ones against repeated rows, and fractional ones against brute force."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

from mrclassify import nb_train
from tests.commands import write
from tests.test_filters import MAP, REDUCE, by_halves, shell
from tests.texts import messages

HEADER = ["plan", "few", "many", "day", "note", "y"]
READ = "--target y --text note"
SPLITS = ["-r inline", "--num-cores 3"]


def rows_of(count, seed):
    """Every kind of column but sparse rows, with gaps."""
    chance, rows = random.Random(seed), []
    for note, label in messages(count, seed):
        shift = "ABC".index(label)
        cells = [
            chance.choice(["gold", "basic", "trial", "gold"][shift:]),
            chance.randrange(4) + shift,
            round(chance.gauss(shift, 1), 3),
            f"2024-{chance.randrange(1, 5) + shift:02}-{chance.randrange(1, 29):02}",
            note,
        ]
        rows.append([None if chance.random() < 0.05 else cell for cell in cells] + [label])
    return rows


def write_weighted(name, rows, weights, header=HEADER):
    write(name, [[weight, *row] for row, weight in zip(rows, weights, strict=True)], ["n", *header])


def repeated(rows, weights):
    return [row for row, weight in zip(rows, weights, strict=True) for _ in range(weight)]


@pytest.fixture
def tables(cli):
    """The same table with weights, and with its rows repeated. Rows of weight 0 would change everything."""
    rows, weights = rows_of(150, 0), random.Random(1).choices([0, 1, 1, 2, 3, 7, 25], k=150)
    rows, weights = [*rows, ["rare", "word", 1e9, "1900-01-01", "zebra", "D"]], [*weights, 0]
    write_weighted("weighted.csv", rows, weights)
    write("repeated.csv", repeated(rows, weights), HEADER)
    write("queries.csv", rows_of(40, 2), HEADER)


def both(cli, command, options):
    return (
        cli(f"{command} weighted.csv --row-weights n {READ} {options}"),
        cli(f"{command} repeated.csv {READ} {options}"),
    )


@pytest.mark.parametrize("options", ["", "--numeric-model gaussian --min-count 5", "--class-weights balanced"])
def test_whole_weights_train_as_repeated_rows(cli, tables, options):
    ours, theirs = (json.loads(model) for model in both(cli, "nb-train", options))

    assert (ours["classes"], ours["attributes"]) == (theirs["classes"], theirs["attributes"])


@pytest.mark.parametrize(
    "options",
    [
        "-k 9 --route ship --explain",
        "-k 9 --route join --shard-rows 40 --weights distance --scale robust --min-count 5",
        "-k 200 --ignore note,plan --metric manhattan --scale minmax --class-weights balanced",
    ],
)
def test_whole_weights_are_neighbours_as_repeated_rows(cli, tables, options):
    ours, theirs = both(cli, "knn-predict", f"--queries queries.csv --proba {options}")

    assert ours == theirs


@pytest.mark.parametrize(
    "command",
    [
        "nb-evaluate --folds 4 --class-weights balanced",
        "nb-evaluate --group few --folds 3 --positive B",
        "knn-evaluate --folds 3 -k 1,30 --class-weights balanced",
        "knn-evaluate --leave-one-out -k 1,30 --positive A --shard-rows 50",
        "knn-evaluate --test queries.csv -k 5",
    ],
)
def test_whole_weights_are_judged_as_repeated_rows(cli, tables, command):
    ours, theirs = both(cli, command, "--json")

    assert ours == theirs


def test_a_heavy_row_is_listed_in_each_place_that_it_fills(cli):
    write("t.csv", "name,x,n,y\nnear,1,2,A\nnext,2,5,B\nfar,9,1,A\n")
    write("q.csv", "x\n0\n")

    (row,) = cli.rows(
        "knn-predict t.csv --id name --row-weights n --queries q.csv -k 3 --neighbours n.csv --scale none"
    )

    assert (row["prediction"], row["probability"]) == ("A", "0.666667")
    assert Path("n.csv").read_text().splitlines()[1:] == ["1,1,near,A,1", "1,2,near,A,1", "1,3,next,B,2"]


@pytest.mark.parametrize("scale", [1e-9, 1, 3e4])
@pytest.mark.parametrize(
    "command",
    [
        "nb-train",
        "nb-train --numeric-model gaussian",
        "nb-evaluate --folds 3 --json",
        "knn-evaluate --folds 3 -k 1,8 --json --shard-rows 70",
    ],
)
def test_fractional_weights_give_the_same_bytes_in_any_split_and_order(cli, command, scale):
    rows = rows_of(100, 3) * 2
    pairs = list(zip(rows, (np.random.default_rng(0).lognormal(size=len(rows)) * scale).tolist(), strict=True))
    write_weighted("whole.csv", *zip(*pairs, strict=True))
    random.Random(0).shuffle(pairs)
    for part in range(3):
        write_weighted(f"part{part}.csv", *zip(*pairs[part::3], strict=True))

    results = {
        cli(f"{command} {files} {READ} --row-weights n {split}")
        for files, split in zip(["whole.csv", "part0.csv part1.csv part2.csv"], SPLITS, strict=True)
    }

    assert len(results) == 1


def vote(rows, query, k):
    """rows: (weight, x, label), no two as far from the query."""
    votes = Counter()
    for weight, _, label in sorted(rows, key=lambda row: abs(row[1] - query)):
        places = max(int(weight + 0.5), 1)
        votes[label] += weight * min(k, places) / places
        if (k := k - places) <= 0:
            break
    return {label: count / votes.total() for label, count in votes.items()}


@pytest.mark.parametrize("scale", [1e-6, 2])
def test_fractional_neighbours_fill_places_and_vote_by_weight(cli, scale):
    chance = random.Random(0)
    rows = [(chance.expovariate(1 / scale), chance.random(), chance.choice("AB")) for _ in range(80)]
    write("t.csv", rows, ["n", "x", "y"])
    write("q.csv", queries := [[chance.random()] for _ in range(20)], ["x"])

    found = cli.rows("knn-predict t.csv --row-weights n --queries q.csv -k 7 --positive A --shard-rows 30")
    judged = cli.json("knn-evaluate t.csv --row-weights n --leave-one-out -k 7 --shard-rows 30")["best"]

    expected = [vote(rows, query, 7).get("A", 0) for (query,) in queries]
    assert [float(row["probability"]) for row in found] == pytest.approx(expected, abs=1e-6)
    right = [row[0] for row in rows if vote(set(rows) - {row}, row[1], 7).get(row[2], 0) > 0.5]
    assert judged["accuracy"] == pytest.approx(sum(right) / sum(row[0] for row in rows))


@pytest.mark.parametrize("scale", [1e-4, 1000])
def test_the_figures_for_a_weighted_test_table_are_scikit_learns(cli, scale):
    rows, weights = rows_of(300, 4), np.random.default_rng(0).uniform(0.1, 3, 300) * scale
    write_weighted("t.csv", rows[:150], weights[:150] / scale)
    write_weighted("test.csv", rows[150:], weights := weights[150:])
    cli(f"nb-train t.csv {READ} --row-weights n -o m")
    cli("nb-predict test.csv --model m --proba -o scores.jsonl")
    scored = list(map(json.loads, Path("scores.jsonl").read_text().splitlines()))
    actual, predicted = [row[-1] for row in rows[150:]], [row["prediction"] for row in scored]
    shares = np.array([list(row.values())[-3:] for row in scored])
    shares /= shares.sum(axis=1, keepdims=True)

    best = cli.json(f"nb-evaluate t.csv {READ} --row-weights n --test test.csv --plot p.png")["best"]

    given = {"sample_weight": weights}
    assert best["accuracy"] == pytest.approx(metrics.accuracy_score(actual, predicted, **given))
    assert best["macro_f1"] == pytest.approx(metrics.f1_score(actual, predicted, average="macro", **given))
    assert best["log_loss"] == pytest.approx(metrics.log_loss(actual, shares, **given), abs=1e-3)
    assert best["auc"] == pytest.approx(metrics.roc_auc_score(actual, shares, multi_class="ovr", **given), abs=1e-3)
    assert 0.05 < best["interval"][1] - best["interval"][0] < 0.2  # as for about 120 rows, whatever the scale


def test_tiny_weights_still_cut_bins_and_show_what_is_telling(cli):
    rows = rows_of(400, 5)
    write_weighted("tiny.csv", rows, [2.0**-30] * len(rows))
    write("plain.csv", rows, HEADER)

    cli(f"nb-train tiny.csv {READ} --row-weights n --alpha {2.0**-30} -o tiny")
    cli(f"nb-train plain.csv {READ} -o plain")

    assert cli.predictions("nb-predict plain.csv --model tiny") == cli.predictions("nb-predict plain.csv --model plain")
    bits = [
        [line for line in cli(f"nb-show {model}").splitlines() if line.endswith(" bits")] for model in ("tiny", "plain")
    ]
    assert bits[0] == bits[1] != []


def test_smoothing_that_outweighs_the_rows_is_pointed_out(cli):
    write_weighted("tiny.csv", rows_of(100, 5), [0.01] * 100)

    cli(f"nb-train tiny.csv {READ} --row-weights n -o m")

    assert "--alpha 0.01" in cli.stderr


@pytest.mark.parametrize(("weight", "is_told"), [(40.5, True), (1.5, False), (40, False)])
def test_fractional_weights_that_leave_one_neighbour_are_pointed_out(cli, weight, is_told):
    write_weighted("t.csv", rows_of(30, 5), [weight] * 30)

    cli(f"knn-predict t.csv {READ} --row-weights n --queries t.csv")

    assert ("divide the weights by their mean" in cli.stderr) is is_told


@pytest.mark.parametrize("later", [[1, 2, 30], [0.3, 1.7, 2.25]])
@pytest.mark.parametrize("earlier", [[1, 4], [0.6, 1.1]])
def test_an_update_equals_retraining(cli, earlier, later):
    rows = rows_of(120, 6)
    write_weighted("old.csv", rows[:60], earlier * 30)
    write_weighted("new.csv", rows[60:], later * 20)
    options = f"{READ} --row-weights n --class-weights balanced"
    cli(f"nb-train old.csv {options} -o old")

    assert cli("nb-train new.csv --update old") == cli(f"nb-train old.csv new.csv {options}")


def test_an_update_that_cannot_equal_retraining_is_refused(cli):
    write("old.csv", "x,n,y\na,0.1,A\nb,0.3,B\n")
    write("heavy.csv", "x,n,y\na,1e9,A\nb,1e9,B\n")
    write("bare.csv", "x,y\na,A\n")
    cli("nb-train old.csv --row-weights n -o weighted")
    cli("nb-train bare.csv -o plain")

    assert "rounded its weights to steps of" in cli.fails("nb-train heavy.csv --update weighted")
    assert 'lacks the column "n"' in cli.fails("nb-train bare.csv --update weighted")
    assert "not trained with --row-weights" in cli.fails("nb-train old.csv --row-weights n --update plain")


def test_a_fraction_beyond_the_sample_is_not_lost(cli):
    write("t.csv", "x,n,y\n" + "aaaaaaaaaa,2,A\n" * 50_000 + "b,0.25,B\n")

    assert json.loads(cli("nb-train t.csv --row-weights n"))["classes"] == {"A": 100_000, "B": 0.25}


def test_weights_follow_the_files_decimal_mark_and_may_be_last_or_unnamed(cli):
    write("t.csv", "a;A;1,5\nb;B;0,25\na;A;2\n")
    write("q.csv", "a\nb\n")

    cli("nb-train t.csv --no-header --row-weights 3 -o m")

    assert json.loads(Path("m").read_text())["classes"] == {"A": 3.5, "B": 0.25}
    assert len(cli.rows("nb-predict q.csv --no-header --model m")) == 2


@pytest.mark.parametrize("cell", ["-1", "", "heavy", "inf", "1e16", "1e-20"])
def test_a_bad_weight_is_named_or_skipped(cli, cell):
    write("t.csv", f"x,n,y\na,2,A\nb,{cell},B\nb,1,B\n")

    assert 't.csv: "n" holds "' in (message := cli.fails("nb-train t.csv --row-weights n"))
    assert "a weight must be 0, or a number" in message
    assert json.loads(cli("nb-train t.csv --row-weights n --bad-rows skip"))["classes"] == {"A": 2, "B": 1}


@pytest.mark.parametrize("command", ["nb-train", "knn-evaluate"])
@pytest.mark.parametrize(
    ("weights", "options", "message"),
    [
        ([0, 0], "", "are all zero"),
        ([1e15] * 20_000, "", "total more than 1e+15"),
        ([1e12, 1e-9], "", "too fine to add up exactly"),
        ([1, 2], "--target n", "is given to both"),
        ([1, 2], "--ignore n", "is given to both"),
    ],
)
def test_weights_that_cannot_be_used_are_refused(cli, command, weights, options, message):
    write("t.csv", [[at % 3, weight, "AB"[at % 2]] for at, weight in enumerate(weights)], ["x", "n", "y"])

    assert message in cli.fails(f"{command} t.csv --row-weights n {options}")


@pytest.mark.parametrize("weight", [7.5, 32_767.5])
def test_large_fractional_weights_cut_the_bins_of_the_rows_that_there_are(cli, weight):
    rows = rows_of(400, 5)
    write_weighted("survey.csv", rows, [weight] * len(rows))
    write("plain.csv", rows, HEADER)

    ours, theirs = (
        json.loads(cli(f"nb-train {table} {READ}")) for table in ("survey.csv --row-weights n", "plain.csv")
    )

    assert ours["attributes"][2]["cuts"] == theirs["attributes"][2]["cuts"] != []


def test_a_few_heavy_rows_are_no_evidence_for_cuts(cli):
    chance = np.random.default_rng(0)
    rows = list(zip(chance.normal(size=700).round(3), chance.choice(["A", "A", "B"], 700), strict=True))
    write_weighted("survey.csv", rows, chance.lognormal(0, 1.5, 700).round(3) + 0.001, ["x", "y"])
    write("plain.csv", rows, ["x", "y"])

    ours, theirs = (json.loads(cli(f"nb-train {table}")) for table in ("survey.csv --row-weights n", "plain.csv"))

    assert len(ours["attributes"][0]["cuts"]) <= len(theirs["attributes"][0]["cuts"])


def test_fractional_counts_are_shown_without_their_rounding(cli):
    write("t.csv", "x,n,y\na,0.1,A\na,0.2,A\nb,0.7,B\n")
    cli("nb-train t.csv --row-weights n -o m")

    assert [line.split(",")[3] for line in cli("nb-show m --csv").splitlines()[1:]] == ["0.3", "0", "0", "0.7"]


def test_no_class_weights_may_be_an_empty_dict(cli):
    write("t.csv", "x,y\na,A\nb,B\n")

    assert nb_train("t.csv", target="y", class_weights={}).show() == nb_train("t.csv", target="y").show()


def test_a_plot_says_that_its_figures_are_weighted_and_at_a_threshold(cli, tables):
    cli(f"nb-evaluate weighted.csv {READ} --row-weights n --folds 2 --positive A --threshold 0.3 --plot p.svg")

    assert "rows by weight" in Path("p.svg").read_text()
    assert "is predicted from probability 0.3" in Path("p.svg").read_text()


def test_the_filters_weigh_as_the_commands_do(cli):
    write_weighted("t.csv", rows_of(100, 0), (np.random.default_rng(0).lognormal(size=100) * 0.04).tolist())
    write("q.csv", rows_of(20, 1), HEADER)
    write("schema.json", cli(f"inspect t.csv {READ} --row-weights n --json"))
    search, weights = "--schema schema.json --survey survey --queries q.csv -k 3", "--class-weights balanced"

    cells = shell(
        f"{by_halves(f'{MAP}.nb_count --schema schema.json')} | sort | {REDUCE}.nb_tables --schema schema.json"
    )
    shell(f"{by_halves(f'{MAP}.knn_survey --schema schema.json')} > survey")
    votes = shell(f"{by_halves(f'{MAP}.knn_search {search}')} | sort | {REDUCE}.knn_vote {search} {weights}")

    counts = json.loads(cli(f"nb-train t.csv {READ} --row-weights n"))["attributes"][2]["counts"]["B"]
    assert [float(line.split("\t")[1]) for line in cells if line.startswith('["B",2,')] == counts
    assert votes == cli(f"knn-predict t.csv {READ} --row-weights n --queries q.csv -k 3 {weights}").splitlines()[1:]
