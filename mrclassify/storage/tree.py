"""Files and folders, as the rules for finding inputs see them on any storage."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Mapping

from mrclassify.frozen import frozen


@frozen
class Entry:
    path: str  # a folder's ends in a slash, or is "" for the folder where relative paths start
    identity: Hashable  # equal for all the names of one file or folder
    size: int = 0
    is_link: bool = False
    fault: str = ""  # why it cannot be read, as for a link to nothing

    @property
    def is_folder(self) -> bool:
        return self.path[-1:] in ("", "/")

    @property
    def name(self) -> str:
        return self.path.removesuffix("/").rpartition("/")[2]


class FileTree(ABC):
    @abstractmethod
    def lookup(self, path: str) -> list[Entry]:
        """What has exactly this path: nothing, a file or a folder, or on S3 both."""

    @abstractmethod
    def children(self, folder: str) -> list[Entry]: ...


class Listing(FileTree):
    """A tree built from the sizes of files by path, as HDFS, S3 or a zip file lists them. A folder's ends in "/"."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        self._entries = {"": Entry("", "")}
        self._children: dict[str, list[Entry]] = defaultdict(list)
        for path, size in sizes.items():
            while path not in self._entries:
                self._entries[path] = Entry(path, path, size)
                self._children[parent_of(path)].append(self._entries[path])
                path, size = parent_of(path), 0

    def lookup(self, path: str) -> list[Entry]:
        paths = [path] if path[-1:] in ("", "/") else [path, f"{path}/"]
        return [self._entries[path] for path in paths if path in self._entries]

    def children(self, folder: str) -> list[Entry]:
        return self._children[folder]


def parent_of(path: str) -> str:
    """The folder that holds a file or a folder: "a/" for "a/b" or "a/b/", and "" for "a"."""
    return path[: path.removesuffix("/").rfind("/") + 1]


def folders_above(path: str) -> list[str]:
    """Every folder on the way to a path, outermost first: "", "a/" and "a/b/" for "a/b/c"."""
    return ["", *(path[: at + 1] for at, character in enumerate(path) if character == "/")]
