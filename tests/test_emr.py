"""What `-r emr` asks of AWS, and how it ends. tests/cluster/test_emr_steps.py really runs the steps."""

import json
import signal
from pathlib import Path

import pytest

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
    assert b"python3.11 -m venv" in script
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


def test_ctrl_c_on_a_users_own_cluster_cancels_the_steps_and_leaves_the_cluster(aws):
    nodes = {"MasterInstanceType": "m5.xlarge", "InstanceCount": 1, "KeepJobFlowAliveWhenNoSteps": True}
    software = {"ReleaseLabel": "emr-7.13.0", "Applications": [{"Name": "Hadoop"}]}
    cluster = aws.emr.run_job_flow(Name="mine", Instances=nodes, **software)["JobFlowId"]

    result = train(aws, "--cluster-id", cluster, on_step=interrupt)

    assert result.returncode == 130
    assert aws.asked("CancelSteps") == [{"ClusterId": cluster, "StepIds": [aws.clusters[0].steps[0].id]}]
    assert aws.asked("TerminateJobFlows") == aws.asked("RunJobFlow") == []


def test_a_folder_of_many_files_fits_in_a_step(aws):
    aws.make_default_roles()
    for number in range(60):
        aws.put(f"parts/{number:0200d}.csv", TABLE)

    train(aws, table="s3://tables/parts/", on_step=fail)
    too_long = train(aws, table="s3://tables/parts/[0]*")

    arguments = aws.clusters[0].steps[0].args
    assert arguments[arguments.index("-input") :][:3] == ["-input", "s3://tables/parts/", "-output"]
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
