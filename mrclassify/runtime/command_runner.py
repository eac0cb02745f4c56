"""What `make_runner` returns: the part of mrjob's runner interface that runs a job and reads its output."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from mrclassify.errors import UserError


class CommandRunner:
    """It is not one of mrjob's own, as a job runs again if the whole table contradicts what its sample suggested."""

    def __init__(self, run: Callable[[], Iterable[tuple[Any, Any]]], protocol: Any) -> None:
        self._run, self._protocol = run, protocol
        self._output: Iterable[tuple[Any, Any]] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.cleanup()

    def run(self) -> None:
        self._output = self._run()

    def cat_output(self) -> Iterator[bytes]:
        """The output's lines, for the job's `parse_output`."""
        if self._output is None:
            raise UserError("there is no output; call run() first, and read the output before cleanup()")
        return (self._protocol.write(key, value) + b"\n" for key, value in self._output)

    def counters(self) -> list[dict[str, dict[str, int]]]:
        """Each step's counters. The job increments none."""
        return [] if self._output is None else [{}]

    def cleanup(self) -> None:
        self._output = None
