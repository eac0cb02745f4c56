"""The interface of every place where inputs, models and outputs live."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from mrclassify.storage.source import Source


class Storage(ABC):
    """Faults that a user can fix are raised as UserError or OSError."""

    @abstractmethod
    def sources(self, pattern: str, alone: bool = True) -> list[Source]:
        """The files that a name, a glob or a folder stands for, in order. There is at least one.

        A file of a Delta table or the like is refused, unless the pattern names it and is `alone`: several names
        may be a glob that the shell has expanded.
        """

    @abstractmethod
    def open(self, uri: str, size: int) -> BinaryIO:
        """Open a source for reading, given its URI and size."""

    @abstractmethod
    def check_output(self, path: str) -> None:
        """Refuse, before any work is done, a file that cannot be written, or a folder (`path/`) that exists."""

    @abstractmethod
    def writing(self, path: str, replacing: bytes | None = None) -> AbstractContextManager[BinaryIO]:
        """A file that takes the place of `path` only when the `with` ends well.

        With `replacing`, the old file must still hold those bytes. Otherwise it is kept, and a UserError is raised.
        """

    @abstractmethod
    def filling(self, path: str) -> AbstractContextManager[Path]:
        """A local folder whose files become the new folder `path` only when the `with` ends well."""
