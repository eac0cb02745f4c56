"""`-r hadoop`: each step is one `hadoop jar` of Hadoop Streaming. See docs/hadoop.md."""

import logging
import subprocess
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from mrjob.hadoop import HadoopJobRunner, fully_qualify_hdfs_path

from mrclassify.errors import UserError
from mrclassify.runtime.cluster.runner import HADOOP_VERSION, ClusterRunner
from mrclassify.runtime.cluster.step_log import StepLog
from mrclassify.runtime.stage import Stage
from mrclassify.storage.hdfs import Hdfs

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
        step = StepLog()
        pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, text=True, errors="replace", **pipes) as client:
            try:
                with self.reporter.progress(stage.title, 200 if stage.reducers else 100) as show:
                    for line in map(str.rstrip, client.stdout or []):
                        log.debug(line)
                        step.note(line)
                        show(step.progress)
            except BaseException:
                client.kill()
                if step.job_id:  # which would run on without its client
                    subprocess.run([*self.remote.hadoop, "job", "-kill", step.job_id], check=False, **pipes)
                raise
        if client.returncode:
            raise UserError(f"{stage.title} failed on Hadoop: {step.failure}")
        self.reporter.tell(f"{stage.title}: {step.summary}")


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
