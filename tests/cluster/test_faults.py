"""What a user sees, and what is left, when something goes wrong on the cluster."""

import gzip
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.cluster import tables
from tests.cluster.commands import (
    ON_HADOOP,
    eventually,
    final_state,
    hadoop_fs,
    launched,
    launcher_hadoop,
    mrclassify,
    node_python,
)
from tests.cluster.tables import OPTIONS

TWO_ATTEMPTS = ["-D", "mapreduce.map.maxattempts=2"]  # Hadoop does not print why the last one failed


@pytest.mark.essential
def test_the_first_of_two_bad_rows_gets_the_local_message(hdfs):
    lines = tables.text(60_000, 1).splitlines(keepends=True)  # too far down for the launcher's sample
    lines[25_000], lines[50_000] = b"one,cell,too,many,in,here\n", b"too,few\n"
    Path("train.csv").write_bytes(b"".join(lines))
    here = mrclassify("nb-train", "train.csv", *OPTIONS, status=1)

    there = mrclassify("nb-train", "train.csv", *OPTIONS, "-o", f"{hdfs}/model", *ON_HADOOP, status=1)

    assert "one,cell,too,many" in here.stderr
    assert there.summary == here.summary
    assert len(there.steps) == 1
    assert hadoop_fs("-ls", hdfs) == b""


def test_a_truncated_gzip_file_fails_the_job():
    Path("train.csv.gz").write_bytes(gzip.compress(tables.text(200_000, 1), 1)[:-1000])

    there = mrclassify("nb-train", "train.csv.gz", *OPTIONS, *ON_HADOOP, *TWO_ATTEMPTS, status=1)

    assert "Unexpected end of input stream\nA compressed input may be cut short" in there.stderr
    assert there.stdout == b""


@pytest.mark.essential
def test_tasks_killed_part_way_are_retried_and_change_nothing(local):
    # The first attempt of the first mapper and the first reducer dies with half of its output written.
    killing = node_python("""
        case $mapreduce_task_attempt_id in *_000000_0)
            python3 "$@" > output
            head -c $(($(wc -c < output) / 2)) output
            kill -KILL $$
        esac
    """)

    there = mrclassify("nb-train", local / "train.csv", *OPTIONS, *ON_HADOOP, *killing)

    assert there.stdout == mrclassify("nb-train", local / "train.csv", *OPTIONS).stdout
    assert [(step.maps, step.reduces) for step in there.steps] == [(3, 3)]


def test_a_search_that_outlasts_the_task_timeout_is_kept_alive_by_its_status(local):
    # A wait for its rows stands in for a long search, which no table makes equally long on every machine.
    slow = node_python("""
        if [ $mapreduce_task_ismap = true ] && [ $mapreduce_job_reduces != 0 ]; then
            { sleep 25; cat; } | python3 "$@"
            exit
        fi
    """)
    timeout = ["-D", "mapreduce.task.timeout=15000", "-D", "mapreduce.task.timeout.check-interval-ms=500"]
    command = ["knn-predict", local / "train.csv", "--queries", local / "new.csv", *OPTIONS]

    there = mrclassify(*command, *ON_HADOOP, *slow, *timeout, *TWO_ATTEMPTS)

    assert there.stdout == mrclassify(*command).stdout


def test_nodes_without_the_libraries_are_named_as_the_likely_cause(local):
    bare = ["--python-bin", "python3 -S"]

    there = mrclassify("nb-train", local / "train.csv", *OPTIONS, *ON_HADOOP, *bare, *TWO_ATTEMPTS, status=1)

    assert "Each node needs Python 3.15 or later with NumPy" in there.stderr
    command = re.search("yarn logs .*", there.stderr)[0].split()
    assert eventually(lambda: b"No module named 'numpy'" in subprocess.run(command, capture_output=True).stdout)


def test_ctrl_c_before_the_jobs_id_is_printed_kills_the_job_and_removes_the_private_copies(local, hdfs, tmp_path):
    (started := tmp_path / "started").mkdir()
    waiting = node_python(f"touch {started}/$mapreduce_job_id; sleep 240")
    silent_until_stopped = launcher_hadoop("""
        if [ $1 = jar ]; then
            trap 'cat log' TERM
            hadoop "$@" > log 2>&1
            exit
        fi
    """)
    options = [*OPTIONS, *ON_HADOOP, *waiting, *silent_until_stopped, "--hadoop-tmp-dir", hdfs.removeprefix("hdfs://")]
    quiet_log = os.environ | {"HADOOP_ROOT_LOGGER": "WARN,console"}

    with launched("nb-train", local / "train.csv", *options, env=quiet_log) as launcher:
        (job,) = eventually(lambda: os.listdir(started))
        assert hadoop_fs("-ls", hdfs).splitlines()[-1].startswith(b"drwx------")

        os.killpg(launcher.pid, signal.SIGINT)
        _, said = launcher.communicate(timeout=120)

    assert (launcher.returncode, said) == (130, b"mrclassify: interrupted\n")
    assert final_state(job) == "KILLED"
    assert hadoop_fs("-ls", hdfs) == b""


def test_a_job_that_fails_with_one_part_written_leaves_no_folder(local, hdfs):
    mrclassify("nb-train", local / "train.csv", *OPTIONS, "-o", "model.json")
    failing = node_python("""
        if [ "$stream_map_output" = keyonlytext ] && [ $mapreduce_task_partition = 1 ]; then
            until hadoop fs -test -e "$mapreduce_output_fileoutputformat_outputdir/part-00000"; do sleep 1; done
            exit 1
        fi
    """)
    options = ["--model", "model.json", "-o", f"{hdfs}/parts/", "-D", "mapreduce.map.maxattempts=1"]

    there = mrclassify("nb-predict", local / "new.csv", *options, *ON_HADOOP, *failing, status=1)

    assert len(there.steps) == 1  # the check of the rows
    assert "failed on Hadoop" in there.stderr
    assert hadoop_fs("-ls", hdfs) == b""


def test_a_task_that_yarn_kills_for_its_memory_names_the_setting(local):
    small = ["-D", "mapreduce.map.memory.mb=512", *node_python("sleep 240")]

    there = mrclassify("nb-train", local / "train.csv", *OPTIONS, *ON_HADOOP, *small, *TWO_ATTEMPTS, status=1)

    assert "beyond the 'VIRTUAL' memory limit" in there.stderr
    assert "more memory with -D mapreduce.map.memory.mb=N" in there.stderr


def test_a_job_that_yarn_refuses_gets_the_reason_alone(local):
    there = mrclassify(
        "nb-train", local / "train.csv", *OPTIONS, *ON_HADOOP, "-D", "mapreduce.job.queuename=x", status=1
    )

    (line,) = there.stderr.splitlines()
    assert line.endswith("unknown queue: x")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["{remote}/none.csv"], "none.csv: no such file"),
        (["{remote}/new.csv", "-o", "{remote}/parquet/"], "exists already"),
        (["{remote}/new.csv", "-o", "{remote}/parquet"], "is a folder"),
        (["{remote}/new.csv", "-o", "{remote}/none/out.csv"], "does not exist, or you may not write there"),
        (["{remote}/new.csv", "-o", "{remote}/new.csv"], "is an input too"),
        (["{remote}/new.csv", "--hadoop-bin", "/none/hadoop"], "/none/hadoop: No such file"),
    ],
)
def test_wrong_paths_are_refused_before_any_job(local, remote, arguments, message):
    mrclassify("nb-train", local / "train.csv", *OPTIONS, "-o", "model.json")
    arguments = [argument.format(remote=remote) for argument in arguments]

    there = mrclassify("nb-predict", *arguments, "--model", "model.json", *ON_HADOOP, status=1)

    assert message in there.stderr
    assert there.steps == []
