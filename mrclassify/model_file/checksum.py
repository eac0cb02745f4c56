"""The checksum of a model file. It covers the JSON's values, so line ends, spacing and key order may change."""

import json
from collections.abc import Iterable
from typing import Any
from zlib import crc32

_encode = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def checksum(value: Any, total: int = 0) -> int:
    """The CRC-32 of a JSON value, continuing from `total`."""
    if isinstance(value, str):  # unescaped, as most of a large model is a few long strings
        return crc32(value.encode(), crc32(b"%d:" % len(value), total))
    if not (isinstance(value, dict) and any(isinstance(item, (str, dict)) for item in value.values())):
        return crc32(_encode(value).encode() + b";", total)
    for key in sorted(value, key=str):
        total = checksum(value[key], checksum(str(key), total))
    return crc32(b"}", total)


def file_checksum(head: dict[str, Any], attributes: Iterable[int]) -> str:
    """Combine the top-level keys with each attribute's own checksum, so that a writer holds one attribute at a time."""
    return f"{checksum(head | {'attributes': list(attributes)}):08x}"
