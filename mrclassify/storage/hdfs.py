"""HDFS, and any other file system that Hadoop knows, through `hadoop fs`. Each call starts a JVM, so they are few."""

import os
import posixpath
import re
import shlex
import shutil
import subprocess
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import IO, BinaryIO

from mrclassify.errors import UserError
from mrclassify.storage.faults import StorageError, changed, taken
from mrclassify.storage.finding import HIDDEN, WILDCARD
from mrclassify.storage.hadoop_cat import CatReader, complaint
from mrclassify.storage.logged_tables import MARKERS
from mrclassify.storage.ranged import RangedFile
from mrclassify.storage.remote import Option, RemoteStorage, split_uri, temporary_folder
from mrclassify.storage.source import Source
from mrclassify.storage.tree import parent_of
from mrclassify.storage.webhdfs import WebHdfs

NAMES_PER_CALL = 1000  # a command line has a limited length

_GLOB_CHARACTER = re.compile(r"[*?\[\]{}\\]")
# -rw-r--r--   1 ann staff   1024 2026-01-31 12:00 hdfs:///user/ann/my table.csv
_LISTED = re.compile(r"^(?P<kind>[-d]).*? (?P<size>\d+) \d{4}-\d\d-\d\d \d\d:\d\d (?P<uri>.+)$", re.MULTILINE)


def escaped(uri: str) -> str:
    """The glob that matches this name alone: Hadoop takes every name for a glob."""
    return _GLOB_CHARACTER.sub(r"\\\g<0>", uri)


def draft_beside(folder: str) -> str:
    """A folder of the same name, inside a new hidden one that the caller removes. `Hdfs.move` needs such a draft.

    It lies beside the folder, since a rename cannot cross file systems or encryption zones.
    """
    parent, _, name = folder.rstrip("/").rpartition("/")
    return f"{parent}/_mrclassify-{uuid.uuid4().hex[:12]}/{name}"


def exact_glob(pattern: str, sources: Sequence[Source]) -> str | None:
    """A glob by which a job's input is the sources that a pattern found, or None if Hadoop's rules would differ."""
    root, path = split_uri(pattern)
    *folders, last = path.rstrip("/").split("/")
    found = (name for source in sources for name in (*source.folders[source.given :], source.uri.rpartition("/")[2]))
    if re.search(r"[][{}\\]|\*\*", path) or any(name.startswith(HIDDEN) for name in (last, *found)):
        return None
    # Hadoop skips hidden names where a glob ends and below, but not on the way there.
    if any(name != "*" and name.startswith(("*", "?")) for name in folders):
        return None
    if path.endswith("/") and WILDCARD.search(last):  # which matches only folders, but for Hadoop files too
        return None
    return root + "/".join([*("[^_.]*" if name == "*" else name for name in folders), last]) + "/" * path.endswith("/")


class Hdfs(RemoteStorage):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.web = WebHdfs()

    @cached_property
    def hadoop(self) -> list[str]:
        """The `hadoop` command."""
        if given := self.option("hadoop_bin"):
            return shlex.split(given) if isinstance(given, str) else list(given)
        homes = filter(None, map(os.environ.get, ("HADOOP_HOME", "HADOOP_PREFIX", "HADOOP_COMMON_HOME")))
        for program in (*(f"{home}/bin/hadoop" for home in homes), "hadoop"):
            if found := shutil.which(program):
                return [found]
        raise UserError("cannot find the hadoop command; put it on the PATH, set HADOOP_HOME or give --hadoop-bin")

    def sources(self, pattern: str, alone: bool = True) -> list[Source]:
        root, path = split_uri(pattern)
        plain = posixpath.normpath("/" + path.lstrip("/"))[1:]  # as Hadoop will list it, without "//" or ".."
        return super().sources(root + plain + ("/" if plain and path.endswith("/") else ""), alone)

    def list_candidates(self, root: str, pattern: str) -> dict[str, int]:
        return _sizes(self._list("-R", root + _wider_glob(pattern)))

    def list_markers(self, root: str, folders: Sequence[str]) -> dict[str, int]:
        # Whatever lies past a ** is among the candidates already.
        globs = [root + _wider_glob(folder) + marker for folder in folders if "**" not in folder for marker in MARKERS]
        # Most are absent, so the exit status says nothing.
        return _sizes(_LISTED.finditer(os.fsdecode(self._call("-ls", "-d", *globs).stdout))) if globs else {}

    def canonical_root(self, root: str) -> str:
        return self.web.default_root if root == "hdfs:///" else root

    def reader(self, uri: str, size: int) -> RangedFile:
        return _HdfsFile(self, uri, size)

    def check_output(self, path: str) -> None:
        if _GLOB_CHARACTER.search(path):
            raise UserError(f"Hadoop would take {path} for a glob; name the output without * ? [ ] {{ }} or \\")
        for entry in self._list("-d", path):
            if path.endswith("/"):
                raise taken(path)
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

    @contextmanager
    def writing(self, path: str, replacing: bytes | None = None) -> Iterator[BinaryIO]:
        with super().writing(path, replacing) as file:
            yield file
            self._must("-mkdir", "-p", parent_of(path))  # a task may be the first to write in its folder

    def put_if_unchanged(self, path: Path, uri: str, content: bytes) -> None:
        # HDFS has no conditional write, but it never renames a file over another, and that makes a lock.
        folder, _, name = uri.rpartition("/")
        claim, lock = f"{folder}/.{name}.{uuid.uuid4().hex}", f"{folder}/.{name}.lock"
        self._must("-touchz", claim)
        if self._call("-mv", claim, lock).returncode:
            self.remove(claim)
            raise UserError(f"another update is writing {uri}; run this one again, or if none is, remove {lock}")
        try:
            old = self._call("-cat", uri)
            if old.returncode and self._list("-d", uri):
                raise StorageError(complaint(old.stderr))
            if old.returncode or old.stdout != content:
                raise changed(uri)
            self.put(path, uri)
        finally:
            self.remove(lock)

    @contextmanager
    def filling(self, path: str) -> Iterator[Path]:
        hidden, _, name = (draft := draft_beside(path)).rpartition("/")
        with temporary_folder() as folder:
            (folder / name).mkdir()
            yield folder / name
            try:
                self.put(folder, hidden)
                self.move(draft, path)
            finally:
                self.remove(hidden)

    def move(self, draft: str, folder: str) -> None:
        parent, _, name = folder.rstrip("/").rpartition("/")
        assert draft.endswith(f"/{name}")
        try:
            # Given the folder's own name, Hadoop would move the draft inside any folder that has taken it.
            self._must("-mv", escaped(draft), f"{parent}/")
        except StorageError:
            self.check_output(f"{parent}/{name}/")  # which says best why
            raise

    def move_into(self, uris: Sequence[str], folder: str) -> None:
        self._must("-mkdir", "-p", folder)
        for start in range(0, len(uris), NAMES_PER_CALL):
            self._must("-mv", *map(escaped, uris[start : start + NAMES_PER_CALL]), escaped(folder))

    def get_parts(self, folder: str, file: BinaryIO) -> None:
        self._must("-cat", f"{escaped(folder)}/part-*", stdout=file)

    def remove(self, folder: str) -> None:
        self._must("-rm", "-r", "-f", "-skipTrash", escaped(folder))

    def _list(self, switch: str, glob: str) -> list[re.Match[str]]:
        listing = self._call("-ls", switch, glob)
        if listing.returncode and b"No such file or directory" not in listing.stderr:
            raise StorageError(complaint(listing.stderr))
        return list(_LISTED.finditer(os.fsdecode(listing.stdout)))

    def _must(self, *arguments: str, stdout: IO[bytes] | int = subprocess.PIPE) -> None:
        finished = self._call(*arguments, stdout=stdout)
        if finished.returncode:
            raise StorageError(complaint(finished.stderr))

    def _call(self, *arguments: str, stdout: IO[bytes] | int = subprocess.PIPE) -> subprocess.CompletedProcess[bytes]:
        command = [*self.hadoop, "fs", *arguments]
        return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE, check=False)


def _wider_glob(pattern: str) -> str:
    """A glob by which Hadoop matches all that the pattern does, or a folder above it. Hadoop has no **."""
    names = takewhile(lambda name: name != "**", pattern.split("/"))
    # Brackets and braces may be wildcards or parts of a name, and * covers both.
    return "/".join(re.sub(r"[][{}\\](.*[][{}\\])?", "*", name) for name in names)


def _sizes(entries: Iterable[re.Match[str]]) -> dict[str, int]:
    return {split_uri(entry["uri"])[1] + "/" * (entry["kind"] == "d"): int(entry["size"]) for entry in entries}


class _HdfsFile(RangedFile):
    """Read by WebHDFS where that answers, and elsewhere by `hadoop fs -cat`."""

    def __init__(self, storage: Hdfs, uri: str, size: int) -> None:
        super().__init__(uri, size)
        self._storage = storage
        self._cat: CatReader | None = None

    def fetch(self, start: int, stop: int) -> bytes:
        if not self._cat and (data := self._storage.web.read(self.uri, start, stop)) is not None:
            return data
        self._cat = self._cat or CatReader(self._storage.hadoop, self.uri, escaped(self.uri), self.size)
        return self._cat.read(start, stop)

    def expect(self, ranges: list[range]) -> None:
        super().expect(ranges)
        if self._cat and ranges:
            self._cat.prefetch(ranges)

    def close(self) -> None:
        if self._cat:
            self._cat.close()
        super().close()
