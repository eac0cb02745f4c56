"""Estimating how many different values a column has, to within about 2%, without keeping any of them.

This is HyperLogLog (Flajolet, Fusy, Gandouet and Meunier, 2007). A value's hash picks a register, which keeps the
longest run of zeros that it has met. A sketch lists the filled registers of all a table's columns, as sorted integers.
"""

import base64

import numpy as np
import pyarrow as pa

from mrclassify.block import Floats, Ints
from mrclassify.summaries.hashing import Hashes, eights, hash_spans, mixed
from mrclassify.table.arrays import uncut

REGISTER_BITS, RUN_BITS = 12, 6
REGISTERS, COLUMN_SHIFT = 1 << REGISTER_BITS, REGISTER_BITS + RUN_BITS
COARSE_REGISTERS = 256  # in a model


def hash_numbers(values: Floats) -> Hashes:
    return mixed(np.add(values, 0.0, dtype=np.float64).view(np.uint64) + np.uint64(1))


def hash_texts(texts: pa.Array) -> Hashes:
    data, offsets = uncut(texts)
    return hash_spans(eights(data), offsets[:-1], np.diff(offsets).astype(np.int64))


def sketch(columns: Ints | int, hashes: Hashes) -> Ints:
    registers = (hashes >> np.uint64(64 - REGISTER_BITS)).astype(np.int64)
    runs = np.bitwise_count(hashes ^ (hashes - np.uint64(1))).clip(max=50)
    return merge([np.int64(columns) << COLUMN_SHIFT | registers << RUN_BITS | runs])


def merge(sketches: list[Ints]) -> Ints:
    entries = np.sort(np.concatenate([np.empty(0, np.int64), *sketches]))
    return entries[np.diff(entries >> RUN_BITS, append=-1) != 0]


def registers_of(entries: Ints, column: int) -> np.ndarray:
    own = entries[slice(*np.searchsorted(entries, [column << COLUMN_SHIFT, column + 1 << COLUMN_SHIFT]))]
    registers = np.zeros(REGISTERS, np.uint8)
    registers[(own >> RUN_BITS) % REGISTERS] = own % (1 << RUN_BITS)
    return registers


def coarsened(registers: np.ndarray) -> np.ndarray:
    """Keep so few registers that they no longer show whether any one value was there. They are good to about 7%."""
    return registers.reshape(COARSE_REGISTERS, -1).max(axis=1)


def estimate(registers: np.ndarray) -> float:
    size, empty = len(registers), np.count_nonzero(registers == 0)
    raw = 0.72 * size**2 / np.exp2(-1.0 * registers).sum()
    return float(size * np.log(size / empty) if empty and raw <= 3 * size else raw)


def dump(registers: np.ndarray, coarse: bool = True) -> str:
    return base64.b64encode((coarsened(registers) if coarse else registers).tobytes()).decode()


def load(text: str, column: int) -> Ints:
    """Rebuild a column's sketch. A coarse one means something only once it is `coarsened` again."""
    registers = np.frombuffer(base64.b64decode(text), np.uint8).reshape(-1, COARSE_REGISTERS).ravel() % (1 << RUN_BITS)
    filled = np.flatnonzero(registers)
    return column << COLUMN_SHIFT | filled * (REGISTERS // len(registers)) << RUN_BITS | registers[filled]
