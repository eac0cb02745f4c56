"""A Euclidean tile whose gaps are rounded to bytes. Its estimates are rough, but several times as quick.

Each row's gaps are x = s a + e, where a holds whole numbers up to 127, s is the row's own step and e is what
rounding left. Likewise each query's are q = t b + f. The product a·b is exact, and by Cauchy and Schwarz

    |x·q - s t a·b| = |e·q + (x - e)·f| <= |e| |q| + (|x| + |e|) |f|.

Twice that, for the largest |x| and |e| in the tile, joins the query's slack. Every other error is as in tile.py,
with far fewer roundings.
"""

from math import sqrt

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats
from mrclassify.knn.distance import Reals
from mrclassify.knn.index.byte_product import byte_scores
from mrclassify.knn.index.sketch import View
from mrclassify.knn.index.tile import Tile

BYTES_GAIN = 4  # how many times as fast as float32
LEAST_COLUMNS = 24
MOST_COLUMNS = 1 << 16  # so that a·b fits in 32 bits
_LEAST_SIZE = 2.0**-40  # so that no product of two steps underflows
_SPARE = 1.02  # for the rounding of the lengths


def suits_bytes(rows: View) -> bool:
    return rows.distance.power == 2 and LEAST_COLUMNS <= len(rows.distance.scale) <= MOST_COLUMNS


class ByteTile(Tile):
    def _origin_for(self, numbers: NDArray) -> NDArray:
        """The errors grow with the lengths of the gaps, which are least from the mean."""
        sample = numbers[:: len(numbers) // 64 + 1]
        mean = sample[0] + np.subtract(sample, sample[0], dtype=np.float64).mean(axis=0)  # exact in a constant column
        return mean.astype(np.result_type(numbers, np.float32))

    def _prepare(self, gaps: Reals, norms: Floats, height: int) -> None:
        self._table, steps, errors = _rounded(gaps, height)
        self._steps, self._norms = np.zeros(height, np.float32), np.full(height, np.inf, np.float32)
        self._steps[: len(gaps)], self._norms[: len(gaps)] = -2 * steps, norms
        self._sums = self._table.sum(axis=1, dtype=np.int32)
        self._largest_error = errors.max()
        self._longest = sqrt(norms.max() + self._underflow) + self._largest_error

    def _scores(self, gaps: Reals, norms: Floats, slacks: Floats) -> tuple[Reals, Floats]:
        table, steps, errors = _rounded(self._narrowed(gaps), len(gaps))
        slacks += 2 * _SPARE * (self._largest_error * np.sqrt(norms + self._underflow) + self._longest * errors)
        return byte_scores(self._table, self._sums, self._steps, self._norms, table, steps), norms.copy()


def _rounded(gaps: Reals, height: int) -> tuple[NDArray[np.int8], Reals, Floats]:
    """Round each row to bytes, padded with zeros. Also returns the steps and the most that each |e| can be."""
    steps = np.abs(gaps).max(axis=1, initial=_LEAST_SIZE) / np.float32(127)
    scaled = gaps * (1 / steps)[:, None]
    whole = np.rint(scaled)
    table = np.zeros((height, gaps.shape[1] // -4 * -4 or 4), np.int8)
    table[: len(gaps), : gaps.shape[1]] = whole
    scaled -= whole
    # Scaling moved each cell by less than 2**-15 of a step.
    return table, steps, (np.sqrt(np.vecdot(scaled, scaled), dtype=np.float64) + sqrt(gaps.shape[1]) / 2**14) * steps
