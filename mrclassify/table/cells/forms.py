"""The forms that a cell can take, and how its text shows which.

A form does not depend on the cell's column or file, so counts of forms can be merged first and judged afterwards.
It follows from the cell's *shape*, in which every digit but a leading zero is a 9. A million numbers or dates have
a few dozen shapes, and only those meet a regular expression.
"""

import re
from functools import lru_cache

from mrclassify.table.cells import dates, units

(
    MISSING,  # empty, ?, \N or a --missing token
    NA,  # without quotes; missing among categories too, if the table shows that it is
    NULL,  # likewise
    NO_NUMBER,  # N/A, NaN, a lone dash: missing among numbers, a value elsewhere
    WHOLE,  # 12, 1e6, 1 234
    PADDED,  # 007
    POINT,  # 1.5 or 1,234.5: the decimal mark is a point
    COMMA,  # 1,5 or 1.234,5
    MAYBE_POINT,  # 1.234: perhaps over a thousand
    MAYBE_COMMA,  # 1,234
    HUGE,  # infinite, or above limits.MAGNITUDE
    COMPACT,  # 20260131: a number that fits --date-format
    DATE,  # 2026-01-31, 31 Jan 2026, 12:30
    DAY_FIRST,  # 31/01/2026
    MONTH_FIRST,  # 01/31/2026
    EITHER_WAY,  # 01/02/2026
    DURATION,  # 2 days 08:00:00
    BOOLEAN,
    WORD,
    LIST,  # of numbers, in a format that has lists
) = ALL = tuple(range(20))

GAPS = [MISSING, NA, NULL, NO_NUMBER]
MARKED = [POINT, COMMA, MAYBE_POINT, MAYBE_COMMA]
NUMBERS = [WHOLE, PADDED, *MARKED, COMPACT]
DATES = [COMPACT, DATE, DAY_FIRST, MONTH_FIRST, EITHER_WAY, DURATION]
VALUES = [form for form in ALL if form not in GAPS]
UNREADABLE = {".": [COMMA], ",": [POINT], "": MARKED}  # under each decimal mark, or none

MISSING_TOKENS = ("", "?", r"\N")
BARE_TOKENS = {"NA": (NA, ["NA"]), "NULL": (NULL, ["NULL", "null"])}  # the form and the spellings of each
NO_NUMBER_TOKENS = ("N/A", "n/a", "#N/A", "NaN", "nan", "-", ".")  # the usual ones
GROUP_MARKS = (" ", "'", "\N{RIGHT SINGLE QUOTATION MARK}")
MINUS = "\N{MINUS SIGN}"
NINES = bytes.maketrans(b"012345678", b"9" * 9)

_SIGN = f"(?:[-+]|{MINUS})?"
_POWER = r"(?:e[-+]?\d+)?"
_GROUPED = rf"9\d?\d?(?:(?:{'|'.join(GROUP_MARKS)})\d\d\d)+"

# The first that fits is the form.
PATTERNS = {
    NO_NUMBER: r"na|<na>|nat|#?n/a|null|[-+]?nan(?:\(\w*\))?|-|\." + "|\N{EN DASH}|\N{EM DASH}",
    PADDED: r"0\d+",
    WHOLE: rf"{_SIGN}(?:\d+{_POWER}|{_GROUPED})",
    MAYBE_POINT: rf"{_SIGN}9\d?\d?\.\d\d\d",
    MAYBE_COMMA: rf"{_SIGN}9\d?\d?,\d\d\d",
    POINT: rf"{_SIGN}(?:(?:\d+\.\d*|\.\d+){_POWER}|{_GROUPED}\.\d+|9\d?\d?(?:,\d\d)*(?:,\d\d\d)+(?:\.\d+)?)",
    # Four groups with no comma would be an IP address.
    COMMA: rf"{_SIGN}(?:\d*,\d+{_POWER}|{_GROUPED},\d+|9\d?\d?(?:(?:\.\d\d\d)+,\d+|\.\d\d\d\.\d\d\d))",
    HUGE: rf"{_SIGN}inf(?:inity)?",
    BOOLEAN: "(?-i:true|True|TRUE|false|False|FALSE)",
}
_ANY_PATTERN = re.compile("|".join(f"({pattern})" for pattern in PATTERNS.values()).encode(), re.IGNORECASE)
_FORMS = [WORD, *PATTERNS]


@lru_cache(4096)
def of_shape(shape: bytes) -> tuple[int, units.Amount | None]:
    """Find a shape's form, and its unit or sign if it is an amount. Dates depend on the digits, so are words here."""
    if match := _ANY_PATTERN.fullmatch(shape):
        return _FORMS[match.lastindex or 0], None
    amount = units.amount(shape.decode())
    form = of_shape(amount.digits.encode())[0] if amount and amount.digits.encode() != shape else WORD
    return form, None if form == WORD else amount


def rough(cell: str) -> int:
    """Sort a cell into MISSING, WORD, or WHOLE for any number or date: enough to tell a header from a row."""
    shape = cell.encode().translate(NINES)
    form, amount = of_shape(shape)
    if cell in MISSING_TOKENS or form == NO_NUMBER:
        return MISSING
    is_word = form in (WORD, BOOLEAN) or (amount and amount.unit.isalpha())  # 10 min may be a name
    return WORD if is_word and not dates.match(shape, None) else WHOLE
