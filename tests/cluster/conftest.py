"""These tests need the cluster of `make hadoop-up`. `make test-cluster` runs them."""

import os
import uuid

import pytest

from tests.cluster import tables
from tests.cluster.commands import hadoop_fs, write_files


@pytest.fixture(scope="session")
def hdfs_root():
    if "HADOOP_CONF_DIR" not in os.environ:
        pytest.exit("run `make test-cluster`, or `make hadoop-up` and `source .hadoop/env.sh`", returncode=2)
    hadoop_fs("-mkdir", root := f"hdfs:///tmp/tests {uuid.uuid4().hex[:8]}")
    yield root
    hadoop_fs("-rm", "-r", root)


@pytest.fixture
def hdfs(hdfs_root):
    """A new folder on HDFS, with a space in its path."""
    hadoop_fs("-mkdir", folder := f"{hdfs_root}/{uuid.uuid4().hex[:8]}")
    return folder


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    """Away from the checkout, which could hide a file that was not shipped."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MRJOB_CONF", os.devnull)


@pytest.fixture(scope="session")
def local(tmp_path_factory):
    """The tables, on this machine."""
    folder = tmp_path_factory.mktemp("my tables")
    write_files(folder / "awkward, too", tables.awkward_files())
    write_files(folder / "parquet", {f"part-{seed}.parquet": tables.parquet(200, seed, 50) for seed in (5, 6)})
    write_files(folder, {"train.csv": tables.text(600, 7), "new.csv": tables.text(200, 8)})
    return folder


@pytest.fixture(scope="session")
def remote(local, hdfs_root):
    """The same on HDFS. One file has the smallest blocks there are, each of which is a split."""
    folder = f"{hdfs_root}/tables"
    hadoop_fs("-put", local.as_uri(), folder)
    small = local / "awkward, too/a, from Excel [1].csv"
    hadoop_fs("-D", "dfs.blocksize=512", "-put", "-f", small.as_uri(), f"{folder}/awkward, too")
    return folder
