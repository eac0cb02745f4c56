"""What the commands that write predictions share."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from mrclassify import options
from mrclassify.codec import Record
from mrclassify.decision import Decision
from mrclassify.report.formats import COMPRESSORS, OutputFormat
from mrclassify.report.writers import WRITERS, ArrowWriter, Writer
from mrclassify.runtime.command import Command
from mrclassify.summaries.counts import Counts
from mrclassify.table.planning import plan_scoring
from mrclassify.table.positive import decision_for
from mrclassify.table.ranges import far_outside
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema
from mrclassify.wording import quoted

PREDICTING = (
    options.PROBA,
    options.EXPLAIN,
    *options.DECIDING,
    options.option(
        "--output-format",
        choices=[*WRITERS, *(name + suffix for name in WRITERS if name != "parquet" for suffix in COMPRESSORS)],
        metavar="FORMAT",
        help="csv, tsv, jsonl or parquet, or such as jsonl.gz (default: what the output's name says, else csv)",
    ),
    options.TABLE,
)


class Predicting(Command):
    FORMATS = tuple(WRITERS)
    WRITES_PARTS = True

    def plan_queries(self, patterns: Sequence[str], schema: Schema) -> ReadPlan:
        return plan_scoring(self.files.sources(patterns), schema, self.table_options, echo=self.files.into_folder)

    def decide(self, classes: Counts) -> Decision:
        """Check --positive and --threshold against the training rows' classes."""
        decision = decision_for(classes.by_label, self.options.positive, self.options.threshold)
        if decision.positive is not None and self.options.positive is None:
            rarer = quoted(classes.labels.values[decision.positive])
            self.runner.reporter.warn(f"took {rarer}, the rarer class, as the positive one; use --positive to choose")
        return decision

    def check_ranges(self, training: Schema, queries: ReadPlan) -> None:
        """training: a model's schema, with its evidence. queries: once they have been read."""
        for warning in far_outside(training, queries):
            self.runner.reporter.warn(warning)

    def writer(self, labels: list[str], queries: ReadPlan) -> Writer:
        chosen = self.files.format if self.files.has_destination else OutputFormat("parquet")
        columns = labels, tuple(queries.id_names), self.options.proba, self.options.explain
        return WRITERS[chosen.name](chosen, *columns, in_order=not self.files.into_folder)

    def deliver(self, writer: Writer, records: Iterable[Record]) -> pa.Table | None:
        """Write the predictions in input order, or return them to a Python function that names no output."""
        if not self.files.has_destination:
            assert isinstance(writer, ArrowWriter)
            return writer.table(records)
        with self.files.writing() as file:
            writer.write(records, file)
        return None
