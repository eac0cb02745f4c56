"""Converting arrays. Arrow's own conversions to and from NumPy import pandas, which takes 0.2 s, so we use buffers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints
from mrclassify.summaries.runs import chunks

Mask = NDArray[np.bool_]

DISTINCT = pa.dictionary(pa.int32(), pa.string())  # a column as its distinct cells and a code for each row
# For each exponent of a float32, the greatest power of ten that leaves its step below 1. NaN if float64 lacks the next.
_SCALES = np.full(256, np.nan)
_SCALES[78:150] = [float(10 ** (len(str(1 << 150 - exponent)) - 1)) for exponent in range(78, 150)]
_SCALES[[0, 150]] = 1  # for zero, and for whole numbers
_DTYPES = {pa.from_numpy_dtype(np.dtype(code)): np.dtype(code) for code in "bhiqBHIQefd"}


def to_numpy(array: pa.Array, gaps: bool = True) -> NDArray[Any]:
    """Numbers or booleans, perhaps as a read-only view. A null is False or, with `gaps`, NaN."""
    validity, data = array.buffers()
    if array.type == pa.bool_():
        return _bits(data, array) & _bits(validity, array) if array.null_count else _bits(data, array)
    dtype = _DTYPES[array.type]
    values = np.frombuffer(data or b"", dtype, len(array), array.offset * dtype.itemsize)
    return np.where(_bits(validity, array), values, np.nan) if gaps and array.null_count else values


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


def widened(narrow: NDArray[np.float32]) -> Floats:
    """Convert float32 (cells,) to the number that it prints as: 0.1, not 0.10000000149."""
    wide = np.empty(len(narrow))
    with np.errstate(all="ignore"):
        for cells in chunks(len(narrow), 2):
            wide[cells] = _shortest_decimals(narrow[cells])
    return wide


def _shortest_decimals(narrow: NDArray[np.float32]) -> Floats:
    """Steps of 1 / scale are longer than the float's own, so at most one rounds to it. Else a tenth does."""
    exact, scales = narrow.astype(np.float64), _SCALES.take((narrow.view(np.uint32) >> 23).astype(np.uint8))
    needs_more = _rounded(exact, scales).astype(np.float32) != narrow
    scales *= needs_more * np.uint8(9) + np.uint8(1)  # several times faster than choosing by a mask
    wide = _rounded(exact, scales)
    others = np.flatnonzero((wide.astype(np.float32) != narrow) & (narrow == narrow))
    if len(others):  # very large or small, or a power of two, below which the steps are shorter
        wide[others] = to_numpy(from_numpy(narrow[others]).cast(pa.string()).cast(pa.float64()))
    return wide


def _rounded(values: Floats, scales: Floats) -> Floats:
    scaled = values * scales
    return np.divide(np.rint(scaled, out=scaled), scales, out=scaled)


def narrowed(numbers: NDArray[np.number]) -> NDArray[np.number]:
    """Convert integers to the narrowest type that a block allows, and all else to float64."""
    if numbers.dtype.kind in "iu" and numbers.size:
        low, high = int(numbers.min()), int(numbers.max())
        for dtype in ("uint8", "int16", "int32"):
            if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
                return numbers.astype(dtype, copy=False)
    return numbers.astype(np.float64, copy=False)
