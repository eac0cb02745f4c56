"""An output is what its name says, or is refused before any work."""

import bz2
import csv
import gzip
import io
import json
import lzma
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from mrclassify.report import formats, writers
from mrclassify.runtime.cluster.driver import Driver
from mrclassify.runtime.cluster.stock import StockRunner
from tests.commands import write
from tests.stand_in_aws import StandInAws

SCORING = ["nb-predict q.csv --model m", "knn-predict t.csv --queries q.csv -k 3"]
DECOMPRESS = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": lambda data: pa.CompressedInputStream(pa.BufferReader(data), "zstd").read(),
}
AWKWARD = ["=1+1", 'say "hi"', "back\\slash", "a,b", "tab\there", "é✓", "\x01", "007", "two\nlines"]


def read(path):
    """The rows of any output, by other libraries' readers."""
    path = Path(path)
    data = path.read_bytes()
    if path.suffix in DECOMPRESS:
        path, data = path.with_suffix(""), DECOMPRESS[path.suffix](data)
    if path.suffix == ".parquet":
        return parquet.read_table(pa.BufferReader(data), use_threads=False).to_pylist()
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in data.splitlines()]
    delimiter = "\t" if path.suffix == ".tsv" else ","
    rows = csv.DictReader(io.StringIO(data.decode(), newline=""), delimiter=delimiter)
    return [{unmarked(name): value(name, cell) for name, cell in row.items()} for row in rows]


def unmarked(cell):
    return cell.removeprefix("'")


def value(name, cell):
    return float(cell) if name.startswith(("probability", "p(")) else unmarked(cell)


@pytest.fixture
def trained(cli):
    random = np.random.default_rng(0)
    labels = ["=A", 'b"', "long é"]
    write("t.csv", [[random.normal(n % 3), labels[n % 3]] for n in range(60)], ["x", "y"])
    write("q.csv", [[AWKWARD[n % 9], random.normal()] for n in range(3000)], ["ref", "x"])
    cli("nb-train t.csv --numeric-model gaussian -o m")


@pytest.mark.parametrize("command", SCORING)
@pytest.mark.parametrize("name", ["p.parquet", "p.jsonl", "p.tsv", "p.csv.gz", "p.jsonl.zst", "p.xz", "p.csv.bz2"])
def test_every_format_holds_the_same_rows(cli, trained, command, name):
    for output in "p.csv", name:
        cli(f"{command} --id ref --proba --explain -o {output}")

    rows = read(name)
    assert rows == read("p.csv")
    assert [row["ref"] for row in rows[:9]] == AWKWARD


@pytest.mark.parametrize("command", SCORING)
def test_only_csv_gets_the_spreadsheets_apostrophe(cli, trained, command):
    assert "'=A" in cli(command)
    assert "'" not in cli(f"{command} --id ref --output-format jsonl")


@pytest.mark.parametrize("command", [*SCORING, f"{SCORING[1]} --route join --shard-rows 20"])
@pytest.mark.parametrize("name", ["p.parquet", "p.jsonl.gz", "p.zst"])
def test_the_bytes_are_the_same_however_the_work_is_split(cli, trained, monkeypatch, command, name):
    monkeypatch.setattr(formats, "CHUNK_BYTES", 5000)
    monkeypatch.setattr(writers, "ROW_GROUP_CELLS", 1)
    found = set()

    for how in "--num-cores 1", "--num-cores 5", "-r inline --num-cores 3":
        cli(f"{command} --id ref --proba {how} -o {name}")
        found.add(Path(name).read_bytes())

    assert len(found) == 1
    assert len(read(name)) == 3000


@pytest.mark.parametrize("command", SCORING)
@pytest.mark.parametrize("output", ["out/ --output-format parquet", "out/ --output-format jsonl.gz", "out.parquet/"])
def test_a_folder_of_parts(cli, trained, monkeypatch, command, output):
    monkeypatch.setattr(writers, "PART_BYTES", 1)
    cli(f"{command} --id ref -o p.csv")

    cli(f"{command} --id ref --num-cores 3 -o {output}")

    success, *parts = sorted(Path(output.split()[0]).iterdir())
    assert success.name == "_SUCCESS"
    assert [row for part in parts for row in read(part)] == read("p.csv")


@pytest.fixture
def aws(monkeypatch):
    """Makes mrjob's inline runner write parts as a cluster does: from its tasks, to S3."""
    run = Driver.run

    def run_with_parts_on_s3(runner, stage):
        return run(runner, replace(stage, parts_folder="s3://tables/scratch") if stage.parts_folder else stage)

    with StandInAws() as aws:
        monkeypatch.delenv("AWS_PROFILE", raising=False)
        for name, value in aws.variables().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(StockRunner, "run", run_with_parts_on_s3)
        monkeypatch.setattr(StockRunner, "publish", lambda self, stage, folder: self.write_parts(stage, folder[:-1]))
        yield aws


@pytest.mark.parametrize("command", SCORING)
@pytest.mark.parametrize("name", ["parquet", "jsonl.gz"])
def test_tasks_write_their_own_parts(cli, trained, aws, command, name):
    cli(f"{command} --id ref -o p.csv")

    cli(f"{command} --id ref -r inline --num-cores 3 -o s3://tables/out/ --output-format {name}")

    success, *parts = sorted(uri for uri in aws.objects() if uri.startswith("s3://tables/out/"))
    for uri in parts:
        Path(Path(uri).name).write_bytes(aws.get(uri))
    assert success.endswith("/_SUCCESS")
    assert sorted((row for uri in parts for row in read(Path(uri).name)), key=str) == sorted(read("p.csv"), key=str)
    assert len([uri for uri in aws.objects() if uri.startswith("s3://tables/scratch/")]) == len(parts)


@pytest.mark.parametrize("command", SCORING)
def test_no_rows_give_a_table_with_columns(cli, trained, command):
    write("q.csv", "x\n")

    cli(f"{command} -o p.parquet")
    cli(f"{command} -o parts.parquet/")

    for name, echoed in ("p.parquet", []), ("parts.parquet", ["x"]):
        table = parquet.read_table(name)
        assert (table.column_names, len(table)) == ([*echoed, "prediction", "probability"], 0)


@pytest.mark.parametrize("name", ["p.parquet", "p.jsonl"])
def test_empty_rows_count_up_to_the_last_filled_one(cli, trained, name):
    write("q.csv", "ref,x\n" + ",\n" * 9 + "r,1\n" + ",\n" * 9)

    cli(f"nb-predict q.csv --model m --id ref --explain --num-cores 4 -o {name}")

    assert [row["ref"] for row in read(name)] == [""] * 9 + ["r"]


@pytest.mark.parametrize("name", ["p.csv", "p.jsonl", "p.parquet"])
def test_an_id_column_never_hides_one_of_ours(cli, trained, name):
    write("q.csv", "prediction,input_prediction,x\nold,older,-5\n")

    cli(f"nb-predict q.csv --model m --id prediction,input_prediction -o {name}")

    (row,) = read(name)
    assert (row["input_input_prediction"], row["input_prediction"], row["prediction"]) == ("old", "older", "=A")


@pytest.mark.parametrize("suffix", DECOMPRESS)
def test_a_compressed_model_loads_and_updates(cli, trained, suffix):
    cli(f"nb-train t.csv --numeric-model gaussian -o m.json{suffix}")
    assert DECOMPRESS[suffix](Path(f"m.json{suffix}").read_bytes()) == Path("m").read_bytes()

    cli(f"nb-train t.csv --update m.json{suffix} -o m.json{suffix}")

    assert DECOMPRESS[suffix](Path(f"m.json{suffix}").read_bytes()).decode() == cli("nb-train t.csv --update m")


def test_a_plain_model_loads_under_a_compressed_name(cli, trained):
    Path("m.json.gz").write_bytes(Path("m").read_bytes())

    assert cli("nb-show m.json.gz") == cli("nb-show m")


@pytest.mark.parametrize(
    ("line", "name", "switch"),
    [
        ("nb-evaluate t.csv", "r.json.gz", "--json"),
        ("nb-evaluate t.csv --json", "r.jsonl.gz", ""),
        ("nb-evaluate t.csv", "r.txt.gz", ""),
        ("inspect t.csv", "r.json.gz", "--json"),
        ("nb-show m", "r.csv.gz", "--csv"),
    ],
)
def test_a_report_is_what_its_name_says(cli, trained, line, name, switch):
    cli(f"{line} -o {name}")

    assert gzip.decompress(Path(name).read_bytes()).decode() == cli(f"{line} {switch}")


@pytest.mark.parametrize(
    "line",
    [
        *(f"nb-predict q --model m -o {name}" for name in ("p.xlsx", "p.csv.zip", "p.JSON", "p.snappy", "p.gz.gz")),
        "nb-predict q --model m -o p.parquet.gz",
        "nb-predict q --model m -o p.csv --output-format parquet",
        "nb-predict q --model m -o p.csv --output-format csv.gz",
        "nb-predict q --model m -o p.gz --output-format csv.xz",
        "nb-train q -o p.parquet",
        "nb-evaluate q -o p.csv",
        "nb-show q --csv -o p.json",
    ],
)
def test_a_misleading_name_is_refused_before_the_input_is_looked_for(cli, line):
    message = cli.fails(line)

    assert "no such file" not in message
    assert line.split("-o p")[1].split()[0] in message or "Parquet" in message
    assert not list(Path().iterdir())


@pytest.mark.parametrize("folder", ["scored.db/", "run.json/", "x.zip/"])
def test_a_folders_name_is_not_taken_for_a_format_that_we_cannot_write(cli, folder):
    Path("t.csv").write_text("x,y\nu,A\nu,A\nv,B\nv,B\n")

    cli(f"knn-predict t.csv --queries t.csv --target y -k 1 -o {folder}")

    lines = [line for part in Path(folder).glob("part-*") for line in part.read_text().splitlines()]
    assert sorted(line.split(",")[-2] for line in lines) == ["A", "A", "B", "B"]
