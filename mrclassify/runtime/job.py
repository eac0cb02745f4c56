"""The base of every command: an MRJob that is a launcher when a user starts it, and a task when mrjob does."""

import logging
import signal
import sys
import threading
from argparse import SUPPRESS
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self

from mrjob.job import MRJob
from mrjob.step import MRStep

from mrclassify import codec
from mrclassify.errors import UserError
from mrclassify.options import Option
from mrclassify.report.terminal import exit_on_fault, printable_output, say
from mrclassify.runtime.cluster import streaming
from mrclassify.runtime.cluster.streaming import Orders
from mrclassify.runtime.parser import adapt_parser, help_text, mend_habits
from mrclassify.runtime.runner import Runner
from mrclassify.storage.source import Source
from mrclassify.summaries.unseen import Unseen
from mrclassify.table import describe
from mrclassify.table.census import Census
from mrclassify.table.options import TableOptions
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema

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
        self.add_file_arg("--orders", help=SUPPRESS)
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
        with _ending_tidily(), getattr(import_module(f"mrclassify.runtime.{module}"), name)(self) as self.runner:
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
        if output and (source.uri == output or Path(source.uri).resolve() == Path(output).resolve()):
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

    def describe(self, table: ReadPlan, census: Census) -> None:
        for warning in describe.warnings(table, census):
            self.warn(warning)
        for line in describe.describe(table, census):
            self.tell(line)

    def tell(self, message: str) -> None:
        if not self.options.quiet:
            say(message)

    def describe_unseen(self, schema: Schema, unseen: Unseen, rows: int, known: Sequence[Iterable[str]]) -> None:
        """known: each categorical attribute's categories in training."""
        for warning in describe.unseen_warnings(schema, unseen, rows, known):
            self.warn(warning)
        if unseen:
            self.tell(describe.describe_unseen(schema, unseen))

    def warn(self, message: str) -> None:
        say(f"warning: {message}")

    # As one stage's MRJob, and as its tasks

    def for_orders(self, path: Path) -> Self:
        """This job as mrjob runs it for one stage, with the user's options for the runner."""
        return type(self)([f"--orders={path}", *self._cl_args])

    @cached_property
    def orders(self) -> Orders:
        if not self.options.orders:
            raise UserError("a command may be several jobs, so it has no single runner; call execute()")
        return codec.loads(Path(self.options.orders).read_bytes())

    def steps(self) -> list[MRStep]:
        # These only declare the steps: run_mapper and run_reducer work on blocks, where mrjob would go by line.
        count = len(self.orders.stage.reducers)
        first = MRStep(mapper=self.mapper, reducer=self.reducer) if count else MRStep(mapper=self.mapper)
        return [first, *(MRStep(reducer=self.reducer) for _ in range(count - 1))]

    def run_mapper(self, step_num: int = 0) -> None:
        with streaming.reporting(self.set_status, self.orders.stage.title):
            streaming.map_task(self.orders, step_num, self.stdin, self.stdout)

    def run_reducer(self, step_num: int = 0) -> None:
        with streaming.reporting(self.set_status, self.orders.stage.title):
            streaming.reduce_task(self.orders, step_num, self.stdin, self.stdout)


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
