"""The nb-predict command."""

from functools import partial

from mrclassify import options
from mrclassify.jobs.nb_stages import load
from mrclassify.jobs.predicting import Predicting
from mrclassify.mappers.nb_score import check, score
from mrclassify.runtime.stage import Stage
from mrclassify.table.plan import check_ids


class NBPredict(Predicting):
    """Score rows with a Naive Bayes model.

    example: mrclassify nb-predict new.csv --model model.json -o predictions.csv
    """

    COMMAND = "nb-predict"
    ARGUMENTS = "ROWS... --model MODEL"
    OPTIONS = (options.MODEL, options.PROBA, options.EXPLAIN, options.TABLE_TO_SCORE)

    def launch(self) -> None:
        self.sources([self.require("model", "--model MODEL")])
        trained = load(self, self.options.model)
        model, layout = trained.model, self.layout(trained.model.labels)
        table = self.plan_queries(self.options.args, trained.schema)
        check_ids(self.hints, table)
        scoring = partial(Stage, "scoring", mapper=partial(score, model=model, layout=layout))

        if self.into_folder:
            checking = partial(Stage, "checking", mapper=partial(check, model=model), read_again=True)
            table, result = self.runner.first_pass(table, lambda table: self.runner.run(checking(table)))
            self.tell_unseen(sum(result.values("unseen")))
            self.runner.publish(scoring(table), self.options.output)
        else:
            table, result = self.runner.first_pass(table, lambda table: self.runner.run(scoring(table)))
            self.write(layout, table, result)


if __name__ == "__main__":
    NBPredict.run()
