"""What every runner offers a launcher. One runner lasts for one command, and runs its stages in turn."""

import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Self

from mrjob.conf import combine_opts, load_opts_from_mrjob_confs
from mrjob.options import _RUNNER_OPTS, _combiners

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.errors import UserError
from mrclassify.report.reporter import Reporter
from mrclassify.report.writers import Writer
from mrclassify.runtime.local.spool import Spool
from mrclassify.runtime.settings import RunSettings
from mrclassify.runtime.stage import Held, Result, Stage
from mrclassify.runtime.task import CENSUS, FAULT, NOTES, WATCHED
from mrclassify.storage.base import Storage
from mrclassify.storage.faults import checking_sizes, naming_full_disk
from mrclassify.storage.inputs import Inputs
from mrclassify.storage.source import Source, is_remote
from mrclassify.stored.shards import Folder, StoredFile
from mrclassify.summaries.merging import merge_all
from mrclassify.table.census import Census
from mrclassify.table.infer.settle import settle
from mrclassify.table.planning import without_doubts
from mrclassify.table.read_plan import ReadPlan

STORAGE_OPTIONS = (
    "aws_access_key_id",
    "aws_secret_access_key",
    "aws_session_token",
    "region",
    "s3_endpoint",
    "hadoop_bin",
)

Built = tuple[Sequence[StoredFile], Mapping[str, bytes | bytearray]]  # what tasks wrote, and other files to add


class Runner(ABC):
    def __init__(self, settings: RunSettings, reporter: Reporter) -> None:
        self.settings, self.reporter = settings, reporter
        self.cleanup = ExitStack()  # unwound on success, failure and Ctrl-C
        self._numbers = count()

    def __enter__(self) -> Self:
        # An output that fills its disk says so itself, so whatever reaches this was a temporary file.
        self.cleanup.enter_context(naming_full_disk(self._temporary_parent))
        return self

    def __exit__(self, *exception: Any) -> None:
        self.cleanup.__exit__(*exception)

    @property
    @abstractmethod
    def workers(self) -> int:
        """About how many tasks run at once. It sizes the work, and never changes an answer."""

    @abstractmethod
    def run(self, stage: Stage) -> Result:
        """Run a stage and fetch its records. A fault in the input is raised here, as a UserError."""

    @abstractmethod
    def hold(self, stage: Stage) -> Held:
        """Run a stage that makes blocks, and leave them in place. Its notes come out of the stage that reads them."""

    @abstractmethod
    def read_whole(self, table: ReadPlan) -> Block:
        """Read a small table, which `first_pass` has settled, into one block on the launcher."""

    def publish(self, stage: Stage, folder: str) -> None:
        """Run a stage that makes predictions, from input known to be sound, into a new folder of parts."""
        assert stage.writer
        self.publish_records(stage.writer, self.run(stage), folder)

    def publish_records(self, writer: Writer, records: Iterable[Record], folder: str) -> None:
        with self.storage(folder).filling(folder) as draft:
            writer.write_parts(records, draft)

    def scratch_folder(self) -> Folder:
        """A new temporary folder, where tasks can write shards and read them."""
        (path := self.new_path()).mkdir()
        return Folder(str(path), str(path))

    def stored_folder(self, uri: str, name: str) -> Folder:
        """A folder of shards, as this machine reaches it."""
        return Folder(uri, name, {option: self.option(option) for option in STORAGE_OPTIONS if is_remote(uri)})

    def within_reach(self, folder: Folder, files: Sequence[StoredFile]) -> Folder:
        """The same files, where tasks can read them."""
        return folder

    def build(self, folder: str, write: Callable[[Folder], Built]) -> None:
        """Make a new folder, which appears only when whole. `write` has tasks write into a draft."""
        with self.storage(folder).filling(folder) as draft:
            _, others = write(Folder(str(draft), folder))
            write_files(others, draft)

    def option(self, name: str) -> Any:
        """One of mrjob's options, from mrjob.conf and the settings together."""
        return self._options.get(name)

    @cached_property
    def _options(self) -> dict[str, Any]:
        files = load_opts_from_mrjob_confs(self.settings.runner, self.settings.conf_paths)
        given = {name: self.settings.mrjob_options.get(name) for name in _RUNNER_OPTS}
        merged = combine_opts(_combiners(_RUNNER_OPTS), *(options for _, options in files), given)
        # YAML and Python both let a variable be a number.
        return merged | {"cmdenv": {name: str(value) for name, value in merged["cmdenv"].items() if value is not None}}

    @cached_property
    def folder(self) -> Path:
        """A temporary folder on this machine that only this user can read."""
        folder = Path(self._temporary_parent, f"mrclassify-{os.urandom(8).hex()}")
        self.cleanup.callback(shutil.rmtree, folder, ignore_errors=True)  # first, so that no signal comes between
        folder.mkdir(0o700)
        return folder

    @property
    def _temporary_parent(self) -> str:
        parent = self.option("local_tmp_dir")
        return os.path.abspath(os.path.expanduser(os.path.expandvars(parent))) if parent else tempfile.gettempdir()

    def new_path(self, suffix: str = "") -> Path:
        return self.folder / f"{next(self._numbers):05d}{suffix}"

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(lambda: self.folder, self.option, self.settings.stdin)

    def storage(self, path: str) -> Storage:
        return self.inputs.storage(path)

    def sources(self, patterns: Sequence[str]) -> list[Source]:
        return self.inputs.sources(patterns)

    def splittable(self, table: ReadPlan) -> ReadPlan:
        """The same table, in files that this runner can cut at any line end."""
        return without_doubts(
            table,
            lambda uri: self.sources([uri])[0].open() if is_remote(uri) else open(uri, "rb"),
            lambda uri: None if is_remote(uri) else self.new_path(),
        )

    def first_pass(self, table: ReadPlan, read: Callable[[ReadPlan], Result]) -> tuple[ReadPlan, Result]:
        """Read a whole table, and again for as long as the whole contradicts what its sample suggested."""
        while True:
            with checking_sizes(table.files):
                table = self.splittable(table)
                result = read(table)
            revised = settle(table, result.census)
            if revised.settled:
                self.keep_blocks(table, revised)
                self.reporter.describe(revised, result.census)
                return revised, result
            table = revised

    def keep_blocks(self, table: ReadPlan, settled: ReadPlan) -> None:  # noqa: B027
        """Let any blocks that were kept from reading `table` stand for its settled plan too."""


def result_of(spool: Spool) -> Result:
    """Take the notes out of a stage's output, and raise the first fault among them."""
    notes = list(spool.where((CENSUS, FAULT).__contains__).records())
    if faults := [fault for key, fault in notes if key == FAULT]:
        _, message = min(faults)
        raise UserError(message)
    census = Census.merge([census for key, census in notes if key == CENSUS])
    watched = spool.where(WATCHED.__eq__)
    summary = merge_all(value for _, value in watched.records()) if watched.entries else None
    return Result(census, spool.where(lambda key: key not in NOTES), summary)


def write_files(contents: Mapping[str, bytes | bytearray], folder: Path) -> None:
    for name, content in contents.items():
        (folder / name).write_bytes(content)


def relocated(table: ReadPlan, uris: Sequence[str]) -> ReadPlan:
    """The same table, read from copies of its files."""
    return replace(table, files=tuple(replace(file, uri=uri) for file, uri in zip(table.files, uris, strict=True)))
