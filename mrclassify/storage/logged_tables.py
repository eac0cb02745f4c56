"""Refusing folders in which a log says which files count. Read as plain files, they give deleted and repeated rows."""

from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase

from mrclassify.errors import UserError
from mrclassify.storage.tree import FileTree, folders_above, parent_of

# What lies in the table's top folder, the table's kind, and Spark's name for the format.
MARKERS = {
    "_delta_log": ("a Delta table", "delta"),
    ".hoodie": ("a Hudi table", "hudi"),
    "metadata/*.metadata.json": ("an Iceberg table", "iceberg"),
    "metadata/snap-*.avro": ("an Iceberg table", "iceberg"),
    "_spark_metadata": ("the output of a Spark streaming query", "parquet"),
}


def refuse_logged_tables(tree: FileTree, paths: Iterable[str], root: str = "") -> None:
    """Raise an error if any of these files lies in such a table, at any depth. Messages put `root` before a path."""
    folders = {folder for parent in set(map(parent_of, paths)) for folder in folders_above(parent)}
    for folder in sorted(folders if root else folders - {""}):  # on a disk, the top folder is "/"
        for marker, (kind, spark_format) in MARKERS.items():
            if _holds(tree, folder, marker):
                raise UserError(
                    f"{root}{folder} is {kind} (it holds {marker}), whose files may include deleted or unfinished "
                    "rows; export its current rows to a new folder and give that, for example with "
                    f'spark.read.format("{spark_format}").load(TABLE).write.parquet(FOLDER)'
                )


def _holds(tree: FileTree, folder: str, marker: str) -> bool:
    name, _, glob = marker.partition("/")
    for entry in tree.lookup(f"{folder}{name}/"):
        with suppress(PermissionError):  # someone else's folder, far above the input, may be called metadata
            return not glob or any(fnmatchcase(child.name, glob) for child in tree.children(entry.path))
    return False
