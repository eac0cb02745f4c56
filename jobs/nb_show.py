"""The nb-show command."""

from mrclassify.errors import UserError
from mrclassify.jobs.nb_stages import load
from mrclassify.options import option
from mrclassify.report.model import model_csv, model_text
from mrclassify.runtime.job import Job


class NBShow(Job):
    """Print a Naive Bayes model's priors and tables, the most telling attributes first.

    example: mrclassify nb-show model.json
    """

    COMMAND = "nb-show"
    ARGUMENTS = "MODEL"
    OPTIONS = (option("--csv", action="store_true", help="print every conditional probability, as CSV"),)

    def launch(self) -> None:
        if len(self.sources(self.options.args)) > 1:
            raise UserError("nb-show takes one model")
        trained = load(self, next(iter(self.options.args), "-"))
        with self.output() as file:
            file.writelines(model_csv(trained) if self.options.csv else [model_text(trained).encode()])


if __name__ == "__main__":
    NBShow.run()
