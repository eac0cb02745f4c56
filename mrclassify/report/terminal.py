"""Messages for people, in which users' text cannot act on the terminal."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from mrclassify.errors import FAULTS, fault_message

# Control characters but tab and LF, and those that reorder text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """A label or a name, fit for one cell of a table."""
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def printable_output(stream: BinaryIO) -> BinaryIO:
    """The stream itself or, for a terminal, one that escapes control characters."""
    return cast(BinaryIO, _Screen(stream)) if stream.isatty() else stream


class _Screen(io.RawIOBase):
    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream

    def isatty(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.stream.write(printable(bytes(data).decode()).encode())
        return len(data)


@contextmanager
def exit_on_fault() -> Iterator[None]:
    """End the process with a message, not a traceback, for whatever is no bug of ours."""
    try:
        yield
        return
    except KeyboardInterrupt:
        message, status = "interrupted", 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would complain as it flushes
        sys.exit(141)
    except FAULTS as error:
        message, status = fault_message(error), 1
    say(f"mrclassify: {message}")
    sys.exit(status)
