"""The forms that a cell can take, and how its text shows which.

A form does not depend on the cell's column or file, so counts of forms can be merged and judged afterwards.
It follows from the cell's *shape*, in which every digit but a leading zero is a 9: a million numbers or
dates have a few dozen shapes, and only those meet a regular expression.
"""

import re
from functools import lru_cache

from mrclassify.table import dates, units

(
    MISSING,  # empty, ?, \N or a --missing token
    BARE_NA,  # NA without quotes
    NULL,  # missing among numbers, a value elsewhere
    WHOLE,  # 12, 1e6, 1 234
    PADDED,  # 007
    POINT,  # 1.5 or 1,234.5: the decimal mark is a point
    COMMA,  # 1,5 or 1.234,5
    MAYBE_POINT,  # 1.234: perhaps a thousand and more
    MAYBE_COMMA,  # 1,234
    HUGE,  # infinite, or above limits.MAGNITUDE
    COMPACT,  # 20260131: a number that fits --date-format
    DATE,  # 2026-01-31, 31 Jan 2026, 12:30
    DAY_FIRST,  # 31/01/2026
    MONTH_FIRST,  # 01/31/2026
    EITHER_WAY,  # 01/02/2026
    WORD,
) = ALL = tuple(range(16))
UNIT = len(ALL)  # no form, but counted like one: the numbers that have a unit, with an example of each unit

GAPS = [MISSING, BARE_NA, NULL]
MARKED = [POINT, COMMA, MAYBE_POINT, MAYBE_COMMA]
NUMBERS = [WHOLE, PADDED, *MARKED, COMPACT]
DATES = [COMPACT, DATE, DAY_FIRST, MONTH_FIRST, EITHER_WAY]
VALUES = [form for form in ALL if form not in GAPS]

# The forms that have no place in a column of each kind.
STRAYS = {
    "categorical": [],
    "numeric": [form for form in VALUES if form not in NUMBERS],
    "date": [form for form in VALUES if form not in DATES],
}

MISSING_TOKENS = ("", "?", r"\N")
NULL_TOKENS = ("N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL")  # the usual spellings of the form NULL
GROUP_MARKS = (" ", "'", "\N{RIGHT SINGLE QUOTATION MARK}")
MINUS = "\N{MINUS SIGN}"
NINES = bytes.maketrans(b"012345678", b"9" * 9)

_SIGN = f"(?:[-+]|{MINUS})?"
_POWER = r"(?:e[-+]?\d+)?"
_GROUPED = rf"9\d?\d?(?:(?:{'|'.join(GROUP_MARKS)})\d\d\d)+"

# The first that fits is the form.
PATTERNS = {
    NULL: r"na|<na>|nat|#?n/a|null|[-+]?nan(?:\(\w*\))?",
    PADDED: r"0\d+",
    WHOLE: rf"{_SIGN}(?:\d+{_POWER}|{_GROUPED})",
    MAYBE_POINT: rf"{_SIGN}9\d?\d?\.\d\d\d",
    MAYBE_COMMA: rf"{_SIGN}9\d?\d?,\d\d\d",
    POINT: rf"{_SIGN}(?:(?:\d+\.\d*|\.\d+){_POWER}|{_GROUPED}\.\d+|9\d?\d?(?:,\d\d)*(?:,\d\d\d)+(?:\.\d+)?)",
    # Four groups with no comma would be an IP address.
    COMMA: rf"{_SIGN}(?:\d*,\d+{_POWER}|{_GROUPED},\d+|9\d?\d?(?:(?:\.\d\d\d)+,\d+|\.\d\d\d\.\d\d\d))",
    HUGE: rf"{_SIGN}inf(?:inity)?",
}
_ANY_PATTERN = re.compile("|".join(f"({pattern})" for pattern in PATTERNS.values()).encode(), re.IGNORECASE)
_FORMS = [WORD, *PATTERNS]


@lru_cache(4096)
def of_shape(shape: bytes) -> int:
    """Any form but those of dates and --missing tokens, which depend on the digits."""
    match = _ANY_PATTERN.fullmatch(shape)
    return _FORMS[match.lastindex or 0] if match else WORD


@lru_cache(4096)
def of_amount(shape: bytes) -> tuple[int, units.Amount | None]:
    """For a shape that is otherwise a word: the form of its digits, if it is a number in some dress."""
    found = units.amount(shape.decode())
    form = of_shape(found.digits.encode()) if found else WORD
    return form, None if form == WORD else found


def rough(cell: str) -> int:
    """MISSING, WORD, or WHOLE for any number or date: enough to tell a header from a row."""
    if cell in MISSING_TOKENS:
        return MISSING
    shape = cell.encode().translate(NINES)
    form = of_shape(shape)
    if form == WORD and (found := of_amount(shape)[1]) and not found.unit.isalpha():
        return WHOLE  # but 1st and 10 min may be names
    return MISSING if form == NULL else WORD if form == WORD and not dates.match(shape, None) else WHOLE
