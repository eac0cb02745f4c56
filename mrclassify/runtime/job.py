"""The base of every command: an MRJob that is a launcher when a user starts it, and a task when mrjob does."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from typing import Any, BinaryIO, ClassVar

from mrjob.job import MRJob

from mrclassify.errors import UserError
from mrclassify.options import Option
from mrclassify.report.reporter import TerminalReporter
from mrclassify.report.terminal import exit_on_fault, printable_output
from mrclassify.runtime.parser import adapt_parser, help_text, mend_habits
from mrclassify.runtime.runner import Runner
from mrclassify.runtime.settings import RunSettings
from mrclassify.storage.source import Source
from mrclassify.table.options import TableOptions

RUNNERS = {
    "local": ("local.runner", "LocalRunner"),
    "inline": ("cluster.stock", "StockRunner"),
    "hadoop": ("cluster.hadoop", "HadoopRunner"),
    "emr": ("cluster.emr", "EmrRunner"),
}


class Job(MRJob):
    """A subclass lists its options, and `launch`es its stages. Its docstring is its help."""

    COMMAND: ClassVar[str]
    ARGUMENTS: ClassVar[str]
    OPTIONS: ClassVar[Sequence[Option]]
    WRITES_PARTS: ClassVar[bool] = False

    runner: Runner

    def launch(self) -> None:
        raise NotImplementedError

    @classmethod
    def run(cls, args: Sequence[str] | None = None) -> None:
        if args is not None:
            sys.argv[1:] = args  # only for these does mrjob print usage errors, rather than raise them
        with exit_on_fault():
            cls().execute()

    # Options

    def configure_args(self) -> None:
        super().configure_args()
        self.mrjob_actions = adapt_parser(
            self.arg_parser, f"mrclassify {self.COMMAND}", self.ARGUMENTS, self.WRITES_PARTS
        )
        for add in self.OPTIONS:
            add(self.arg_parser)

    def load_args(self, args: list[str]) -> None:
        self.options = self.arg_parser.parse_intermixed_args(args)
        if self.options.help:
            print(help_text(self.arg_parser, self.__doc__ or "", self.mrjob_actions, self.options.verbose))
            sys.exit(0)
        mend_habits(self.options)

    def require(self, name: str, switch: str) -> Any:
        """An option that users must give. The parser cannot insist, as tasks go without."""
        if getattr(self.options, name) is None:
            raise UserError(f"{self.COMMAND} needs {switch}")
        return getattr(self.options, name)

    @cached_property
    def hints(self) -> TableOptions:
        return TableOptions.from_options(self.options)

    # As a launcher

    def run_job(self) -> None:
        self._set_up_log()
        module, name = RUNNERS[
            "inline" if self.options.stock and self.options.runner == "local" else self.options.runner
        ]
        options = self.options
        self.reporter = TerminalReporter(options.quiet)
        settings = RunSettings(
            self.COMMAND, options.runner, options.stock, options.conf_paths, vars(options), self.stdin
        )
        kind = getattr(import_module(f"mrclassify.runtime.{module}"), name)
        with _ending_tidily(), kind(settings, self.reporter) as self.runner:
            if path := self.options.output:
                if path.endswith("/") and not self.WRITES_PARTS:
                    raise UserError(f"{self.COMMAND} writes one file; leave the slash off -o {path}")
                self.runner.storage(path).check_output(path)
            self.launch()

    def _set_up_log(self) -> None:
        log = logging.getLogger("mrjob")
        chatty = self.options.runner == "emr" and not self.options.quiet
        log.setLevel(logging.DEBUG if self.options.verbose else logging.INFO if chatty else logging.ERROR)
        log.handlers = [logging.StreamHandler()]

    def sources(self, patterns: Sequence[str]) -> list[Source]:
        """The files behind some inputs, none of which the output may replace."""
        sources = self.runner.sources(patterns or ["-"])
        for source in sources:
            self.protect(source)
        return sources

    def protect(self, source: Source, output: str | None = None) -> None:
        output = output or self.options.output
        if output and source.lies_at(output):
            raise UserError(f"{output} is an input too, and would be lost; name another output")

    @contextmanager
    def output(self) -> Iterator[BinaryIO]:
        """The -o file, replaced only when the `with` ends well, or else standard output."""
        if path := self.options.output:
            with self.runner.storage(path).writing(path) as file:
                yield file
        else:
            yield printable_output(self.stdout)
            self.stdout.flush()


@contextmanager
def _ending_tidily() -> Iterator[None]:
    """Let `kill` and a closed terminal unwind as Ctrl-C does, so that workers, clusters and files are cleared."""
    stoppers = [signal.SIGTERM, signal.SIGHUP] if threading.current_thread() is threading.main_thread() else []
    stoppers = [number for number in stoppers if signal.getsignal(number) == signal.SIG_DFL]  # nohup has its way
    for number in stoppers:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in stoppers:
            signal.signal(number, signal.SIG_DFL)
