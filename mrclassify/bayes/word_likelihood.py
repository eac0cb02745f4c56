"""What a row's words, or its filled positions, say about each class."""

from collections.abc import Iterator
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array  # slow to import, and most tables need none

from mrclassify.bag import Bag, find_terms
from mrclassify.bayes.words import Words
from mrclassify.block import Floats, Ints, numbered
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.summaries.runs import changes, chunks

LARGEST_COUNT = 1e9  # sums over billions of rows stay within 64 bits
TABLE_CELLS = 1 << 22  # in the logarithms that are laid out for one block's terms
NEVER = -1000.0  # stands in for log 0, so that a count can be added to it
UNCOUNTED, UNSEEN = -1, -2  # a position that no training row filled, and a term that is skipped


@frozen
class Located:
    """Some rows, and where a table has their terms."""

    bag: Bag
    places: Ints  # (terms of the bag,), or UNCOUNTED or UNSEEN

    def __getitem__(self, rows: Ints | slice) -> Located:
        if isinstance(rows, slice) and range(len(self.bag))[rows] == range(len(self.bag)):
            return self
        bag = self.bag.take(rows)
        return Located(bag, self.places[np.searchsorted(self.bag.terms, bag.terms)])


class WordLikelihood:
    source = "bags"

    def __init__(self, table: Words, labels: list[str], alpha: float) -> None:
        self._counts, owners = table.counts, table.counts.labels.recode(numbered(labels))
        added, divisors = table.smoothing(labels, alpha)
        with np.errstate(divide="ignore"):
            self._floors = np.fmax(np.log(added) - np.log(divisors), NEVER)  # (classes,): log P of an uncounted term
        gains = np.log(table.counts.amounts + added.take(owners)) - (np.log(divisors) + self._floors).take(owners)
        # What each count adds to its floor, as (terms + 2, classes). The empty rows are for UNCOUNTED and UNSEEN.
        self._gains = _matrix(gains, owners, np.append(table.counts.starts, [len(gains)] * 3), len(labels))

    def read(self, bag: Bag) -> Located:
        check_counts(bag)
        first, last = self._counts.extent or (1, 0)
        places = find_terms(self._counts.terms, bag.terms)
        return Located(bag, np.where((places < 0) & ((bag.terms < first) | (bag.terms > last)), UNSEEN, places))

    def logs(self, cells: Located) -> Floats:
        bag = cells.bag
        rows = _matrix(
            np.ones(len(bag.codes)) if bag.values is None else bag.values, bag.codes, bag.starts, len(bag.terms)
        )
        parts = [rows @ table for _, table in self._tables(cells.places)]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _tables(self, places: Ints) -> Iterator[tuple[slice, Floats]]:
        """Lay out log P(term | class) as (these terms, classes), a few classes at a time. A whole model may not fit."""
        gains, unseen = self._gains[places], np.flatnonzero(places == UNSEEN)
        for classes in chunks(len(self._floors), len(places), TABLE_CELLS):
            floors = self._floors[classes]
            table = (gains if len(floors) == len(self._floors) else gains[:, classes]).toarray()
            table += floors
            if floors.min() == NEVER:
                table[table == NEVER] = -np.inf
            table[unseen] = 0
            yield classes, table

    def heaviest(self, cells: Located, winners: Ints, rivals: Ints, count: int) -> Iterator[tuple[Floats, Ints]]:
        """Yield each row's weightiest terms in turn: their log odds for the winner (rows,), and their places."""
        counted = np.flatnonzero(cells.places[cells.bag.codes] >= 0)
        rows, codes = cells.bag.owners[counted], cells.bag.codes[counted]
        odds = np.zeros(len(rows))
        with np.errstate(invalid="ignore"):
            for classes, table in self._tables(cells.places):
                for sign, chosen in (1, winners[rows]), (-1, rivals[rows]):
                    own = np.flatnonzero((chosen >= classes.start) & (chosen < classes.stop))
                    odds[own] += sign * table[codes[own], chosen[own] - classes.start]
        odds *= 1 if cells.bag.values is None else cells.bag.values[counted]
        sizes, firsts = np.fmax(np.abs(odds), 0).round(9), np.flatnonzero(changes(rows))
        for _ in range(count if len(rows) else 0):
            most = np.repeat(np.maximum.reduceat(sizes, firsts), np.diff(firsts, append=len(rows)))
            leaders = np.flatnonzero((sizes == most) & (sizes > 0))
            leaders = leaders[changes(rows[leaders])]
            weights, places = np.zeros(len(winners)), np.zeros(len(winners), np.int64)
            weights[rows[leaders]], places[rows[leaders]] = odds[leaders], cells.places[codes[leaders]]
            sizes[leaders] = 0
            yield weights, places


def _matrix(values: Floats, columns: Ints, starts: Ints, width: int) -> Any:
    places = columns.astype(np.int32, copy=False), starts.astype(np.int32, copy=False)
    return csr_array((values, *places), (len(starts) - 1, width))


def check_counts(bag: Bag) -> None:
    """Refuse sparse rows whose values cannot be counts."""
    if bag.values is None or not len(bag.values):
        return
    # By their bits, negative floats are above all others, so one pass finds both faults.
    if not 0 <= bag.values.view(np.uint64).max().view(np.float64) <= LARGEST_COUNT:
        what = "Negative values in data" if bag.values.min() < 0 else f"Values above {LARGEST_COUNT:,.0f}"
        raise UserError(
            f"{what} cannot be counts, which is how Naive Bayes reads sparse rows; "
            'to make each position a column of numbers, train with --numeric all (in Python, numeric="all")'
        )
