"""The checksum of a model file. It covers the JSON's values, so line ends, spacing and key order may change."""

import json
from collections.abc import Iterable, Iterator
from typing import Any
from zlib import crc32


def checksum(value: Any) -> int:
    total = 0
    for piece in _pieces(value):
        total = crc32(piece, total)
    return total


def file_checksum(head: dict[str, Any], attributes: Iterable[int]) -> str:
    """Combine the top-level keys with each attribute's own checksum, so that a writer holds one attribute at a time."""
    return f"{checksum(head | {'attributes': list(attributes)}):08x}"


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, dict):
        yield b"{"
        for key in sorted(value, key=str):
            yield from _pieces(str(key))
            yield from _pieces(value[key])
        yield b"}"
    elif isinstance(value, str):  # unescaped, as most of a large model is a few long strings
        data = value.encode()
        yield from (b"%d:" % len(data), data)
    else:
        yield json.dumps(value, sort_keys=True).encode() + b";"
