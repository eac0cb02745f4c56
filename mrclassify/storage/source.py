"""An input file, and all that a table's reader needs in order to open one."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import BinaryIO

from mrclassify.frozen import frozen
from mrclassify.storage.compression import decompressed, is_compressed
from mrclassify.storage.faults import StorageError

__all__ = ["Source", "StorageError", "decompressed", "is_compressed", "is_remote"]


@frozen
class Source:
    name: str  # as the user typed it
    uri: str  # an absolute path, or an hdfs:// or s3:// URI
    size: int
    open: Callable[[], BinaryIO]  # the raw bytes, seekable
    folders: tuple[str, ...] = ()  # the names of the folders on its path, outermost first
    given: int = 0  # how many leading `folders` the user spelt out; a wildcard or a walk found the rest
    identity: Hashable = None  # equal for all the names of one file
    archive: str = ""  # the URI of the zip file that it was unpacked from

    def lies_at(self, path: str) -> bool:
        """Whether writing to this path would replace the file, or the zip file that it came from."""
        uri = self.archive or self.uri
        if is_remote(uri) or is_remote(path):
            return uri == path
        return Path(uri).resolve() == Path(path.removeprefix("file://")).resolve()


def is_remote(path: str) -> bool:
    return "://" in path and not path.startswith("file://")
