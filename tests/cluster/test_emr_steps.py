"""`-r emr` from end to end. moto answers for AWS; the bootstrap and each step really run, on this cluster.

Hadoop reaches moto's S3 through its own S3A connector, so a step's arguments are used as they were submitted.
"""

import json
import os
import re
import signal
import subprocess

import pyarrow.parquet
import pytest

from mrclassify.runtime.cluster.emr import NODE_ENVIRONMENT
from tests.cluster import tables
from tests.cluster.commands import DOCS, eventually, final_state, mrclassify, node_python, shell, write_files
from tests.cluster.tables import OPTIONS
from tests.stand_in_aws import REGION, StandInAws, faults_against_the_api


@pytest.fixture(scope="session")
def node_environment(tmp_path_factory):
    """Where the bootstrap installs: the one thing changed, to keep it off this machine's own folders."""
    return str(tmp_path_factory.mktemp("node") / "python")


@pytest.fixture
def aws():
    with StandInAws() as aws:
        aws.make_default_roles()
        yield aws
    assert [fault for asked in aws.emr_requests for fault in faults_against_the_api(*asked)] == []


@pytest.fixture
def on_emr(aws, node_environment):
    booted = set()

    def bootstrap(action):
        script = aws.get(action["ScriptBootstrapAction"]["Path"]).decode()
        shell("export UV_PYTHON_DOWNLOADS=never\n" + script.replace(NODE_ENVIRONMENT, node_environment))

    def run_step(step, _):
        if not booted:
            booted.add(True)
            for action in aws.asked("RunJobFlow")[0]["BootstrapActions"]:
                bootstrap(action)
        command = [word.replace(NODE_ENVIRONMENT, node_environment) for word in streaming_command(aws, step)]
        ran = subprocess.run(command, capture_output=True)
        assert ran.returncode == 0, ran.stderr.decode()
        step.state = "COMPLETED"

    yield lambda *arguments: aws.launch(*arguments, "-r", "emr", "--num-cores", 2, on_step=run_step)
    assert [cluster.state for cluster in aws.clusters] == ["TERMINATED"]


def streaming_command(aws, step):
    program, *arguments = step.args
    assert (step.jar, program) == ("command-runner.jar", "hadoop-streaming")
    return ["mapred", "streaming", *node_settings(aws), *arguments, *node_role(aws)]


def node_settings(aws):
    """What EMR's own Hadoop knows: how to reach S3."""
    settings = {
        "fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem",
        "fs.s3a.endpoint": aws.url,
        "fs.s3a.endpoint.region": REGION,
        "fs.s3a.path.style.access": "true",
        "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "fs.s3a.access.key": "node",
        "fs.s3a.secret.key": "test",
    }
    return [word for name, value in settings.items() for word in ("-D", f"{name}={value}")]


def node_role(aws):
    """What a task's boto3 would get from its instance profile."""
    variables = {name: value for name, value in aws.variables("node").items() if name != "AWS_DEFAULT_REGION"}
    return [word for name, value in variables.items() for word in ("-cmdenv", f"{name}={value}")]


@pytest.mark.essential
def test_training_from_s3_to_s3_needs_no_option_but_the_runner(aws, on_emr, local):
    inputs = [aws.put(f"my table/{name}", data) for name, data in tables.awkward_files().items()]

    result = on_emr("nb-train", "s3://tables/my table/", *OPTIONS, "-o", "s3://tables/model.json")

    assert result.returncode == 0, result.stderr
    assert aws.get("s3://tables/model.json") == mrclassify("nb-train", local / "awkward, too", *OPTIONS).stdout
    assert sorted(aws.objects()) == sorted([*inputs, "s3://tables/model.json"])


def test_a_join_of_parquet_on_s3_uses_one_cluster_and_only_the_sample_rights(aws, on_emr, local, tmp_path):
    for part in (local / "parquet").iterdir():
        aws.put(f"parquet/{part.name}", part.read_bytes())
    options = ["--queries", local / "new.csv", *OPTIONS, "--proba", "--route", "join", "--shard-rows", 250]
    options += ["--output-format", "parquet"]
    mrclassify("knn-predict", local / "parquet", *options, "-o", "here/")

    result = on_emr(
        "knn-predict", "s3://tables/parquet", *options, "-o", "s3://tables/out/", "--cloud-tmp-dir", "s3://tables/tmp"
    )

    assert result.returncode == 0, result.stderr
    written = {uri.removeprefix("s3://tables/"): aws.get(uri) for uri in aws.objects() if "/out/" in uri}
    write_files(tmp_path, written)
    here, there = (pyarrow.parquet.read_table(folder).sort_by("name") for folder in ("here", "out"))
    assert there.equals(here)
    assert [name for name in written if not re.fullmatch(r"out/part-\d+\.parquet", name)] == ["out/_SUCCESS"]
    assert [len(request["Steps"]) for request in aws.asked("AddJobFlowSteps")] == [1] * 6
    statements = json.loads((DOCS / "emr-policy.json").read_text())["Statement"]
    assert aws.rights_used <= {action for statement in statements for action in statement["Action"]}


@pytest.fixture
def someone_elses_job(hdfs, remote):
    """A job that waits in YARN for a task that never ends."""
    paths = ["-input", f"{remote}/new.csv", "-output", f"{hdfs}/out"]
    settings = ["-D", "mapreduce.job.maps=1", "-D", "mapreduce.job.reduces=0", "-D", "mapreduce.map.memory.mb=2560"]
    command = ["mapred", "streaming", *settings, *paths, "-mapper", "sleep 240", "-background"]
    job = re.search(r"job_\d+_\d+", subprocess.run(command, capture_output=True, text=True, check=True).stderr)[0]
    yield job
    subprocess.run(["mapred", "job", "-kill", job], capture_output=True)


def test_ctrl_c_on_a_shared_cluster_kills_our_job_alone_and_leaves_no_result(aws, local, someone_elses_job, tmp_path):
    mrclassify("nb-train", local / "train.csv", *OPTIONS, "-o", "model.json")
    (stuck := tmp_path / "stuck").mkdir()
    second_part_never_ends = node_python(f"""
        if [ "$stream_map_output" = keyonlytext ] && [ $mapreduce_task_partition = 1 ]; then
            touch {stuck}/$mapreduce_job_id; sleep 240
        fi
    """)

    def run_step(step, launcher):
        if "stream.map.output=keyonlytext" in step.args:
            output = step.args[step.args.index("-output") + 1].rstrip("/")
            with subprocess.Popen(streaming_command(aws, step), stderr=subprocess.DEVNULL) as client:
                assert eventually(lambda: os.listdir(stuck) and f"{output}/part-00000" in aws.objects())
                launcher.send_signal(signal.SIGINT)
                assert eventually(lambda: aws.asked("CancelSteps"))
                client.terminate()  # which is all that EMR does to cancel a step
        else:
            command = step.args if step.args[0] == "bash" else streaming_command(aws, step)
            subprocess.run(command, capture_output=True, check=True)
            step.state = "COMPLETED"

    command = ["nb-predict", aws.put("new.csv", (local / "new.csv").read_bytes()), "--model", "model.json"]
    shared = ["-r", "emr", "--num-cores", 2, "--cluster-id", aws.start_cluster(), *second_part_never_ends]
    result = aws.launch(*command, "-o", "s3://tables/out/", *shared, on_step=run_step)

    assert result.returncode == 130, result.stderr
    assert [final_state(job) for job in (*os.listdir(stuck), someone_elses_job)] == ["KILLED", "UNDEFINED"]
    assert [uri for uri in aws.objects() if uri.startswith("s3://tables/")] == ["s3://tables/new.csv"]
