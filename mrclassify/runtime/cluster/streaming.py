"""A task as mrjob and Hadoop Streaming start it: lines on standard input, lines on standard output."""

import os
import shutil
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

from mrjob.compat import jobconf_from_env

from mrclassify import codec
from mrclassify.codec import Record
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.report.writers import Formatted
from mrclassify.runtime import steps, task
from mrclassify.runtime.cluster import manifest
from mrclassify.runtime.stage import Stage
from mrclassify.storage.inputs import storage_for
from mrclassify.summaries.merging import merged_under

REPORTS_PER_TIMEOUT = 20
LAST = 1 << 62
PART = "part"  # the key of the name of a part file that a task wrote

Place = tuple[int, ...]  # sorts faults into input order


@frozen
class Orders:
    """All that a task is told, in one shipped file: Hadoop would mangle users' text in arguments."""

    stage: Stage  # with its files where the tasks find them
    record_folders: tuple[str, ...]  # the inputs that hold records, not a table's text


def map_task(orders: Orders, step: int, stdin: BinaryIO, stdout: BinaryIO) -> None:
    stage = orders.stage
    if step > 0:
        shutil.copyfileobj(stdin, stdout)
        return
    split = _Split(
        orders, jobconf_from_env("mapreduce.map.input.file"), int(jobconf_from_env("mapreduce.map.input.start"))
    )
    with _finishing(stdin, stdout, lambda: split.place, stage.as_text):
        records = steps.run_mapper(stage, split.records(stdin))
        _emit(stage, records, stdout, last=not stage.reducers)


def reduce_task(orders: Orders, step: int, stdin: BinaryIO, stdout: BinaryIO) -> None:
    stage = orders.stage
    # A reducer's fault sorts after those of the mappers, which may have caused it.
    with _finishing(stdin, stdout, lambda: (LAST, step), stage.as_text):
        records = steps.run_reducer(stage, step, stage.job.internal_protocol().read_all(stdin))
        _emit(stage, merged_under(stage.summed, records), stdout, last=step == len(stage.reducers) - 1)


@dataclass
class _Split:
    """One mapper's input: text from a table's file, blocks from an earlier stage, or the names of row groups."""

    orders: Orders
    uri: str
    start: int
    place: Place = (LAST,)  # of what is being read

    def records(self, stdin: BinaryIO) -> Iterator[Record]:
        stage = self.orders.stage
        if spellings(self.uri.rpartition("/")[0], self.orders.record_folders):
            for key, value in codec.from_lines(stdin):
                yield from self._row_groups(value) if key == manifest.KEY else [(key, value)]
            return
        uris = spellings(self.uri, {file.uri for table in stage.tables for file in table.files})
        if len(uris) > 1:
            raise UserError(f"Hadoop cannot tell {' from '.join(uris)}; spell them alike if they are one file")
        if not uris and stdin.read(1):
            raise UserError(f"{self.uri} was not among the inputs when the command began; run it again")
        uses = [
            (side, number)
            for side, table in enumerate(stage.tables)
            for number, file in enumerate(table.files)
            if file.uri in uris
        ]
        with _rereadable(stdin, len(uses)) as streams:
            for (side, number), stream in zip(uses, streams, strict=True):
                self.place, table = (side, number, self.start), stage.tables[side]
                records = task.read_text(table, number, stream, self.start)
                yield from task.as_queries(records) if table is stage.queries else records

    def _row_groups(self, run: list[manifest.RowGroups]) -> Iterator[Record]:
        for groups in run:
            self.place = (groups.table, groups.file, groups.start)
            yield from groups.records(self.orders.stage)


def spellings(reported: str, uris: Iterable[str]) -> list[str]:
    """Those of our URIs that Hadoop may mean by the one it reports.

    It fills in the name node of hdfs:///, and on a node whose locale is not UTF-8 it turns other letters into `?`.
    """
    host, path = _host_and_path(reported)
    paths = {uri: _host_and_path(uri)[1] for uri in sorted(uris) if _host_and_path(uri)[0] in ("", host)}
    exact = [uri for uri, own in paths.items() if own == path]
    return exact or [uri for uri, own in paths.items() if own.encode("ascii", "replace").decode() == path]


def _host_and_path(uri: str) -> tuple[str, str]:
    rest = uri.split(":", 1)[1] if not uri.startswith("/") else uri
    authority, _, path = rest[2:].partition("/") if rest.startswith("//") else ("", "", rest)
    return authority.partition(":")[0].lower(), os.path.normpath(path.strip("/"))


@contextmanager
def _rereadable(stream: BinaryIO, times: int) -> Iterator[Iterable[BinaryIO]]:
    """One file may be named twice, as when a table is tested on itself."""
    if times <= 1:
        yield [stream] * times
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield (copy for _ in range(times) if copy.seek(0) == 0)


def _emit(stage: Stage, records: Iterator[Record], stdout: BinaryIO, last: bool) -> None:
    if last and stage.writer and stage.as_text:
        stage.writer.write(records, stdout)
        return
    if last and stage.parts_folder:
        records = _written_as_part(stage, records)
    protocol = stage.job.output_protocol() if last else stage.job.internal_protocol()
    for key, value in records:
        if lines := protocol.write(key, value):  # an attribute with no cells has no counts
            stdout.writelines([lines, b"\n"])


def _written_as_part(stage: Stage, records: Iterator[Record]) -> Iterator[Record]:
    """Write the predictions, if there are any, to a file. Yields its name, and any faults."""
    assert stage.writer
    faults: list[Record] = []

    def predictions() -> Iterator[Record]:
        for key, value in records:
            if key == task.FAULT:
                faults.append((key, value))
            elif isinstance(value, Formatted) and value.rows:
                yield key, value

    if first := next(rows := predictions(), None):
        name = stage.writer.part_name(int(jobconf_from_env("mapreduce.task.partition")))
        uri = f"{stage.parts_folder}/{uuid.uuid4().hex}/{name}"
        with storage_for(uri).writing(uri) as raw, stage.writer.format.compressing(raw) as file:
            stage.writer.write(chain([first], rows), file)
        yield PART, uri
    yield from faults


@contextmanager
def _finishing(stdin: BinaryIO, stdout: BinaryIO, place: Callable[[], Place], as_text: bool) -> Iterator[None]:
    """Pass a fault in the input on as a record: Hadoop would retry a failed task, and then show only an exit code."""
    try:
        yield
    except UserError as error:
        if as_text:  # no launcher reads this output, so only failing can stop it looking whole
            raise
        stdout.write(codec.to_lines(task.FAULT, (place(), str(error))))
    while stdin.read(1 << 20):  # input left unread would fail the task with a broken pipe
        pass


@contextmanager
def reporting(set_status: Callable[[str], None], title: str) -> Iterator[None]:
    """Tell Hadoop now and then that the task is alive: by default it ends one that is silent for ten minutes."""
    timeout_seconds = int(jobconf_from_env("mapreduce.task.timeout", 0)) / 1000 or 600
    finished, began = threading.Event(), time.monotonic()

    def report() -> None:
        while not finished.wait(timeout_seconds / REPORTS_PER_TIMEOUT):
            set_status(f"{title}, for {time.monotonic() - began:.0f} seconds")

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
