"""S3, through boto3."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from mrclassify.errors import UserError
from mrclassify.storage import aws
from mrclassify.storage.faults import changed, taken
from mrclassify.storage.finding import WILDCARD
from mrclassify.storage.logged_tables import MARKERS
from mrclassify.storage.ranged import RangedFile
from mrclassify.storage.remote import Option, RemoteStorage, temporary_folder

REQUESTS_AT_ONCE = 10  # as many as boto3 keeps connections
CLAIM = "_WRITING"  # in a folder while a run fills it
CONDITION_FAILED = ("PreconditionFailed", "ConditionalRequestConflict")


class S3(RemoteStorage):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self._client = aws.client("s3", option)

    def list_candidates(self, root: str, pattern: str) -> dict[str, int]:
        with aws.explaining(f"list {root}{pattern}"):
            return dict(map(_path_and_size, self._objects(_split(root)[0], _prefix(pattern))))

    def list_markers(self, root: str, folders: Sequence[str]) -> dict[str, int]:
        # Whatever lies past a wildcard is among the candidates already.
        globs = [folder + marker for folder in folders if not WILDCARD.search(folder) for marker in MARKERS]
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            pages = pool.map(partial(self._first_page, root), map(_prefix, globs))
            return dict(_path_and_size(item) for page in pages for item in page)

    def _first_page(self, root: str, prefix: str) -> list[dict[str, Any]]:
        with aws.explaining(f"list {root}{prefix}"):
            try:
                return self._client.list_objects_v2(Bucket=_split(root)[0], Prefix=prefix).get("Contents", [])
            except self._client.exceptions.ClientError as error:
                if _code(error) == "AccessDenied":  # a policy may allow one folder and not those above it
                    return []
                raise

    def reader(self, uri: str, size: int) -> RangedFile:
        return _S3File(self._client, uri, size)

    def check_output(self, path: str) -> None:
        bucket, key = _split(path)
        if not key:
            raise UserError(f"{path} is a whole bucket; give -o a name inside it")
        with aws.explaining(f"write {path}"):
            if any(self._objects(bucket, key.rstrip("/") + "/")):
                if path.endswith("/"):
                    raise taken(path)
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
            for file in path.iterdir():
                self.put(file, f"{uri.rstrip('/')}/{file.name}")
            return
        with aws.explaining(f"write {uri}"):
            self._client.upload_file(str(path), *_split(uri))

    def put_if_unchanged(self, path: Path, uri: str, content: bytes) -> None:
        bucket, key = _split(uri)
        with aws.explaining(f"write {uri}"), path.open("rb") as file:
            try:
                old = self._client.get_object(Bucket=bucket, Key=key)
                if old["Body"].read() != content:
                    raise changed(uri)
                self._client.put_object(Bucket=bucket, Key=key, Body=file, IfMatch=old["ETag"])
            except self._client.exceptions.ClientError as error:
                if _code(error) in (*CONDITION_FAILED, "NoSuchKey"):
                    raise changed(uri) from error
                raise

    @contextmanager
    def filling(self, path: str) -> Iterator[Path]:
        with temporary_folder() as folder:
            yield folder
            self._fill(path, os.listdir(folder), lambda name, uri: self.put(folder / name, uri))

    def move(self, draft: str, folder: str) -> None:
        bucket, key = _split(draft := draft.rstrip("/") + "/")
        with aws.explaining(f"list {draft}"):
            names = [item["Key"].removeprefix(key) for item in self._objects(bucket, key) if item["Key"][-1] != "/"]
        self._fill(folder, names, lambda name, uri: self._copy(draft + name, uri))

    def _fill(self, folder: str, names: Sequence[str], write: Callable[[str, str], None]) -> None:
        """Make a new folder by calling `write(name, uri)` for each file, _SUCCESS last. A failure removes them."""
        folder = folder.rstrip("/") + "/"
        begun = []

        def begin(name: str) -> None:
            begun.append(name)
            write(name, folder + name)

        with aws.explaining(f"write {folder}"), self._claiming(folder):
            try:
                with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
                    list(pool.map(begin, [name for name in names if name != "_SUCCESS"]))
                if "_SUCCESS" in names:
                    begin("_SUCCESS")
            except BaseException:
                for name in reversed(begun):
                    self._delete(folder + name)
                raise

    @contextmanager
    def _claiming(self, folder: str) -> Iterator[None]:
        """Keep other runs out of a folder, having checked that it is new."""
        bucket, key = _split(folder)
        try:
            self._client.put_object(Bucket=bucket, Key=key + CLAIM, IfNoneMatch="*")
        except self._client.exceptions.ClientError as error:
            if _code(error) in CONDITION_FAILED:
                raise taken(folder) from error
            raise
        try:
            if any(item["Key"] != key + CLAIM for item in self._objects(bucket, key)):
                raise taken(folder)
            yield
        finally:
            with suppress(self._client.exceptions.ClientError):  # a policy may forbid it, and readers skip the name
                self._delete(folder + CLAIM)

    def move_into(self, uris: Sequence[str], folder: str) -> None:
        targets = [f"{folder.rstrip('/')}/{uri.rpartition('/')[2]}" for uri in uris]
        with aws.explaining(f"write {folder}"), ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            list(pool.map(self._copy, uris, targets))

    def _copy(self, uri: str, target: str) -> None:
        """S3 has no rename, but it copies without sending the bytes here."""
        bucket, key = _split(uri)
        self._client.copy({"Bucket": bucket, "Key": key}, *_split(target))

    def _delete(self, uri: str) -> None:
        bucket, key = _split(uri)
        self._client.delete_object(Bucket=bucket, Key=key)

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


def _prefix(pattern: str) -> str:
    return WILDCARD.split(pattern)[0]


def _path_and_size(item: dict[str, Any]) -> tuple[str, int]:
    key = item["Key"]
    # Hadoop marks a folder with an empty object of this name, as consoles do with one that ends in a slash.
    return key.removesuffix("_$folder$") + "/" if key.endswith("_$folder$") else key, item["Size"]


def _code(error: Any) -> str:
    return error.response["Error"]["Code"]


class _S3File(RangedFile):
    def __init__(self, client: Any, uri: str, size: int) -> None:
        super().__init__(uri, size)
        self._client = client

    def fetch(self, start: int, stop: int) -> bytes:
        bucket, key = _split(self.uri)
        with aws.explaining(f"read {self.uri}"):
            try:
                return self._client.get_object(Bucket=bucket, Key=key, Range=f"bytes={start}-{stop - 1}")["Body"].read()
            except self._client.exceptions.ClientError as error:
                if _code(error) in ("InvalidRange", "NoSuchKey"):
                    return b""
                raise
