"""Plain-text tables. Their layout depends on their cells alone, never on the terminal."""

import re
from collections.abc import Collection, Iterable, Sequence

from rich.cells import cell_len, set_cell_size

from mrclassify.report.terminal import one_line

PAGE_WIDTH = 120
NAME_WIDTH = 36

_NUMBER = re.compile(r"[-+]?[0-9]+(?:\.[0-9]+)?")
_DIGITS = re.compile(r"[0-9]+")


def width(text: str) -> int:
    """In a terminal's columns, of which some characters take two and some none."""
    return len(text) if text.isascii() else cell_len(text)


def short(text: str, most: int = NAME_WIDTH) -> str:
    """Users' text, harmless and at most so wide. The middle goes, as long names often differ at the end."""
    text = one_line(text).replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
    if width(text) <= most:
        return text
    head, tail = set_cell_size(text, most // 2), set_cell_size(text[::-1], (most - 1) // 2)
    return f"{head.rstrip()}…{tail.rstrip()[::-1]}"


def reading_order(names: Sequence[str], places: Iterable[int] | None = None) -> list[int]:
    """Places in `names`, ordered as people would: -1, 2, 10, c2, c10."""

    def key(place: int) -> tuple[bool, float, str]:
        name = names[place]
        if _NUMBER.fullmatch(name):
            return False, float(name), name
        return True, 0, _DIGITS.sub(lambda digits: digits[0].zfill(20), name.casefold())

    return sorted(range(len(names)) if places is None else places, key=key)


def percent(share: float, places: int = 1) -> str:
    """Never 0% or 100% through rounding alone; a dash for NaN."""
    step = 10.0**-places / 100
    if 0 < share < step / 2:
        return f"<{step:.{places}%}"
    if 1 - step / 2 <= share < 1:
        return f">{1 - step:.{places}%}"
    return f"{share:.{places}%}" if share == share else "-"


def number(value: float) -> str:
    return repr(value).removesuffix(".0")


def table(header: Sequence[str], rows: Iterable[Sequence[str]], left: Collection[int] = (0,), gap: int = 2) -> str:
    """Columns are set to the right, except those in `left`. Cells must have been through `short`."""
    grid = [header, *rows]
    widths = [max(map(width, column)) for column in zip(*grid, strict=True)]

    def line(row: Sequence[str]) -> str:
        pads = [" " * (wanted - width(cell)) for cell, wanted in zip(row, widths, strict=True)]
        cells = [cell + pads[at] if at in left else pads[at] + cell for at, cell in enumerate(row)]
        return f"  {(' ' * gap).join(cells)}".rstrip()

    rule = "─" * (sum(widths) + gap * (len(widths) - 1))
    return "\n".join([line(header), f"  {rule}", *map(line, grid[1:])])


def fits(text: str) -> bool:
    return max(map(width, text.splitlines())) <= PAGE_WIDTH


def page(*sections: str) -> str:
    return "\n\n".join(filter(None, sections)) + "\n"
