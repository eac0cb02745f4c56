"""Numbers as spreadsheets format them: `$5`, `12%`, `12 kg`, `(1.50)` and `1.50-`."""

import re
from functools import lru_cache
from typing import NamedTuple

_SYMBOL = "[A-Z]{0,2}[$£¥₩€₹₺₽]|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
# Known units only: any word would take in addresses, and have Python look at each of them.
_MEASURE = (
    "[kKMGTcdmnuµμ]?(?:[gmlLsVAWJNB]|Wh|Hz|Pa|cal|mol|bar|bps)|t|h|mi|in|ft|oz|KG|cc|ha|hp|mph|kph|mpg|rpm|bpm|ppm"
    "|mmHg|psi|px|sq ?ft|°[CF]?|zł|kr|Kč|inch(?:es)?"
    "|(?:lb|sec|min|hr|yr|second|minute|hour|day|week|month|year|mile|gram|unit|pc|pt|point|euro|dollar)s?"
)
_WORD = f"(?:{_MEASURE})[²³]?(?:/(?:{_MEASURE})[²³]?)?"
_SIGN = "[-+(\N{MINUS SIGN}\N{EN DASH}]"
_DIGITS = "[.,]?[0-9](?:[0-9.,' \N{RIGHT SINGLE QUOTATION MARK}]*[0-9])?"

# For Python or Arrow.
PATTERN = (
    rf"(?P<outer>{_SIGN})?(?:(?P<before>{_SYMBOL}) *(?P<inner>{_SIGN})?)?(?P<digits>{_DIGITS})"
    rf"(?P<closing>[-)])?(?: ?(?P<after>[%‰]|{_SYMBOL}|{_WORD})\.?)?(?P<last>\))?"
)
DIGITS = rf"^\D*?({_DIGITS}).*$"
SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600, "day": 86400}


class Amount(NamedTuple):
    digits: str
    unit: str  # or ""
    negative: bool
    stuck: bool  # one letter on a whole number, as in 12A, which alone proves no unit


@lru_cache(4096)
def amount(text: str) -> Amount | None:
    """Parse a cell, or its shape."""
    match = re.fullmatch(PATTERN, text, re.ASCII)
    if not match or (match["before"] and match["after"]):
        return None
    signs = "".join(filter(None, match.group("outer", "inner", "closing", "last")))
    if signs != "()" and (len(signs) > 1 or signs in ("(", ")")):
        return None
    unit = re.sub("(?<=[a-z]{2})s$", "", match["before"] or match["after"] or "")  # 1 year, 2 years
    return Amount(match["digits"], unit, signs not in ("", "+"), len(unit) == 1 and text.isalnum())


def is_money(unit: str) -> bool:
    return bool(re.fullmatch(_SYMBOL, unit))


def fits(unit: str, expected: str | None) -> bool:
    """Whether a cell's unit may stand in a column of this one. Beside 12%, a bare 0.5 could be 0.5% or 50%."""
    if expected is None:
        return not unit or is_money(unit)
    return unit == expected or not (unit or expected in "%‰")
