"""Hashes that are the same on every machine, for choosing among values in any order."""

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

FACTORS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)  # those of SplitMix64


def mixed(bits: Hashes) -> Hashes:
    """Spread each bit over all 64, in place."""
    for shift, factor in zip((30, 27), FACTORS, strict=True):
        bits ^= bits >> shift
        bits *= np.uint64(factor)
    bits ^= bits >> 31
    return bits
