"""Hashes that are the same on every machine, for choosing among values in any order."""

from functools import lru_cache
from hashlib import blake2b
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Ints, Text
from mrclassify.summaries.runs import spans, starts_of

Hashes = NDArray[np.uint64]

FACTORS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)  # those of SplitMix64
LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)  # masks, by how many bytes they keep

FEW_VALUES = 256  # a column of so few has the same ones in block after block


def mixed(bits: Hashes) -> Hashes:
    """Spread each bit over all 64, in place."""
    for shift, factor in zip((30, 27), FACTORS, strict=True):
        bits ^= bits >> shift
        bits *= np.uint64(factor)
    bits ^= bits >> 31
    return bits


def eights(data: bytes | NDArray[np.uint8]) -> Hashes:
    """View the eight bytes from each place in some data as one integer. Zeros follow the data."""
    return np.ndarray(len(data) + 1, "<u8", b"".join([memoryview(data), bytes(8)]), strides=(1,))


def hash_spans(loads: Hashes, starts: Ints, lengths: Ints) -> Hashes:
    """Hash spans of bytes, eight at a time. `loads` are their `eights`."""
    sizes = lengths // 8 + 1
    turns = spans(np.zeros_like(sizes), sizes)
    words = loads[np.repeat(starts, sizes) + 8 * turns]
    words[np.cumsum(sizes) - 1] &= LOW_BYTES.take(lengths % 8)
    words += mixed(np.arange(sizes.max(initial=0), dtype=np.uint64)).take(turns)
    return mixed(np.add.reduceat(mixed(words), starts_of(sizes)))


def text_hashes(column: Text, salt: int = 0) -> Hashes:
    digests = map(_remembered if len(column.values) <= FEW_VALUES else _digest, repeat(salt), column.values)
    return np.frombuffer(b"".join([*digests, bytes(8)]), "<u8").take(column.codes)


def _digest(salt: int, value: str) -> bytes:
    return blake2b(b"%d %s" % (salt, value.encode()), digest_size=8).digest()


_remembered = lru_cache(1 << 14)(_digest)
