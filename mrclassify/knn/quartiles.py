"""The centre and the spread of each column, measured so that a few wild values cannot move them."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Amounts, Floats
from mrclassify.frozen import frozen


@frozen
class Quartiles:
    """Its arrays are (columns,). They hold NaN for a column that is empty or is not wanted."""

    medians: Floats
    widths: Floats  # between the quartiles or, where those meet, the usual distance of the other values; perhaps 0

    @classmethod
    def of(cls, numbers: NDArray[np.number], copies: Amounts, wanted: NDArray[np.bool_]) -> Self:
        """numbers: (rows, columns). copies: (rows,), how many times each row counts."""
        medians, widths = np.full((2, numbers.shape[1]), np.nan)
        for column in np.flatnonzero(wanted):
            values = numbers[:, column].astype(np.float64)
            if (filled := ~np.isnan(values)).any():
                low, medians[column], high = quantiles(values[filled], copies[filled], [0.25, 0.5, 0.75])
                gaps = np.abs(values - medians[column])
                is_flat = low == high and (gaps > 0).any()
                widths[column] = quantiles(gaps[gaps > 0], copies[gaps > 0], [0.5])[0] if is_flat else high - low
        return cls(medians, widths)


def quantiles(values: Floats, copies: Amounts, shares: list[float]) -> Floats:
    """Find what `np.quantile` would, if each value were repeated. Tiny weights are scaled up to a mean of 1."""
    order = np.argsort(values, kind="stable")
    ends = np.cumsum(copies[order]) / min(copies.mean(), 1)
    parts, ranks = np.modf(np.multiply(shares, ends[-1] - 1))
    below, above = (values[order.take(np.searchsorted(ends, at, "right"), mode="clip")] for at in (ranks, ranks + 1))
    return below + parts * (above - below) + 0.0
