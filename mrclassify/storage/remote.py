"""What HDFS and S3 have in common, as places for inputs, models, outputs and a cluster's scratch files."""

import io
import tempfile
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

from mrclassify.storage.base import Storage
from mrclassify.storage.faults import naming_full_disk
from mrclassify.storage.finding import find_files, folders_of
from mrclassify.storage.logged_tables import refuse_logged_tables
from mrclassify.storage.ranged import RangedFile
from mrclassify.storage.source import Source
from mrclassify.storage.tree import Entry, Listing, folders_above

Option = Callable[[str], Any]  # looks up one of mrjob's options


class RemoteStorage(Storage):
    """A URI is a root, such as s3://bucket/, and a path. Listings give sizes by path; a folder's ends in a slash."""

    def __init__(self, option: Option) -> None:
        self.option = option
        self._searched: set[str] = set()  # for markers: a shell's glob gives many inputs in one folder
        self._markers: dict[str, dict[str, int]] = {}  # by root

    @abstractmethod
    def list_candidates(self, root: str, pattern: str) -> dict[str, int]:
        """List at least all that the pattern matches, and all that lies in the folders which it matches."""

    @abstractmethod
    def list_markers(self, root: str, folders: Sequence[str]) -> dict[str, int]:
        """List the markers of logged tables in these folders, which may be globs, as far as the user may see them."""

    @abstractmethod
    def reader(self, uri: str, size: int) -> RangedFile: ...

    @abstractmethod
    def put(self, path: Path, uri: str) -> None:
        """Copy a file, which replaces any of that name, or a folder of files, which must be new."""

    @abstractmethod
    def put_if_unchanged(self, path: Path, uri: str, content: bytes) -> None:
        """Copy a file over one that has this content. Raises a UserError if it has not."""

    @abstractmethod
    def move(self, draft: str, folder: str) -> None:
        """Move a draft's files to a new folder, unless its name is taken. The caller removes what is left."""

    @abstractmethod
    def move_into(self, uris: Sequence[str], folder: str) -> None:
        """Give files a place in a folder, which is made if absent. The caller removes what is left of the old ones."""

    @abstractmethod
    def get_parts(self, folder: str, file: BinaryIO) -> None:
        """Copy a job's part files, end to end."""

    @abstractmethod
    def remove(self, folder: str) -> None: ...

    def canonical_root(self, root: str) -> str:
        """One spelling for all the roots that mean the same file system."""
        return root

    def sources(self, pattern: str, alone: bool = True) -> list[Source]:
        root, path = split_uri(pattern)
        sizes = self.list_candidates(root, path)
        files = find_files(Listing(sizes), path, pattern)
        if not (alone and files[0].path == path):
            tree = Listing(sizes | self._markers_above(root, path))
            refuse_logged_tables(tree, (file.path for file in files), root)
        return [self._source(root, file, path) for file in files]

    def _markers_above(self, root: str, pattern: str) -> dict[str, int]:
        markers = self._markers.setdefault(root, {})
        if folders := [folder for folder in folders_above(pattern) if root + folder not in self._searched]:
            markers |= self.list_markers(root, folders)
            self._searched.update(root + folder for folder in folders)
        return markers

    def _source(self, root: str, file: Entry, pattern: str) -> Source:
        uri, identity = root + file.path, self.canonical_root(root) + file.path
        folders, given = folders_of(file.path, pattern)
        return Source(uri, uri, file.size, partial(self.open, uri, file.size), folders, given, identity)

    def open(self, uri: str, size: int) -> BinaryIO:
        return cast(BinaryIO, io.BufferedReader(self.reader(uri, size)))

    @contextmanager
    def writing(self, path: str, replacing: bytes | None = None) -> Iterator[BinaryIO]:
        with temporary_folder() as folder:
            with (folder / "draft").open("xb") as file:
                yield file
            if replacing is None:
                self.put(folder / "draft", path)
            else:
                self.put_if_unchanged(folder / "draft", path, replacing)


def split_uri(uri: str) -> tuple[str, str]:
    """Split s3://bucket/a/b into "s3://bucket/" and "a/b"."""
    scheme, _, rest = uri.partition("://")
    authority, _, path = rest.partition("/")
    return f"{scheme}://{authority}/", path


def naming_full_tmpdir() -> AbstractContextManager[None]:
    return naming_full_disk(tempfile.gettempdir(), "free some space, or set TMPDIR to a folder on another disk")


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with naming_full_tmpdir(), tempfile.TemporaryDirectory(prefix="mrclassify-") as folder:
        yield Path(folder)
