"""The knn-predict command: survey both tables, then search and vote. knn_stages.py has the jobs."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import pyarrow as pa

from mrclassify import options
from mrclassify.codec import Record
from mrclassify.errors import UserError
from mrclassify.jobs.knn_learning import as_asked, learn, with_means
from mrclassify.jobs.knn_planning import SEARCHING, Surveyed, check_queries, searching, surveying
from mrclassify.jobs.knn_regions import visiting
from mrclassify.jobs.knn_stages import KNNJoin, KNNSurvey, Vote
from mrclassify.jobs.predicting import PREDICTING, Predicting
from mrclassify.knn.plan import Plan, check_k
from mrclassify.reducers.knn_vote import predict
from mrclassify.report.formats import OutputFormat
from mrclassify.report.neighbours import Listing, NeighbourWriter
from mrclassify.runtime.stage import Stage
from mrclassify.stored.learnt import Learnt
from mrclassify.stored.table import StoredTable
from mrclassify.table import names
from mrclassify.table.infer.given import check_agrees
from mrclassify.table.planning import check_ids
from mrclassify.table.positive import class_weights_for

MODEL = options.option("--model", metavar="FOLDER", help="a table stored by knn-train, in place of TRAIN")
NEIGHBOURS = options.option(
    "--neighbours", "--neighbors", metavar="FILE", help="also write a table of each query's neighbours"
)

Search = Callable[[Surveyed, Plan, Vote], Stage]  # builds the stage that answers these queries


class KNNPredict(Predicting):
    """Score rows by a vote of their exact nearest neighbours in a labelled table.

    example: mrclassify knn-predict train.csv --target species --queries new.csv -k 5
    """

    COMMAND = "knn-predict"
    ARGUMENTS = "(TRAIN... --queries ROWS | ROWS... --model FOLDER)"
    OPTIONS = (options.QUERIES, MODEL, options.K, *SEARCHING, NEIGHBOURS, *PREDICTING)
    STAGES = (KNNSurvey, KNNSurvey, KNNJoin)

    def launch(self) -> pa.Table | None:
        run, listed_as = self.runner.run, self._reserve_neighbours()
        learnt, search = self._open_model() if self.options.model is not None else self._read_training()
        schema, settings, sizes = learnt.schema, learnt.settings, learnt.classes.by_label
        check_k(settings.k, learnt.largest_k)
        class_weights = class_weights_for(settings.class_weights, sizes)
        decision = self.decide(learnt.classes).weighing(class_weights, list(sizes), sizes)

        asked = self.plan_queries(self.options.queries or self.options.args, schema)
        own_ids = tuple(column for column in self.table_options.ids if not names.find(column, schema.columns))
        check_ids(replace(self.table_options, ids=own_ids), asked)
        asked, result = self.runner.first_pass(asked, lambda table: run(surveying(table)))
        queries = Surveyed.of(asked, result)
        self.check_ranges(schema, asked)

        plan = learnt.plan(named=bool((self.options.explain or listed_as) and schema.ids))
        check_queries(self, schema, plan, queries, learnt.categories)
        writer = self.writer(plan.labels, asked)
        records: Iterable[Record] = []
        if queries.folds:
            voting = {"weights": settings.weights, "metric": plan.metric, "explained": self.options.explain}
            vote = partial(predict, labels=plan.labels, decision=decision, listed=bool(listed_as), **voting)
            stage = replace(search(queries, plan, vote), writer=writer)
            if self.files.into_folder and not listed_as:
                self.runner.publish(stage, self.options.output)
                return None
            records = run(stage)
        if listed_as:
            query_ids = asked.id_names if self.table_options.ids else ()  # and not the columns that parts echo
            self._write_neighbours(NeighbourWriter(listed_as, plan.labels, query_ids, schema.ids), records)
        if self.files.into_folder:
            self.runner.publish_records(writer, records, self.options.output)
            return None
        return self.deliver(writer, records)

    def _read_training(self) -> tuple[Learnt, Search]:
        self.files.sources(self.require("queries", "--queries ROWS, or a stored table as --model FOLDER"))
        learnt, rows = learn(self, hasty=True)

        def search(queries: Surveyed, plan: Plan, vote: Vote) -> Stage:
            plan = with_means(self, learnt.schema, rows, queries, plan)
            return searching(self, learnt.schema, rows, queries, plan, vote)

        return learnt, search

    def _open_model(self) -> tuple[Learnt, Search]:
        name, runner = self.options.model, self.runner
        if self.options.queries and self.options.args:
            raise UserError("--model takes the place of the training table; name only the rows to score")
        table, folder = StoredTable.open(name, self.files.sources([name]), runner.stored_folder)
        check_agrees(self.table_options, table.learnt.schema)

        def search(queries: Surveyed, plan: Plan, vote: Vote) -> Stage:
            reached = runner.within_reach(folder, table.shards)
            return visiting(runner, queries.rows, plan, table.atlas, reached, table.shards, vote)

        return as_asked(self, table.learnt), search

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
