"""Columns that make a figure misleading, found in a sample of the distinct training rows."""

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints
from mrclassify.summaries.counts import add_up
from mrclassify.summaries.runs import changes

WILD_SHARE = 0.02  # at most so many of a column's values, at each end, count as a few


def mistakes_by_category(codes: Ints, labels: Ints) -> int:
    """Count the rows that would be wrong if each took the commonest label among the other rows of its category.

    Categories of one row count as one category, as that a cell is filled at all may give the label away.
    """
    codes = codes.astype(np.intp) + 1  # missing is a category
    return _outvoted(np.where(np.bincount(codes)[codes] > 1, codes + 1, 0), labels)


def mistakes_by_number(values: NDArray[np.number], labels: Ints) -> int:
    """The same for numbers. A value that occurs once takes the label of the one below it."""
    order = np.argsort(values, kind="stable")
    ordered, labels = np.nan_to_num(values[order], nan=np.inf), labels[order]
    begins = changes(ordered)
    alone = begins & np.roll(begins, -1)
    # Each class must begin somewhere, so its first row is forgiven.
    switches = changes(labels)
    switches[np.unique(labels, return_index=True)[1]] = False
    return int((switches & alone).sum()) + _outvoted(np.cumsum(begins, dtype=np.intp)[~alone], labels[~alone])


def _outvoted(groups: Ints, labels: Ints) -> int:
    """Count the rows whose label does not lead in their group once they have left it."""
    if not len(groups):
        return 0
    classes = int(labels.max()) + 1
    keys, counts = add_up(groups * classes + labels, (int(groups.max()) + 1) * classes)
    owners, most = keys // classes, np.zeros(int(groups.max()) + 1, np.int64)
    np.maximum.at(most, owners, counts)
    contenders = np.bincount(owners, counts >= most[owners] - 1)
    return len(groups) - int(most[: len(contenders)][(contenders == 1) & (most > 1)].sum())


def usual_range(values: NDArray[np.number]) -> Floats:
    """The least and the greatest of a column's values, but for a few at each end. (0, 0) if there are too few."""
    filled = np.sort(values[~np.isnan(values)]).astype(np.float64)
    few = max(int(len(filled) * WILD_SHARE), min(len(filled) // 20, 5))
    return filled[[few, -1 - few]] if few else np.zeros(2)
