"""What Hadoop and EMR share: a scratch folder on the cluster, inputs copied there, and the settings of each job."""

import re
import shutil
import uuid
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from mrjob.conf import combine_envs

from mrclassify.report.reporter import Reporter
from mrclassify.runtime.cluster.driver import Driver
from mrclassify.runtime.runner import Built, write_files
from mrclassify.runtime.settings import RunSettings
from mrclassify.runtime.shipping import zip_code
from mrclassify.runtime.stage import Stage
from mrclassify.storage.compression import check_bzip2_end, suffix_of
from mrclassify.storage.faults import checking_sizes
from mrclassify.storage.hdfs import escaped, exact_glob
from mrclassify.storage.remote import RemoteStorage
from mrclassify.storage.source import is_remote
from mrclassify.stored.shards import Folder, StoredFile
from mrclassify.table.formats.base import InputFile

CODE = "mrclassify.zip"
HADOOP_VERSION = "3"  # mrjob asks only to choose between the names that settings had before Hadoop 2 and since
BUILT_IN_CODECS = (".gz", ".bz2", ".deflate")  # Hadoop has none for xz, and needs a native library for zstd
HADOOP_CODECS = (*BUILT_IN_CODECS, ".lz4", ".snappy", ".zst")
FIRST_SAFE_BZIP2 = (3, 3, 5)  # earlier versions can give one row to two splits: HADOOP-18321 and HADOOP-18400
LEAST_SPLIT = "mapreduce.input.fileinputformat.split.minsize"

# Python shares each task's container with the JVM, whose heap would take 80% of it. YARN also kills a task that
# reserves over 2.1 times its container in address space, and by default each JVM and Arrow reserve a spare gigabyte.
SMALL_CLASS_SPACE = "-XX:CompressedClassSpaceSize=128m"
TASK_ENVIRONMENT = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    # For a task's own `hadoop fs`. These are two variables because Streaming cuts a value at its first space.
    "HADOOP_CLIENT_OPTS": "-Xmx256m",
    "JAVA_TOOL_OPTIONS": SMALL_CLASS_SPACE,
}
SETTINGS = {
    "mapreduce.map.memory.mb": 2560,
    "mapreduce.map.java.opts": f"-Xmx1024m {SMALL_CLASS_SPACE}",
    "mapreduce.reduce.memory.mb": 2560,
    "mapreduce.reduce.java.opts": f"-Xmx1024m {SMALL_CLASS_SPACE}",
    "mapreduce.input.fileinputformat.input.dir.recursive": "true",
    # Every setting becomes an environment variable, and a long list of inputs would be too much for one.
    "stream.jobconf.truncate.limit": 20_000,
}


class ClusterRunner(Driver):
    def __init__(self, settings: RunSettings, reporter: Reporter) -> None:
        super().__init__(settings, reporter)
        self.name = f"mrclassify-{settings.command}-{uuid.uuid4().hex[:12]}"  # of this run alone
        self._background = ThreadPoolExecutor(1)
        self._folder_numbers = count()
        self._placed_files: dict[str, str] = {}  # where tasks find each input file
        self._copied_folders: dict[str, set[str]] = {}  # the copies in each, of files that were not on the cluster

    @property
    @abstractmethod
    def remote(self) -> RemoteStorage:
        """The cluster's own storage."""

    @property
    @abstractmethod
    def usual_workers(self) -> int: ...

    @abstractmethod
    def reaches(self, uri: str) -> bool:
        """Whether tasks can read and write at this remote URI."""

    @abstractmethod
    def make_scratch(self) -> str:
        """Make this run's folder among the user's temporary ones on the cluster. Returns its URI."""

    @abstractmethod
    def draft_for(self, folder: str) -> str:
        """An unused name that can be moved to this folder. No reader takes it for a result, and clean-up removes it."""

    @abstractmethod
    def hadoop_version(self) -> str:
        """Ask the cluster for its version of Hadoop. Returns text that holds it, such as `3.3.6-amzn-2`."""

    @property
    def workers(self) -> int:
        reducers = str(self.option("jobconf").get("mapreduce.job.reduces"))
        return (int(reducers) if reducers.isdecimal() else 0) or self.option("num_cores") or self.usual_workers

    def publish(self, stage: Stage, folder: str) -> None:
        if is_remote(folder) and self.reaches(folder):
            # Hadoop commits each task's part as it finishes, so a failed job would leave some of the rows.
            self.write_parts(stage, draft := self.draft_for(folder))
            self.remote.move(draft, folder.rstrip("/"))
        else:
            super().publish(stage, folder)

    def scratch_folder(self) -> Folder:
        return Folder(uri := self.new_folder(), uri)

    def within_reach(self, folder: Folder, files: Sequence[StoredFile]) -> Folder:
        if is_remote(folder.uri) and self.reaches(folder.uri):
            return Folder(folder.uri, folder.name)  # nodes have their own settings and credentials
        (copies := self.new_path()).mkdir()
        self._fetch(folder, files, copies)
        uri = self.place_folder(copies)
        shutil.rmtree(copies)
        return Folder(uri, folder.name)

    def build(self, folder: str, write: Callable[[Folder], Built]) -> None:
        if not (is_remote(folder) and self.reaches(folder)):
            shards, others = write(scratch := self.scratch_folder())
            with self.storage(folder).filling(folder) as copies:
                self._fetch(scratch, shards, copies)
                write_files(others, copies)
            return
        draft = self.draft_for(folder)
        shards, others = write(attempts := Folder(f"{draft}/_attempts", folder))
        self.remote.move_into([f"{attempts.uri}/{shard.path}" for shard in shards], draft)
        self.remote.remove(attempts.uri)
        for name, content in others.items():
            with self.remote.writing(f"{draft}/{name}") as file:
                file.write(content)
        self.remote.move(draft, folder.rstrip("/"))

    def _fetch(self, folder: Folder, files: Sequence[StoredFile], into: Path) -> None:
        for file in files:
            uri, path = f"{folder.uri}/{file.path}", into / file.name
            if is_remote(uri):
                with self.storage(uri).open(uri, file.size) as raw, path.open("xb") as copy:
                    shutil.copyfileobj(raw, copy, 1 << 20)
            else:
                path.symlink_to(uri)

    def uninterrupted[T](self, call: Callable[..., T], *arguments: Any) -> T:
        """Make a call that Ctrl-C cannot cut short: it ends the wait, while the call goes on in another thread.

        Calls run in order, so one that undoes another sees all that it did. Python finishes them before it exits.
        """
        return self._background.submit(call, *arguments).result()

    # Files

    @cached_property
    def scratch(self) -> str:
        folder = self.make_scratch()
        if self.option("cleanup") != ["NONE"]:
            self.cleanup.callback(self._remove, folder)
        return folder

    def _remove(self, folder: str) -> None:
        try:
            self.remote.remove(folder)
        except OSError as error:  # which must hide neither a result nor an earlier fault
            self.reporter.warn(f"{folder} is left behind: {error}")

    def new_folder(self) -> str:
        return f"{self.scratch}/{next(self._folder_numbers):05d}"

    def place_folder(self, folder: Path) -> str:
        self.remote.put(folder, uri := self.new_folder())
        return uri

    def get_parts(self, folder: str, file: BinaryIO) -> None:
        self.remote.get_parts(folder, file)

    def place_files(self, files: Sequence[InputFile]) -> list[str]:
        new = {file.uri: file for file in files if file.uri not in self._placed_files}
        for file in new.values():
            if _codec_suffix(file) == ".bz2":
                with self.storage(file.uri).open(file.uri, file.size) as raw:
                    check_bzip2_end(raw, file.name)
        self._placed_files |= {uri: uri for uri in new}
        if absent := [file for file in new.values() if not self._is_in_place(file)]:
            (folder := self.new_path()).mkdir()
            names = {file.uri: self._bring(file, folder / f"{number:05d}") for number, file in enumerate(absent)}
            with checking_sizes(absent):
                copy = self.place_folder(folder)
            shutil.rmtree(folder)
            self._placed_files |= {uri: f"{copy}/{name}" for uri, name in names.items()}
            self._copied_folders[copy] = {self._placed_files[uri] for uri in names}
        return [self._placed_files[file.uri] for file in files]

    def _is_in_place(self, file: InputFile) -> bool:
        if not (is_remote(file.uri) and self.reaches(file.uri)):
            return False
        # Streaming cannot be given a hidden file or a name with a colon, and goes by the suffix alone to unpack one.
        name = file.uri.rpartition("/")[2]
        suffix = next((suffix for suffix in HADOOP_CODECS if name.endswith(suffix)), "")
        readable = suffix in BUILT_IN_CODECS if file.compressed else not suffix
        return not file.by_lines or (name[0] not in "_." and ":" not in name and readable)

    def _bring(self, file: InputFile, stem: Path) -> str:
        """Put a file on this machine, in a form that any Hadoop reads. Returns its name."""
        path = stem.with_suffix(_codec_suffix(file))
        decompress = file.compressed and not path.suffix
        if decompress or is_remote(file.uri):
            self.inputs.copy(file, path, decompress)
        else:
            path.symlink_to(Path(file.uri).absolute())
        return path.name

    def _globs(self) -> Iterator[tuple[str, set[str]]]:
        """Folders and globs on the cluster, each with the files that Hadoop takes it for."""
        yield from self._copied_folders.items()
        for pattern, sources in self.inputs.found.items():
            if is_remote(pattern) and (glob := exact_glob(pattern, sources)):
                # Tables leave empty files out. Hadoop passes over them too, unless it tries to unpack one.
                yield glob, {file.uri for file in sources if file.size or file.uri.endswith(HADOOP_CODECS)}

    def _input_arguments(self, uris: Sequence[str]) -> list[str]:
        """Name these inputs to Hadoop, as whole folders where that is the same: EMR allows a step 10,240 characters."""
        left, globs = set(uris), []
        for pattern, files in self._globs():
            if len(files) > 1 and files <= left:
                left -= files
                globs.append(pattern)
        globs += [escaped(uri) for uri in uris if uri in left]
        return [glob.replace(",", r"{\,}") for glob in globs]  # a bare comma would start another path

    # Jobs

    @cached_property
    def _code(self) -> Path:
        zip_code(path := self.folder / CODE)
        return path

    def task_environment(self) -> dict[str, str]:
        """The variables that tasks get, unless --cmdenv sets them."""
        return TASK_ENVIRONMENT

    def job_arguments(self, runner_class: Any, stage: Stage, arguments: dict[str, Any]) -> dict[str, Any]:
        """All the arguments for one of mrjob's cluster runners."""
        options = self.mrjob_options(runner_class)
        settings = SETTINGS | {"mapreduce.job.maps": self.workers}
        return (options | arguments) | {
            # `py_files` would do this too, with a shell script and one more Python around every task.
            "upload_files": [*options["upload_files"], str(self._code)],
            "cmdenv": combine_envs(self.task_environment(), options["cmdenv"], {"PYTHONPATH": CODE}),
            "jobconf": settings | {"mapreduce.job.name": f"mrclassify {self.settings.command}"} | options["jobconf"],
            "steps": [step | {"jobconf": self._step_settings(stage, n)} for n, step in enumerate(arguments["steps"])],
            "input_paths": self._input_arguments(arguments["input_paths"]),
            "step_output_dir": self.new_folder(),
            "read_logs": False,  # on EMR that waits ten minutes, and results never depend on logs
        }

    def _step_settings(self, stage: Stage, step: int) -> dict[str, Any]:
        """What no option may change, as the results depend on it."""
        reducers = min(self.workers, stage.keys or self.workers) if step == 0 else self.workers
        settings = {
            "mapreduce.job.reduces": reducers if stage.reducers else 0,
            "mapreduce.output.fileoutputformat.compress": "false",
        }
        if stage.as_text and step >= len(stage.reducers) - 1:
            # Or Hadoop would end each line that has no tab with one.
            settings["stream.reduce.output" if stage.reducers else "stream.map.output"] = "keyonlytext"
        bzip2_sizes = [file.size for table in stage.tables for file in table.files if file.uri.endswith(".bz2")]
        if step == 0 and bzip2_sizes and not self._splits_bzip2_safely:
            settings[LEAST_SPLIT] = max(*bzip2_sizes, int(self.option("jobconf").get(LEAST_SPLIT) or 0))
        return settings

    @cached_property
    def _splits_bzip2_safely(self) -> bool:
        version = re.search(r"(\d+)\.(\d+)\.(\d+)", self.hadoop_version())
        return version is not None and tuple(map(int, version.groups())) >= FIRST_SAFE_BZIP2


def _codec_suffix(file: InputFile) -> str:
    """The suffix by which any Hadoop decompresses this file, if there is one."""
    return suffix_of(file.uri) if file.compressed and suffix_of(file.uri) in BUILT_IN_CODECS else ""
