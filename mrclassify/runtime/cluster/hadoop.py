"""`-r hadoop`: each step is one `hadoop jar` of Hadoop Streaming. See docs/hadoop.md."""

import logging
import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from mrjob.hadoop import HadoopJobRunner

from mrclassify.errors import UserError
from mrclassify.runtime.cluster.runner import HADOOP_VERSION, ClusterRunner
from mrclassify.runtime.cluster.step_log import StepLog
from mrclassify.runtime.stage import Stage
from mrclassify.storage.hdfs import Hdfs, draft_beside
from mrclassify.storage.source import is_remote

log = logging.getLogger("mrjob.hadoop")

GET_CONF = "org.apache.hadoop.hdfs.tools.GetConf"  # `hdfs getconf`, for which `hadoop` has no word
# In a process group of its own, a command is out of reach of the terminal's Ctrl-C, and can be stopped whole.
DETACHED: dict[str, Any] = {
    "process_group": 0,
    "stdin": subprocess.DEVNULL,
    "stdout": subprocess.PIPE,
    "errors": "replace",
}


class HadoopRunner(ClusterRunner):
    usual_workers = 4

    @cached_property
    def remote(self) -> Hdfs:
        return Hdfs(self.option)

    def reaches(self, uri: str) -> bool:
        return not uri.startswith("s3://")  # Apache Hadoop knows S3 as s3a://

    def make_scratch(self) -> str:
        folder = f"{(self.option('hadoop_tmp_dir') or 'tmp/mrjob').rstrip('/')}/{self.name}"
        if is_remote(folder):
            self.remote.make_private_folder(folder)
            return folder
        # Hadoop resolves the path. mrjob would assume hdfs:///user/LOGIN, whatever the file system and Hadoop's user.
        file_system, homes = self._default_places()
        self.remote.make_private_folder(folder)
        if not folder.startswith("/"):
            folder = f"{homes}/{self._ask('fs', '-stat', '%n', '.')}/{folder}"
        return file_system + folder

    def _default_places(self) -> tuple[str, str]:
        """The URI of Hadoop's default file system, and the path of the folder that holds its users' homes."""
        both = "places=${fs.defaultFS} ${dfs.user.home.dir.prefix}"  # as one setting, since each question takes a JVM
        file_system, _, homes = self._ask(GET_CONF, "-D", both, "-confKey", "places").partition(" ")
        if not is_remote(file_system):
            raise UserError(
                f"Hadoop's default file system is {file_system}, which nodes do not share; "
                "set HADOOP_CONF_DIR to the cluster's settings, or give a full URI as --hadoop-tmp-dir"
            )
        return file_system.removesuffix("/"), homes.rstrip("/")

    def draft_for(self, folder: str) -> str:
        draft = draft_beside(folder)
        self.cleanup.callback(self._remove, draft.rpartition("/")[0])
        return draft

    def hadoop_version(self) -> str:
        return self._ask("version")

    def submit(self, stage: Stage, **arguments: Any) -> None:
        arguments = self.job_arguments(HadoopJobRunner, stage, arguments) | {"hadoop_bin": self.remote.hadoop}
        runner = _Streaming(lambda command: self._run_step(stage, command), **arguments)
        if not runner.get_hadoop_streaming_jar():
            raise UserError("cannot find hadoop-streaming.jar; set HADOOP_HOME, or give --hadoop-streaming-jar")
        runner.run()

    def _run_step(self, stage: Stage, command: list[str]) -> None:
        step = StepLog()
        # At this level the client logs the job's id before it submits the job.
        environment = os.environ | {"HADOOP_ROOT_LOGGER": "INFO,console"}
        client = subprocess.Popen(command, stderr=subprocess.STDOUT, env=environment, **DETACHED)
        try:
            self.uninterrupted(self._follow, stage, client, step)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(client.pid, signal.SIGTERM)
            raise
        finally:
            self.uninterrupted(self._kill_if_running, step)
        if client.returncode:
            raise UserError(f"{stage.title} failed on Hadoop: {step.failure}")
        self.reporter.tell(f"{stage.title}: {step.summary}")

    def _follow(self, stage: Stage, client: subprocess.Popen[str], step: StepLog) -> None:
        """Read the client's log to its very end, so that no job's id is missed."""
        with client, self.reporter.progress(stage.title, 200 if stage.reducers else 100) as show:
            for line in map(str.rstrip, client.stdout or []):
                log.debug(line)
                step.note(line)
                show(step.progress)

    def _kill_if_running(self, step: StepLog) -> None:
        """Kill a job whose client was stopped or died, since YARN would run it to its end."""
        if step.job_id and not step.has_ended:
            try:
                self._ask("job", "-kill", step.job_id)
            except OSError:
                self.reporter.warn(f"{step.job_id} may still be running; kill it with: mapred job -kill {step.job_id}")

    def _ask(self, *arguments: str) -> str:
        """Run a `hadoop` command. Returns its last line, as a JVM prints its own warnings first."""
        finished = subprocess.run([*self.remote.hadoop, *arguments], stderr=subprocess.PIPE, check=False, **DETACHED)
        if finished.returncode:
            raise OSError(f"hadoop {arguments[0]} failed: {finished.stderr.strip()}")
        return finished.stdout.strip().rpartition("\n")[2]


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
