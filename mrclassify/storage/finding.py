"""Which files a name, a folder or a glob stands for. These rules serve disks, HDFS, S3 and zip files alike."""

import re
from collections import deque
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import takewhile

from mrclassify.errors import UserError
from mrclassify.storage.tree import Entry, FileTree

WILDCARD = re.compile(r"[*?\[{]")
HIDDEN = ("_", ".")

Names = tuple[str, ...]  # what is left of a pattern, split at its slashes


def find_files(tree: FileTree, pattern: str, shown: str) -> list[Entry]:
    """The files that a pattern matches, and those in the folders that it matches, each once and in order.

    There is at least one. Messages call the pattern `shown`.
    """
    queue: deque[tuple[Entry, Names]] = deque((entry, ()) for entry in tree.lookup(pattern))
    if not queue:
        top = "/" if pattern.startswith("/") else ""
        queue.extend((entry, tuple(pattern.lstrip("/").split("/"))) for entry in tree.lookup(top))
    files, seen, matched = [], set(), False
    while queue:
        entry, names = queue.popleft()
        if (entry.identity, names) in seen:
            continue
        seen.add((entry.identity, names))
        matched |= not names
        # A broken link with no suffix may have led to a folder of matching files.
        if entry.fault and (not names or "." not in entry.name):
            raise UserError(f"{entry.path} {entry.fault}")
        if entry.is_folder:
            steps = sorted(_steps(tree, entry, names, pattern), key=lambda step: step[0].path)
            # Links wait until last, so that a file keeps its own path, and so its own partition folders.
            queue.extendleft(step for step in reversed(steps) if not step[0].is_link or step[0] is entry)
            queue.extend(step for step in steps if step[0].is_link and step[0] is not entry)
        elif not names:
            files.append(entry)
    if not files:
        raise UserError(f"{shown}: " + ("the folder holds no data files" if matched else "no such file or folder"))
    return sorted(files, key=lambda file: file.path.split("/"))


def folders_of(path: str, pattern: str) -> tuple[Names, int]:
    """A source's `folders` and `given`, from its absolute path and the absolute pattern that found it."""
    folders = tuple(filter(None, path.split("/")[:-1]))
    pairs = zip(folders, filter(None, pattern.split("/")), strict=False)
    return folders, len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _steps(tree: FileTree, folder: Entry, names: Names, pattern: str) -> Iterator[tuple[Entry, Names]]:
    """Where to go from a folder, each time with the names that are left to match from there."""
    if not names or names[0] == "**":
        if names:
            yield folder, names[1:]
        yield from ((child, names) for child in tree.children(folder.path) if not _is_hidden(child))
        return
    name, rest = names[0], names[1:]
    exact = tree.lookup(folder.path + name)
    if not WILDCARD.search(name) or (exact and pattern.startswith(folder.path + name)):  # such as "copy [1]"
        yield from ((child, rest) for child in exact)
        return
    globs = _expand_braces(name.replace("[^", "[!"))
    for child in tree.children(folder.path):
        usable = (glob for glob in globs if glob.startswith(HIDDEN) or not _is_hidden(child))
        if child.name == name or any(fnmatchcase(child.name, glob) for glob in usable):
            yield child, rest


def _is_hidden(entry: Entry) -> bool:
    """Whether this is a job's bookkeeping, such as _SUCCESS, _temporary/ or .crc. A partition, _day=1/, is not."""
    is_partition = entry.is_folder and entry.name.startswith("_") and "=" in entry.name
    return entry.name.startswith(HIDDEN) and not is_partition


def _expand_braces(glob: str) -> list[str]:
    """Turn "{a,b}.csv" into "a.csv" and "b.csv"."""
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", glob)
    if not braces:
        return [glob]
    before, after = glob[: braces.start()], glob[braces.end() :]
    return [expanded for choice in braces[1].split(",") for expanded in _expand_braces(before + choice + after)]
