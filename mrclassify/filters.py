"""Running one mapper or reducer by itself, from standard input to standard output. docs/filters.md has recipes."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import count, groupby
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

from mrclassify import codec, model_file, options
from mrclassify.bayes.model import Model
from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.decision import Decision
from mrclassify.errors import UserError
from mrclassify.knn.plan import Plan, check_k, training_part
from mrclassify.knn.space import Space
from mrclassify.knn.vocabulary import Vocabulary
from mrclassify.options import Option, option
from mrclassify.report.formats import OutputFormat
from mrclassify.report.terminal import exit_on_fault
from mrclassify.report.writers import CsvWriter, Formatted
from mrclassify.runtime.task import read_whole
from mrclassify.storage.inputs import Inputs
from mrclassify.storage.source import decompressed
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.merging import merge_by_fold
from mrclassify.summaries.survey import Survey
from mrclassify.summaries.unseen import UNSEEN
from mrclassify.table.infer.settle import settle
from mrclassify.table.inspect import plan_from_inspection
from mrclassify.table.options import TableOptions
from mrclassify.table.planning import plan_scoring, without_doubts
from mrclassify.table.positive import class_weights_for, decision_for
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.reader import TableReader

SCHEMA = option("--schema", metavar="FILE", help="what `mrclassify inspect --json` printed for the table")
DEALT = option("--dealt", action="store_true", help="the input is what reducers/deal.py wrote")
SEARCH = (
    option("--survey", metavar="FILE", help="what mappers/knn_survey.py wrote for all the training rows"),
    options.K,
    options.SCALE,
    options.METRIC,
    options.MIN_COUNT,
    options.EXPLAIN,
)
QUERIES = (options.QUERIES, options.TABLE)


@contextmanager
def filtering(description: str, *wanted: Option) -> Iterator[Filter]:
    parser = ArgumentParser(description=description, formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False)
    for add in wanted:
        add(parser)
    with exit_on_fault():
        yield Filter(parser.parse_args())
        sys.stdout.flush()


class Filter:
    def __init__(self, options: Namespace) -> None:
        self.options, self.stdin, self.stdout = options, sys.stdin.buffer, sys.stdout.buffer

    def blocks(self, labelled: bool = True) -> Iterator[Block]:
        if getattr(self.options, "dealt", False):
            yield from map(itemgetter(1), codec.from_lines(self.stdin))
            return
        table = self.table if labelled else self._table(labelled=False)
        reader = TableReader(table, 0)
        # Hadoop names the split, which keeps different mappers' blocks apart.
        split = [crc32(os.environb.get(b"mapreduce_map_input_" + part, b"")) for part in (b"file", b"start")]
        for block in reader.blocks(self.stdin, 0):
            yield replace(block, position=(*split, *block.position[2:]))
        # All filters keep the inspected step for weights, and the reader has checked that they fit it.
        if reader.census.rows and not settle(replace(table, weighted=False), reader.census).settled:
            raise UserError(f"these rows contradict {self.options.schema}; give inspect --categorical or --numeric")

    def reduced(self, reducer: Callable[..., Iterator[Record]], **settings: Any) -> Iterator[Record]:
        for key, records in groupby(codec.from_lines(self.stdin), itemgetter(0)):
            yield from reducer(key, map(itemgetter(1), records), **settings)

    def write(self, records: Iterable[Record]) -> None:
        for key, value in records:
            if key != UNSEEN:  # only a launcher has a use for those
                self.stdout.write(
                    value.rows + value.trailing if isinstance(value, Formatted) else codec.to_lines(key, value)
                )

    def writer(self, labels: list[str]) -> CsvWriter:
        return CsvWriter(OutputFormat("csv"), labels, proba=self.options.proba, explain=self.options.explain)

    def decision(self, classes: Counts, judging: bool = False) -> Decision:
        return decision_for(classes.by_label, self.options.positive, self.options.threshold, judging)

    def voting_decision(self, fold: int | None = None, judging: bool = False) -> Decision:
        """The decision for one fold's queries, with its class weights."""
        weights = class_weights_for(self.options.class_weights, self.plan.labels)
        sizes = training_part(self.surveys, fold).classes.by_label
        return self.decision(self.surveyed_classes, judging).weighing(weights, self.plan.labels, sizes)

    @cached_property
    def table(self) -> ReadPlan:
        return self._table(labelled=True)

    @property
    def unit(self) -> float:
        """See `Schema.unit`. A reducer needs the schema for nothing else, so it may go without."""
        return self.table.schema.unit if self.options.schema else 1

    def _table(self, labelled: bool) -> ReadPlan:
        with open(self._required("schema"), "rb") as file:
            try:
                return plan_from_inspection(json.load(file), labelled)
            except ValueError as error:
                raise UserError(f"{file.name} is no usable output of `mrclassify inspect --json`: {error}") from error

    @cached_property
    def model(self) -> Model:
        with open(self._required("model"), "rb") as file:
            trained = model_file.load(decompressed(file, file.name), file.name)
        stored, inspected = (
            [(each.name, each.kind) for each in own.schema.attributes] for own in (trained, self.table)
        )
        if stored != inspected:
            raise UserError(f"{self.options.model} was not trained on the columns in {self.options.schema}")
        return trained.model

    @cached_property
    def _surveyed(self) -> list[Record]:
        with open(self._required("survey"), "rb") as lines:
            return sorted(codec.from_lines(lines), key=itemgetter(0))

    @cached_property
    def surveys(self) -> dict[int | None, Survey]:
        surveys = merge_by_fold(pair for key, pair in self._surveyed if key == "survey")
        if not surveys:
            raise UserError(f"{self.options.survey} is not what mappers/knn_survey.py writes")
        return surveys

    @property
    def surveyed_classes(self) -> Counts:
        return Counts.merge([survey.classes for survey in self.surveys.values()])

    @cached_property
    def plan(self) -> Plan:
        surveys, given = self.surveys, self.options
        check_k(self.options.k, sum(survey.places for survey in surveys.values()))
        vocabulary = Vocabulary.gather(self._surveyed, given.min_count or 1)
        spaces = {fold: Space.of(training_part(surveys, fold), given.scale, given.metric) for fold in surveys}
        return Plan.of(surveys, given.k, spaces, given.explain, vocabulary=vocabulary)

    def queries(self) -> Block:
        with TemporaryDirectory(prefix="mrclassify-") as folder:
            sources, paths = Inputs(lambda: Path(folder)).sources(self._required("queries")), map(str, count())
            table = plan_scoring(sources, self.table.schema, TableOptions.from_options(self.options))
            return read_whole(
                without_doubts(table, lambda uri: Path(uri).open("rb"), lambda _: Path(folder, f"copy-{next(paths)}"))
            )

    def _required(self, name: str) -> Any:
        if getattr(self.options, name) is None:
            raise UserError(f"this filter needs --{name}")
        return getattr(self.options, name)
