"""Where a run's progress, notes and warnings go."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext

from mrclassify.frozen import frozen
from mrclassify.process import Send
from mrclassify.report.progress import progress_bar
from mrclassify.report.terminal import printable, say
from mrclassify.summaries.unseen import Unseen
from mrclassify.table import describe
from mrclassify.table.census import Census
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema


class Reporter(ABC):
    @abstractmethod
    def tell(self, message: str) -> None:
        """Report something that is good to know."""

    @abstractmethod
    def warn(self, message: str) -> None:
        """Report something that may make the result differ from what the user expects."""

    @abstractmethod
    def progress(self, title: str, total: float) -> AbstractContextManager[Callable[[float], None]]:
        """Follow a piece of work. Gives a function to call with the amount done so far."""

    def describe(self, table: ReadPlan, census: Census) -> None:
        """Report how a table was read."""
        for warning in describe.warnings(table, census):
            self.warn(warning)
        for line in describe.describe(table, census):
            self.tell(line)

    def describe_unseen(self, schema: Schema, unseen: Unseen, rows: int, known: Sequence[Iterable[str]]) -> None:
        """Report the categories that training never saw. known: each categorical attribute's categories in training."""
        for warning in describe.unseen_warnings(schema, unseen, rows, known):
            self.warn(warning)
        if unseen:
            self.tell(describe.describe_unseen(schema, unseen))


@frozen
class TerminalReporter(Reporter):
    """Prints to standard error, for the commands."""

    quiet: bool = False

    def tell(self, message: str) -> None:
        if not self.quiet:
            say(message)

    def warn(self, message: str) -> None:
        say(f"warning: {message}")

    def progress(self, title: str, total: float) -> AbstractContextManager[Callable[[float], None]]:
        return progress_bar(title, total, self.quiet)


@frozen
class ForwardingReporter(Reporter):
    """Sends notes and warnings to the process that called a Python function."""

    send: Send

    def tell(self, message: str) -> None:
        self.send("note", printable(message))

    def warn(self, message: str) -> None:
        self.send("warning", printable(message))

    def progress(self, title: str, total: float) -> AbstractContextManager[Callable[[float], None]]:
        return nullcontext(lambda _: None)

    def follow(self, log: logging.Logger) -> None:
        """Send all of a library's log as notes."""
        log.setLevel(logging.DEBUG)
        log.handlers = [_Telling(self)]


class _Telling(logging.Handler):
    def __init__(self, reporter: Reporter) -> None:
        super().__init__()
        self._reporter = reporter

    def emit(self, record: logging.LogRecord) -> None:
        self._reporter.tell(self.format(record))
