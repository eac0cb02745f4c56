"""Every job gives, on Hadoop, the bytes that it gives locally."""

import os
from pathlib import Path

import pytest

from tests.cluster import tables
from tests.cluster.commands import ON_HADOOP, hadoop_fs, mrclassify
from tests.cluster.tables import OPTIONS


@pytest.mark.essential
def test_training_on_awkward_hdfs_files_replaces_a_model_on_hdfs(local, remote, hdfs):
    hadoop_fs("-touchz", model := f"{hdfs}/my model.json")
    here = mrclassify("nb-train", local / "awkward, too", *OPTIONS)

    there = mrclassify("nb-train", f"{remote}/awkward, too", *OPTIONS, "-o", model, *ON_HADOOP)

    (step,) = there.steps
    assert hadoop_fs("-cat", model) == here.stdout
    assert there.summary == [line.replace(str(local), remote) for line in here.summary]
    assert step.maps > 6
    assert step.reduces == 2


def test_an_update_from_local_files_and_a_pipe_has_the_same_gaussians(local):
    mrclassify("nb-train", local / "train.csv", *OPTIONS, "--numeric-model", "gaussian", "-o", "old.json")
    Path("_broken name.csv").write_bytes(tables.text(30, 9).replace("n°9-3".encode(), b"x").replace(b", jr", b",\njr"))
    command = ["nb-train", "_broken name.csv", local / "awkward, too/b é.csv.gz", "-", "--id", "name"]
    command += ["--update", "old.json"]
    piped = tables.text(50, 10)

    assert mrclassify(*command, *ON_HADOOP, input=piped).stdout == mrclassify(*command, input=piped).stdout


@pytest.mark.essential
def test_scoring_with_a_model_on_hdfs_keeps_the_rows_in_order_across_files_and_splits(local, remote, hdfs):
    mrclassify("nb-train", local / "train.csv", *OPTIONS, "-o", model := f"{hdfs}/model.json")
    options = ["--model", model, "--id", "name", "--proba", "--explain"]
    names = ["new.csv", "awkward, too/a, from Excel [1].csv"]
    here = mrclassify("nb-predict", *(local / name for name in names), *options)

    # A map-only job must stay so, whatever the user's settings say.
    settings = ["-D", "mapreduce.job.reduces=2", "-D", "mapreduce.output.fileoutputformat.compress=true"]
    there = mrclassify("nb-predict", *(f"{remote}/{name}" for name in names), *options, *ON_HADOOP, *settings)

    assert there.stdout == here.stdout
    assert here.stdout.count(b"\n") == 241
    assert [step.reduces for step in there.steps] == [0]


@pytest.mark.parametrize(("route", "steps"), [pytest.param("ship", 3, marks=pytest.mark.essential), ("join", 6)])
def test_neighbours_are_the_same_by_either_route(local, remote, route, steps):
    options = ["--queries", local / "new.csv", *OPTIONS, "-k", "7", "--weights", "distance", "--proba", "--explain"]
    here = mrclassify("knn-predict", local / "train.csv", *options)

    there = mrclassify(
        "knn-predict", f"{remote}/train.csv", *options, "--route", route, "--shard-rows", 250, *ON_HADOOP
    )

    assert there.stdout == here.stdout
    assert len(there.steps) == steps
    assert all(step.maps > 1 for step in there.steps)
    assert there.steps[-1].reduces == 2


@pytest.mark.essential
def test_tasks_write_a_stored_table_and_read_it(local, remote, hdfs):
    asked = [*OPTIONS, "--proba", "--explain"]
    here = mrclassify("knn-predict", local / "train.csv", "--queries", local / "new.csv", *asked)

    mrclassify("knn-train", f"{remote}/train.csv", *OPTIONS, "--shard-rows", 400, "-o", f"{hdfs}/my rows/", *ON_HADOOP)
    there = mrclassify("knn-predict", f"{remote}/new.csv", "--model", f"{hdfs}/my rows/", *asked, *ON_HADOOP)

    hadoop_fs("-get", f"{hdfs}/my rows", "stored")
    assert (
        there.stdout == here.stdout == mrclassify("knn-predict", local / "new.csv", "--model", "stored", *asked).stdout
    )
    assert {name for name in os.listdir("stored") if not name.startswith("shard-")} == {"index.bin", "table.json"}


@pytest.mark.parametrize("method", ["nb", "knn"])
def test_tasks_write_part_files_themselves(local, remote, hdfs, method):
    mrclassify("nb-train", local / "train.csv", *OPTIONS, "-o", "model.json")
    join = ["--queries", f"{remote}/new.csv", *OPTIONS, "--route", "join", "--shard-rows", 300]
    command = {
        "nb": ["nb-predict", f"{remote}/new.csv", "--model", "model.json"],
        "knn": ["knn-predict", f"{remote}/train.csv", *join],
    }[method]
    mrclassify(*command, "-o", "here/")

    mrclassify(*command, "-o", f"{hdfs}/my parts/", *ON_HADOOP)

    hadoop_fs("-get", f"{hdfs}/my parts", "there")
    assert sorted_lines("there") == sorted_lines("here")
    assert len(sorted_lines("here")) == 200
    assert sorted(os.listdir("there")) == ["_SUCCESS", "part-00000", "part-00001"]  # a launcher would have made one


def sorted_lines(folder):
    return sorted(line for part in Path(folder).glob("part-*") for line in part.read_bytes().splitlines(keepends=True))


@pytest.mark.parametrize(
    ("command", "steps"),
    [
        pytest.param("nb-evaluate --folds 3 --alpha 0.1,1,10", 3, marks=pytest.mark.essential),
        ("nb-evaluate --test {train}", 2),
        ("knn-evaluate --folds 3 -k 1-9 --shard-rows 400 --weights distance --by auc", 6),
        pytest.param("knn-evaluate --folds 2 --tune", 3, marks=pytest.mark.essential),
        ("knn-evaluate --leave-one-out -k 1,5 --metric manhattan", 2),
        ("knn-evaluate --test {train} -k 1-4 --route join", 3),  # one file is both sides of the join
    ],
)
def test_evaluations_agree(local, remote, command, steps):
    def evaluate(train, *runner):
        name, *options = (word.format(train=train) for word in command.split())
        return mrclassify(name, train, *OPTIONS, *options, "--json", *runner)

    there = evaluate(f"{remote}/train.csv", *ON_HADOOP)

    assert there.stdout == evaluate(local / "train.csv").stdout
    assert len(there.steps) == steps


def test_tuning_counts_pairs_in_one_more_job():
    rows = (f"{row},{row % 2},{row % 3},{'AB'[row % 2 == row % 3]}\n" for row in range(100, 32_000 * 7, 7))
    Path("crossed.csv").write_text("x,a,b,label\n" + "".join(rows))  # more rows than the sample holds
    command = ["nb-train", "crossed.csv", "--target", "label", "--numeric", "x", "--tune"]

    there = mrclassify(*command, *ON_HADOOP)

    assert there.stdout == mrclassify(*command).stdout
    assert len(there.steps) == 2


def test_no_rows_to_score_gives_a_header(local):
    mrclassify("nb-train", local / "train.csv", *OPTIONS, "-o", "model.json")
    Path("none.csv").touch()

    assert (
        mrclassify("nb-predict", "none.csv", "--model", "model.json", *ON_HADOOP).stdout == b"prediction,probability\n"
    )


def test_training_shuffles_no_more_for_a_hundred_times_the_rows():
    header, _, rows = tables.text(2000, 11).partition(b"\n")

    def shuffled(copies):
        Path("train.csv").write_bytes(header + b"\n" + rows * copies)
        (step,) = mrclassify("nb-train", "train.csv", *OPTIONS, *ON_HADOOP).steps
        return step.shuffled

    assert shuffled(200) < 1.1 * shuffled(2)  # the counts have two more digits
