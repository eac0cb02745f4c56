"""The manual's own command lines, run as they stand."""

import json
import shutil
from pathlib import Path

import pytest

from tests.cluster import tables
from tests.cluster.commands import hadoop_fs, mrclassify, shell, shell_blocks

TRAIN = ["train.csv", "--target", "species"]


@pytest.fixture(autouse=True)
def example_tables(hdfs_root, empty_working_folder):
    def write(name, rows, species):
        cells = [f"{length},{weight},{colour},{species(label)}\n" for _, length, weight, colour, label in rows]
        Path(name).write_text("length,weight,colour,species\n" + "".join(cells))

    write("train.csv", tables.rows(500, 1), lambda label: f"Pingüino {tables.LABELS.index(label)}")
    write("new.csv", tables.rows(100, 2), lambda _: "")
    yield
    hadoop_fs("-rm", "-r", "-f", "example", "node-python.tar")


def lines(name):
    return Path(name).read_text().splitlines()


def predictions(*command):
    return mrclassify(*command).stdout.decode().splitlines()[1:]


def confusions(*command):
    """An evaluation's counts, as reducers/confusions.py prints them."""
    results = json.loads(mrclassify(*command, "--json").stdout)["results"]
    return sorted(
        f"{json.dumps([setting, actual, predicted], separators=(',', ':'))}\t{count}"
        for setting, result in enumerate(results)
        for actual, row in result["confusion"].items()
        for predicted, count in row.items()
        if count
    )


def test_the_plain_streaming_lines_give_the_commands_answers():
    shell("".join(shell_blocks("filters.md")))

    red = sum(line.endswith(",red,Pingüino 0") for line in lines("train.csv"))
    assert sorted(lines("tables.txt")) == sorted(lines("piped-tables.txt"))
    assert any(line.startswith(f'["Ping\\u00fcino 0",2,"red"]\t{red}\t') for line in lines("tables.txt"))
    assert sorted(lines("nb-predictions.txt")) == sorted(predictions("nb-predict", "new.csv", "--model", "model.json"))
    assert sorted(lines("nb-confusions.txt")) == confusions(
        "nb-evaluate", *TRAIN, "--test", "train.csv", "--alpha=1,10"
    )
    assert lines("knn-predictions.txt") == predictions("knn-predict", *TRAIN, "--queries", "new.csv", "-k", 5)
    assert sorted(lines("knn-confusions.txt")) == confusions("knn-evaluate", *TRAIN, "--leave-one-out", "-k", "1-5")


@pytest.mark.skipif(not shutil.which("micromamba"), reason="the manual packs Python with micromamba")
def test_a_packed_python_serves_nodes_that_have_none():
    packing, running = shell_blocks("hadoop.md", "Python on the nodes")
    shell(packing)
    shutil.rmtree("node-python")  # so that the tasks can use only the copy that Hadoop unpacks

    shell(running)

    assert Path("model.json").read_bytes() == mrclassify("nb-train", *TRAIN).stdout
