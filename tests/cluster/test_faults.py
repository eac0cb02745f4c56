"""What a user sees, and what is left, when something goes wrong on the cluster."""

import gzip
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.cluster import tables
from tests.cluster.commands import MRCLASSIFY, ON_HADOOP, hadoop_fs, mrclassify
from tests.cluster.tables import OPTIONS

TWO_ATTEMPTS = ["-D", "mapreduce.map.maxattempts=2"]  # Hadoop does not print why the last one failed


def node_python(script):
    """Options that start each task through a shell script of ours, which ends by running Python."""
    Path("python.sh").write_text(f'{script}\nexec python3 "$@"\n')
    return ["--files", "python.sh", "--python-bin", "sh python.sh"]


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

    assert "Each node needs Python 3.11 or later with NumPy" in there.stderr
    command = re.search("yarn logs .*", there.stderr)[0].split()
    assert eventually(lambda: b"No module named 'numpy'" in subprocess.run(command, capture_output=True).stdout)


def test_ctrl_c_kills_the_job_and_removes_the_private_copies(local, hdfs):
    options = [*OPTIONS, *ON_HADOOP, *node_python("sleep 300"), "--hadoop-tmp-dir", hdfs, "-v"]
    command = [*MRCLASSIFY, "nb-train", local / "train.csv", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as launcher:
        job = next(line for line in launcher.stderr if "running in uber mode" in line).split(" Job ")[-1].split()[0]
        assert hadoop_fs("-ls", hdfs).splitlines()[-1].startswith(b"drwx------")

        launcher.send_signal(signal.SIGINT)
        launcher.communicate(timeout=120)

    status = ["yarn", "application", "-status", job.replace("job", "application")]
    assert launcher.returncode == 130
    assert eventually(lambda: b"Final-State : KILLED" in subprocess.run(status, capture_output=True).stdout)
    assert hadoop_fs("-ls", hdfs) == b""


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


def eventually(is_so):
    deadline = time.monotonic() + 60
    while not (so := is_so()) and time.monotonic() < deadline:
        time.sleep(1)
    return so
