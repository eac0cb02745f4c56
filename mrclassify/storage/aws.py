"""Reaching AWS with mrjob's options, and saying in plain words why it refused."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from mrclassify.errors import UserError
from mrclassify.storage.remote import Option
from mrclassify.storage.source import StorageError

try:
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
except ImportError as error:
    raise UserError("s3:// paths and -r emr need boto3; run: pip install boto3") from error

FALLBACK_REGION = "us-west-2"  # mrjob's
# The roles that `aws emr create-default-roles` makes.
SERVICE_ROLES = ("EMR_DefaultRole", "EMR_DefaultRole_V2")
INSTANCE_PROFILES = ("EMR_EC2_DefaultRole",)


def session(option: Option) -> Any:
    keys = {name: option(name) for name in ("aws_access_key_id", "aws_secret_access_key", "aws_session_token")}
    with explaining("reach AWS"):
        return boto3.Session(**keys, region_name=option("region"))


def client(service: str, option: Option) -> Any:
    endpoint = option(f"{service}_endpoint")
    if endpoint and "://" not in endpoint:
        endpoint = f"https://{endpoint}"
    with explaining("reach AWS"):
        return session(option).client(service, endpoint_url=endpoint, region_name=region(option))


def region(option: Option) -> str:
    return session(option).region_name or FALLBACK_REGION


def require_credentials(option: Option) -> None:
    with explaining("use EMR"):
        if session(option).get_credentials() is None:
            raise NoCredentialsError


def roles(option: Option) -> dict[str, str]:
    """The two roles that a cluster needs, as mrjob's options. mrjob would make them, from policies that AWS retired."""
    iam = client("iam", option)
    wanted = {
        "iam_service_role": (SERVICE_ROLES, lambda name: iam.get_role(RoleName=name)),
        "iam_instance_profile": (INSTANCE_PROFILES, lambda name: iam.get_instance_profile(InstanceProfileName=name)),
    }
    found, missing = {}, []
    for setting, (usual, look_up) in wanted.items():
        names = [option(setting)] if option(setting) else usual
        if role := next((name for name in names if _may_exist(look_up, name)), None):
            found[setting] = role
        else:
            missing.append(f"{names[0]} (--{setting.replace('_', '-')})")
    if missing:
        advice = "name roles of your own, or run `aws emr create-default-roles`"
        raise UserError(f"EMR needs IAM roles that this account lacks: {' and '.join(missing)}; {advice}")
    return found


def _may_exist(look_up: Callable[[str], Any], name: str) -> bool:
    with explaining(f"look up the role {name}"):
        try:
            look_up(name.rpartition("/")[2])  # a role may be given as an ARN
        except ClientError as error:
            if error.response["Error"]["Code"] == "NoSuchEntity":
                return False
            if error.response["Error"]["Code"] != "AccessDenied":  # one may use a role without the right to read it
                raise
    return True


def temporary_folder(option: Option) -> str:
    """--cloud-tmp-dir, or else a folder in a bucket of mrjob's kind, which may not exist yet."""
    if folder := option("cloud_tmp_dir"):
        if not re.fullmatch(r"s3://[\w./=-]+", folder, re.ASCII):  # it goes unquoted into each step's list of files
            raise UserError(f"--cloud-tmp-dir must be an s3:// folder named with letters, digits and ._=- not {folder}")
        return folder.rstrip("/") + "/"
    s3 = client("s3", option)
    with explaining("choose a bucket for temporary files (--cloud-tmp-dir names one)"):
        for name in (bucket["Name"] for bucket in s3.list_buckets()["Buckets"] if bucket["Name"].startswith("mrjob-")):
            if (s3.get_bucket_location(Bucket=name)["LocationConstraint"] or "us-east-1") == region(option):
                return f"s3://{name}/tmp/"
    return f"s3://mrjob-{secrets.token_hex(8)}/tmp/"


@contextmanager
def explaining(action: str) -> Iterator[None]:
    """Turn boto3's exceptions into messages. They are OSErrors, so that a task which meets one is tried again."""
    try:
        yield
    except NoCredentialsError as error:
        advice = "run `aws configure`, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        raise StorageError(f"cannot {action}: there are no AWS credentials; {advice}") from error
    except (BotoCoreError, ClientError, boto3.exceptions.Boto3Error) as error:
        raise StorageError(f"cannot {action}: {error}") from error
