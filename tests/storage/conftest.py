"""One set of tests for every storage. Those on HDFS run when `.hadoop/env.sh` has been sourced."""

import os
import subprocess
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

from mrclassify.storage.inputs import Inputs
from tests.stand_in_aws import StandInAws


@dataclass
class Place:
    """An empty folder on some storage."""

    root: str
    scratch: Path

    def inputs(self):
        return Inputs(lambda: self.scratch)

    def put(self, files):
        """Write files, given their bytes by path, or only their paths."""
        files = files if isinstance(files, dict) else dict.fromkeys(files, b"x")
        if self.root.startswith("s3:"):
            for path, data in files.items():
                self.aws.put(f"top/{path}", data)
            return
        on_hdfs = self.root.startswith("hdfs:")
        folder = self.scratch / uuid.uuid4().hex if on_hdfs else Path(self.root)
        for path, data in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
        if on_hdfs:
            hadoop_fs("-put", "-f", *(path.as_uri() for path in folder.iterdir()), self.root)

    def sources(self, *patterns):
        return self.inputs().sources([f"{self.root}/{pattern}" for pattern in patterns])

    def names(self, *patterns):
        return [source.name.removeprefix(f"{self.root}/") for source in self.sources(*patterns)]

    def arguments(self, pattern, runner):
        """For a command that reads from here, and keeps any files on the cluster here too."""
        scratch = f"--hadoop-tmp-dir '{self.root}/_scratch'" if runner == "hadoop" else ""
        return f"'{self.root}/{pattern}' -r {runner} --num-cores 2 --no-conf {scratch}"

    def read(self, path):
        with self.sources(path)[0].open() as file:
            return file.read()


def hadoop_fs(*arguments):
    subprocess.run(["hadoop", "fs", *arguments], check=True, capture_output=True)


@pytest.fixture
def disk(tmp_path):
    for name in ("top", "scratch"):
        (tmp_path / name).mkdir()
    return Place(str(tmp_path / "top"), tmp_path / "scratch")


@pytest.fixture
def s3(tmp_path, monkeypatch):
    place = Place("s3://tables/top", tmp_path)
    with StandInAws() as place.aws:
        monkeypatch.delenv("AWS_PROFILE", raising=False)
        for name, value in place.aws.variables().items():
            monkeypatch.setenv(name, value)
        yield place


@pytest.fixture
def hdfs(tmp_path):
    if "HADOOP_CONF_DIR" not in os.environ:
        pytest.skip("needs the cluster of `make hadoop-up`")
    hadoop_fs("-mkdir", "-p", root := f"hdfs:///tmp/storage/test {uuid.uuid4().hex[:8]}")
    yield Place(root, tmp_path)
    hadoop_fs("-rm", "-r", "-skipTrash", root)


@pytest.fixture(params=["disk", "s3", "hdfs"])
def place(request):
    return request.getfixturevalue(request.param)
