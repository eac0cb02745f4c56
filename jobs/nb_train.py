"""The nb-train command."""

from mrclassify import model_file, options
from mrclassify.errors import UserError
from mrclassify.jobs.nb_stages import load, train
from mrclassify.model_file import Trained
from mrclassify.runtime.job import Job
from mrclassify.table.describe import update_warnings
from mrclassify.table.planning import check_ids, plan_training


class NBTrain(Job):
    """Train a Naive Bayes model on a labelled table.

    example: mrclassify nb-train train.csv --target species -o model.json
    """

    COMMAND = "nb-train"
    ARGUMENTS = "TRAIN... -o MODEL"
    OPTIONS = (
        options.ALPHA,
        options.NUMERIC_MODEL,
        options.option("--update", metavar="MODEL", help="add these rows to an earlier model's"),
        options.TABLE,
    )

    def launch(self) -> None:
        old = load(self, self.options.update) if self.options.update else None
        numeric_model = self.options.numeric_model or (old.numeric_model if old else "bins")
        if old and numeric_model != old.numeric_model:
            raise UserError(f"{self.options.update} has --numeric-model {old.numeric_model}, which an update must keep")
        alpha = (old.model.alpha if old else 1.0) if self.options.alpha is None else self.options.alpha

        table = plan_training(self.sources(self.options.args), self.hints, like=old.schema if old else None)
        check_ids(self.hints, table)
        _, trained = train(self, table, numeric_model, alpha)
        if old:
            self._check_update(old, trained)
            trained = Trained.of(trained.schema, numeric_model, [old.tally, trained.tally], alpha)
        with self.output() as file:
            model_file.save(trained, file)

    def _check_update(self, old: Trained, new: Trained) -> None:
        counted = (old.model.labels, *old.model.vocabularies.values())
        if new.schema.na_is_missing > old.schema.na_is_missing and any("NA" in values for values in counted):
            raise UserError(
                f"these rows show that NA means missing, but {self.options.update} counted it as a value; "
                "train on all the rows afresh"
            )
        for warning in update_warnings(old.model.labels, new.model.labels):
            self.reporter.warn(warning)


if __name__ == "__main__":
    NBTrain.run()
