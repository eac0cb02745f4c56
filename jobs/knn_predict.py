"""The knn-predict command: survey both tables, then search and vote. knn_stages.py has the jobs."""

from dataclasses import replace
from functools import partial

import pyarrow as pa

from mrclassify import options
from mrclassify.jobs.knn_planning import (
    SEARCHING,
    Surveyed,
    check_scales,
    fragile_scale,
    make_plan,
    searching,
    surveying,
)
from mrclassify.jobs.knn_stages import KNNJoin, KNNSurvey
from mrclassify.jobs.predicting import PREDICTING, Predicting
from mrclassify.knn.plan import check_k
from mrclassify.reducers.knn_vote import predict
from mrclassify.table.infer.stored import with_evidence
from mrclassify.table.planning import check_ids, plan_training


class KNNPredict(Predicting):
    """Score rows by a vote of their exact nearest neighbours in a labelled table.

    example: mrclassify knn-predict train.csv --target species --queries new.csv -k 5
    """

    COMMAND = "knn-predict"
    ARGUMENTS = "TRAIN... --queries ROWS"
    OPTIONS = (options.QUERIES, options.K, *SEARCHING, *PREDICTING)
    STAGES = (KNNSurvey, KNNSurvey, KNNJoin)

    def launch(self) -> pa.Table | None:
        run, k, audited = self.runner.run, self.options.k, fragile_scale(self) is not None
        self.files.sources(self.require("queries", "--queries ROWS"))
        training = plan_training(self.files.sources(self.options.args), self.table_options)
        training, result = self.runner.first_pass(training, lambda table: run(surveying(table, audited=audited)))
        rows = Surveyed.of(training, result)
        check_k(k, rows.whole.rows)
        decision = self.decide(rows.whole.classes)
        check_scales(self, training.schema, rows, result.watched)

        asked = self.plan_queries(self.options.queries, training.schema)
        check_ids(self.table_options, training, asked)
        asked, result = self.runner.first_pass(asked, lambda table: run(surveying(table, moments=False)))
        queries = Surveyed.of(asked, result)
        self.check_ranges(with_evidence(training), asked)

        plan = make_plan(
            self, training.schema, rows, k, queries, named=self.options.explain and bool(training.id_names)
        )
        writer = self.writer(plan.labels, asked)
        if not queries.folds and self.files.into_folder:
            self.runner.publish_records(writer, [], self.options.output)
            return None
        if not queries.folds:
            return self.deliver(writer, [])
        voting = {"weights": self.options.weights, "metric": plan.metric, "explained": self.options.explain}
        vote = partial(predict, labels=plan.labels, decision=decision, **voting)
        stage = replace(searching(self, rows, queries, plan, vote), writer=writer)
        if self.files.into_folder:
            self.runner.publish(stage, self.options.output)
            return None
        return self.deliver(writer, run(stage))


if __name__ == "__main__":
    KNNPredict.run()
