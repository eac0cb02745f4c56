"""The nb-predict command: a job of mappers alone, each of which has the model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
from mrjob.step import MRStep

from mrclassify import model_file, options
from mrclassify.bayes.model import Model
from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.decision import Decision
from mrclassify.jobs.predicting import PREDICTING, Predicting
from mrclassify.mappers.nb_score import check, score
from mrclassify.runtime.protocol import RecordProtocol
from mrclassify.runtime.runner import Runner
from mrclassify.runtime.stage import Result, Stage, StageJob
from mrclassify.summaries.unseen import UNSEEN, Unseen
from mrclassify.table.infer.given import check_agrees
from mrclassify.table.planning import check_ids
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema


@dataclass
class NBScore(StageJob):
    """Emit each block's predictions, keyed by its place in the input."""

    TITLE = "scoring"
    OUTPUT_PROTOCOL = RecordProtocol

    model: Model
    explain: bool
    dates: tuple[int, ...]  # the attributes that an explanation shows as dates
    decision: Decision

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from score(blocks, self.model, self.explain, self.dates, self.decision)


@dataclass
class NBCheck(StageJob):
    """Read the rows without scoring them. Tasks write part files in place, so any fault must be found first."""

    TITLE = "checking"
    OUTPUT_PROTOCOL = RecordProtocol

    model: Model

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from check(blocks, self.model)


def describe_unseen(runner: Runner, schema: Schema, model: Model, result: Result) -> None:
    """Report the categories that the scoring or judging tasks met, and training did not."""
    if unseen := Unseen.merge(list(result.values(UNSEEN))):
        runner.reporter.describe_unseen(schema, unseen, result.census.rows, list(model.vocabularies.values()))


class NBPredict(Predicting):
    """Score rows with a Naive Bayes model.

    example: mrclassify nb-predict new.csv --model model.json -o predictions.csv
    """

    COMMAND = "nb-predict"
    ARGUMENTS = "ROWS... --model MODEL"
    OPTIONS = (options.MODEL, *PREDICTING)
    STAGES = (NBScore,)

    def launch(self) -> pa.Table | None:
        self.files.sources([self.require("model", "--model MODEL")])
        trained = model_file.load(*self.files.read_model(self.options.model))
        model, decision = trained.model, self.decide(trained.model.classes)
        check_agrees(self.table_options, trained.schema)
        table = self.plan_queries(self.options.args, trained.schema)
        check_ids(self.table_options, table)

        def scoring(table: ReadPlan) -> Stage:
            job = NBScore(model, self.options.explain, table.schema.dates, decision)
            return Stage(job, table, writer=self.writer(model.labels, table))

        def checking(table: ReadPlan) -> Stage:
            return Stage(NBCheck(model), table, read_again=True)

        first = checking if self.files.into_folder else scoring
        table, result = self.runner.first_pass(table, lambda table: self.runner.run(first(table)))
        describe_unseen(self.runner, trained.schema, model, result)
        self.check_ranges(trained.schema, table)
        if self.files.into_folder:
            self.runner.publish(scoring(table), self.options.output)
            return None
        return self.deliver(self.writer(model.labels, table), result)


if __name__ == "__main__":
    NBPredict.run()
