"""A task as mrjob and Hadoop Streaming start it: lines on standard input, lines on standard output."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

from mrclassify import codec
from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.errors import UserError
from mrclassify.report.predictions import Lines
from mrclassify.runtime import task
from mrclassify.runtime.stage import Stage

STATUS_SECONDS = 30


@dataclass(frozen=True)
class Orders:
    """All that a task is told, in one shipped file: Hadoop would mangle users' text in arguments."""

    stage: Stage
    shipped_names: tuple[str, ...]  # the files of `stage.shipped`, in the task's working folder

    def shipped(self) -> Block | None:
        return self.stage.shipped and task.read_whole(self.stage.shipped, list(self.shipped_names))


def map_task(orders: Orders, step: int, stdin: BinaryIO, stdout: BinaryIO) -> None:
    stage = orders.stage
    if step > 0:
        shutil.copyfileobj(stdin, stdout)
        return
    uri = os.environ["mapreduce_map_input_file"].removeprefix("file://")
    start = int(os.environ["mapreduce_map_input_start"])
    numbers = [number for table in stage.tables for number, file in enumerate(table.files) if file.uri == uri]

    def records() -> Iterator[Record]:
        yield from task.run_mapper(stage, _input(stage, uri, start, stdin), orders.shipped())

    _write(records(), (*numbers[:1], start), stage.as_text and not stage.reducers, stdin, stdout)


def reduce_task(orders: Orders, step: int, stdin: BinaryIO, stdout: BinaryIO) -> None:
    stage = orders.stage

    def records() -> Iterator[Record]:
        yield from task.run_reducer(stage, step, codec.from_lines(stdin), orders.shipped())

    # A reducer's fault sorts after those of the mappers, which may have caused it.
    _write(records(), (1 << 62, step), stage.as_text and step == len(stage.reducers) - 1, stdin, stdout)


def _input(stage: Stage, uri: str, start: int, stdin: BinaryIO) -> Iterator[Record]:
    uses = [(table, n) for table in stage.tables for n, file in enumerate(table.files) if file.uri == uri]
    if not uses:
        yield from codec.from_lines(stdin)
        return
    with _rereadable(stdin, len(uses)) as streams:
        for (table, number), stream in zip(uses, streams, strict=False):
            if table.files[number].format == "parquet":
                raise NotImplementedError
            records = task.read_text(table, number, stream, start)
            yield from task.as_queries(records) if table is stage.queries else records


@contextmanager
def _rereadable(stream: BinaryIO, times: int) -> Iterator[Iterable[BinaryIO]]:
    """One file may be named twice, as when a table is tested on itself."""
    if times == 1:
        yield [stream]
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield (copy for _ in range(times) if copy.seek(0) == 0)


def _write(records: Iterator[Record], place: tuple[int, ...], as_text: bool, stdin: BinaryIO, stdout: BinaryIO) -> None:
    if as_text:
        stdout.writelines(value.text for _, value in records if isinstance(value, Lines))
        return
    try:
        for key, value in records:
            stdout.write(codec.to_lines(key, value))
    except UserError as error:
        # Hadoop would retry a failed task, and then show the user only an exit code.
        stdout.write(codec.to_lines(task.FAULT, (place, str(error))))
    while stdin.read(1 << 20):  # input left unread would fail the task with a broken pipe
        pass


@contextmanager
def reporting(set_status: Callable[[str], None], title: str) -> Iterator[None]:
    """Tell Hadoop now and then that the task is alive: it ends one that is silent for ten minutes."""
    finished = threading.Event()

    def report() -> None:
        seconds = 0
        while not finished.wait(STATUS_SECONDS):
            seconds += STATUS_SECONDS
            set_status(f"{title}, for {seconds} seconds")

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
