"""From a stream of bytes to runs of whole lines: UTF-8, and ending in LF."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

import numpy as np

from mrclassify import limits
from mrclassify.errors import UserError

BOM = "\ufeff"
END_OF_FILE = "\x1a"  # as DOS marks it


class UnreadableText(UserError):
    """Bytes that no --bad-rows option can skip."""


def too_long(name: str) -> UnreadableText:
    return UnreadableText(
        f"{name} has a line of more than {limits.LINE_BYTES >> 20} MB; check that it is a table with one row "
        "a line, or save it as Parquet"
    )


def undecodable(name: str, encoding: str, error: UnicodeError) -> UnreadableText:
    where = ""
    if isinstance(error, UnicodeDecodeError):
        line = max(error.object.rfind(b"\n", 0, error.start) + 1, error.start - 20)
        where = f" at {error.object[line : error.end]!r}".replace(" b", " ", 1)
    return UnreadableText(
        f"{name} is not {encoding.upper()} text{where}; name its encoding, as in --encoding cp1252 or --encoding utf-16"
    )


def runs(stream: BinaryIO, size: Callable[[], int], name: str, encoding: str) -> Iterator[bytes]:
    """Each run has about as many bytes as `size` then asks for."""
    rest = b""
    while chunk := stream.read(size()):
        end = chunk.rfind(b"\n") + 1
        if len(rest) + (chunk.find(b"\n") if end else len(chunk)) > limits.LINE_BYTES:
            raise too_long(name)
        if end:
            is_whole = not rest and end == len(chunk)
            yield _clean(chunk if is_whole else b"".join([rest, memoryview(chunk)[:end]]), name, encoding)
        rest = chunk[end:] if end else rest + chunk
    if rest:
        yield _clean(rest + b"\n", name, encoding)


def _clean(data: bytes, name: str, encoding: str) -> bytes:
    if encoding != "utf-8" or not data.isascii():
        try:
            text = data.decode(encoding)
            data = text.replace(BOM, "").encode() if encoding != "utf-8" or BOM in text else data
        except UnicodeError as error:
            raise undecodable(name, encoding, error) from error
    data = data.replace(END_OF_FILE.encode(), b"") if END_OF_FILE.encode() in data else data
    if b"\r" not in data:
        return data
    characters = np.frombuffer(data, np.uint8)
    if (characters[np.flatnonzero(characters == ord("\r")) + 1] == ord("\n")).all():
        return data.replace(b"\r", b"")  # several times faster than replacing pairs
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
