"""What a launcher asks a runner to do, and what it gets back."""

import filecmp
from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, NoReturn

from mrjob.job import MRJob

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.report.writers import Writer
from mrclassify.runtime.local.spool import Spool
from mrclassify.table.census import Census
from mrclassify.table.read_plan import ReadPlan


@cache
def _unconfigured() -> dict[str, Any]:
    """The state of an MRJob with no arguments. All stages share it, as mrjob's option parser is slow to build."""
    return vars(MRJob([]))


class StageJob(MRJob):
    """The base of each stage's MRJob, which is a dataclass whose fields travel to its tasks.

    It works on blocks of rows where a usual MRJob works on lines: its mapper is called once in each task, with
    all the task's blocks. Only the first step has a mapper.
    """

    TITLE: ClassVar[str]

    def __post_init__(self) -> None:
        self.__dict__.update(_unconfigured())

    @classmethod
    def blank(cls: type[Any]) -> StageJob:
        """This job with None in each field. That is enough to list its steps before the table has been read."""
        return cls(**dict.fromkeys(field.name for field in fields(cls)))

    def importable(self) -> StageJob:
        """This job, as a class that tasks can import. In `python jobs/nb_train.py` its class belongs to __main__."""
        if type(self).__module__ != "__main__":
            return self
        script = Path(self.mr_job_script())
        spec = find_spec(f"mrclassify.jobs.{script.stem}")
        if not (spec and spec.origin and filecmp.cmp(script, spec.origin, shallow=False)):
            raise UserError(f"{script} differs from the installed mrclassify, which tasks run; install your version")
        installed = getattr(import_module(spec.name), type(self).__name__)
        return installed(**{field.name: getattr(self, field.name) for field in fields(installed)})

    def make_runner(self) -> NoReturn:
        raise UserError(f"{type(self).__name__} is one stage of a command; call a function such as mrclassify.nb_train")


@frozen
class Held:
    """Blocks that one stage left, where the runner keeps its data, for later stages to read."""

    folder: str


@frozen
class Stage:
    """One MapReduce job, with its input."""

    job: StageJob
    rows: ReadPlan | Held
    queries: ReadPlan | None = None  # more input, whose blocks reach the mapper marked `is_query`
    keys: int | None = None  # how many keys the first reducer will see, where they are few and each is much work
    read_again: bool = False  # a hint that a later stage reads the same table
    writer: Writer | None = None  # formats the predictions that the last step emits
    watch: Callable[[Block, Any], Any] | None = None  # summarises each block, given the summary so far, if any
    summed: str | None = None  # a key whose values each reducing task merges before it emits them
    # The runner sets one of these if the last tasks write the part files themselves.
    as_text: bool = False  # their standard output is the part
    parts_folder: str | None = None  # each writes a file under this folder, and emits its name

    @property
    def title(self) -> str:
        return self.job.TITLE

    @property
    def reducers(self) -> list[Callable[..., Iterator[Record]]]:
        """The reducer of each step. There are none if the job only maps."""
        return [step["reducer"] for step in self.job.steps() if step.has_explicit_reducer]

    @property
    def tables(self) -> list[ReadPlan]:
        """The tables that mappers read."""
        return [table for table in (self.rows, self.queries) if isinstance(table, ReadPlan)]


@frozen
class Result:
    """A stage's output, on the launcher's disk."""

    census: Census  # of `Stage.rows`
    spool: Spool
    watched: Any = None  # the merged summary from `Stage.watch`

    def __iter__(self) -> Iterator[Record]:
        """The records in order of key."""
        return self.spool.sorted().records()

    def values(self, key: str) -> Iterator[Any]:
        return (value for _, value in self.spool.where(lambda other: other == key).records())
