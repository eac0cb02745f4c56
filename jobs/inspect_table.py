"""The inspect command. A file named inspect.py would hide Python's own module from its neighbours."""

import json

from mrclassify import options
from mrclassify.report.inspection import inspection_text
from mrclassify.runtime.job import Job
from mrclassify.table.inspect import inspect


class Inspect(Job):
    """Show, from a sample, how a table will be read, and the options that change it.

    example: mrclassify inspect train.csv
    """

    COMMAND = "inspect"
    ARGUMENTS = "TRAIN..."
    OPTIONS = (
        options.option("--json", action="store_true", help="print JSON, which the filters take as --schema"),
        options.TABLE,
    )

    def launch(self) -> None:
        found = inspect(self.sources(self.options.args), self.hints)
        text = json.dumps(found, indent=1) + "\n" if self.options.json else inspection_text(found)
        with self.output() as file:
            file.write(text.encode())


if __name__ == "__main__":
    Inspect.run()
