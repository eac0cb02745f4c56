"""`-r hadoop`: each step is one `hadoop jar` of Hadoop Streaming. See docs/hadoop.md."""

import logging
import re
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from mrjob.hadoop import HadoopJobRunner, fully_qualify_hdfs_path

from mrclassify.errors import UserError
from mrclassify.report.progress import progress_bar
from mrclassify.runtime.cluster import HADOOP_VERSION, ClusterRunner
from mrclassify.runtime.hdfs import Hdfs
from mrclassify.runtime.stage import Stage

log = logging.getLogger("mrjob.hadoop")


class HadoopRunner(ClusterRunner):
    usual_workers = 4

    @cached_property
    def remote(self) -> Hdfs:
        return Hdfs(self.option)

    def reaches(self, uri: str) -> bool:
        return not uri.startswith("s3://")  # Apache Hadoop knows S3 as s3a://

    def make_scratch(self, name: str) -> str:
        parent = fully_qualify_hdfs_path(self.option("hadoop_tmp_dir") or "tmp/mrjob")
        self.remote.make_private_folder(folder := f"{parent.rstrip('/')}/{name}")
        return folder

    def submit(self, stage: Stage, **arguments: Any) -> None:
        arguments = self.job_arguments(HadoopJobRunner, stage, arguments) | {"hadoop_bin": self.remote.hadoop}
        runner = _Streaming(lambda command: self._run_step(stage, command), **arguments)
        if not runner.get_hadoop_streaming_jar():
            raise UserError("cannot find hadoop-streaming.jar; set HADOOP_HOME, or give --hadoop-streaming-jar")
        runner.run()

    def _run_step(self, stage: Stage, command: list[str]) -> None:
        step = _StepLog()
        pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, text=True, errors="replace", **pipes) as client:
            try:
                with progress_bar(stage.title, 200 if stage.reducers else 100, self.job.options.quiet) as show:
                    step.follow(client.stdout or [], show)
            except BaseException:
                client.kill()
                if step.job_id:  # which would run on without its client
                    subprocess.run([*self.remote.hadoop, "job", "-kill", step.job_id], check=False, **pipes)
                raise
        if client.returncode:
            raise UserError(f"{stage.title} failed on Hadoop: {step.failure}")
        self.job.tell(f"{stage.title}: {step.summary}")


@dataclass
class _StepLog:
    """What Hadoop's client prints as a step runs."""

    job_id: str = ""
    complaint: str = ""
    counters: dict[str, int] = field(default_factory=dict)

    def follow(self, lines: Iterable[str], show: Callable[[float], None]) -> None:
        for line in lines:
            log.debug(line.rstrip())
            if match := re.search(r"job: (job_\d+_\d+)", line):
                self.job_id = match[1]
            elif match := re.search(r" map (\d+)% reduce (\d+)%", line):
                show(int(match[1]) + int(match[2]))
            elif match := re.fullmatch(r"\t+(.+)=(\d+)\n", line):
                self.counters[match[1]] = int(match[2])
            elif match := re.search(
                r"(?:^Error:|^Exception in \S+ \S+| ERROR \S+:| FAILED due to:| KILLED due to:) (.+)", line
            ):
                self.complaint = self.complaint or match[1]

    @property
    def summary(self) -> str:
        maps, reduces, shuffled = (
            self.counters.get(name, 0)
            for name in ("Launched map tasks", "Launched reduce tasks", "Reduce shuffle bytes")
        )
        return f"{self.job_id}, {maps} map and {reduces} reduce tasks, {shuffled:,} bytes shuffled"

    @property
    def failure(self) -> str:
        lines = [self.complaint or "run again with -v to see its log"]
        if re.search("subprocess failed|Error in configuring object|Broken pipe|Stream closed", self.complaint):
            lines.append("Each node needs Python 3.11 or later with NumPy, PyArrow and SciPy; --python-bin names it.")
        if self.job_id:
            lines.append(
                f"For the tasks' logs, run: yarn logs -applicationId {self.job_id.replace('job', 'application')}"
            )
        return "\n".join(lines)


class _Streaming(HadoopJobRunner):
    """mrjob's runner, which builds each step's command, without the dozen other JVMs that it would start."""

    def __init__(self, run_step: Callable[[list[str]], None], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._run_step = run_step

    def get_hadoop_version(self) -> str:
        return HADOOP_VERSION

    def _upload_local_files(self) -> None:
        """`hadoop jar` uploads the local files that `-files` names."""

    def _dest_in_wd_mirror(self, path: str, name: str) -> str | None:
        return None if "://" in path else Path(path).absolute().as_uri()

    def _run_job_in_hadoop(self) -> None:
        for step in range(self._num_steps()):
            self._run_step(self._args_for_step(step))
