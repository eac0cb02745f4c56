"""Byte ranges of a file through `hadoop fs -cat`, on any file system that Hadoop knows and with its credentials.

`-cat` takes no offset. But a file in a Hadoop archive is only an offset and a length in another file, to which Hadoop
seeks. So a small local index describes the range as an archive, and a viewfs mount table joins the index to the file.
"""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

from mrclassify.storage.faults import StorageError, shrank
from mrclassify.storage.ranged import LEAST_FETCH
from mrclassify.storage.remote import naming_full_tmpdir, split_uri

_MOUNT = "fs.viewfs.mounttable.mrclassify.link./range.har"


class CatReader:
    """Keeps what it has read in a sparse local copy, since each jump within the file costs a JVM.

    `whole_file` is the argument by which `-cat` finds the file.
    """

    def __init__(self, hadoop: Sequence[str], uri: str, whole_file: str, size: int) -> None:
        self._hadoop, self._uri, self._whole_file, self._size = hadoop, uri, whole_file, size
        self._copy = tempfile.TemporaryFile()  # noqa: SIM115
        self._runs: list[range] = []  # the parts of the copy that are filled; a running `-cat` adds to the last
        self._running = ExitStack()
        self._cat: subprocess.Popen[bytes] | None = None
        self._longest_gap = LEAST_FETCH // 4  # which is read through, rather than jumped

    def read(self, start: int, stop: int) -> bytes:
        if not any(run.start <= start and stop <= run.stop for run in self._runs):
            if not self._cat or not self._runs[-1].start <= start <= self._runs[-1].stop + self._longest_gap:
                self._start([range(start, self._size)])
                self._runs.append(range(start, start))
                self._longest_gap *= 4  # so that going to and fro between the columns of a row group takes few jumps
            self._copy_up_to(stop)
        self._copy.seek(start)
        return self._copy.read(stop - start)

    def prefetch(self, ranges: Sequence[range]) -> None:
        """Fetch several ranges with one JVM."""
        self._start(ranges)
        for wanted in ranges:
            self._runs.append(range(wanted.start, wanted.start))
            self._copy_up_to(wanted.stop)
        self._cat = None

    def close(self) -> None:
        self._running.close()
        self._copy.close()

    def _start(self, ranges: Sequence[range]) -> None:
        self._running.close()
        with naming_full_tmpdir():
            folder = Path(self._running.enter_context(tempfile.TemporaryDirectory(prefix="mrclassify-")))
            whole = ranges == [range(self._size)]
            arguments = ["-cat", self._whole_file] if whole else _range_arguments(self._uri, ranges, folder)
        self._log = folder / "log"
        with self._log.open("xb") as log:
            command = [*self._hadoop, "fs", *arguments]
            self._cat = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log)
        self._running.enter_context(self._cat)
        self._running.callback(self._cat.kill)

    def _copy_up_to(self, stop: int) -> None:
        assert self._cat and self._cat.stdout
        while (run := self._runs[-1]).stop < stop:
            data = self._cat.stdout.read(min(stop - run.stop, 1 << 20))
            if not data:
                if self._cat.wait():
                    raise StorageError(f"cannot read {self._uri}: {complaint(self._log.read_bytes())}")
                raise shrank(self._uri)
            with naming_full_tmpdir():
                self._copy.seek(run.stop)
                self._copy.write(data)
            self._runs[-1] = range(run.start, run.stop + len(data))


def complaint(stderr: bytes) -> str:
    """Hadoop's own complaint, which follows its log lines and Java's warnings, and may end in a Java stack."""
    lines = [line for line in stderr.decode(errors="replace").splitlines() if line[:1].strip()]
    complaints = (
        [line for line in lines if not (line[0].isdigit() or line.startswith("WARNING: "))] or lines or ["failed"]
    )
    return f"hadoop fs {complaints[-1]}"


def _range_arguments(uri: str, ranges: Sequence[range], folder: Path) -> list[str]:
    """The arguments by which `hadoop fs` prints ranges of a file. They refer to an index that is left in `folder`."""
    members = (f"%2F{number} file part-0 {part.start} {len(part)}\n" for number, part in enumerate(ranges))
    index = "".join(["%2F dir none 0 0\n", *members])
    (folder / "_index").write_text(index)
    (folder / "_masterindex").write_text(f"2\n0 {2**31 - 1} 0 {len(index)}\n")  # the version; all hashes, all lines
    root, path = split_uri(uri)
    links = {name: (folder / name).as_uri() for name in ("_index", "_masterindex")}
    links["part-0"] = root + quote(os.fsencode(path))
    settings = [word for name, target in links.items() for word in ("-D", f"{_MOUNT}/{name}={target}")]
    if user := os.environ.get("HADOOP_USER_NAME"):
        # viewfs fails for a user with no group on this machine. The cluster looks up the true groups for itself.
        settings += ["-D", f"hadoop.user.group.static.mapping.overrides={user}=nogroup"]
    return [*settings, "-cat", *(f"har://viewfs-mrclassify/range.har/{n}" for n in range(len(ranges)))]
