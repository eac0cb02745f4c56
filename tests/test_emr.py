"""What `-r emr` asks of AWS, and how it ends. tests/cluster/test_emr_steps.py really runs the steps."""

import bz2
import json
import re
import signal
from pathlib import Path

import pytest

from mrclassify.report.reporter import TerminalReporter
from mrclassify.runtime.cluster.emr import MOST_INPUT_CHARACTERS, EmrRunner
from mrclassify.runtime.settings import RunSettings
from mrclassify.storage.aws import INSTANCE_PROFILES, SERVICE_ROLES
from tests.stand_in_aws import StandInAws, faults_against_the_api

DOCS = Path(__file__).parents[1] / "docs"
TABLE = b"outlook,heat,play\nsunny,30,no\nrain,12,yes\nsunny,21,yes\nrain,8,no\n"


@pytest.fixture
def aws():
    with StandInAws() as aws:
        aws.put("train.csv", TABLE)
        yield aws


def train(aws, *arguments, table="s3://tables/train.csv", **options):
    command = ["nb-train", table, "--target", "play", "-o", "s3://tables/model.json", "-r", "emr"]
    return aws.launch(*command, *arguments, **options)


def fail(step, _):
    step.state = "FAILED"


def interrupt(_, launcher):
    launcher.send_signal(signal.SIGINT)


def test_missing_credentials_are_named_before_anything_is_asked(aws, tmp_path):
    (tmp_path / "train.csv").write_bytes(TABLE)

    result = aws.launch("nb-train", tmp_path / "train.csv", "-r", "emr", key=None)

    assert result.returncode == 1
    assert "no AWS credentials; run `aws configure`" in result.stderr
    assert "Traceback" not in result.stderr
    assert (aws.clusters, aws.objects()) == ([], ["s3://tables/train.csv"])


def test_missing_roles_are_named_before_anything_is_made(aws):
    result = train(aws, "--iam-instance-profile", "nodes")

    assert result.returncode == 1
    assert "lacks: EMR_DefaultRole (--iam-service-role) and nodes (--iam-instance-profile)" in result.stderr
    assert (aws.clusters, aws.objects()) == ([], ["s3://tables/train.csv"])
    assert len(aws.s3.list_buckets()["Buckets"]) == 1


def test_the_defaults_ask_for_a_cluster_that_works_today_and_cannot_be_forgotten(aws):
    aws.make_default_roles()
    scripts = []

    def read_bootstrap(step, launcher):
        (request,) = aws.asked("RunJobFlow")
        scripts.extend(aws.get(action["ScriptBootstrapAction"]["Path"]) for action in request["BootstrapActions"])
        fail(step, launcher)

    train(aws, on_step=read_bootstrap)

    (request,), (script,) = aws.asked("RunJobFlow"), scripts
    assert request["ReleaseLabel"] == "emr-7.13.0"
    assert (request["ServiceRole"], request["JobFlowRole"]) == ("EMR_DefaultRole", "EMR_EC2_DefaultRole")
    assert request["Instances"]["KeepJobFlowAliveWhenNoSteps"]
    assert request["AutoTerminationPolicy"] == {"IdleTimeout": 1800}
    assert {"Key": "for-use-with-amazon-emr-managed-policies", "Value": "true"} in request["Tags"]
    assert b"venv --python 3.15" in script
    assert b"numpy==" in script
    assert [fault for asked in aws.emr_requests for fault in faults_against_the_api(*asked)] == []


def test_the_check_against_the_api_finds_what_boto3_lets_through():
    step = {"Name": "x" * 257, "ActionOnFailure": "RETRY", "HadoopJarStep": {"Jar": "a.jar", "Args": ["x" * 6000] * 2}}

    assert len(faults_against_the_api("AddJobFlowSteps", {"JobFlowId": "j-1", "Steps": [step]})) == 3


@pytest.mark.parametrize(
    ("on_step", "status", "message"),
    [
        (fail, 1, "counting failed on EMR"),
        (interrupt, 130, "interrupted"),
        (lambda _, launcher: launcher.terminate(), 143, "ended EMR cluster"),
    ],
    ids=["failure", "ctrl-c", "kill"],
)
def test_the_cluster_and_the_scratch_files_go_however_a_command_ends(aws, on_step, status, message):
    aws.make_default_roles()

    result = train(aws, on_step=on_step)

    assert result.returncode == status
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert [cluster.state for cluster in aws.clusters] == ["TERMINATED"]
    assert aws.objects() == ["s3://tables/train.csv"]


def test_ctrl_c_again_and_again_while_the_cluster_is_asked_for_still_ends_it(aws):
    aws.make_default_roles()
    aws.before["RunJobFlow"] = lambda: interrupt(None, aws.launcher)
    aws.before["TerminateJobFlows"] = lambda: interrupt(None, aws.launcher)

    result = train(aws)

    assert result.returncode == 130
    assert [cluster.state for cluster in aws.clusters] == ["TERMINATED"]
    assert aws.objects() == ["s3://tables/train.csv"]


def test_a_failure_on_a_shared_cluster_cancels_nothing(aws):
    result = train(aws, "--cluster-id", aws.start_cluster(), "--emr-action-on-failure=TERMINATE_CLUSTER", on_step=fail)

    assert "counting failed on EMR" in result.stderr
    assert [step.action_on_failure for step in aws.clusters[0].steps] == ["CONTINUE"]
    assert aws.asked("CancelSteps") == aws.asked("TerminateJobFlows") == []


def test_ctrl_c_as_a_step_is_added_to_a_shared_cluster_stops_that_step_and_its_job_alone(aws):
    cluster = aws.start_cluster()

    def interrupt_once():
        del aws.before["AddJobFlowSteps"]
        interrupt(None, aws.launcher)

    aws.before["AddJobFlowSteps"] = interrupt_once

    result = train(aws, "--cluster-id", cluster, "-D", "mapreduce.job.tags=mine", on_step=lambda *_: None)

    counting, stopping = aws.clusters[0].steps
    (tag,) = re.findall(r"mapreduce.job.tags=mine,(\S+)", " ".join(counting.args))
    assert result.returncode == 130
    assert aws.asked("CancelSteps") == [{"ClusterId": cluster, "StepIds": [counting.id]}]
    assert f"-appTags {tag} " in stopping.args[-1]
    assert stopping.action_on_failure == "CONTINUE"
    assert aws.asked("TerminateJobFlows") == aws.asked("RunJobFlow") == []
    assert [fault for asked in aws.emr_requests for fault in faults_against_the_api(*asked)] == []


def test_a_step_that_someone_cancels_has_its_job_killed(aws):
    result = train(
        aws, "--cluster-id", aws.start_cluster(), on_step=lambda step, _: setattr(step, "state", "CANCELLED")
    )

    assert "counting was cancelled on EMR" in result.stderr
    assert "yarn application -kill" in aws.clusters[0].steps[-1].args[-1]


def test_a_runner_in_the_main_thread_sets_no_signal_handler(aws, monkeypatch):
    aws.make_default_roles()
    for name, value in aws.variables().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(signal, "signal", lambda *_: pytest.fail("a handler was set"))

    with EmrRunner(RunSettings("nb-train", "emr"), TerminalReporter()) as runner:
        runner.hadoop_version()  # which needs the cluster

    assert [cluster.state for cluster in aws.clusters] == ["TERMINATED"]


def test_tasks_are_told_the_launchers_region(aws):
    aws.make_default_roles()

    train(aws, "--region", "eu-west-1", on_step=fail)

    (request,) = aws.asked("AddJobFlowSteps")
    assert "AWS_DEFAULT_REGION=eu-west-1" in request["Steps"][0]["HadoopJarStep"]["Args"]


@pytest.mark.parametrize(("version", "is_split"), [("2.10.1-amzn-4", False), ("3.3.3-amzn-6", False), ("3.3.6", True)])
def test_bzip2_is_not_split_by_a_hadoop_that_could_read_a_row_twice(aws, version, is_split):
    table = aws.put("train.csv.bz2", packed := bz2.compress(TABLE))

    train(aws, "--cluster-id", aws.start_cluster(version), table=table, on_step=fail)

    least = [word.partition("=")[2] for word in aws.clusters[0].steps[0].args if "split.minsize" in word]
    assert least == ([] if is_split else [str(len(packed))])


def test_a_folder_of_many_files_fits_in_a_step(aws):
    aws.make_default_roles()
    for number in range(60):
        aws.put(f"parts/{number:0200d}.csv.bz2", bz2.compress(TABLE))

    train(aws, table="s3://tables/parts/", on_step=fail)
    too_long = train(aws, table="s3://tables/parts/[0]*")

    arguments = aws.clusters[0].steps[0].args
    assert arguments[arguments.index("-input") :][:3] == ["-input", "s3://tables/parts/", "-output"]
    assert sum(map(len, arguments)) + MOST_INPUT_CHARACTERS < 10_240
    assert "too many for one EMR step" in too_long.stderr
    assert len(aws.clusters) == 1


def test_the_sample_settings_work_within_the_sample_rights(aws):
    aws.make_default_roles()
    aws.s3.create_bucket(Bucket="my-bucket")

    result = train(aws, "-c", DOCS / "mrjob.conf", on_step=fail)

    (request,) = aws.asked("RunJobFlow")
    groups = {group["InstanceRole"]: group["InstanceCount"] for group in request["Instances"]["InstanceGroups"]}
    statements = json.loads((DOCS / "emr-policy.json").read_text())["Statement"]
    assert "s3://my-bucket/logs/" in result.stderr
    assert groups == {"MASTER": 1, "CORE": 4}
    assert aws.rights_used <= {action for statement in statements for action in statement["Action"]}


def test_the_sample_rights_pass_every_default_role():
    statements = json.loads((DOCS / "emr-policy.json").read_text())["Statement"]
    (passing,) = (statement for statement in statements if "iam:PassRole" in statement["Action"])

    assert {f"arn:aws:iam::*:role/{role}" for role in SERVICE_ROLES + INSTANCE_PROFILES} <= set(passing["Resource"])
