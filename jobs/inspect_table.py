"""The inspect command. A file named inspect.py would hide Python's own module from its neighbours."""

import json

from mrclassify import options
from mrclassify.report.terminal import printable
from mrclassify.runtime.job import Job
from mrclassify.table.inspect import inspect, inspection_lines


class Inspect(Job):
    """Show, from a sample, how a table will be read, and the options that change it.

    example: mrclassify inspect train.csv
    """

    COMMAND = "inspect"
    ARGUMENTS = "TRAIN..."
    OPTIONS = (
        options.option("--json", action="store_true", help="print JSON, which the filters take as --schema"),
        options.TRAINING_TABLE,
    )

    def launch(self) -> None:
        found = inspect(self.sources(self.options.args), self.hints)
        text = json.dumps(found, indent=1) if self.options.json else printable("\n".join(inspection_lines(found)))
        with self.output() as file:
            file.write(f"{text}\n".encode())


if __name__ == "__main__":
    Inspect.run()
