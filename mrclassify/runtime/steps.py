"""Running a step's mapper or reducer over a task's records, under every runner."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.runtime.stage import Stage
from mrclassify.runtime.task import CENSUS, FAULT, NOTES, WATCHED
from mrclassify.summaries.merging import Pile, merged_under
from mrclassify.table.census import Census


def run_mapper(stage: Stage, records: Iterable[Record]) -> Iterator[Record]:
    censuses: list[Census] = []
    faults: list[Record] = []
    watched: Pile[Any] = Pile()

    def blocks() -> Iterator[Block]:
        for key, value in records:
            if key == CENSUS:
                censuses.append(value)
            elif key == FAULT:
                faults.append((key, value))
            else:
                if stage.watch:
                    watched.add(stage.watch(value, watched.merged))
                yield value

    yield from _formatted(stage, 0, stage.job.steps()[0]["mapper"](None, blocks()))
    yield from faults
    if watched:
        yield from ((WATCHED, piece) for piece in watched.total().records())
    if censuses:
        yield CENSUS, Census.merge(censuses)


def run_reducer(stage: Stage, step: int, records: Iterable[Record]) -> Iterator[Record]:
    reducer = stage.reducers[step]
    for key, group in groupby(records, itemgetter(0)):
        if key in NOTES:
            yield from merged_under(WATCHED, group)  # so that the launcher fetches one sample, not each mapper's
        else:
            yield from _formatted(stage, step + 1, reducer(key, map(itemgetter(1), group)))


def _formatted(stage: Stage, reducers_run: int, records: Iterator[Record]) -> Iterator[Record]:
    """The last tasks format the predictions, so that this work is shared out too."""
    return stage.writer.formatted(records) if stage.writer and reducers_run == len(stage.reducers) else records
