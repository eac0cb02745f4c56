"""Running each stage as one job on one of mrjob's runners, whose tasks are in streaming.py."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from mrclassify import codec
from mrclassify.block import Block
from mrclassify.runtime import task
from mrclassify.runtime.cluster import manifest
from mrclassify.runtime.cluster.streaming import PART, Orders
from mrclassify.runtime.cluster.task_script import TaskScript
from mrclassify.runtime.local.runner import fetched
from mrclassify.runtime.local.spool import Spool
from mrclassify.runtime.runner import Runner, relocated, result_of
from mrclassify.runtime.stage import Held, Result, Stage
from mrclassify.storage.remote import RemoteStorage
from mrclassify.table.formats.base import InputFile
from mrclassify.table.read_plan import ReadPlan

# Tasks already fill the cores, so neither BLAS nor Arrow should start threads.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Driver(Runner):
    @abstractmethod
    def new_folder(self) -> str:
        """An unused name, where tasks can write."""

    @abstractmethod
    def place_files(self, files: Sequence[InputFile]) -> list[str]:
        """Put files where tasks can read them, unless they are there. Returns their names there."""

    @abstractmethod
    def place_folder(self, folder: Path) -> str: ...

    @abstractmethod
    def get_parts(self, folder: str, file: BinaryIO) -> None: ...

    @abstractmethod
    def submit(self, stage: Stage, **arguments: Any) -> None:
        """Run a job to its end, given the arguments for mrjob's runner that every kind needs."""

    def run(self, stage: Stage) -> Result:
        path = self.new_path()
        with path.open("x+b") as lines:
            path.unlink()
            self.get_parts(self.hold(stage).folder, lines)
            lines.seek(0)
            return result_of(Spool.write(stage.job.output_protocol().read_all(lines), path))

    def hold(self, stage: Stage) -> Held:
        held = Held(self.new_folder())
        self.run_into(stage, held.folder)
        return held

    def write_parts(self, stage: Stage, folder: str) -> None:
        """Have a stage's last tasks write their predictions as part files, into a new folder that they can reach."""
        assert stage.writer
        if stage.writer.is_plain_csv:
            self.run_into(replace(stage, as_text=True), folder)
            return
        # Hadoop Streaming takes only lines from a task, and names the parts itself. So each attempt writes a file of
        # its own, and emits the name. Hadoop keeps the output of one attempt at each task, and we keep its file.
        attempts = f"{folder}/_attempts"  # not in the scratch folder, which may be on another file system
        parts = list(self.run(replace(stage, parts_folder=attempts)).values(PART))
        if not parts:
            self.publish_records(stage.writer, [], f"{folder}/")
            return
        storage = self.storage(folder)
        assert isinstance(storage, RemoteStorage)
        storage.move_into(parts, folder)
        storage.remove(attempts)
        with storage.writing(f"{folder}/_SUCCESS"):
            pass

    def read_whole(self, table: ReadPlan) -> Block:
        return task.read_whole(fetched(table, self))

    def run_into(self, stage: Stage, folder: str) -> None:
        stage = self._placed(stage)
        texts = [file.uri for table in stage.tables for file in table.files if file.by_lines]
        record_folders = [stage.rows.folder] if isinstance(stage.rows, Held) else []
        runs = manifest.shares(stage, self.workers)
        if runs or not (texts or record_folders):  # mrjob cannot run on no input at all
            manifest.write(runs or [[]], path := self.new_path())
            record_folders.append(self.place_folder(path))

        orders = self.new_path(".orders")
        orders.write_bytes(codec.dumps(Orders(stage, tuple(record_folders))))
        self.submit(
            stage,
            mr_job_script=TaskScript.mr_job_script(),
            steps=[step.description(number) for number, step in enumerate(stage.job.steps())],
            extra_args=["--orders", {"type": "file", "path": str(orders), "name": "stage.orders"}],
            input_paths=[*dict.fromkeys(texts), *record_folders],
            output_dir=folder,
        )

    def _placed(self, stage: Stage) -> Stage:
        uris = iter(self.place_files([file for table in stage.tables for file in table.files]))

        def moved(table: ReadPlan) -> ReadPlan:
            return relocated(table, [next(uris) for _ in table.files])

        rows = moved(stage.rows) if isinstance(stage.rows, ReadPlan) else stage.rows
        return replace(stage, job=stage.job.importable(), rows=rows, queries=stage.queries and moved(stage.queries))

    def mrjob_options(self, runner_class: Any) -> dict[str, Any]:
        """The user's options for one of mrjob's runners, with the chores that we do for it switched off."""
        return {name: self.option(name) for name in runner_class.OPT_NAMES} | {
            "conf_paths": [],  # `option` has read them
            "bootstrap_mrjob": False,
            "check_input_paths": False,
            "cleanup": ["NONE"],
            "cleanup_on_failure": ["NONE"],
            "cmdenv": ONE_THREAD | self.option("cmdenv"),
            "local_tmp_dir": str(self.folder),
        }
