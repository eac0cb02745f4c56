"""A JSON outline followed by the arrays that it names. Reading one copies no array, and runs no code."""

import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any
from zlib import crc32

import numpy as np

from mrclassify.codec import DAMAGE
from mrclassify.errors import UserError

ALIGNMENT = 64
PAGE = 4096
TYPES = ("<f4", "<f8", "|i1", "<i2", "<i4", "<i8", "|u1", "<u2", "<u4", "<u8", "|b1")


def pack(outline: dict[str, Any]) -> bytearray:
    """Encode JSON values, among which arrays may stand."""
    arrays: list[tuple[int, np.ndarray]] = []

    def describe(array: np.ndarray) -> dict[str, Any]:
        offset = _aligned(arrays[-1][0] + arrays[-1][1].nbytes) if arrays else 0
        arrays.append((offset, array))
        return {"dtype": array.dtype.newbyteorder("<").str, "shape": array.shape, "offset": offset}

    text = json.dumps(outline, default=describe).encode()
    start = _aligned(8 + len(text))
    data = bytearray(start + max((_aligned(offset + array.nbytes) for offset, array in arrays), default=0))
    data[: 8 + len(text)] = struct.pack("<Q", len(text)) + text
    for offset, array in arrays:
        np.frombuffer(data, array.dtype.newbyteorder("<"), array.size, start + offset).reshape(array.shape)[...] = array
    return data


def unpack(data: Any) -> Any:
    """Decode any buffer. The arrays in the result are views of it."""
    (length,) = struct.unpack_from("<Q", data)

    def view(entry: dict[str, Any]) -> Any:
        if entry.keys() != {"dtype", "shape", "offset"}:
            return entry
        if entry["dtype"] not in TYPES:
            raise ValueError("an array has an unknown type")
        offset = _aligned(8 + length) + entry["offset"]
        return np.frombuffer(data, entry["dtype"], prod(entry["shape"]), offset).reshape(entry["shape"])

    return json.loads(bytes(data[8 : 8 + length]), object_hook=view)


def checksum(data: Any) -> str:
    """The CRC-32 of each page's sum of words, and then of the rest. A plain CRC would take as long as a search."""
    whole = len(data) // PAGE * PAGE
    sums = np.frombuffer(data, "<u8", whole // 8).reshape(-1, PAGE // 8).sum(axis=1).astype("<u8")
    return f"{crc32(data[whole:], crc32(sums.data)):08x}"


def damaged(name: str, why: object) -> UserError:
    return UserError(f"{name} is damaged or cut short ({why}); restore it, or run knn-train again")


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise  # it names its own file and cause
    except DAMAGE as error:
        raise damaged(name, error) from error


def _aligned(offset: int) -> int:
    return offset + -offset % ALIGNMENT
