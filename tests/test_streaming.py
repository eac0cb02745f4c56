"""The parts of a Hadoop task that need no Hadoop. tests/cluster has the rest."""

import subprocess
import sys
import threading

import pytest

from mrclassify.runtime.shipping import zip_code
from mrclassify.runtime.streaming import reporting, spellings


@pytest.mark.parametrize(
    ("reported", "meant"),
    [
        ("hdfs://namenode:8020/in/a b.csv", ["hdfs:///in/a b.csv"]),
        ("hdfs://namenode:8020/in/é.csv", ["hdfs://namenode/in/é.csv"]),
        ("hdfs://namenode:8020/in/?.csv", ["hdfs://namenode/in/è.csv", "hdfs://namenode/in/é.csv"]),
        ("s3://two/a.csv", ["s3://two/a.csv"]),
        ("file:/tmp/a.csv", ["/tmp/a.csv"]),
        ("hdfs://other:8020/in/é.csv", []),
    ],
)
def test_a_mapper_knows_its_file_however_hadoop_spells_it(reported, meant):
    ours = ["hdfs:///in/a b.csv", "hdfs://namenode/in/é.csv", "hdfs://namenode/in/è.csv"]
    ours += ["s3://one/a.csv", "s3://two/a.csv", "/tmp/a.csv"]

    assert spellings(reported, ours) == meant


def test_a_silent_task_reports_again_and_again_within_the_clusters_timeout(monkeypatch):
    monkeypatch.setenv("mapreduce_task_timeout", "200")
    reports = threading.Semaphore(0)

    with reporting(lambda _: reports.release(), "searching"):
        assert all(reports.acquire(timeout=5) for _ in range(3))


def test_the_shipped_zip_holds_all_the_plain_python_that_a_task_imports(tmp_path):
    zip_code(code := tmp_path / "code.zip")
    script = (
        f"import sys; sys.path.insert(0, {str(code)!r}); import mrclassify.jobs.knn_predict as job, mrjob, pipes;"
        "print(job.__file__, mrjob.__file__, pipes.__file__, sep='\\n')"
    )

    origins = subprocess.check_output([sys.executable, "-Wignore", "-c", script], cwd=tmp_path, text=True).splitlines()

    assert [origin.startswith(str(code)) for origin in origins] == [True] * 3
