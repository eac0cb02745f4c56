"""The nb-evaluate command: count each fold once, then judge each fold's rows by the other folds' model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

from mrjob.step import MRStep

from mrclassify import options
from mrclassify.bayes.model import Model
from mrclassify.bayes.tables import Categories
from mrclassify.bayes.words import Words, joined_shards
from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.decision import Decision
from mrclassify.jobs.deal import Deal
from mrclassify.jobs.evaluating import EVALUATING, Evaluating
from mrclassify.jobs.nb_predict import describe_unseen
from mrclassify.jobs.nb_train import NBCount, by_attribute, gathered
from mrclassify.jobs.nb_tuning import tune
from mrclassify.mappers.audit import audit
from mrclassify.mappers.nb_count import CLASSES, count
from mrclassify.mappers.nb_judge import Tunings, judge
from mrclassify.reducers.nb_folds import tabulate_folds
from mrclassify.report.tuning import Chosen
from mrclassify.runtime.protocol import RecordProtocol
from mrclassify.runtime.stage import Held, Result, Stage, StageJob
from mrclassify.table.describe import smoothing_warnings
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema


@dataclass
class NBCountFolds(StageJob):
    """Count each fold, and make each attribute's table for each fold from the other folds' counts."""

    TITLE = "counting"
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = RecordProtocol

    schema: Schema
    numeric_model: str
    min_count: int = 1
    tuned: bool = False

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper, reducer=self.reducer)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from count(blocks, self.schema, self.numeric_model)

    def reducer(self, attribute: str, counts_by_fold: Iterable[tuple[int, Any]]) -> Iterator[Record]:
        yield from tabulate_folds(
            attribute, counts_by_fold, self.schema.feature_names, self.min_count, self.schema.unit, self.tuned
        )


@dataclass
class NBJudge(StageJob):
    """Score labelled rows under each alpha, and emit confusion counts and score histograms."""

    TITLE = "judging"
    OUTPUT_PROTOCOL = RecordProtocol

    models: dict[int | None, Model]  # for each fold, or under None for a test table
    alphas: list[float]
    decision: Decision
    tunings: Tunings

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from judge(blocks, self.models, self.alphas, self.decision, self.tunings)


def _models_of_folds(result: Result, names: tuple[str, ...]) -> tuple[dict[int | None, Model], list[Categories]]:
    """Gather each fold's model and, for tuning, the whole table of each categorical attribute."""
    tables: dict[int | None, list[Any]] = defaultdict(list)
    for place, pairs in by_attribute(result):
        parts = defaultdict(list)
        for fold, table in pairs:
            parts[fold].append(table)
        for fold, own in parts.items():
            tables[fold].append(joined_shards(names[place], own) if isinstance(own[0], Words) else own[0])
    models = {fold: Model(names, sizes.counts, tuple(tables[fold]), 1.0) for fold, sizes in result.values(CLASSES)}
    return models, tables[None]


class NBEvaluate(Evaluating):
    """Measure how well Naive Bayes does, under one alpha or several, by cross-validation or on a test table.

    example: mrclassify nb-evaluate train.csv --target species --alpha 0.1,1,10
    """

    COMMAND = "nb-evaluate"
    ARGUMENTS = "TRAIN..."
    OPTIONS = (
        options.ALPHAS,
        options.NUMERIC_MODEL,
        options.MIN_COUNT,
        options.CLASS_WEIGHTS,
        options.TUNE,
        *EVALUATING,
    )
    STAGES = (Deal, NBCountFolds, NBJudge)

    def launch(self) -> dict[str, Any]:
        table = self.plan_training()
        numeric_model = self.options.numeric_model or "bins"
        result = self._test(table, numeric_model) if self.options.test else self._cross_validate(table, numeric_model)
        for warning in smoothing_warnings(self.schema, self.classes, self.options.alpha):
            self.runner.reporter.warn(warning)
        return self.report("alpha", self.options.alpha, result)

    def _test(self, table: ReadPlan, numeric_model: str) -> Result:
        min_count, is_tuned = self.options.min_count or 1, self.options.tune
        watch = partial(audit, fingerprinted=True, tuned_folds=int(is_tuned))

        def counting(table: ReadPlan) -> Result:
            job = NBCount(table.schema, numeric_model, min_count)
            return self.runner.run(Stage(job, table, read_again=is_tuned, watch=watch))

        table, result = self.runner.first_pass(table, counting)
        self.note_training(table, result)
        trained = gathered(table, result, numeric_model, 1.0, min_count)
        judging = self._judging(table, {None: trained.model})
        _, result = self.read_test(table, lambda test: self.runner.run(Stage(judging, test)))
        describe_unseen(self.runner, table.schema, trained.model, result)
        return result

    def _cross_validate(self, table: ReadPlan, numeric_model: str) -> Result:
        def counting(dealt: Held, schema: Schema) -> Stage:
            return Stage(NBCountFolds(schema, numeric_model, self.options.min_count or 1, self.options.tune), dealt)

        table, dealt, result = self.deal(table, counting, self.options.tune)
        models, wholes = _models_of_folds(result, tuple(table.schema.feature_names))
        self.check_folds(len(models))
        return self.runner.run(Stage(self._judging(dealt, models, wholes), dealt))

    def _judging(
        self, training: ReadPlan | Held, models: dict[int | None, Model], wholes: Sequence[Categories] = ()
    ) -> NBJudge:
        """Build the judging job, after tuning each model under each alpha if that is wanted."""
        tunings: Tunings = {}
        if self.options.tune:
            keys = list(product(sorted(models, key=lambda fold: fold or 0), dict.fromkeys(self.options.alpha)))
            plain = [(fold, replace(models[fold], alpha=alpha)) for fold, alpha in keys]
            found = tune(self.runner, training, self.schema, self.audit.to_tune, plain, wholes)
            tuned = dict(zip(keys, found, strict=True))
            self.tuned = [Chosen.of_model(model, fold) for (fold, _), model in tuned.items()]
            tunings = {key: model.tuning for key, model in tuned.items()}
        models = {fold: replace(model, class_weights=self.class_weights) for fold, model in models.items()}
        return NBJudge(models, self.options.alpha, self.decision, tunings)


if __name__ == "__main__":
    NBEvaluate.run()
