"""The default runner: one warm worker a core, reading byte ranges of the input where it lies.

mrjob's own local runner copies all input line by line and starts a dozen interpreters a step. This one
runs the same mappers and reducers, and shuffles by sorting an index of their records.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from threadpoolctl import threadpool_limits

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.runtime import steps, task
from mrclassify.runtime.local.splits import Advance, balanced, share_out, weight
from mrclassify.runtime.local.spool import Spool
from mrclassify.runtime.local.workers import run_all
from mrclassify.runtime.runner import Runner, relocated, result_of
from mrclassify.runtime.stage import Held, Result, Stage
from mrclassify.storage.source import is_remote
from mrclassify.summaries.merging import merged_under
from mrclassify.table.formats.base import InputFile
from mrclassify.table.read_plan import ReadPlan

BYTES_PER_WORKER = 128 << 10  # less than this is not worth a process
MOST_KEPT_BYTES = 2 << 30  # a larger table is parsed again, to spare the temporary disk

Share = list[Callable[[Advance], Iterator[Record]]]  # what one worker reads


class LocalRunner(Runner):
    @cached_property
    def workers(self) -> int:
        usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.option("num_cores") or usable or 1

    @cached_property
    def _parsed(self) -> list[tuple[ReadPlan | Held, Spool]]:
        """The blocks that earlier stages have left."""
        return []

    def run(self, stage: Stage) -> Result:
        return result_of(self._run(stage))

    def hold(self, stage: Stage) -> Held:
        held = Held(str(self.new_path()))
        self._parsed.append((held, self._run(stage)))
        return held

    def splittable(self, table: ReadPlan) -> ReadPlan:
        return super().splittable(fetched(table, self))

    def keep_blocks(self, table: ReadPlan, settled: ReadPlan) -> None:
        self._parsed.extend([(settled, spool) for known, spool in self._parsed if known is table])

    def _run(self, stage: Stage) -> Spool:
        with threadpool_limits(1):  # the workers already fill the cores
            spool = self._map(stage)
            for step in range(len(stage.reducers)):
                shuffled, spool = spool, self._reduce(stage, step, spool)
                shuffled.delete()
        return spool

    def _map(self, stage: Stage) -> Spool:
        size = self._size(stage.rows) + (self._size(stage.queries) if stage.queries else 0)
        workers = self._workers_for(size)
        rows = self._shares(stage.rows, workers)
        queries = self._shares(stage.queries, workers) if stage.queries else [[]] * workers
        keep = stage.read_again and size <= MOST_KEPT_BYTES

        def work(worker: int, path: Path, advance: Advance) -> tuple[Spool, Spool]:
            kept = Spool([])
            records: Iterable[Record] = chain.from_iterable(read(advance) for read in rows[worker])
            if keep:
                records = kept.copying(records, path.with_suffix(".blocks"))
            records = chain(records, *(task.as_queries(read(advance)) for read in queries[worker]))
            return Spool.write(steps.run_mapper(stage, records), path), kept

        with self.reporter.progress(stage.title, size) as show:
            parts = run_all([partial(work, worker, self.new_path()) for worker in range(workers)], show)
        if keep:
            self._parsed.append((stage.rows, Spool.join(kept for _, kept in parts)))
        return Spool.join(output for output, _ in parts)

    def _reduce(self, stage: Stage, step: int, spool: Spool) -> Spool:
        groups = spool.by_key()
        workers = self._workers_for(spool.size)

        def work(places: list[int], path: Path, advance: Advance) -> Spool:
            def reduced() -> Iterator[Record]:
                for group in map(groups.__getitem__, places):
                    # A slow reducer, such as a search, emits about a record for each one that it was sent.
                    sizes = iter([entry.size for entry in group.entries])
                    for record in steps.run_reducer(stage, step, group.records()):
                        yield record
                        advance(next(sizes, 0))
                    advance(sum(sizes))

            return Spool.write(merged_under(stage.summed, reduced()), path)

        shares = filter(None, balanced([group.size for group in groups], workers))
        with self.reporter.progress(f"{stage.title}: reducing", spool.size) as show:
            return Spool.join(run_all([partial(work, places, self.new_path()) for places in shares], show))

    def _workers_for(self, size: int) -> int:
        return self.workers if self.option("num_cores") else max(1, min(self.workers, size // BYTES_PER_WORKER))

    def _blocks_of(self, rows: ReadPlan | Held) -> Spool | None:
        return next((spool for known, spool in self._parsed if known is rows), None)

    def _size(self, rows: ReadPlan | Held) -> int:
        spool = self._blocks_of(rows)
        return (
            sum(map(weight, rows.files)) if spool is None and isinstance(rows, ReadPlan) else spool.size if spool else 0
        )

    def _shares(self, rows: ReadPlan | Held, workers: int) -> list[Share]:
        spool = self._blocks_of(rows)
        if spool is None:
            assert isinstance(rows, ReadPlan)
            for file in rows.files:
                file.prepare(weight(file))
            return [[split.records for split in share] for share in share_out(rows, workers)]
        groups = balanced([entry.size for entry in spool.entries], workers)
        return [[partial(_replay, Spool([spool.entries[place] for place in places]))] for places in groups]

    def read_whole(self, table: ReadPlan) -> Block:
        return task.joined(chain.from_iterable(read(lambda _: None) for read in self._shares(table, 1)[0]))


def _replay(spool: Spool, advance: Advance) -> Iterator[Record]:
    for entry, record in zip(spool.entries, spool.records(), strict=True):
        yield record
        advance(entry.size)


def fetched(table: ReadPlan, runner: Runner) -> ReadPlan:
    """The same table, with its remote files copied to this machine."""

    def copy(file: InputFile) -> str:
        runner.inputs.copy(file, path := runner.new_path(Path(file.uri).suffix))
        return str(path)

    return relocated(table, [copy(file) if is_remote(file.uri) else file.uri for file in table.files])
