"""S3, through boto3."""

import re
import shutil
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, BinaryIO

from mrclassify.errors import UserError
from mrclassify.storage import aws
from mrclassify.storage.remote import Option, RangedFile, RemoteStorage


class S3(RemoteStorage):
    def __init__(self, option: Option) -> None:
        self._client = aws.client("s3", option)

    def sizes(self, pattern: str) -> dict[str, int]:
        bucket, key = _split(pattern)
        folder = key.rstrip("/") + "/" if key else ""
        with aws.explaining(f"list {pattern}"):
            listed = list(self._objects(bucket, re.split(r"[*?\[]", key)[0]))
        named = [item for item in listed if item["Key"] == key or item["Key"].startswith(folder)]
        found = named or [item for item in listed if _matches(item["Key"], key)]
        # Consoles and Hadoop mark a folder with an empty object.
        files = (item for item in found if not item["Key"].endswith(("/", "_$folder$")))
        return {f"s3://{bucket}/{item['Key']}": item["Size"] for item in files}

    def reader(self, uri: str, size: int) -> RangedFile:
        return _S3File(self._client, uri, size)

    def check_output(self, path: str) -> None:
        bucket, key = _split(path)
        if not key:
            raise UserError(f"{path} is a whole bucket; give -o a name inside it")
        with aws.explaining(f"write {path}"):
            if any(self._objects(bucket, key.rstrip("/") + "/")):
                if path.endswith("/"):
                    raise UserError(f"{path} exists already; with a trailing slash, -o names a new folder")
                raise UserError(f"{path} is a folder; give -o the name of a file")
            # An upload that is begun and dropped proves the right to write, and leaves nothing.
            upload = self._client.create_multipart_upload(Bucket=bucket, Key=key)
            self._client.abort_multipart_upload(Bucket=bucket, Key=key, UploadId=upload["UploadId"])

    def make_bucket(self, uri: str) -> None:
        """Create a URI's bucket, unless it exists."""
        bucket, key = _split(uri)
        region = self._client.meta.region_name
        place = {} if region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": region}}
        with aws.explaining(f"use the bucket {bucket}"):
            try:
                self._client.list_objects_v2(Bucket=bucket, Prefix=key, MaxKeys=1)
            except self._client.exceptions.NoSuchBucket:
                self._client.create_bucket(Bucket=bucket, **place)

    def put(self, path: Path, uri: str) -> None:
        if path.is_dir():
            for file in sorted(path.iterdir(), key=lambda file: (file.name == "_SUCCESS", file.name)):
                self.put(file, f"{uri.rstrip('/')}/{file.name}")
            return
        with aws.explaining(f"write {uri}"):
            self._client.upload_file(str(path), *_split(uri))

    def get_parts(self, folder: str, file: BinaryIO) -> None:
        bucket, key = _split(folder)
        with aws.explaining(f"read {folder}"):
            for item in self._objects(bucket, f"{key}/part-"):
                shutil.copyfileobj(self._client.get_object(Bucket=bucket, Key=item["Key"])["Body"], file, 1 << 20)

    def remove(self, folder: str) -> None:
        bucket, key = _split(folder)
        with aws.explaining(f"remove {folder}"):
            for item in list(self._objects(bucket, key.rstrip("/") + "/")):
                self._client.delete_object(Bucket=bucket, Key=item["Key"])

    def _objects(self, bucket: str, prefix: str) -> Iterator[dict[str, Any]]:
        for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix):
            yield from page.get("Contents", [])


def _split(uri: str) -> tuple[str, str]:
    bucket, _, key = uri.removeprefix("s3://").partition("/")
    return bucket, key


def _matches(key: str, glob: str) -> bool:
    """Whether the glob matches this key or one of its folders. As in a shell, * stops at a slash."""
    names, globs = key.split("/"), glob.rstrip("/").split("/")
    return len(names) >= len(globs) and all(map(fnmatchcase, names, globs))


class _S3File(RangedFile):
    def __init__(self, client: Any, uri: str, size: int) -> None:
        super().__init__(size)
        self._client, self._uri = client, uri

    def fetch(self, start: int, stop: int) -> bytes:
        bucket, key = _split(self._uri)
        with aws.explaining(f"read {self._uri}"):
            return self._client.get_object(Bucket=bucket, Key=key, Range=f"bytes={start}-{stop - 1}")["Body"].read()
