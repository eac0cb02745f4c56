"""What the commands that write predictions share."""

from collections.abc import Iterable, Sequence

from mrclassify.codec import Record
from mrclassify.report.predictions import Layout, Lines, write_in_order
from mrclassify.runtime.job import Job
from mrclassify.table.planning import plan_scoring
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema


class Predicting(Job):
    WRITES_PARTS = True

    @property
    def into_folder(self) -> bool:
        return (self.options.output or "").endswith("/")

    def plan_queries(self, patterns: Sequence[str], schema: Schema) -> ReadPlan:
        return plan_scoring(self.sources(patterns), schema, self.hints, echo=self.into_folder)

    def layout(self, labels: list[str]) -> Layout:
        return Layout(labels, self.options.proba, self.options.explain, in_order=not self.into_folder)

    def write(self, layout: Layout, queries: ReadPlan, records: Iterable[Record]) -> None:
        with self.output() as file:
            file.write(layout.header(queries.id_names))
            write_in_order((lines for _, lines in records if isinstance(lines, Lines)), file)
