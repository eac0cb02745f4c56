"""The job that deals a table's rows into folds, for both evaluating commands."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mrjob.step import MRStep

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.mappers.deal import deal
from mrclassify.reducers.deal import finish_deal
from mrclassify.runtime.protocol import RecordProtocol
from mrclassify.runtime.stage import StageJob


@dataclass
class Deal(StageJob):
    """Send all copies of a row to one reducer, which deals them round the folds."""

    TITLE = "dealing folds"
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = RecordProtocol

    folds: int
    buckets: int

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper, reducer=self.reducer)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from deal(blocks, self.folds, self.buckets)

    def reducer(self, bucket: str, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from finish_deal(bucket, blocks, self.folds)


class DealGroups(Deal):
    """With --group a row's fold follows from its group alone, so nothing is shuffled."""

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper)]
