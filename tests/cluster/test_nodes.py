"""The answer stays the same when a node dies or lags. Tasks wait for the test, so nothing depends on timing."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet
import pytest

from tests.cluster import tables
from tests.cluster.commands import ON_HADOOP, ROOT, eventually, hadoop_fs, launched, mrclassify, node_python
from tests.cluster.tables import OPTIONS

HADOOP = ROOT / ".hadoop"


@pytest.fixture
def attempts(tmp_path):
    """A folder in which each task leaves a file, named for its attempt."""
    (folder := tmp_path / "attempts").mkdir()
    return folder


@pytest.fixture
def kill_node():
    def kill(node, job):
        """Stop a node's daemons and its containers at once, as a power cut would."""
        pid_files = [HADOOP / f"pids/nodemanager{node}", HADOOP / f"pids/datanode{node}", *containers(node, job)]
        for pid in [int(file.read_text()) for file in pid_files]:
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)

    yield kill
    subprocess.run([ROOT / "cluster/up.sh"], check=True, capture_output=True)


def containers(node, job):
    """The files in which a node manager keeps the process ids of a job's containers."""
    application = job.replace("job", "application")
    return list(HADOOP.glob(f"data/node{node}/nm-local-dir/nmPrivate/{application}/*/*.pid"))


def test_losing_the_node_that_runs_the_jobs_master_changes_nothing(local, remote, attempts, kill_node):
    waiting = node_python(f"""
        echo $NODE > node && mv node {attempts}/$mapreduce_task_attempt_id
        until [ -e {attempts.parent}/go ]; do sleep 0.2; done
    """)
    command = ["nb-train", f"{remote}/parquet", *OPTIONS, "-r", "hadoop", "--num-cores", 4, *waiting]

    with launched(*command) as launcher:
        assert eventually(lambda: len(os.listdir(attempts)) == 4)  # two on each node, which has room for no more
        before = set(attempts.iterdir())
        job = "job_{1}_{2}".format(*min(before).name.split("_"))
        (lost,) = (node for node in (1, 2) if any(file.stem.endswith("_000001") for file in containers(node, job)))
        kill_node(lost, job)
        (attempts.parent / "go").touch()
        model, said = launcher.communicate(timeout=600)

    assert launcher.returncode == 0, said.decode()
    assert model == mrclassify("nb-train", local / "parquet", *OPTIONS).stdout
    again = [int(file.read_text()) for file in set(attempts.iterdir()) - before if "_m_" in file.name]
    assert len(again) >= 4
    assert lost not in again


def test_a_speculative_attempt_overtakes_a_stuck_one_and_no_row_is_written_twice(local, hdfs, attempts):
    mrclassify("nb-train", local / "train.csv", *OPTIONS, "-o", "model.json")
    Path("new.csv").write_bytes(tables.text(40_000, 12))  # more than a pipe holds, so that Hadoop sees no progress
    command = ["nb-predict", "new.csv", "--model", "model.json", "--id", "name", "--output-format", "parquet"]
    mrclassify(*command, "-o", "here/")
    # The first attempt writes a part file for its first rows, and never ends.
    stuck = node_python(f"""
        touch {attempts}/$mapreduce_task_attempt_id
        case $mapreduce_task_attempt_id in *_000000_0)
            head -n 100 | python3 "$@"
            sleep 240
        esac
    """)
    speculation = ["-D", "mapreduce.map.speculative=true", "-D", "mapreduce.map.maxattempts=1"]  # so it is no retry
    parts = hdfs.replace("hdfs://", "viewfs://view") + "/parts/"  # on another file system than the scratch folder

    there = mrclassify(*command, "-o", parts, *ON_HADOOP, *stuck, *speculation)

    hadoop_fs("-get", f"{hdfs}/parts", "there")
    written, expected = (pyarrow.parquet.read_table(folder).sort_by("name") for folder in ("there", "here"))
    assert written.equals(expected)
    assert sorted(os.listdir("there")) == ["_SUCCESS", "part-00000.parquet", "part-00001.parquet"]
    assert hadoop_fs("-ls", "-C", hdfs).decode() == f"{hdfs}/parts\n"
    assert len(list(attempts.glob("*_m_000000_1"))) == len(there.steps) == 2
