"""Parquet for Hadoop Streaming, which feeds a mapper only lines: each line names row groups for it to read itself."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from mrclassify import codec
from mrclassify.codec import Record
from mrclassify.frozen import frozen
from mrclassify.runtime import task
from mrclassify.runtime.stage import Stage
from mrclassify.storage.inputs import storage_for
from mrclassify.storage.source import is_remote

KEY = "!row-groups"
BYTES_PER_MAPPER = 64 << 20


@frozen
class RowGroups:
    table: int  # a place in `Stage.tables`
    file: int
    start: int
    stop: int

    def records(self, stage: Stage) -> Iterator[Record]:
        table = stage.tables[self.table]
        file = table.files[self.file]
        with storage_for(file.uri).open(file.uri, file.size) if is_remote(file.uri) else nullcontext(file.uri) as at:
            records = task.read_row_groups(table, self.file, at, range(self.start, self.stop))
            yield from task.as_queries(records) if table is stage.queries else records


def shares(stage: Stage, workers: int) -> list[list[RowGroups]]:
    """A stage's row groups, in order, in runs of about equal size: one for each worker, or more for a big table."""
    groups = [
        (side, number, group, file.size / len(file.row_groups))
        for side, table in enumerate(stage.tables)
        for number, file in enumerate(table.files)
        if not file.by_lines
        for group in range(len(file.row_groups))
    ]
    share = min(sum(size for *_, size in groups) / workers, BYTES_PER_MAPPER)
    runs: dict[int, dict[tuple[int, int], list[int]]] = {}
    done = 0.0
    for side, number, group, size in groups:
        runs.setdefault(int((done + size / 2) / share), {}).setdefault((side, number), []).append(group)
        done += size
    return [[RowGroups(*file, taken[0], taken[-1] + 1) for file, taken in run.items()] for run in runs.values()]


def write(runs: list[list[RowGroups]], folder: Path) -> None:
    """A file of one line for each mapper, as a line is never split."""
    folder.mkdir()
    for number, run in enumerate(runs):
        (folder / f"{number:05d}").write_bytes(codec.to_lines(KEY, run))
