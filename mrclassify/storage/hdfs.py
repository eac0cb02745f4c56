"""HDFS, and any other file system that Hadoop knows, through `hadoop fs`. Each call starts a JVM, so they are few."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import IO, Any, BinaryIO

from mrjob.conf import combine_cmds

from mrclassify.errors import UserError
from mrclassify.storage.remote import Option, RangedFile, RemoteStorage
from mrclassify.storage.source import StorageError
from mrclassify.storage.webhdfs import WebHdfs

_GLOB_CHARACTER = re.compile(r"[*?\[\]{}\\]")
# -rw-r--r--   1 ann staff   1024 2026-01-31 12:00 hdfs:///user/ann/my table.csv
_LISTED = re.compile(r"^(?P<kind>[-d]).*? (?P<size>\d+) \d{4}-\d\d-\d\d \d\d:\d\d (?P<uri>.+)$", re.MULTILINE)


def escaped(uri: str) -> str:
    """The glob that matches this name alone: Hadoop takes every name for a glob."""
    return _GLOB_CHARACTER.sub(r"\\\g<0>", uri)


class Hdfs(RemoteStorage):
    def __init__(self, option: Option) -> None:
        self._option = option
        self.web = WebHdfs()

    @cached_property
    def hadoop(self) -> list[str]:
        """The `hadoop` command."""
        if given := self._option("hadoop_bin"):
            return combine_cmds(given)
        homes = filter(None, map(os.environ.get, ("HADOOP_HOME", "HADOOP_PREFIX", "HADOOP_COMMON_HOME")))
        for program in (*(f"{home}/bin/hadoop" for home in homes), "hadoop"):
            if found := shutil.which(program):
                return [found]
        raise UserError("cannot find the hadoop command; put it on the PATH, set HADOOP_HOME or give --hadoop-bin")

    def sizes(self, pattern: str) -> dict[str, int]:
        for glob in dict.fromkeys([escaped(pattern), pattern]):
            if listed := self._list("-R", glob):
                return {entry["uri"]: int(entry["size"]) for entry in listed if entry["kind"] == "-"}
        return {}

    def reader(self, uri: str, size: int) -> RangedFile:
        return _HdfsFile(self, uri, size)

    def check_output(self, path: str) -> None:
        if _GLOB_CHARACTER.search(path):
            raise UserError(f"Hadoop would take {path} for a glob; name the output without * ? [ ] {{ }} or \\")
        for entry in self._list("-d", path):
            if path.endswith("/"):
                raise UserError(f"{path} exists already; with a trailing slash, -o names a new folder")
            if entry["kind"] == "d":
                raise UserError(f"{path} is a folder; give -o the name of a file")
        parent = path.rstrip("/").rpartition("/")[0] + "/"
        if self._call("-test", "-w", parent).returncode:
            raise UserError(f"cannot write {path}: {parent} does not exist, or you may not write there")

    def make_private_folder(self, folder: str) -> None:
        self._must("-D", "fs.permissions.umask-mode=077", "-mkdir", "-p", folder)

    def put(self, path: Path, uri: str) -> None:
        # Hadoop copies to another name and then renames, so a failed copy leaves the old file as it was.
        self._must("-put", "-f", path.as_uri(), uri)

    def get_parts(self, folder: str, file: BinaryIO) -> None:
        self._must("-cat", f"{escaped(folder)}/part-*", stdout=file)

    def remove(self, folder: str) -> None:
        self._must("-rm", "-r", "-f", "-skipTrash", escaped(folder))

    def _list(self, switch: str, glob: str) -> list[re.Match[str]]:
        listing = self._call("-ls", switch, glob)
        if listing.returncode and b"No such file or directory" not in listing.stderr:
            raise _failure(listing.stderr)
        return list(_LISTED.finditer(os.fsdecode(listing.stdout)))

    def _must(self, *arguments: str, stdout: IO[bytes] | int = subprocess.PIPE) -> None:
        finished = self._call(*arguments, stdout=stdout)
        if finished.returncode:
            raise _failure(finished.stderr)

    def _call(self, *arguments: str, stdout: IO[bytes] | int = subprocess.PIPE) -> subprocess.CompletedProcess[bytes]:
        command = [*self.hadoop, "fs", *arguments]
        return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE, check=False)


def _failure(stderr: bytes) -> StorageError:
    """Hadoop's own complaint, which follows its log lines and may end in a Java stack."""
    lines = [line for line in stderr.decode(errors="replace").splitlines() if line[:1].strip()]
    complaints = [line for line in lines if not line[0].isdigit()] or lines or ["failed"]
    return StorageError(f"hadoop fs {complaints[-1]}")


class _HdfsFile(RangedFile):
    """Read by WebHDFS where that answers. Elsewhere `hadoop fs -cat`, which cannot seek, fills a copy as needed."""

    def __init__(self, storage: Hdfs, uri: str, size: int) -> None:
        super().__init__(size)
        self._storage, self._uri = storage, uri
        self._opened = ExitStack()

    def fetch(self, start: int, stop: int) -> bytes:
        data = self._storage.web.read(self._uri, start, stop)
        if data is not None:
            return data
        cat, copy, complaints = self._copying
        while (length := copy.seek(0, os.SEEK_END)) < stop:
            if not copy.write(cat.stdout.read(min(stop - length, 1 << 20))):
                cat.wait()
                complaints.seek(0)
                raise _failure(complaints.read())
        copy.seek(start)
        return copy.read(stop - start)

    @cached_property
    def _copying(self) -> tuple[Any, IO[bytes], IO[bytes]]:
        copy, complaints = (self._opened.enter_context(tempfile.TemporaryFile()) for _ in range(2))  # noqa: SIM115
        command = [*self._storage.hadoop, "fs", "-cat", escaped(self._uri)]
        cat = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=complaints)
        self._opened.enter_context(cat)
        self._opened.callback(cat.kill)
        return cat, copy, complaints

    def close(self) -> None:
        self._opened.close()
        super().close()
