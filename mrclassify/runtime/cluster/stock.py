"""mrjob's own runners for this machine: `-r inline`, and `-r local --stock`."""

import os
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from mrjob.inline import InlineMRJobRunner
from mrjob.local import LocalMRJobRunner
from mrjob.step import StepFailedException

from mrclassify.errors import UserError
from mrclassify.runtime.cluster.driver import Driver
from mrclassify.runtime.cluster.task_script import TaskScript
from mrclassify.runtime.local.runner import fetched
from mrclassify.runtime.stage import Stage
from mrclassify.table.formats.base import InputFile
from mrclassify.table.read_plan import ReadPlan


class StockRunner(Driver):
    @property
    def workers(self) -> int:
        return self.option("num_cores") or os.cpu_count() or 1

    @cached_property
    def _copies(self) -> dict[str, str]:
        return {}

    def splittable(self, table: ReadPlan) -> ReadPlan:
        return super().splittable(fetched(table, self))

    def new_folder(self) -> str:
        return str(self.new_path())

    def place_files(self, files: Sequence[InputFile]) -> list[str]:
        for file in files:
            if file.uri not in self._copies:
                self._copies[file.uri] = self._plain_copy(file)
        return [self._copies[file.uri] for file in files]

    def _plain_copy(self, file: InputFile) -> str:
        """mrjob takes a name for a glob, and reads only the first member of a compressed file."""
        path = self.new_path()
        if file.compressed:
            self.inputs.copy(file, path, decompress=True)
        else:
            path.symlink_to(os.path.abspath(file.uri))
        return str(path)

    def place_folder(self, folder: Path) -> str:
        return str(folder)

    def get_parts(self, folder: str, file: BinaryIO) -> None:
        for part in sorted(Path(folder).glob("part-*")):
            with part.open("rb") as lines:
                shutil.copyfileobj(lines, file)

    def submit(self, stage: Stage, **arguments: Any) -> None:
        if self.settings.runner == "inline":
            runner = InlineMRJobRunner(TaskScript, **self.mrjob_options(InlineMRJobRunner), **arguments)
        else:
            runner = LocalMRJobRunner(**self.mrjob_options(LocalMRJobRunner), **arguments)
        try:
            runner.run()
        except StepFailedException as error:
            raise UserError(f"{stage.title} failed: {error}") from error
        finally:
            runner.cleanup(["LOCAL_TMP"])
