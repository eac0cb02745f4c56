"""The join by regions: one job stores the rows as shards, and another takes each query to the shards that it needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
from mrjob.step import MRStep

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.evaluation.row_sample import RowSample
from mrclassify.jobs.knn_stages import Vote
from mrclassify.knn.atlas import MOST_VISITED, Atlas
from mrclassify.knn.boxes import RUN
from mrclassify.knn.plan import Plan, rows_that_fit
from mrclassify.knn.regions import Regions
from mrclassify.mappers.knn_regions import SAMPLE, place, sample
from mrclassify.mappers.knn_visits import set_out
from mrclassify.reducers.knn_store import SHARD, Layout, Written, store
from mrclassify.reducers.knn_visit import gather, visit
from mrclassify.runtime.protocol import RecordProtocol
from mrclassify.runtime.runner import Runner
from mrclassify.runtime.stage import Held, Stage, StageJob
from mrclassify.stored.shards import Folder, StoredFile
from mrclassify.summaries.merging import merge_all
from mrclassify.summaries.survey import Survey
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema

FILL = 0.85  # of the rows that fit in memory, as regions come out a little uneven
SAMPLED_PER_REGION = 256
ENOUGH_PER_REGION = 64
MOST_SAMPLED = 200_000
ROWS_PER_BOX = 100  # at least, where a shard has more than one run of boxes
BOX_CELLS = 1 << 21  # every task gets all the boxes
PROBED_REGIONS = 8


@dataclass
class KNNSample(StageJob):
    """Sample the training rows, to cut regions from."""

    TITLE = "sampling"
    OUTPUT_PROTOCOL = RecordProtocol

    size: int

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from sample(blocks, self.size)


@dataclass
class KNNStore(StageJob):
    """Each region's rows meet in a reducer, which writes them as a shard."""

    TITLE = "storing"
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = RecordProtocol

    plan: Plan
    regions: Regions
    layout: Layout

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper, reducer=self.reducer)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from place(blocks, self.regions, self.plan)

    def reducer(self, region: str, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from store(region, blocks, self.plan, self.layout)


@dataclass
class KNNVisit(StageJob):
    """Each query searches its own region's shard, and then those within its reach. A third step merges, and votes."""

    TITLE = "searching"
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = RecordProtocol

    plan: Plan
    atlas: Atlas
    folder: Folder
    shards: list[StoredFile]
    workers: int  # for each fold
    vote: Vote

    def steps(self) -> list[MRStep]:
        home = MRStep(mapper=self.mapper, reducer=self.reducer_home)
        return [home, MRStep(reducer=self.reducer_away), MRStep(reducer=self.reducer_vote)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from set_out(blocks, self.atlas, self.plan, self.workers)

    def reducer_home(self, shard: str, queries: Iterable[Any]) -> Iterator[Record]:
        yield from visit(shard, queries, self.plan, self.folder, self.shards, self.atlas, self.workers)

    def reducer_away(self, shard: str, queries: Iterable[Any]) -> Iterator[Record]:
        yield from visit(shard, queries, self.plan, self.folder, self.shards)

    def reducer_vote(self, piece: str, answers: Iterable[Any]) -> Iterator[Record]:
        yield from self.vote(piece, [gather(answers)])


class KNNVisitAll(KNNVisit):
    """Where few shards could be skipped, each query goes to all of them at once."""

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper, reducer=self.reducer_away), MRStep(reducer=self.reducer_vote)]


def store_rows(
    runner: Runner,
    rows: ReadPlan | Held,
    schema: Schema,
    survey: Survey,
    sampled: RowSample | None,
    plan: Plan,
    folder: Folder,
) -> tuple[Atlas, list[StoredFile]]:
    """Cut the rows into regions, and have tasks write them to the folder. sampled: a sample, if one is at hand."""
    most_rows = max(rows_that_fit(survey, plan.named), plan.shard_rows)
    count = 1 if survey.rows <= plan.shard_rows else ceil(survey.rows / min(plan.shard_rows, FILL * most_rows))
    regions = Regions(np.empty((count - 1, 0), np.float32), np.zeros(count - 1, np.float32))
    space = next(iter(plan.spaces.values()))
    if count > 1 and (schema.numeric or schema.categorical):
        if sampled is None or (sampled.is_full and len(sampled.rows) < ENOUGH_PER_REGION * count):
            sampling = Stage(KNNSample(min(SAMPLED_PER_REGION * count, MOST_SAMPLED)), rows)
            sampled = merge_all(runner.run(sampling).values(SAMPLE))
        regions = Regions.of(sampled.rows, space, count)
    cells = count * len(plan.spaces) * max(regions.normals.shape[1], 1)
    boxes = (
        min(max(BOX_CELLS // cells, 1), max(survey.rows // count // ROWS_PER_BOX, RUN)) if regions.normals.size else 1
    )
    layout = Layout(folder, most_rows, boxes, ceil(count / PROBED_REGIONS) if regions.normals.size else 0)
    result = runner.run(Stage(KNNStore(plan, regions, layout), rows, keys=count))
    shards: list[Written] = sorted(result.values(SHARD), key=lambda shard: (shard.region, shard.part))

    homes = np.minimum(np.searchsorted([shard.region for shard in shards], np.arange(count)), len(shards) - 1)
    atlas = Atlas(regions, homes, {fold: [shard.boxes[fold] for shard in shards] for fold in plan.spaces})
    visits = possible = 0
    for home, shard in enumerate(shards):
        if shard.probe:
            queries, reach = shard.probe
            visits += sum(map(len, atlas.visits(queries, reach, space, home).values()))
            possible += len(queries) * (len(shards) - 1)
    return replace(atlas, skips=visits < MOST_VISITED * possible), [shard.file for shard in shards]


def visiting(
    runner: Runner,
    queries: ReadPlan | Held,
    plan: Plan,
    atlas: Atlas,
    folder: Folder,
    shards: list[StoredFile],
    vote: Vote,
) -> Stage:
    """Build the stage that searches stored shards, and votes."""
    job = KNNVisit if atlas.skips else KNNVisitAll
    return Stage(job(plan, atlas, folder, shards, ceil(runner.workers / len(plan.spaces)), vote), queries)
