"""Plain-text tables. Their layout depends on their cells alone, never on the terminal."""

import io
import re
from collections.abc import Collection, Iterable, Sequence

from mrclassify.report.terminal import one_line

PAGE_WIDTH = 120
NAME_WIDTH = 36

_NUMBER = re.compile(r"[-+]?[0-9]+(?:\.[0-9]+)?")
_DIGITS = re.compile(r"[0-9]+")


def width(text: str) -> int:
    """In a terminal's columns, of which some characters take two and some none."""
    from rich.cells import cell_len  # rich takes a while to import, and most commands print no table

    return cell_len(text)


def short(text: str, most: int = NAME_WIDTH) -> str:
    """Users' text, harmless and at most so wide. The middle goes, as long names often differ at the end."""
    from rich.cells import set_cell_size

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


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], left: Collection[int] = (0,), gap: int = 2) -> str:
    """Columns are set to the right, except those in `left`. Cells must have been through `short`."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table

    grid = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, gap - 1, 0, 0))
    for place, title in enumerate(header):
        grid.add_column(title, justify="left" if place in left else "right", no_wrap=True)
    for row in rows:
        grid.add_row(*row)
    page = io.StringIO()
    plain = {"markup": False, "emoji": False, "highlight": False, "force_jupyter": False, "legacy_windows": False}
    Console(file=page, width=1 << 16, height=1, color_system=None, **plain).print(grid)  # type: ignore[arg-type]
    return "\n".join(f"  {line}".rstrip() for line in page.getvalue().splitlines())


def fits(text: str) -> bool:
    return max(map(width, text.splitlines())) <= PAGE_WIDTH


def page(*sections: str) -> str:
    return "\n\n".join(filter(None, sections)) + "\n"
