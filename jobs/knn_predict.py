"""The knn-predict command: survey both tables, then search and vote. knn_stages.py has the jobs."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import pyarrow as pa

from mrclassify import options
from mrclassify.codec import Record
from mrclassify.errors import UserError
from mrclassify.jobs.knn_planning import (
    SEARCHING,
    Surveyed,
    check_scales,
    fragile_scale,
    make_plan,
    needs_sample,
    searching,
    surveying,
)
from mrclassify.jobs.knn_stages import KNNJoin, KNNSurvey
from mrclassify.jobs.knn_tuning import choose
from mrclassify.jobs.predicting import PREDICTING, Predicting
from mrclassify.knn.plan import check_k
from mrclassify.reducers.knn_vote import predict
from mrclassify.report.formats import OutputFormat
from mrclassify.report.neighbours import Listing, NeighbourWriter
from mrclassify.report.tuning import Chosen
from mrclassify.runtime.stage import Result
from mrclassify.table.infer.stored import with_evidence
from mrclassify.table.planning import check_ids, plan_training
from mrclassify.table.positive import class_weights_for
from mrclassify.table.read_plan import ReadPlan

NEIGHBOURS = options.option("--neighbours", metavar="FILE", help="also write a table of each query's neighbours")


class KNNPredict(Predicting):
    """Score rows by a vote of their exact nearest neighbours in a labelled table.

    example: mrclassify knn-predict train.csv --target species --queries new.csv -k 5
    """

    COMMAND = "knn-predict"
    ARGUMENTS = "TRAIN... --queries ROWS"
    OPTIONS = (options.QUERIES, options.K, *SEARCHING, NEIGHBOURS, *PREDICTING)
    STAGES = (KNNSurvey, KNNSurvey, KNNJoin)

    def launch(self) -> pa.Table | None:
        run, fragile = self.runner.run, fragile_scale(self) is not None
        listed_as, min_count = self._reserve_neighbours(), self.options.min_count
        self.files.sources(self.require("queries", "--queries ROWS"))
        training = plan_training(self.files.sources(self.options.args), self.table_options)

        def survey(table: ReadPlan) -> Result:
            audited = fragile and any(table.schema.scaled)
            return run(surveying(table, table.schema, min_count, audited, needs_sample(self)))

        training, result = self.runner.first_pass(replace(training, spelt=False), survey)
        rows = Surveyed.of(training, result, min_count)
        sizes = rows.whole.classes.by_label
        class_weights = class_weights_for(self.options.class_weights, sizes)
        decision = self.decide(rows.whole.classes).weighing(class_weights, list(sizes), sizes)
        check_scales(self, training.schema, rows, result.watched)
        chosen = choose(self, training.schema, rows, result.watched, self.options.k and [self.options.k])
        check_k(k := chosen[None].k, rows.whole.places)
        if self.options.tune:
            self.runner.reporter.tell(Chosen.of_settings(chosen[None]).note)

        asked = self.plan_queries(self.options.queries, training.schema)
        check_ids(self.table_options, training, asked)
        asked, result = self.runner.first_pass(asked, lambda table: run(surveying(table)))
        queries = Surveyed.of(asked, result)
        self.check_ranges(with_evidence(training), asked)

        named = bool((self.options.explain or listed_as) and training.id_names)
        plan = make_plan(self, training.schema, rows, chosen, k, queries, named)
        writer = self.writer(plan.labels, asked)
        records: Iterable[Record] = []
        if queries.folds:
            voting = {"weights": chosen[None].weights, "metric": plan.metric, "explained": self.options.explain}
            vote = partial(predict, labels=plan.labels, decision=decision, listed=bool(listed_as), **voting)
            stage = replace(searching(self, rows, queries, plan, vote), writer=writer)
            if self.files.into_folder and not listed_as:
                self.runner.publish(stage, self.options.output)
                return None
            records = run(stage)
        if listed_as:
            query_ids = asked.id_names if self.table_options.ids else ()  # and not the columns that parts echo
            self._write_neighbours(NeighbourWriter(listed_as, plan.labels, query_ids, training.id_names), records)
        if self.files.into_folder:
            self.runner.publish_records(writer, records, self.options.output)
            return None
        return self.deliver(writer, records)

    def _reserve_neighbours(self) -> OutputFormat | None:
        """Check, before any work is done, that the table of neighbours can be written. Returns its format."""
        if (path := self.options.neighbours) is None:
            return None
        if path in ("", "-") or path.endswith("/"):
            raise UserError("--neighbours needs the name of a file, such as neighbours.csv")
        self.files.reserve(path)
        return OutputFormat.choose(path, self.FORMATS)

    def _write_neighbours(self, writer: NeighbourWriter, records: Iterable[Record]) -> None:
        path = self.options.neighbours
        with self.runner.storage(path).writing(path) as raw, writer.format.compressing(raw) as file:
            writer.write((value for _, value in records if isinstance(value, Listing)), file)


if __name__ == "__main__":
    KNNPredict.run()
