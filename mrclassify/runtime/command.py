"""The base of every command. It parses the options and opens a runner; the subclass launches the stages."""

import io
import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from typing import Any, BinaryIO, ClassVar, NoReturn

from mrjob.job import MRJob
from mrjob.step import MRStep

from mrclassify.errors import UserError
from mrclassify.options import Option
from mrclassify.process import Send
from mrclassify.report.formats import OutputFormat
from mrclassify.report.reporter import ForwardingReporter, Reporter, TerminalReporter
from mrclassify.report.terminal import exit_on_fault
from mrclassify.runtime.files import Files
from mrclassify.runtime.parser import adapt_parser, fix_habits, help_text, parse_keywords
from mrclassify.runtime.runner import Runner
from mrclassify.runtime.settings import RunSettings
from mrclassify.runtime.stage import StageJob
from mrclassify.runtime.stopping import unwinding_on_signals
from mrclassify.table.options import TableOptions

# Imported on demand, as the cluster runners are slow to import.
RUNNERS = {
    "local": ("local.runner", "LocalRunner"),
    "inline": ("cluster.stock", "StockRunner"),
    "hadoop": ("cluster.hadoop", "HadoopRunner"),
    "emr": ("cluster.emr", "EmrRunner"),
}
# What a user's subclass may override. The stages would never see a change to any other part of MRJob.
OVERRIDABLE = {
    *("configure_args", "load_args", "JOBCONF", "jobconf", "OUTPUT_PROTOCOL", "output_protocol"),
    *("run", "execute", "run_job", "make_runner", "parse_output"),
}
ONE_TASK = "to run one mapper or reducer, use its module, as in python -m mrclassify.mappers.nb_count"


class Command(MRJob):
    """A subclass lists its options, and `launch`es its stages. Its docstring is its help."""

    COMMAND: ClassVar[str]
    ARGUMENTS: ClassVar[str]
    OPTIONS: ClassVar[Sequence[Option]]
    STAGES: ClassVar[Sequence[type[StageJob]]] = ()  # for `steps` to list: those that `launch` runs by default
    FORMATS: ClassVar[Sequence[str]]  # of its output; the first is the default
    WRITES_PARTS: ClassVar[bool] = False

    runner: Runner
    files: Files

    def launch(self) -> Any:
        """Run the stages and write the output. Returns what the Python function needs for its result."""
        raise NotImplementedError

    # Options

    def __init__(self, args: list[str] | None = None) -> None:
        if override := self.overridden(Command, dir(MRJob)):
            raise self._unused(override)
        if not issubclass(self._definer("launch"), changer := self._definer("STAGES")):
            raise UserError(f"{changer.__name__} overrides STAGES, which only lists what launch runs; override launch")
        super().__init__(args)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "STAGES" or (hasattr(MRJob, name) and name not in {*OVERRIDABLE, "files"}):  # `files` is ours
            raise self._unused(f"this sets the job's {name}")
        super().__setattr__(name, value)

    def _unused(self, change: str) -> UserError:
        return UserError(
            f"{change}, which {self.COMMAND} would not use, as its stages work on blocks of rows; "
            "change the rows in a job of your own, and give its output as the input"
        )

    def overridden(self, base: type, names: Sequence[str]) -> str | None:
        """Describe the first of these names that a class beyond `base` overrides and may not, if there is one."""
        for kind in type(self).__mro__:
            for name in sorted((vars(kind).keys() & names) - OVERRIDABLE):
                if kind not in base.__mro__ and not name.startswith("__"):
                    return f"{kind.__name__} overrides {name}"
        return None

    def _definer(self, name: str) -> type:
        return next(kind for kind in type(self).__mro__ if name in vars(kind))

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
        fix_habits(self.options)

    def require(self, name: str, switch: str) -> Any:
        """An option that users must give. The parser does not require it, or --help would need it too."""
        if getattr(self.options, name) is None:
            raise UserError(f"{self.COMMAND} needs {switch}")
        return getattr(self.options, name)

    @cached_property
    def table_options(self) -> TableOptions:
        return TableOptions.from_options(self.options)

    @property
    def formats(self) -> Sequence[str]:
        """Those of FORMATS that the options leave possible."""
        return self.FORMATS

    # The ways to start it

    @classmethod
    def run(cls, args: Sequence[str] | None = None) -> None:
        if args is not None:
            sys.argv[1:] = args  # only for these does mrjob print usage errors, rather than raise them
        with exit_on_fault():
            cls().execute()

    def execute(self) -> None:
        if self.is_task():
            raise UserError(ONE_TASK)
        self.run_job()

    def run_job(self) -> None:
        log = logging.getLogger("mrjob")
        chatty = self.options.runner == "emr" and not self.options.quiet
        log.setLevel(logging.DEBUG if self.options.verbose else logging.INFO if chatty else logging.ERROR)
        log.handlers = [logging.StreamHandler()]
        with self.running(TerminalReporter(self.options.quiet), self.stdin, self.stdout):
            self.launch()

    @classmethod
    def run_function(cls, send: Send, inputs: list[str], keywords: Mapping[str, Any], stdin: bytes) -> Any:
        """Run as a function of mrclassify.api, in the process that it started."""
        command = cls([])
        command.options = parse_keywords(command.arg_parser, command.mrjob_actions, inputs, keywords)
        reporter = ForwardingReporter(send)
        if command.options.verbose:
            reporter.follow(logging.getLogger("mrjob"))
        with command.running(reporter, io.BytesIO(stdin)):
            return command.launch()

    @contextmanager
    def running(self, reporter: Reporter, stdin: BinaryIO, stdout: BinaryIO | None = None) -> Iterator[None]:
        """Open the runner and the files that `launch` uses."""
        options = self.options
        if (options.output or "").endswith("/") and not self.WRITES_PARTS:
            raise UserError(f"{self.COMMAND} writes one file; leave the slash off -o {options.output}")
        output_format = OutputFormat.choose(options.output, self.formats, getattr(options, "output_format", None))
        given = vars(options) | {"jobconf": self.all_jobconf()}
        settings = RunSettings(self.COMMAND, options.runner, options.stock, options.conf_paths, given, stdin)
        module, name = RUNNERS["inline" if options.stock and options.runner == "local" else options.runner]
        runner_class = getattr(import_module(f"mrclassify.runtime.{module}"), name)
        with unwinding_on_signals(), runner_class(settings, reporter) as self.runner:
            self.files = Files(self.runner, options.output, output_format, stdout)
            yield

    def all_jobconf(self) -> dict[str, Any]:
        """The Hadoop properties of the class and of the command line together."""
        return self.jobconf() | (self.options.jobconf or {})

    # As an MRJob

    def steps(self) -> list[MRStep]:
        return [step for stage in self.STAGES for step in stage.blank().steps()]

    def map_pairs(self, pairs: Any, step_num: int = 0) -> NoReturn:
        raise UserError(ONE_TASK)

    combine_pairs = reduce_pairs = map_pairs

    def make_runner(self) -> Any:
        function = self.COMMAND.replace("-", "_").replace("nb_show", "nb_train(...).show")
        raise UserError(f"only nb-train runs through make_runner; for {self.COMMAND}, call mrclassify.{function}()")
