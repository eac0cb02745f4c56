"""Columns' names, and finding a column by one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from mrclassify import limits
from mrclassify.errors import UserError
from mrclassify.table.cells.cells import LINE_BREAK, LITERAL, QUOTE
from mrclassify.wording import listed, quoted

TARGET_NAMES = ("target", "label", "class")


def cleaned(name: str) -> str:
    return unicodedata.normalize("NFC", name.replace(LINE_BREAK, "\n").replace(QUOTE, '"').replace(LITERAL, "").strip())


def folded(name: str) -> str:
    return " ".join(cleaned(name).casefold().split())


def by_position(place: int) -> str:
    return f"column {place + 1}"


def distinct(header: Sequence[str]) -> list[str]:
    """Give each column a name of its own: a blank one goes by its position, and a repeated one is numbered."""
    names: dict[str, None] = {}
    turns: Counter[str] = Counter()
    for place, cell in enumerate(header):
        name = first = cleaned(cell) or by_position(place)
        while name in names:
            turns[first] += 1
            name = f"{first} ({turns[first] + 1})"
        names[name] = None
    return list(names)


def places(wanted: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """Find where the wanted names stand, of those that do. Spelling counts only where it tells two columns apart."""
    exact = {name: place for place, name in enumerate(names)}
    found = {name: exact[name] for name in wanted if name in exact}
    for key in (folded, _respaced):
        if len(found) < len(wanted):
            taken = set(found.values())
            loose = {key(name): place for name, place in reversed(exact.items()) if place not in taken}
            for name in wanted:
                if name not in found and key(name) in loose:
                    found[name] = loose.pop(key(name))
    return found


@lru_cache(limits.COLUMNS)
def words(name: str) -> str:
    """Split a name into lower-case words, however they were joined: StoreId is `store id`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[._\s-]+", " ", name).strip().casefold()


def _respaced(name: str) -> str:
    """R writes Leaf Size as Leaf.Size, and a database as leaf_size."""
    return re.sub("[ ._]", " ", folded(name))


def find(column: str, names: Sequence[str]) -> str | None:
    """The column that a user means by a name, or else by a position from 1."""
    if found := places([cleaned(column)], names):
        return names[found[cleaned(column)]]
    return names[int(column) - 1] if re.fullmatch("[0-9]{1,9}", column) and 0 < int(column) <= len(names) else None


def require(column: str, names: Sequence[str], switch: str, file: str) -> str:
    if name := find(column, names):
        return name
    if list(names) == list(map(by_position, range(len(names)))):
        advice = f"it seems to have no header, so give a position from 1 to {len(names)}, or --header"
    elif close := get_close_matches(column, names, 1):
        advice = f"did you mean {quoted(close[0])}?"
    else:
        advice = f"it has {listed(names, 12)}"
    raise UserError(f"{file} has no column {quoted(column)} for {switch}; {advice}")


def merged_order(orders: Iterable[Sequence[str]]) -> list[str]:
    """List all the names, in an order that agrees with each of these if there is one, whichever came first."""
    ranked = sorted(map(tuple, orders), key=lambda order: (-len(order), order))
    every = list(dict.fromkeys(name for order in ranked for name in order))
    sorter = TopologicalSorter(dict.fromkeys(every, ()))
    for before, after in sorted({pair for order in ranked for pair in pairwise(order)}):
        sorter.add(after, before)
    try:
        return list(sorter.static_order())
    except CycleError:
        return every
