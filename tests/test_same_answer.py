"""The promise: runners, splits, cores, files and row order change no byte of output."""

import gzip
import random
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mrclassify.runtime.local import splits
from tests.commands import ROOT, write
from tests.samples import HEADER, mixed_rows

NAMED = ["ref", *HEADER]
COMMANDS = [
    "nb-train {} --id ref",
    "nb-train {} --id ref --numeric-model gaussian",
    "nb-evaluate {} --id ref --alpha 0,1 --json",
    "knn-predict {} --id ref --queries q.csv --proba --explain --route ship",
    "knn-predict {} --id ref --queries q.csv --proba --explain --route join --shard-rows 150 --weights distance",
    "knn-evaluate {} --id ref -k 1-4 --folds 3 --json",
    "knn-evaluate {} --id ref -k 1-4 --leave-one-out --metric manhattan --json",
]


@pytest.fixture
def rows(cli):
    rows = [[f"r{number}", *row] for number, row in enumerate(mixed_rows(400, 1))]
    write("t.csv", rows, NAMED)
    write("q.csv", [[f"q{number}", *row] for number, row in enumerate(mixed_rows(70, 2))], NAMED)
    return rows


def scatter(rows, folder, chance):
    """Shuffled, in several files, some of them compressed."""
    Path(folder).mkdir()
    rows = chance.sample(rows, len(rows))
    edges = [0, *sorted(chance.choices(range(len(rows)), k=chance.randrange(4))), len(rows)]
    for part in range(len(edges) - 1):
        path = Path(folder, f"{part}.csv")
        write(path, rows[edges[part] : edges[part + 1]], NAMED)
        if chance.random() < 0.4:
            path.with_suffix(".csv.gz").write_bytes(gzip.compress(path.read_bytes()))
            path.unlink()


@pytest.mark.parametrize("command", COMMANDS)
def test_any_split_in_any_order(cli, rows, command, monkeypatch):
    monkeypatch.setattr(splits, "STRIPE_BYTES", 700)
    expected = cli(command.format("t.csv --num-cores 1"))

    for seed in range(3):
        chance = random.Random(f"{seed}{command}")
        scatter(rows, f"parts{seed}", chance)
        assert cli(command.format(f"parts{seed} --num-cores {chance.randint(2, 7)}")) == expected


@pytest.mark.parametrize("command", COMMANDS)
def test_mrjobs_inline_runner(cli, rows, command):
    assert cli(command.format("t.csv -r inline --num-cores 3")) == cli(command.format("t.csv"))


@pytest.mark.parametrize("runner", ["local", "inline"])
@pytest.mark.parametrize("command", COMMANDS[2:5])
def test_parquet(cli, rows, command, runner):
    table = pa.Table.from_pylist([dict(zip(NAMED, row, strict=True)) for row in rows])
    pq.write_table(table, "t.parquet", row_group_size=90)

    assert cli(command.format(f"t.parquet --num-cores 2 -r {runner}")) == cli(command.format("t.csv"))


@pytest.mark.parametrize("command", [COMMANDS[0], COMMANDS[3]])
def test_mrjobs_local_runner_from_the_jobs_own_file(cli, rows, command):
    name, *arguments = command.format("t.csv").split()
    script = ROOT / "jobs" / f"{name.replace('-', '_')}.py"

    stock = subprocess.check_output([sys.executable, script, *arguments, "-r", "local", "--stock", "--num-cores", "1"])

    assert stock.decode() == cli(command.format("t.csv"))


@pytest.mark.parametrize("how", ["--num-cores 7", "-r inline --num-cores 3"])
def test_scored_rows_keep_their_order(cli, rows, how):
    cli("nb-train t.csv --id ref -o m")
    scoring = "nb-predict t.csv q.csv --model m --id ref --proba --explain"

    assert cli(f"{scoring} {how}") == cli(scoring)
    assert [row["ref"] for row in cli.rows(scoring)][:401] == [row[0] for row in rows] + ["q0"]


def test_more_numbers_than_a_histogram_holds(cli):
    chance = random.Random(0)
    rows = [[chance.lognormvariate(kind, 3) * chance.choice([-1, 1]), "AB"[kind]] for kind in [0, 1] * 6000]
    write("a.csv", rows, ["x", "y"])
    write("b.csv", sorted(rows), ["x", "y"])

    assert cli("nb-train a.csv --num-cores 1") == cli("nb-train b.csv --num-cores 7")
