"""How much a column says about the class, beyond what chance would give."""

from math import isqrt

import numpy as np

from mrclassify.block import Ints, Text
from mrclassify.summaries.counts import add_up
from mrclassify.tuning.pairing import side_of

MOST_BINS = 16
ROWS_PER_CELL = 5


def information(column: Text | np.ndarray, labels: Ints) -> float:
    """The mutual information in nats, less what the same cells share with shuffled labels. labels: (rows,), from 0."""
    bins = min(max(isqrt(len(labels) // (ROWS_PER_CELL * len(np.unique(labels)))), 3), MOST_BINS)
    if isinstance(column, Text):
        levels = column.sorted().codes + 1
    else:
        levels = side_of(0, column, np.ones(len(labels), np.int64), bins).codes(column)
    # The rows are in order of hash, so moving the labels half way round shuffles them.
    return max(_cell_sum(levels, labels) - _cell_sum(levels, np.roll(labels, len(labels) // 2)), 0) / len(labels)


def _cell_sum(levels: Ints, labels: Ints) -> float:
    """Sum n ln n over the cells. The rest of the information is the same for any order of the labels."""
    classes = int(labels.max()) + 1
    _, counts = add_up(levels.astype(np.int64) * classes + labels, (int(levels.max()) + 1) * classes)
    return float((counts * np.log(counts)).sum())
