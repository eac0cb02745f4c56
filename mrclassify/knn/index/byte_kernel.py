"""The loops of a matrix product of bytes, for Numba to compile. `byte_product.py` calls them."""

import numpy as np
from numpy.typing import NDArray

from mrclassify.knn.index.lanes import LANES, add_products, filled, lanes_at, store

Fours = NDArray[np.int32]  # each item is four bytes
Singles = NDArray[np.float32]


def scores(
    rows: Fours,  # (height, groups)
    starts: NDArray[np.int32],  # (height,): what each row's sums begin at
    steps: Singles,
    norms: Singles,
    queries: Fours,  # (groups, padded)
    own: Singles,
    dots: NDArray[np.int32],  # room for six rows of lanes
    found: Singles,  # (height, count)
    height: int,
    groups: int,
    count: int,
    padded: int,
) -> int:
    """Multiply six rows by a lane of each query at a time, so that every sum stays in a register."""
    for query in range(0, count, LANES):
        for block in range(0, height, 6):
            top = min(block, height - 6)  # the last block overlaps the one before
            a, b, c = filled(starts[top]), filled(starts[top + 1]), filled(starts[top + 2])
            d, e, f = filled(starts[top + 3]), filled(starts[top + 4]), filled(starts[top + 5])
            for group in range(groups):
                lanes, at = lanes_at(queries, group * padded + query), top * groups + group
                a = add_products(a, lanes, rows[at])
                b = add_products(b, lanes, rows[at + groups])
                c = add_products(c, lanes, rows[at + 2 * groups])
                d = add_products(d, lanes, rows[at + 3 * groups])
                e = add_products(e, lanes, rows[at + 4 * groups])
                f = add_products(f, lanes, rows[at + 5 * groups])
            store(a, dots, 0)
            store(b, dots, LANES)
            store(c, dots, 2 * LANES)
            store(d, dots, 3 * LANES)
            store(e, dots, 4 * LANES)
            store(f, dots, 5 * LANES)
            for row in range(6):
                step, norm, at = steps[top + row], norms[top + row], (top + row) * count + query
                for lane in range(min(LANES, count - query)):
                    found[at + lane] = np.float32(dots[row * LANES + lane]) * (step * own[query + lane]) + norm
    return 0


ENTRIES = (scores,)
