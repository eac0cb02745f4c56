"""Tuning for the Naive Bayes commands: choose pairs on a sample, count them in one more job, and fit the weights."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from mrjob.step import MRStep

from mrclassify.bayes.excerpts import Excerpt
from mrclassify.bayes.model import Model
from mrclassify.bayes.pairs import Pair, PairCounts
from mrclassify.bayes.tables import Categories
from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.mappers.nb_pairs import count_pairs, pair_key
from mrclassify.runtime.protocol import RecordProtocol
from mrclassify.runtime.runner import Runner
from mrclassify.runtime.stage import Held, Stage, StageJob
from mrclassify.summaries.merging import merge_all
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema
from mrclassify.tuning.bayes import BayesTuner
from mrclassify.tuning.samples import Samples


@dataclass
class NBCountPairs(StageJob):
    """Count how often the levels of each chosen pair come together with each label."""

    TITLE = "counting pairs"
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = RecordProtocol

    schema: Schema
    blanks: list[tuple[int | None, PairCounts]]

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper, reducer=self.reducer)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from count_pairs(blocks, self.schema, self.blanks)

    def reducer(self, pair: str, counts: Iterable[Pair]) -> Iterator[Record]:
        yield pair, merge_all(counts)


def tune(
    runner: Runner,
    rows: ReadPlan | Held,
    schema: Schema,
    samples: Samples,
    models: Sequence[tuple[int | None, Model]],
    wholes: Sequence[Categories] = (),
) -> list[Model]:
    """Tune some models, each given with the fold that it was not trained on.

    wholes: the tables of all the folds' categories, if the models have only excerpts.
    """

    def tuners(title: str) -> Iterator[BayesTuner]:  # one at a time, as each holds large arrays
        with runner.reporter.progress(title, len(models)) as show:
            for done, (fold, model) in enumerate(models):
                show(done)
                sample = samples.training(fold)
                yield BayesTuner(_covering(model, sample.rows, wholes), sample)

    chosen, whole = zip(*((tuner.choose_pairs(), tuner.saw_all) for tuner in tuners("choosing pairs")), strict=True)
    pairs = [own.pairs for own in chosen]
    if any(pairs) and not all(whole):
        blanks = [(fold, own.blank()) for (fold, _), own in zip(models, chosen, strict=True)]
        counted = dict(runner.run(Stage(NBCountPairs(schema, blanks), rows)))
        pairs = [[counted[pair_key(number, at)] for at in range(len(own))] for number, own in enumerate(pairs)]
    tunings = [tuner.tuned(own).tuning for tuner, own in zip(tuners("fitting weights"), pairs, strict=True)]
    return [replace(model, tuning=tuning) for (_, model), tuning in zip(models, tunings, strict=True)]


def _covering(model: Model, rows: Block, wholes: Sequence[Categories]) -> Model:
    """Extend a fold's excerpts to some of its training rows."""
    columns = zip(rows.categories, wholes, strict=True)
    tables = (table.covering(*next(columns)) if isinstance(table, Excerpt) else table for table in model.tables)
    return replace(model, tables=tuple(tables))
