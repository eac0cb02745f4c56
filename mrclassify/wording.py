"""Users' text and counts, as messages give them."""

from collections.abc import Sequence


def quoted(text: str, most: int = 80) -> str:
    return f'"{text}"' if len(text) <= most else f'"{text[:most]}..."'


def listed(names: Sequence[str], most: int = 6) -> str:
    shown = ", ".join(quoted(name, 40) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"
