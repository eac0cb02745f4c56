"""`-r emr`: one cluster for a command, started for its first stage and ended with it. See docs/emr.md."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from mrjob.emr import EMRJobRunner
from mrjob.step import StepFailedException

from mrclassify.errors import UserError
from mrclassify.runtime.cluster.runner import HADOOP_VERSION, ClusterRunner
from mrclassify.runtime.stage import Stage
from mrclassify.storage import aws
from mrclassify.storage.s3 import S3

RELEASE = "7.13.0"
LIBRARIES = "numpy==2.5.5 pyarrow==27.0.0 scipy==1.18.1 numba==0.68.1 boto3==1.45.15"
# The nodes' own python3 is 3.9, and EMR's tools depend on it.
NODE_ENVIRONMENT = "/var/tmp/mrclassify"
NODE_PYTHON = f"{NODE_ENVIRONMENT}/bin/python"
# If the node lacks our Python, uv fetches it. Tasks run as another user, who cannot read our home.
UV = f"UV_PYTHON_INSTALL_DIR={NODE_ENVIRONMENT}-python {NODE_ENVIRONMENT}-uv/bin/uv --no-cache"
BOOTSTRAP = [
    f"python3 -m pip install --only-binary :all: --target {NODE_ENVIRONMENT}-uv uv==0.14.1",
    f"{UV} venv --python 3.15 --seed --allow-existing {NODE_ENVIRONMENT}",
    f"{NODE_PYTHON} -m pip install --only-binary :all: {LIBRARIES}",
]
# AWS's managed policy for the service role covers only what has this tag from the start.
TAGS = {"for-use-with-amazon-emr-managed-policies": "true"}
IDLE_MINUTES = 30
TASKS_PER_NODE = 4
MOST_INPUT_CHARACTERS = 8_000  # of the 10,240 that EMR allows a step
JOB_TAGS = "mapreduce.job.tags"
KILL_TAGGED_JOBS = (
    "yarn application -list -appTags {tag} -appStates NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"
    " | grep -o '^application_[0-9_]*' | xargs -r -n 1 yarn application -kill"
)


class EmrRunner(ClusterRunner):
    @cached_property
    def remote(self) -> S3:
        return S3(self.option)

    @cached_property
    def _emr(self) -> Any:
        return aws.client("emr", self.option)

    @property
    def usual_workers(self) -> int:
        nodes = (self.option("num_core_instances") or 0) + (self.option("num_task_instances") or 0)
        return TASKS_PER_NODE * max(nodes, 1)

    def reaches(self, uri: str) -> bool:
        return uri.startswith("s3://")

    def make_scratch(self) -> str:
        self.remote.make_bucket(parent := self._settings["cloud_tmp_dir"])
        return f"{parent}{self.name}"

    def draft_for(self, folder: str) -> str:
        return self.new_folder()  # S3 copies to move, whether near or far

    def hadoop_version(self) -> str:
        with aws.explaining("run on EMR"):
            applications = self._emr.describe_cluster(ClusterId=self._cluster)["Cluster"]["Applications"]
        return next((found.get("Version", "") for found in applications if found["Name"].lower() == "hadoop"), "")

    def task_environment(self) -> dict[str, str]:
        return super().task_environment() | {"AWS_DEFAULT_REGION": self._settings["region"]}

    def submit(self, stage: Stage, **arguments: Any) -> None:
        if (
            sum(len(f"-input {path}") for path in self._input_arguments(arguments["input_paths"]))
            > MOST_INPUT_CHARACTERS
        ):
            raise UserError("the inputs' names are too many for one EMR step; name their folder, or a glob with *")
        arguments = self.job_arguments(EMRJobRunner, stage, arguments) | self._settings
        arguments["cloud_tmp_dir"] = self.scratch
        arguments["jobconf"][JOB_TAGS] = ",".join(filter(None, [arguments["jobconf"].get(JOB_TAGS), self.name]))
        with (
            aws.explaining("run on EMR"),
            _Emr(self.uninterrupted, **arguments | {"cluster_id": self._cluster}) as runner,
        ):
            try:
                runner.run()
            except StepFailedException as error:
                if not runner.was_cancelled():
                    raise UserError(f"{stage.title} failed on EMR: {runner.failure()}") from error
                self.uninterrupted(self._stop_steps, runner._step_ids)
                raise UserError(f"{stage.title} was cancelled on EMR: {runner.failure()}") from error
            except BaseException:
                self.uninterrupted(self._stop_steps, runner._step_ids)
                raise

    @cached_property
    def _settings(self) -> dict[str, Any]:
        """mrjob's options where its defaults no longer work. What is missing is named here, before anything is made."""
        if self.option("pool_clusters"):
            raise UserError("--pool-clusters is not supported; to use a running cluster, give --cluster-id")
        aws.require_credentials(self.option)
        defaults = {
            "image_version": RELEASE,
            "applications": ["Hadoop"],
            "python_bin": NODE_PYTHON,
            "check_cluster_every": 10,
            "max_mins_idle": IDLE_MINUTES,
        }
        return {
            **{name: self.option(name) or value for name, value in defaults.items()},
            **({} if self.option("cluster_id") else aws.roles(self.option)),
            "region": aws.region(self.option),
            "cloud_tmp_dir": aws.temporary_folder(self.option),
            "bootstrap": self.option("bootstrap") + ([] if self.option("python_bin") else BOOTSTRAP),
            # In a batch, mrjob would have a failed step cancel every pending one, whoever added it.
            "add_steps_in_batch": False,
            "emr_action_on_failure": "CONTINUE",  # whatever mrjob.conf says; we end a cluster of our own ourselves
            "cloud_fs_sync_secs": 0,  # S3 has been consistent since 2020
        }

    @cached_property
    def _cluster(self) -> str:
        if self.option("cluster_id"):
            return self.option("cluster_id")
        logs = self.option("cloud_log_dir") or f"{self._settings['cloud_tmp_dir']}logs/"
        places = {"cloud_tmp_dir": self.scratch, "cloud_log_dir": logs, "label": self.option("label") or "mrclassify"}
        options = self.mrjob_options(EMRJobRunner) | self._settings | places
        request = _Emr(self.uninterrupted, **options).cluster_request()
        started: list[str] = []
        self.cleanup.callback(self.uninterrupted, self._terminate, started)
        self.uninterrupted(lambda: started.append(self._emr.run_job_flow(**request)["JobFlowId"]))
        self.reporter.tell(f"started EMR cluster {started[0]}; its logs go to {logs}")
        return started[0]

    def _terminate(self, started: list[str]) -> None:
        for cluster in started:
            try:
                with aws.explaining(f"end EMR cluster {cluster}"):
                    self._emr.terminate_job_flows(JobFlowIds=[cluster])
            except OSError as error:
                self.reporter.warn(f"{error}; it costs money until you end it, or it idles long enough to end itself")
            else:
                self.reporter.tell(f"ended EMR cluster {cluster}")

    def _stop_steps(self, step_ids: list[str]) -> None:
        """Stop this run's work on a cluster that others share, and nothing of theirs."""
        if not (step_ids and self.option("cluster_id")):  # a cluster of our own ends with all that it runs
            return
        # Cancelling a step ends only Hadoop's client. Its job has to be killed from inside the cluster.
        killing = {"Jar": "command-runner.jar", "Args": ["bash", "-c", KILL_TAGGED_JOBS.format(tag=self.name)]}
        step = {"Name": f"Stop {self.name}", "ActionOnFailure": "CONTINUE", "HadoopJarStep": killing}
        try:
            with aws.explaining(f"stop step {step_ids[-1]} on EMR cluster {self._cluster}"):
                try:
                    self._emr.cancel_steps(ClusterId=self._cluster, StepIds=step_ids[-1:])  # the others have completed
                finally:
                    self._emr.add_job_flow_steps(JobFlowId=self._cluster, Steps=[step])
        except OSError as error:
            self.reporter.warn(f"{error}; its YARN application, tagged {self.name}, may still be running")


class _Emr(EMRJobRunner):
    """mrjob's runner, for one stage on a cluster that is already there."""

    def __init__(self, uninterrupted: Callable[..., None], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._uninterrupted = uninterrupted

    def get_hadoop_version(self) -> str:
        return HADOOP_VERSION

    def cluster_request(self) -> dict[str, Any]:
        """Upload the bootstrap, and describe a cluster that waits between stages, but not for a launcher that died."""
        self._add_bootstrap_files_for_upload()
        self._upload_local_files()
        request = self._cluster_kwargs()
        request["Instances"]["KeepJobFlowAliveWhenNoSteps"] = True
        request.setdefault("AutoTerminationPolicy", {"IdleTimeout": max(round(60 * self._opts["max_mins_idle"]), 60)})
        tags = TAGS | self._opts["tags"]
        request.setdefault("Tags", []).extend({"Key": key, "Value": str(value)} for key, value in tags.items())
        return request

    def _add_steps_to_cluster(self, steps: list[dict[str, Any]]) -> None:
        self._uninterrupted(super()._add_steps_to_cluster, steps)  # a step can be cancelled only by the id in the reply

    @cached_property
    def _statuses(self) -> list[dict[str, Any]]:
        emr = self.make_emr_client()
        return [emr.describe_step(ClusterId=self._cluster_id, StepId=step)["Step"]["Status"] for step in self._step_ids]

    def was_cancelled(self) -> bool:
        return any(status["State"] == "CANCELLED" for status in self._statuses)

    def failure(self) -> str:
        cluster, details = self._describe_cluster(), [status.get("FailureDetails", {}) for status in self._statuses]
        reasons = [detail[part] for detail in details for part in ("Reason", "Message") if detail.get(part)]
        reason = " ".join(reasons) or cluster["Status"].get("StateChangeReason", {}).get("Message") or "no reason given"
        logs = f"\nIts logs will be in {self._s3_log_dir()} within a few minutes." if cluster.get("LogUri") else ""
        return reason + logs
