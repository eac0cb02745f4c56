"""The knn-predict command."""

from functools import partial

from mrclassify import options
from mrclassify.jobs.knn_stages import SEARCHING, Surveyed, make_plan, searching, surveying
from mrclassify.jobs.predicting import Predicting
from mrclassify.knn.plan import check_k
from mrclassify.reducers.knn_vote import predict
from mrclassify.report.predictions import write_parts
from mrclassify.table.planning import check_ids, plan_training


class KNNPredict(Predicting):
    """Score rows by a vote of their exact nearest neighbours in a labelled table.

    example: mrclassify knn-predict train.csv --target species --queries new.csv -k 5
    """

    COMMAND = "knn-predict"
    ARGUMENTS = "TRAIN... --queries ROWS"
    OPTIONS = (options.QUERIES, options.K, *SEARCHING, options.PROBA, options.EXPLAIN, options.TABLE)

    def launch(self) -> None:
        run, k = self.runner.run, self.options.k
        self.sources(self.require("queries", "--queries ROWS"))
        training = plan_training(self.sources(self.options.args), self.hints)
        training, result = self.runner.first_pass(training, lambda table: run(surveying(table)))
        rows = Surveyed.of(training, result)
        check_k(k, rows.whole.rows)

        asked = self.plan_queries(self.options.queries, training.schema)
        check_ids(self.hints, training, asked)
        asked, result = self.runner.first_pass(asked, lambda table: run(surveying(table, moments=False)))
        queries = Surveyed.of(asked, result)

        plan = make_plan(
            self, training.schema, rows, k, queries, named=self.options.explain and bool(training.id_names)
        )
        layout = self.layout(plan.labels)
        vote = partial(predict, layout=layout, weights=self.options.weights, metric=plan.metric)
        stage = searching(self, rows, queries, plan, vote) if queries.folds else None
        if not self.into_folder:
            self.write(layout, asked, run(stage) if stage else [])
        elif stage:
            self.runner.publish(stage, self.options.output)
        else:
            with self.runner.storage(self.options.output).filling(self.options.output) as folder:
                write_parts([], folder)


if __name__ == "__main__":
    KNNPredict.run()
