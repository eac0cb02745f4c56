"""Running the commands as a user would, but without starting Python afresh."""

import csv
import io
import json
import shlex
import sys
from pathlib import Path

from mrclassify.cli import main

ROOT = Path(__file__).parent.parent


class Commands:
    def __init__(self, capture):
        self.capture = capture
        self.stderr = ""

    def attempt(self, line):
        sys.argv[1:] = shlex.split(line)
        try:
            main()
            status = 0
        except SystemExit as end:
            status = end.code
        stdout, stderr = self.capture.readouterr()
        self.stderr = stderr.decode()
        return status, stdout.decode()

    def __call__(self, line):
        status, stdout = self.attempt(line)
        assert not status, self.stderr
        return stdout

    def rows(self, line):
        return list(csv.DictReader(io.StringIO(self(line), newline="")))

    def predictions(self, line):
        return [(row["prediction"], float(row["probability"])) for row in self.rows(line)]

    def json(self, line):
        return json.loads(self(f"{line} --json"))

    def fails(self, line):
        """The message."""
        status, _ = self.attempt(line)
        assert status
        return self.stderr


def write(name, rows, header=None):
    """rows: text, or lists in which None is a missing cell."""
    if isinstance(rows, str):
        Path(name).write_bytes(rows.encode())
        return
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows] if header else rows)
