"""Where and how a command's stages run."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, BinaryIO

from mrclassify.frozen import frozen


@frozen
class RunSettings:
    command: str  # such as nb-train; it names jobs and scratch folders on a cluster
    runner: str = "local"
    stock: bool = False  # use mrjob's own local runner
    conf_paths: Sequence[str] | None = None  # None looks for an mrjob.conf in the usual places
    mrjob_options: Mapping[str, Any] = field(default_factory=dict)  # by their names in mrjob.conf, which they overrule
    stdin: BinaryIO | None = None  # what the input `-` reads, in place of the process's standard input
