"""Sparse rows, as in LIBSVM, sparse ARFF and SciPy."""

from typing import Self

import numpy as np

from mrclassify.bag import Bag, Terms
from mrclassify.block import MISSING, Ints
from mrclassify.frozen import frozen
from mrclassify.table.arrays import Mask
from mrclassify.table.cells.cells import CellRules
from mrclassify.table.formats.batch import Need
from mrclassify.table.infer.evidence import ColumnEvidence
from mrclassify.table.kinds.bagged import Bagged
from mrclassify.table.lists import Lists


@frozen
class Sparse(Bagged):
    kind = "sparse"
    plural = "sparse rows"

    first: int = 0  # position, in the whole training table
    length: int = 1
    legend: str | None = None  # see `InputFile.legend`

    def __post_init__(self) -> None:
        if not (type(self.first) is type(self.length) is int and self.first in (0, 1) and self.length > 0):
            raise ValueError("the positions of sparse rows are impossible")

    @classmethod
    def of(cls, name: str, evidence: ColumnEvidence, rules: CellRules) -> Self:
        first, last = evidence.extent or (0, 0)
        return cls(name, first, last - first + 1)

    @property
    def extent(self) -> tuple[int, int]:
        return self.first, self.first + self.length - 1

    def need(self, evidence: ColumnEvidence) -> Need:
        return Need.LISTS

    def reading(self, evidence: ColumnEvidence) -> object:
        return self.name

    def takes(self, lists: Lists) -> bool:
        return lists.extent is not None or bool((lists.lengths == MISSING).all())

    def faults(self, lists: Lists) -> dict[str, Mask]:
        """Say what is wrong with some rows. Each mask is (rows,)."""
        return number_faults(lists)

    def convert(self, lists: Lists, faulty: Mask) -> Bag:
        values, positions, starts = lists.doubles, lists.places, lists.starts
        if faulty.any() or not values.all():
            kept = (values != 0) & ~faulty[lists.owners]
            values, positions, starts = values[kept], positions[kept], np.append(0, np.cumsum(kept))[starts]
        terms, codes = _numbered(positions)
        return Bag(terms, starts, codes, values, extent=lists.extent or self.extent)


def number_faults(lists: Lists) -> dict[str, Mask]:
    faults = {"which has an entry that is missing, NaN, infinite or too large": lists.unusable}
    if lists.extent and len(lists.out_of_order):
        faults["which gives one position twice"] = lists.holding(lists.out_of_order)
    return faults


def _numbered(positions: Ints) -> tuple[Terms, Ints]:
    """List the positions, perhaps with some unused, and each one's place among them."""
    last = int(positions.max(initial=0))
    if last < len(positions) // 8:  # so those that are unused cost less than leaving them out would
        return np.arange(last + 1, dtype=np.uint64), positions.astype(np.int32)
    if last > 16 * len(positions):  # so a table with a place for each would cost more than a sort
        terms, codes = np.unique(positions, return_inverse=True)
        return terms.astype(np.uint64), codes.astype(np.int32)
    used, positions = np.zeros(last + 1, bool), positions.astype(np.intp)
    used[positions] = True
    return np.flatnonzero(used).astype(np.uint64), (np.cumsum(used, dtype=np.int32) - 1).take(positions)
