"""moto on 127.0.0.1 in place of AWS. It notes what the launcher asks, and hands EMR's steps to the test."""

import io
import json
import logging
import os
import subprocess
import sys
import threading
import time
from urllib.parse import parse_qs
from urllib.request import ProxyHandler, Request, build_opener

import boto3
import botocore.session
from moto.core import DEFAULT_ACCOUNT_ID
from moto.emr.models import emr_backends
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug import Request as Received
from werkzeug import Response
from werkzeug.serving import make_server

REGION = "us-east-1"  # where moto files every cluster that is started on a loopback address
LAUNCHER_KEY = "launcher"
EMR_API = botocore.session.get_session().get_service_model("emr")


class StandInAws:
    def __init__(self):
        self.emr_requests = []  # (operation, parameters)
        self.rights_used = set()  # as IAM names them
        self.before = {}  # by operation, a function to call while the launcher waits for the reply
        self.launcher = None
        self._steps_served = set()
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.s3, self.iam, self.emr = (self._client(service) for service in ("s3", "iam", "emr"))

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        build_opener(ProxyHandler({})).open(Request(f"{self.url}/moto-api/reset", method="POST")).close()
        self.s3.create_bucket(Bucket="tables")
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _client(self, service):
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        return boto3.client(service, REGION, endpoint_url=self.url, **keys)

    def variables(self, key=LAUNCHER_KEY):
        """Settings under which boto3 can reach nothing but this server."""
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "BOTO_CONFIG": os.devnull,
            "MRJOB_CONF": os.devnull,
            "NO_PROXY": "127.0.0.1",
        } | ({"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": "test"} if key else {})

    def make_default_roles(self):
        self.iam.create_role(RoleName="EMR_DefaultRole", AssumeRolePolicyDocument="{}")
        self.iam.create_instance_profile(InstanceProfileName="EMR_EC2_DefaultRole")

    def start_cluster(self, hadoop_version="3.4.2"):
        """Start a cluster for the launcher to join. Returns its id."""
        nodes = {"MasterInstanceType": "m5.xlarge", "InstanceCount": 1, "KeepJobFlowAliveWhenNoSteps": True}
        software = {"ReleaseLabel": "emr-7.13.0", "Applications": [{"Name": "Hadoop", "Version": hadoop_version}]}
        return self.emr.run_job_flow(Name="shared", Instances=nodes, **software)["JobFlowId"]

    def put(self, key, data):
        self.s3.put_object(Bucket="tables", Key=key, Body=data)
        return f"s3://tables/{key}"

    def get(self, uri):
        bucket, _, key = uri.removeprefix("s3://").partition("/")
        return self.s3.get_object(Bucket=bucket, Key=key)["Body"].read()

    def objects(self):
        buckets = [bucket["Name"] for bucket in self.s3.list_buckets()["Buckets"]]
        listed = {bucket: self.s3.list_objects_v2(Bucket=bucket).get("Contents", []) for bucket in buckets}
        return [f"s3://{bucket}/{item['Key']}" for bucket, items in listed.items() for item in items]

    @property
    def clusters(self):
        return list(emr_backends[DEFAULT_ACCOUNT_ID][REGION].clusters.values())

    def asked(self, operation):
        return [parameters for name, parameters in self.emr_requests if name == operation]

    def launch(self, *arguments, on_step=None, key=LAUNCHER_KEY):
        """Run a command. moto runs no steps, so `on_step(step, launcher)` is called for each, to set its state."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        command = [sys.executable, "-m", "mrclassify", *map(str, arguments), "--check-cluster-every=0.2"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=environment | self.variables(key), **pipes) as launcher:
            self.launcher = launcher
            try:
                stdout, stderr = self._serve_steps(launcher, on_step)
            finally:
                launcher.kill()
        return subprocess.CompletedProcess(command, launcher.returncode, stdout, stderr.decode())

    def _serve_steps(self, launcher, on_step):
        deadline = time.monotonic() + 600
        while time.monotonic() < deadline:
            try:
                printed = launcher.communicate(timeout=0.1)
            except subprocess.TimeoutExpired:
                printed = None
            for step in [step for cluster in self.clusters for step in cluster.steps]:
                if step.id not in self._steps_served:
                    self._steps_served.add(step.id)
                    on_step(step, launcher)
            if printed:
                return printed
        raise TimeoutError("the launcher did not end")

    def _answer(self, environ, start_response):
        request = Received(environ, shallow=True)
        if f"Credential={LAUNCHER_KEY}/" in request.headers.get("Authorization", ""):
            service = request.headers["Authorization"].split("/")[3]
            action = _s3_action(request) if service == "s3" else self._action(service, environ)
            self.rights_used.add(f"{service}:{action}")
            self.before.get(action, lambda: None)()
            if action == "CancelSteps":  # which moto lacks
                return Response("{}")(environ, start_response)
        return self._moto(environ, start_response)

    def _action(self, service, environ):
        body = Received(environ).get_data()
        environ["wsgi.input"] = io.BytesIO(body)
        if service == "iam":
            return parse_qs(body.decode())["Action"][0]
        operation = environ["HTTP_X_AMZ_TARGET"].partition(".")[2]
        self.emr_requests.append((operation, json.loads(body)))
        return operation


def _s3_action(request):
    bucket, _, key = request.path[1:].partition("/")
    if not bucket:
        return "ListAllMyBuckets"
    if not key:
        return (
            "GetBucketLocation"
            if "location" in request.args
            else {"PUT": "CreateBucket"}.get(request.method, "ListBucket")
        )
    if request.method == "DELETE":
        return "AbortMultipartUpload" if "uploadId" in request.args else "DeleteObject"
    return "GetObject" if request.method in ("GET", "HEAD") else "PutObject"


def faults_against_the_api(operation, parameters):
    """Where a request breaks the EMR API as AWS publishes it. boto3 checks names and types, but few limits."""
    faults = list(_faults(parameters, EMR_API.operation_model(operation).input_shape, operation))
    for step in parameters.get("Steps", []):
        if sum(map(len, [step["HadoopJarStep"]["Jar"], *step["HadoopJarStep"]["Args"]])) > 10_240:
            faults.append(f"{step['Name']} has more than 10,240 characters")
    return faults


def _faults(value, shape, where):
    limits = shape.metadata
    size = value if isinstance(value, int | float) else len(value)
    if not limits.get("min", size) <= size <= limits.get("max", size):
        yield f"{where} is out of bounds"
    if "enum" in limits and value not in limits["enum"]:
        yield f"{where} cannot be {value}"
    if shape.type_name == "string" and not value.isprintable():
        yield f"{where} holds a control character"
    if shape.type_name == "structure":
        yield from (f"{where} lacks {name}" for name in shape.required_members if name not in value)
        for name, member in value.items():
            yield from _faults(member, shape.members[name], f"{where}.{name}")
    if shape.type_name == "list":
        for member in value:
            yield from _faults(member, shape.member, where)
