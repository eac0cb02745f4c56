"""Merging a stream of summaries of any length in bounded memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, Self

PENDING_CELLS = 1 << 19
FEW_PARTS = 12
CELLS_PER_PART = 100  # the fixed cost of a part


class Mergeable(Protocol):
    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self: ...

    def __len__(self) -> int: ...


class Pile[Part: Mergeable]:
    """A running merge. Parts wait until they are larger than the total, so each cell is merged only a few times."""

    def __init__(self, patience: int = 1) -> None:
        """patience: how many times PENDING_CELLS may wait, however small the total."""
        self._patience = patience
        self._parts: list[Part] = []
        self._pending = 0
        self.merged: Part | None = None  # the parts up to the last merge
        self.merged_cells = 0

    def add(self, part: Part) -> None:
        self._parts.append(part)
        self._pending += len(part) + CELLS_PER_PART
        if self._pending > max(self._patience * PENDING_CELLS, self.merged_cells) and len(self._parts) > 1:
            self.merged_cells = len(self.total())

    def __bool__(self) -> bool:
        return bool(self._parts)

    def total(self) -> Part:
        if self._pending:
            self._parts, self._pending = [type(self._parts[0]).merge(self._parts)], 0
            self.merged = self._parts[0]
        return self._parts[0]


def merge_all[Part: Mergeable](parts: Iterable[Part]) -> Part:
    """Merge summaries of one kind into one. The first gives the kind; for none, call the kind's own `merge`."""
    pile: Pile[Part] = Pile()
    for part in parts:
        pile.add(part)
    return pile.total()


def all_but_each[Part: Mergeable](parts: Sequence[Part], others: Sequence[Part] = ()) -> Iterator[Part]:
    """Merge all the parts but one, for each in turn. Many are halved first, or the work would be parts x parts."""
    merge, middle = type(parts[0]).merge, len(parts) // 2
    if len(parts) <= FEW_PARTS:
        yield from (merge([*others, *parts[:place], *parts[place + 1 :]]) for place in range(len(parts)))
    else:
        yield from all_but_each(parts[:middle], [merge([*others, *parts[middle:]])])
        yield from all_but_each(parts[middle:], [merge([*others, *parts[:middle]])])


def merged_under(key: str | None, records: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Pass records on, but merge those with this key and emit the total's `records` last."""
    pile: Pile[Any] = Pile(patience=4)
    for record in records:
        if record[0] == key:
            pile.add(record[1])
        else:
            yield record
    if key and pile:
        yield from ((key, piece) for piece in pile.total().records())


def merge_by_fold[Part: Mergeable](parts: Iterable[tuple[int | None, Part]]) -> dict[int | None, Part]:
    piles: defaultdict[int | None, Pile[Part]] = defaultdict(Pile)
    for fold, part in parts:
        piles[fold].add(part)
    return {fold: pile.total() for fold, pile in piles.items()}
