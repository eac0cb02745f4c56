"""Hashes that are the same on every machine, for choosing among values in any order."""

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def mixed(bits: Hashes) -> Hashes:
    """Spread each bit over all 64, in place, with the constants of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> shift
        bits *= np.uint64(factor)
    bits ^= bits >> 31
    return bits
