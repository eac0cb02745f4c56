"""The nb-predict command."""

from functools import partial

from mrclassify import options
from mrclassify.jobs.nb_stages import describe_unseen, load
from mrclassify.jobs.predicting import Predicting
from mrclassify.mappers.nb_score import check, score
from mrclassify.runtime.stage import Stage
from mrclassify.table.planning import check_agrees, check_ids


class NBPredict(Predicting):
    """Score rows with a Naive Bayes model.

    example: mrclassify nb-predict new.csv --model model.json -o predictions.csv
    """

    COMMAND = "nb-predict"
    ARGUMENTS = "ROWS... --model MODEL"
    OPTIONS = (options.MODEL, options.PROBA, options.EXPLAIN, options.TABLE)

    def launch(self) -> None:
        self.sources([self.require("model", "--model MODEL")])
        trained = load(self, self.options.model)
        model, layout = trained.model, self.layout(trained.model.labels)
        check_agrees(self.hints, trained.schema)
        table = self.plan_queries(self.options.args, trained.schema)
        check_ids(self.hints, table)
        scoring = partial(Stage, "scoring", mapper=partial(score, model=model, layout=layout))
        checking = partial(Stage, "checking", mapper=partial(check, model=model), read_again=True)

        # Tasks write part files in place, so any fault must be found before they start.
        first = checking if self.into_folder else scoring
        table, result = self.runner.first_pass(table, lambda table: self.runner.run(first(table)))
        describe_unseen(self, trained.schema, model, result)
        if self.into_folder:
            self.runner.publish(scoring(table), self.options.output)
        else:
            self.write(layout, table, result)


if __name__ == "__main__":
    NBPredict.run()
