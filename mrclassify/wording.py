"""Users' text and counts, as messages give them."""

from collections.abc import Sequence


def quoted(text: str, most: int = 80) -> str:
    return f'"{text}"' if len(text) <= most else f'"{text[:most]}..."'


def listed(names: Sequence[str], most: int = 6) -> str:
    shown = ", ".join(quoted(name, 40) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def amount(count: float) -> str:
    """Format a count of rows, which weights may give a fraction."""
    return f"{count:,.0f}" if count >= 1000 or count == int(count) else f"{count:.4g}"


def counted(count: float, noun: str) -> str:
    ending = "" if amount(count) == "1" else "es" if noun.endswith("s") else "s"
    return f"{amount(count)} {noun}{ending}"
