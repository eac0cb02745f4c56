"""The k-NN commands' MRJobs: a survey of each table, then a search. Larger joins are in knn_regions.py."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from mrjob.step import MRStep

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.knn.found import Found
from mrclassify.knn.grid import JoinGrid
from mrclassify.knn.plan import Plan
from mrclassify.knn.vocabulary import WORDS, merge_shard
from mrclassify.mappers.knn_search import search
from mrclassify.mappers.knn_survey import survey
from mrclassify.mappers.knn_tiles import lay_out
from mrclassify.reducers.knn_join import join
from mrclassify.runtime.protocol import RecordProtocol
from mrclassify.runtime.stage import StageJob
from mrclassify.table.schema import Schema

Vote = Callable[..., Iterator[Record]]  # a partial of reducers.knn_vote.predict or of reducers.knn_judge.judge


@dataclass
class KNNSurvey(StageJob):
    """Find a table's size and classes, and the range of each number."""

    TITLE = "reading"
    OUTPUT_PROTOCOL = RecordProtocol

    schema: Schema | None  # given for training rows, of which it also finds each number's mean and deviation

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from survey(blocks, self.schema)


class KNNSurveyVectors(KNNSurvey):
    """Vectors are not scaled, so their exact means, which take as long as a search, can wait until a gap needs them."""

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from survey(blocks, self.schema, moments=False)


@dataclass
class KNNSurveyText(KNNSurvey):
    """Training rows with text have their words counted too. Each reducer merges shards of the vocabulary."""

    INTERNAL_PROTOCOL = RecordProtocol

    min_count: int

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper, reducer=self.reducer)]

    def reducer(self, key: str, parts: Iterable[Any]) -> Iterator[Record]:
        if key.startswith(WORDS):
            place, name, counts = merge_shard(parts, self.min_count)
            parts = ((place, name, piece) for piece in counts.records())
        yield from ((key, part) for part in parts)


@dataclass
class KNNShip(StageJob):
    """Every mapper has all the queries, and finds their nearest among its own rows. Reducers merge those, and vote."""

    TITLE = "searching"
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = RecordProtocol

    plan: Plan
    queries: Block
    vote: Vote

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper, reducer=self.reducer)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from search(blocks, self.queries, self.plan)

    def reducer(self, first_query: str, neighbours: Iterable[Found]) -> Iterator[Record]:
        yield from self.vote(first_query, neighbours, queries=self.queries)


@dataclass
class KNNJoin(StageJob):
    """Rows that fit in one shard meet each group of queries in a reducer, which searches and votes."""

    TITLE = "searching"
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = RecordProtocol

    plan: Plan
    grid: JoinGrid
    both: bool  # every training row is a query too
    vote: Vote

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper, reducer=self.reducer)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from lay_out(blocks, self.grid, self.plan, self.both)

    def reducer(self, group: str, blocks: Iterable[Block]) -> Iterator[Record]:
        for first_query, found in join(group, blocks, self.plan):
            yield from self.vote(first_query, [found])
