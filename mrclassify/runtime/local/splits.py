"""Sharing a table's files out among local workers, with no copying."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import count
from typing import Any, BinaryIO, cast

from mrclassify import limits
from mrclassify.codec import Record
from mrclassify.frozen import frozen
from mrclassify.runtime.task import read_row_groups, read_text
from mrclassify.storage.faults import checking_sizes, shrank
from mrclassify.storage.source import decompressed
from mrclassify.table.formats.base import InputFile
from mrclassify.table.read_plan import ReadPlan

COMPRESSION = 5  # about how many bytes of text a byte of gzip or Parquet stands for
STRIPE_BYTES = 8 << 20
LOOK_BACK_BYTES = 1 << 17

Advance = Callable[[float], None]


def weight(file: InputFile) -> int:
    return file.size * (COMPRESSION if file.compressed or not file.by_lines else 1)


@frozen
class Split:
    """The part of a file between two fractions of its length."""

    table: ReadPlan
    number: int
    start: float = 0
    stop: float = 1
    stripe: tuple[int, int] = (0, 1)  # of a compressed file, take every nth run of lines: (which, n)

    def records(self, advance: Advance) -> Iterator[Record]:
        """Read it, telling `advance` how much of the file's weight is done."""
        file = self.table.files[self.number]
        with checking_sizes([file]):
            yield from self._read(file, advance)

    def _read(self, file: InputFile, advance: Advance) -> Iterator[Record]:
        if not file.by_lines:
            groups = range(round(self.start * len(file.row_groups)), round(self.stop * len(file.row_groups)))
            yield from read_row_groups(self.table, self.number, file.uri, groups)
            advance(weight(file) * (self.stop - self.start))
            return
        with open(file.uri, "rb") as raw:
            start, stop = (_line_start(raw, round(at * file.size)) for at in (self.start, self.stop))
            raw.seek(start)
            which, stripes = self.stripe
            window = _Window(raw, stop - start, lambda size: advance(size * weight(file) / file.size / stripes))
            with closing(decompressed(cast(BinaryIO, window), file.uri)) as stream:
                for offset, part in _stripes(stream, which, stripes) if stripes > 1 else [(start, stream)]:
                    yield from read_text(self.table, self.number, part, offset)
            if window.ended_early:  # it may have grown again since, as when a program writes it afresh
                raise shrank(file.name)


def share_out(table: ReadPlan, workers: int) -> list[list[Split]]:
    """Equal shares. Each is a stretch of the table, so the first fault in it is the lowest worker's."""
    total = sum(map(weight, table.files))
    shares: list[list[Split]] = [[] for _ in range(workers)]
    # A compressed file has no byte ranges. Every worker unpacks a big one, and parses only its own stripes.
    striped = {n for n, file in enumerate(table.files) if file.compressed and weight(file) > total / workers / 4}
    share = (total - sum(weight(table.files[number]) for number in striped)) / workers
    done = 0
    for number, file in enumerate(table.files):
        size = weight(file)
        if number in striped:
            for worker in range(workers):
                shares[worker].append(Split(table, number, stripe=(worker, workers)))
            continue
        if file.compressed:
            shares[min(int((done + size / 2) / share), workers - 1)].append(Split(table, number))
        else:
            cuts = [0, *(min(max((share * worker - done) / size, 0), 1) for worker in range(1, workers)), 1]
            for worker in range(workers):
                if cuts[worker] < cuts[worker + 1]:
                    shares[worker].append(Split(table, number, cuts[worker], cuts[worker + 1]))
        done += size
    return shares


def balanced(sizes: Sequence[int], workers: int) -> list[list[int]]:
    """The places of these sizes, in groups of about equal total."""
    groups: list[list[int]] = [[] for _ in range(workers)]
    totals = [0] * workers
    for place in sorted(range(len(sizes)), key=lambda place: -sizes[place]):
        lightest = totals.index(min(totals))
        groups[lightest].append(place)
        totals[lightest] += sizes[place]
    return [sorted(group) for group in groups]


def _line_start(file: BinaryIO, offset: int) -> int:
    """The first offset, from this one on, where a line starts or the file ends."""
    if offset == 0:
        return 0
    file.seek(offset - 1)
    file.readline(2 * limits.LINE_BYTES)  # the reader of a longer line refuses it
    return file.tell()


def _stripes(stream: BinaryIO, which: int, stripes: int) -> Iterator[tuple[int, BinaryIO]]:
    offset, rest = 0, b""
    for turn in count():
        chunk = stream.read(STRIPE_BYTES)
        if not chunk and not rest:
            return
        end = chunk.rfind(b"\n") + 1
        if not end and chunk and len(rest) <= limits.LINE_BYTES:
            rest += chunk
            continue
        if turn % stripes == which:
            yield offset, io.BytesIO(b"".join([rest, memoryview(chunk)[:end]]))
        offset, rest = offset + len(rest) + end, chunk[end:]


class _Window(io.RawIOBase):
    """The next so many bytes of a file."""

    def __init__(self, file: BinaryIO, size: int, advance: Advance) -> None:
        self.file, self.left, self.advance = file, size, advance
        self.ended_early = False

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        wanted = self.left if size < 0 else min(size, self.left)
        if LOOK_BACK_BYTES < wanted < self.left:  # stop at a line end, which spares the reader a copy
            tail = os.pread(self.file.fileno(), LOOK_BACK_BYTES, self.file.tell() + wanted - LOOK_BACK_BYTES)
            wanted -= len(tail.rpartition(b"\n")[2])
        data = self.file.read(wanted)
        self.ended_early |= len(data) < wanted
        self.left -= len(data)
        self.advance(len(data))
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
