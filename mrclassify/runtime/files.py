"""A command's inputs and its output."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from mrclassify.errors import UserError
from mrclassify.report.formats import OutputFormat
from mrclassify.report.terminal import printable_output
from mrclassify.runtime.runner import Runner
from mrclassify.storage.source import Source, decompressed


@dataclass
class Files:
    runner: Runner
    output: str | None
    format: OutputFormat
    stdout: BinaryIO | None  # None for a Python function, which returns what a command would print
    _outputs: list[str] = field(default_factory=list)
    _replacing: bytes | None = None  # what the output held, if this run updates it

    def __post_init__(self) -> None:
        if self.output:
            self.reserve(self.output)
        elif self.stdout and self.stdout.isatty() and not self.format.is_text:
            raise UserError("this format is not text, so it cannot go to a terminal; name a file with -o")

    def reserve(self, path: str) -> None:
        """Check, before any work is done, that an output can be written. No input may then have its name."""
        self.runner.storage(path).check_output(path)
        if any(Path(path).resolve() == Path(other).resolve() for other in self._outputs):
            raise UserError(f"two outputs are both named {path}; rename one")
        self._outputs.append(path)

    def sources(self, patterns: Sequence[str]) -> list[Source]:
        """The files behind some inputs, or standard input if there are none."""
        sources = self.runner.sources(patterns or ["-"])
        for output in self._outputs:
            if any(source.lies_at(output) for source in sources):
                raise UserError(f"{output} is an input too, and would be lost; name another output")
        return sources

    def read_model(self, path: str) -> tuple[BinaryIO, str]:
        """A model file's content and name. If it is the output too, writing will fail should it change meanwhile."""
        source, *others = self.runner.sources([path])
        if others:
            raise UserError(f"{path} is several files; name one model, or if it is a stored table, use knn-predict")
        with source.open() as file:
            stored = file.read()
        if self.output and source.lies_at(self.output):
            self._replacing = stored
        plain = stored.startswith(b"{")  # whatever its name says, as 0.1.0 never compressed a model
        return io.BytesIO(stored) if plain else decompressed(io.BytesIO(stored), source.name), source.name

    @property
    def into_folder(self) -> bool:
        return (self.output or "").endswith("/")

    @property
    def has_destination(self) -> bool:
        return bool(self.output or self.stdout)

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        """Open the -o file, which is replaced only when the `with` ends well, or else standard output."""
        path = self.output
        opened = self.runner.storage(path).writing(path, self._replacing) if path else self._printing()
        with opened as raw, self.format.compressing(raw) as file:
            yield file

    def write(self, data: bytes) -> None:
        if self.has_destination:
            with self.writing() as file:
                file.write(data)

    @contextmanager
    def _printing(self) -> Iterator[BinaryIO]:
        assert self.stdout
        try:
            yield printable_output(self.stdout)
            self.stdout.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise UserError(f"cannot write to standard output: {error.strerror or error}") from error
