"""The inspect command. A file named inspect.py would hide Python's own module from its neighbours."""

import json
from collections.abc import Sequence
from typing import Any

from mrclassify import options
from mrclassify.report.inspection import inspection_text
from mrclassify.runtime.command import Command
from mrclassify.table.inspect import inspect


class Inspect(Command):
    """Show, from a sample, how a table will be read, and the options that change it.

    example: mrclassify inspect train.csv
    """

    COMMAND = "inspect"
    ARGUMENTS = "TRAIN..."
    OPTIONS = (
        options.option("--json", action="store_true", help="print JSON, which the filters take as --schema"),
        options.TABLE,
    )
    FORMATS = ("text", "json")

    @property
    def formats(self) -> Sequence[str]:
        return ("json",) if self.options.json else self.FORMATS

    def launch(self) -> dict[str, Any]:
        found = inspect(self.files.sources(self.options.args), self.table_options)
        as_json = json.dumps(found, indent=1) + "\n"
        self.files.write((as_json if self.files.format.name == "json" else inspection_text(found)).encode())
        return json.loads(as_json)


if __name__ == "__main__":
    Inspect.run()
