"""Between Arrow and NumPy by way of their buffers: Arrow's own conversions import pandas, which takes 0.2 s."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify.block import Ints

Mask = NDArray[np.bool_]

DISTINCT = pa.dictionary(pa.int32(), pa.string())  # a column as its distinct cells and a code for each row
_DTYPES = {pa.from_numpy_dtype(np.dtype(code)): np.dtype(code) for code in "bhiqBHIQefd"}


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """Numbers or booleans, perhaps as a read-only view. A null is False, or NaN among float64."""
    validity, data = array.buffers()
    if array.type == pa.bool_():
        return _bits(data, array) & _bits(validity, array) if array.null_count else _bits(data, array)
    dtype = _DTYPES[array.type]
    values = np.frombuffer(data or b"", dtype, len(array), array.offset * dtype.itemsize)
    return np.where(_bits(validity, array), values, np.float64("nan")) if array.null_count else values


def from_numpy(array: NDArray[Any]) -> pa.Array:
    data = np.packbits(array, bitorder="little") if array.dtype == bool else np.ascontiguousarray(array)
    return pa.Array.from_buffers(pa.from_numpy_dtype(array.dtype), len(array), [None, pa.py_buffer(data)])


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = list(map(str.encode, texts))
    return cut(b"".join(encoded), np.cumsum([0, *map(len, encoded)]))


def cut(data: Any, offsets: Ints) -> pa.Array:
    """The strings that lie between each offset into some UTF-8 and the next."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def uncut(texts: pa.Array) -> tuple[bytes, Ints]:
    """The bytes of some strings, end to end, and the offsets that `cut` takes."""
    _, offsets, data = texts.buffers()
    offsets = np.frombuffer(offsets, np.int32, len(texts) + 1, texts.offset * 4)
    return bytes(memoryview(data or b"")[offsets[0] : offsets[-1]]), offsets - offsets[0]


def _bits(buffer: pa.Buffer | None, array: pa.Array) -> Mask:
    bits = np.unpackbits(np.frombuffer(buffer or b"", np.uint8), count=array.offset + len(array), bitorder="little")
    return bits[array.offset :].view(bool)
