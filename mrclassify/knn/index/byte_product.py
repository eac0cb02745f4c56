"""A matrix product of bytes, for processors with VNNI instructions, which do it four times as fast as one of float32.

NumPy has no such product, so it is a compiled kernel. Without Numba, or on other processors, the search uses float32.
"""

import numpy as np
from numpy.typing import NDArray

from mrclassify.knn.distance import Reals
from mrclassify.machine_code import Loader, Program

ROWS_AT_ONCE = 6
QUERIES_AT_ONCE = 64

# Its sizes are the nanoseconds of float32 products that bytes could have done.
LOADER = Loader(
    Program(
        "mrclassify.knn.index.byte_kernel",
        load_from=3e7,
        compile_from=3e8,
        unstored_from=3e9,
        other_sources=("lanes.py",),
        features=("avx512vnni", "avxvnni"),
    )
)


def byte_scores(rows: NDArray, sums: NDArray, steps: Reals, norms: Reals, queries: NDArray, own: Reals) -> Reals:
    """Compute norms + steps * own * (rows @ queries.T) in float32, as (rows, queries), once LOADER has the kernel.

    rows, queries: int8, with the same multiple of 4 columns. sums, steps, norms: (rows,). own: (queries,).
    """
    assert LOADER.kernel and len(rows) >= ROWS_AT_ONCE and rows.shape[1] == queries.shape[1] > 0
    groups, count = rows.shape[1] // 4, len(queries)
    padded = count + -count % QUERIES_AT_ONCE
    # The instruction takes one side unsigned. So 128 is added to the queries, and the sums start that much lower.
    packed, factors = np.zeros((groups, padded), np.uint32), np.ascontiguousarray(own, np.float32)
    packed[:, :count] = queries.view(np.uint32).T
    packed ^= 0x80808080
    dots, scores = np.empty(ROWS_AT_ONCE * QUERIES_AT_ONCE, np.int32), np.empty((len(rows), count), np.float32)
    arrays = rows, sums * np.int32(-128), steps, norms, packed, factors, dots, scores
    LOADER.kernel.call("scores", *arrays, len(rows), groups, count, padded)
    return scores
