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

from mrclassify.storage.faults import StorageError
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
        self._runs: list[range] = []  # what each `-cat` has put in the copy; the last may still be running
        self._running = ExitStack()

    def read(self, start: int, stop: int) -> bytes:
        if not any(run.start <= start and stop <= run.stop for run in self._runs):
            # The more a reader jumps, as between the columns of a row group, the longer the gaps that are read through.
            longest_gap = LEAST_FETCH * 4 ** len(self._runs) // 4
            with naming_full_tmpdir():
                if not self._runs or not self._runs[-1].start <= start <= self._runs[-1].stop + longest_gap:
                    self._start_at(start)
                self._copy_up_to(stop)
            stop = min(stop, self._runs[-1].stop)
        self._copy.seek(start)
        return self._copy.read(max(stop - start, 0))

    def close(self) -> None:
        self._running.close()
        self._copy.close()

    def _start_at(self, start: int) -> None:
        self._running.close()
        folder = Path(self._running.enter_context(tempfile.TemporaryDirectory(prefix="mrclassify-")))
        arguments = _range_arguments(self._uri, start, self._size, folder) if start else ["-cat", self._whole_file]
        self._log = folder / "log"
        with self._log.open("xb") as log:
            command = [*self._hadoop, "fs", *arguments]
            self._cat = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log)
        self._running.enter_context(self._cat)
        self._running.callback(self._cat.kill)
        self._runs.append(range(start, start))

    def _copy_up_to(self, stop: int) -> None:
        assert self._cat.stdout
        while (run := self._runs[-1]).stop < stop:
            data = self._cat.stdout.read(min(stop - run.stop, 1 << 20))
            if not data:
                if self._cat.wait():
                    raise StorageError(f"cannot read {self._uri}: {complaint(self._log.read_bytes())}")
                return
            self._copy.seek(run.stop)
            self._copy.write(data)
            self._runs[-1] = range(run.start, run.stop + len(data))


def complaint(stderr: bytes) -> str:
    """Hadoop's own complaint, which follows its log lines and may end in a Java stack."""
    lines = [line for line in stderr.decode(errors="replace").splitlines() if line[:1].strip()]
    complaints = [line for line in lines if not line[0].isdigit()] or lines or ["failed"]
    return f"hadoop fs {complaints[-1]}"


def _range_arguments(uri: str, start: int, stop: int, folder: Path) -> list[str]:
    """The arguments by which `hadoop fs` prints a range of a file. They refer to an index that is left in `folder`."""
    index = f"%2F dir none 0 0 range\n%2Frange file part-0 {start} {stop - start}\n"
    (folder / "_index").write_text(index)
    (folder / "_masterindex").write_text(f"2\n0 {2**31 - 1} 0 {len(index)}\n")  # the version; all hashes, all lines
    root, path = split_uri(uri)
    links = {name: (folder / name).as_uri() for name in ("_index", "_masterindex")}
    links["part-0"] = root + quote(os.fsencode(path))
    settings = [word for name, target in links.items() for word in ("-D", f"{_MOUNT}/{name}={target}")]
    return [*settings, "-cat", "har://viewfs-mrclassify/range.har/range"]
