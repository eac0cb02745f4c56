"""The nb-evaluate command."""

from functools import partial

from mrclassify import options
from mrclassify.bayes.model import Model
from mrclassify.jobs.evaluating import EVALUATING, Evaluating
from mrclassify.jobs.nb_stages import counting, describe_unseen, train
from mrclassify.mappers.nb_count import CLASSES
from mrclassify.mappers.nb_judge import judge
from mrclassify.reducers.nb_folds import tabulate_folds
from mrclassify.runtime.stage import Held, Result, Stage
from mrclassify.table.read_plan import ReadPlan


class NBEvaluate(Evaluating):
    """Measure how well Naive Bayes does, under one alpha or several, by cross-validation or on a test table.

    example: mrclassify nb-evaluate train.csv --target species --alpha 0.1,1,10
    """

    COMMAND = "nb-evaluate"
    ARGUMENTS = "TRAIN..."
    OPTIONS = (options.ALPHAS, options.NUMERIC_MODEL, *EVALUATING)

    def launch(self) -> None:
        table = self.plan_training()
        numeric_model = self.options.numeric_model or "bins"
        result = self._test(table, numeric_model) if self.options.test else self._cross_validate(table, numeric_model)
        self.report("alpha", self.options.alpha, result)

    def _test(self, table: ReadPlan, numeric_model: str) -> Result:
        table, trained = train(self, table, numeric_model, alpha=1.0)
        self.classes = dict(zip(trained.model.labels, trained.model.classes.counts.tolist(), strict=True))
        _, result = self.read_test(table, lambda test: self._judge(test, {None: trained.model}))
        describe_unseen(self, table.schema, trained.model, result)
        return result

    def _cross_validate(self, table: ReadPlan, numeric_model: str) -> Result:
        table, dealt, result = self.deal(
            table, lambda dealt, schema: counting(dealt, schema, numeric_model, tabulate_folds)
        )
        tables = dict(result)  # of each attribute in turn, for each fold
        classes = tables.pop(CLASSES)
        self.check_folds(len(classes))
        names = tuple(table.schema.names)
        models = {
            fold: Model(names, sizes.counts, tuple(each[fold] for each in tables.values()), alpha=1.0)
            for fold, sizes in classes.items()
        }
        return self._judge(dealt, models)

    def _judge(self, rows: ReadPlan | Held, models: dict[int | None, Model]) -> Result:
        return self.runner.run(Stage("judging", rows, partial(judge, models=models, alphas=self.options.alpha)))


if __name__ == "__main__":
    NBEvaluate.run()
