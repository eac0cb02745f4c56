"""The nb-show command, which runs no job."""

from collections.abc import Sequence

from mrclassify import model_file
from mrclassify.errors import UserError
from mrclassify.options import option
from mrclassify.report.model import model_csv, model_text
from mrclassify.runtime.command import Command


class NBShow(Command):
    """Print a Naive Bayes model's priors and tables, the most telling attributes first.

    example: mrclassify nb-show model.json
    """

    COMMAND = "nb-show"
    ARGUMENTS = "MODEL"
    OPTIONS = (option("--csv", action="store_true", help="print every conditional probability, as CSV"),)
    FORMATS = ("text", "csv")

    @property
    def formats(self) -> Sequence[str]:
        return ("csv",) if self.options.csv else self.FORMATS

    def launch(self) -> str | None:
        if len(self.files.sources(self.options.args)) > 1:
            raise UserError("nb-show takes one model")
        trained = model_file.load(*self.files.read_model(next(iter(self.options.args), "-")))
        if self.files.format.name == "csv":
            with self.files.writing() as file:
                file.writelines(model_csv(trained))
            return None
        self.files.write((text := model_text(trained)).encode())
        return text


if __name__ == "__main__":
    NBShow.run()
