"""The keywords that the Python functions share. Each is a command-line option, with `_` in place of `-`."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypedDict

FilePath = str | os.PathLike[str]
Paths = FilePath | Iterable[FilePath]  # files, globs, folders, or hdfs:// or s3:// URIs
Column = str | int  # a name, or a position from 1
Columns = Column | Iterable[Column]


class Keywords(TypedDict, total=False):
    # How to read a table: the options that table/options.py adds.
    target: Column
    row_weights: Column
    id: Columns
    ignore: Columns
    categorical: Columns
    numeric: Columns
    text: Columns
    ngrams: Literal[1, 2]
    header: bool
    delimiter: str
    quotes: Literal["double", "backslash", "none"]
    decimal: Literal[".", ","]
    encoding: str
    date_format: str
    missing: str | float | Iterable[str | float]
    bad_rows: Literal["fail", "skip"]

    # Where to run. Any other option of mrjob.conf is accepted too.
    runner: Literal["local", "inline", "hadoop", "emr"]
    num_cores: int
    stock: bool
    conf_paths: Paths
    jobconf: Mapping[str, Any]
    local_tmp_dir: FilePath
    python_bin: str
    cluster_id: str


def listing_keywords[Function: Callable[..., Any]](function: Function) -> Function:
    """Spell `Keywords` out in a function's signature, where `help` and a notebook's completion look."""
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in Keywords.__annotations__.items()
    ]
    rest = rest.replace(name="mrjob_options", annotation=Any)
    function.__signature__ = signature.replace(parameters=[*own, *shared, rest])  # type: ignore[attr-defined]
    return function
