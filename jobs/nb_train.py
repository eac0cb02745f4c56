"""The nb-train command: one job, which counts each (label, attribute index, category) and makes the tables."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from mrjob.protocol import JSONProtocol
from mrjob.step import MRStep

from mrclassify import model_file, options, process
from mrclassify.bayes.model import Model
from mrclassify.bayes.tables import Conditional, Summary, table_of
from mrclassify.bayes.tally import Tally
from mrclassify.bayes.words import Words, joined_shards
from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.errors import UserError
from mrclassify.jobs.nb_tuning import tune
from mrclassify.mappers.nb_count import CLASSES, attribute_key, attribute_of, count
from mrclassify.mappers.sample import sample
from mrclassify.model_file import Trained
from mrclassify.reducers.nb_tables import table_cells, tabulate
from mrclassify.report.reporter import ForwardingReporter
from mrclassify.report.tuning import Chosen
from mrclassify.runtime.command import Command
from mrclassify.runtime.command_runner import CommandRunner
from mrclassify.runtime.protocol import RecordProtocol
from mrclassify.runtime.stage import Result, Stage, StageJob
from mrclassify.table.describe import smoothing_warnings, update_warnings
from mrclassify.table.infer.stored import with_evidence
from mrclassify.table.planning import check_ids, plan_training, probe_known
from mrclassify.table.positive import class_weights_for
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema
from mrclassify.table.updating import carried_over, check_same_table, plan_update
from mrclassify.wording import quoted


@dataclass
class NBCount(StageJob):
    """Count each attribute's categories by label, and turn the counts into its conditional probability table."""

    TITLE = "counting"
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = RecordProtocol

    schema: Schema
    numeric_model: str
    min_count: int = 1

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.mapper, reducer=self.reducer)]

    def mapper(self, _: None, blocks: Iterable[Block]) -> Iterator[Record]:
        yield from count(blocks, self.schema, self.numeric_model)

    def reducer(self, attribute: str, counts: Iterable[Summary]) -> Iterator[Record]:
        yield from tabulate(attribute, counts, self.schema.feature_names, self.min_count, self.schema.unit)


def gathered(table: ReadPlan, result: Result, numeric_model: str, alpha: float, min_count: int) -> Trained:
    """Make a model of the counting job's output."""
    schema = with_evidence(table)
    found = dict(_tables(result, schema.feature_names))
    # An attribute with no cells has no counts to send.
    blank = schema.empty_tally(numeric_model)
    pairs = [found.get(place) or (none, table_of(none)) for place, none in enumerate(blank.attributes)]
    classes = next(result.values(CLASSES), [blank.classes])[0]
    tally = Tally(classes, tuple(summary for summary, _ in pairs))
    model = Model(tuple(schema.feature_names), classes, tuple(conditional for _, conditional in pairs), alpha)
    return Trained(schema, numeric_model, tally, model, min_count)


def _tables(result: Result, names: list[str]) -> Iterator[tuple[int, tuple[Summary, Conditional]]]:
    for place, pairs in by_attribute(result):
        summary, table = next(pairs)
        if isinstance(table, Words):
            table = joined_shards(names[place], chain([table], (piece for _, piece in pairs)))
            summary = table.counts
        yield place, (summary, table)


def by_attribute(result: Result) -> Iterator[tuple[int, Iterator[Any]]]:
    """Group what a counting job's reducers emitted by the place of its attribute."""
    records = ((attribute_of(key), value) for key, value in result if key[0].isdigit())
    return ((place, map(itemgetter(1), own)) for place, own in groupby(records, itemgetter(0)))


class NBTrain(Command):
    """Train a Naive Bayes model on a labelled table.

    example: mrclassify nb-train train.csv --target species -o model.json
    """

    COMMAND = "nb-train"
    ARGUMENTS = "TRAIN... -o MODEL"
    OPTIONS = (
        options.ALPHA,
        options.NUMERIC_MODEL,
        options.MIN_COUNT,
        options.CLASS_WEIGHTS,
        options.TUNE,
        options.option("--update", metavar="MODEL", help="add these rows to an earlier model's"),
        options.TABLE,
    )
    STAGES = (NBCount,)
    FORMATS = ("json",)
    OUTPUT_PROTOCOL = JSONProtocol  # of make_runner's output: ["yes", 0, "sunny"]<TAB>[2, 0.25]

    trained: Trained

    def launch(self) -> dict[str, Any]:
        self.trained = trained = self._updated() if self.options.update else self._trained()
        model_file.save(trained, saved := io.BytesIO())
        self.files.write(saved.getvalue())
        model = trained.model
        for warning in smoothing_warnings(trained.schema, model.classes.by_label, [model.alpha]):
            self.runner.reporter.warn(warning)
        for name, table in zip(model.names, model.tables, strict=True):
            if isinstance(table, Words) and trained.min_count > 1 and not (table.counts or table.counts.extent):
                self.runner.reporter.warn(f"--min-count {trained.min_count} leaves {quoted(name)} no words; lower it")
        facts = {"target": trained.schema.target, "labels": tuple(model.labels), "attributes": tuple(model.names)}
        return facts | {"alpha": model.alpha, "json": saved.getvalue()}

    def _trained(self) -> Trained:
        table = plan_training(self.files.sources(self.options.args), self.table_options)
        _, trained = self._counted(table, self.options.numeric_model or "bins", 1.0, self.options.min_count or 1)
        return trained.weighing(class_weights_for(self.options.class_weights, trained.model.labels))

    def _counted(
        self, table: ReadPlan, numeric_model: str, usual_alpha: float, min_count: int = 1
    ) -> tuple[ReadPlan, Trained]:
        """Run the counting job, gather its tables into a model, and tune that if it is wanted."""
        check_ids(self.table_options, table)
        runner, is_tuned = self.runner, self.options.tune

        def counting(table: ReadPlan) -> Result:
            job = NBCount(table.schema, numeric_model, min_count)
            return runner.run(Stage(job, table, read_again=is_tuned, watch=sample if is_tuned else None))

        table, result = runner.first_pass(table, counting)
        alpha = usual_alpha if self.options.alpha is None else self.options.alpha
        trained = gathered(table, result, numeric_model, alpha, min_count)
        if is_tuned:
            (model,) = tune(runner, table, table.schema, result.watched, [(None, trained.model)])
            trained = replace(trained, model=model)
            runner.reporter.tell(Chosen.of_model(model).note)
        return table, trained

    def _updated(self) -> Trained:
        """Add the inputs' counts to an old model's."""
        if self.options.tune:
            raise UserError("--tune needs all the rows, and --update has only the new ones; train on all at once")
        old, given = model_file.load(*self.files.read_model(self.options.update)), self.table_options
        if self.options.numeric_model not in (None, old.numeric_model):
            raise UserError(f"the old model has --numeric-model {old.numeric_model}, which an update must keep")
        old.check_updatable()
        probes = probe_known(self.files.sources(self.options.args), old.schema, given, labelled=True)
        table, new = self._counted(
            plan_update(probes, old.schema, old.tally, given), old.numeric_model, old.model.alpha
        )
        earlier = carried_over(table, old.schema, old.tally, old.numeric_model)
        known, labels = earlier.classes.labels.values, new.model.labels
        check_same_table(table, known, labels)
        for warning in update_warnings(known, labels):
            self.runner.reporter.warn(warning)
        trained = Trained.of(
            new.schema, old.numeric_model, [earlier, new.tally], new.model.alpha, self.options.min_count or 1
        )
        choice = self.options.class_weights or (old.model.class_weights and old.model.class_weights.choice)
        return trained.weighing(class_weights_for(choice, trained.model.labels))

    def make_runner(self) -> CommandRunner:
        """A runner whose output is (label, attribute index, category) with (count, probability)."""
        if override := self.overridden(NBTrain, dir(NBTrain)):
            raise UserError(f"{override}, which make_runner would not use, as it runs NBTrain in a new process")

        def run() -> list[tuple[Any, Any]]:
            given = {name: getattr(self.options, name) for name in vars(NBTrain([]).options)}
            piped = "-" in [*(self.options.args or ["-"]), self.options.update] and not self.stdin.isatty()
            request = [given | {"jobconf": self.all_jobconf()}, self.stdin.read() if piped else b""]
            return process.call("mrclassify.jobs.nb_train", "NBTrain.run_for_cells", request, depth=2)

        return CommandRunner(run, self.output_protocol())

    @classmethod
    def run_for_cells(cls, send: process.Send, given: dict[str, Any], stdin: bytes) -> list[tuple[Any, Any]]:
        """Run for `make_runner`, in the process that it started."""
        command = cls([])
        vars(command.options).update(given)
        with command.running(ForwardingReporter(send), io.BytesIO(stdin)):
            command.launch()
        model = command.trained.model
        return [
            cell for at, table in enumerate(model.tables) for cell in table_cells(attribute_key(at), table, model.alpha)
        ]

    @classmethod
    def run_save(cls, send: process.Send, path: str, saved: bytes) -> None:
        """Write a model for `NaiveBayesModel.save`, in the process that it started."""
        command = cls([f"--output={path}"])
        if not command.options.output:
            raise UserError(f"cannot save a model as {path!r}; name a file, or take the bytes from its json attribute")
        with command.running(ForwardingReporter(send), io.BytesIO()):
            command.files.write(saved)


if __name__ == "__main__":
    NBTrain.run()
