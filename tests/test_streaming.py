"""The parts of a Hadoop task that need no Hadoop. tests/cluster has the rest."""

import subprocess
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

import pytest

from mrclassify.runtime.cluster.streaming import reporting, spellings
from mrclassify.runtime.shipping import zip_code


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


def test_every_job_and_filter_imports_with_only_the_zip_and_the_nodes_three_libraries(tmp_path):
    zip_code(code := tmp_path / "code.zip")
    (node := tmp_path / "node").mkdir()
    for library in ("numpy", "pyarrow", "scipy"):
        (node / library).symlink_to(Path(find_spec(library).origin).parent)
    modules = [
        f"mrclassify.{package}.{path.stem}"
        for package in ("jobs", "mappers", "reducers")
        for path in Path(find_spec(f"mrclassify.{package}").origin).parent.glob("[a-z]*.py")
    ]
    script = f"import sys; sys.path[:0] = {[str(code), str(node)]}; import {', '.join(modules)}"

    result = subprocess.run([sys.executable, "-I", "-S", "-c", script], capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    assert "mrclassify.jobs.knn_evaluate" in modules
