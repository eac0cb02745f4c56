"""Parsing dates and times to seconds since 1970, in UTC unless they give an offset, and durations to seconds.

Cells of one shape have their fields in the same places, so one match serves them all.
"""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints

ORDERS = {"dmy": True, "mdy": False}
MONTHS = (b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec")

_NAME = (
    "(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_WEEKDAY = "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_ZONES = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "cet": 1, "cest": 2}
_OFFSET = (
    f"(?:z|utc|gmt|(?P<zone>{'|'.join(_ZONES)}))?"
    + r"(?:(?P<sign>[-+])(?P<offset_hour>\d\d):?(?P<offset_minute>\d\d)?)?"
)
_FIELDS = {
    "Y": r"(?P<year>\d\d\d\d)",
    "y": r"(?P<year>\d\d)",
    "m": r"(?P<month>\d\d?)",
    "b": _NAME,
    "B": _NAME,
    "d": r"(?P<day>\d\d?)",
    "a": _WEEKDAY,
    "A": _WEEKDAY,
    "H": r"(?P<hour>\d\d?)",
    "I": r"(?P<hour>\d\d?)",
    "M": r"(?P<minute>\d\d)",
    "S": r"(?P<second>\d\d)",
    "f": r"(?P<fraction>\d{1,9})",
    "p": r"(?P<half>[ap])\.? ?m\.?",
    "z": _OFFSET,
    "%": "%",
}
_TIME = "%H:%M(?::%S(?:[.,]%f)?)?(?: ?%p)? ?%z"
_DAYS = (
    "%Y[-/.]%m[-/.]%d",
    r"%Y\. %m\. %d\.?",
    "%Y(?:年|년 )%m(?:月|월 )%d(?:日|일)",
    "%Y[-/ ]%b[-/ ]%d",
    r"(?P<left>\d\d?)[-/.](?P<right>\d\d?)[-/.]%Y",
    r"(?P<left>\d\d?)/(?P<right>\d\d?)/%y",
    r"(?P<left>\d\d)\.(?P<right>\d\d)\.%y",
    r"(?P<left>\d\d)-(?P<right>\d\d)-%y",
    r"(?P<left>\d\d?)\. (?P<right>\d\d?)\. %Y",
    r"%d(?:st|nd|rd|th|\.)?[-/ ]?%b\.?,?[-/ ]?(?P<year>\d\d(?:\d\d)?)",
    r"%b\.?[-/ ]%d(?:st|nd|rd|th)?,?[-/ ](?P<year>\d\d(?:\d\d)?)",
)
_OTHERS = (
    r"%Y-(?P<month>\d\d)",
    r"(?P<month>\d\d)/%Y",
    "%b[- ]%Y",
    r"%Y(?P<month>\d\d)(?P<day>\d\d)t(?P<hour>\d\d)%M%S%z",
    f"%a %b +%d {_TIME} ?%Y",  # as C and Unix print it
    r"(?P<minus>-)?(?P<days>\d{1,9}) days?,? \+?%H:%M:%S(?:\.%f)?",  # durations, as pandas and Python print them
    r"p(?P<minus>-)?(?P<days>\d{1,9})dt%Hh(?P<minute>\d\d?)m(?P<second>\d\d?)(?:\.%f)?s",
)
_START = b"|".join([b"p?-?[09]", *MONTHS, _WEEKDAY.encode()])
_USUAL = (*(f"(?:%a,? )?{day}(?:(?:t|:|,? +| at ){_TIME})?" for day in _DAYS), *_OTHERS, _TIME)


@lru_cache
def spellings(date_format: str | None) -> list[str]:
    """Regular expressions for the user's format, if there is one, and then for the usual ones."""
    usual = [re.sub("%(.)", lambda field: _FIELDS[field[1]], spelling) for spelling in _USUAL]
    if date_format is None or date_format in ORDERS:
        return usual
    parts = re.split("%(.)", date_format)
    try:
        own = "".join(_FIELDS[part] if place % 2 else _literal(part) for place, part in enumerate(parts))
        if re.compile(own.encode()).groups:
            return [own, *usual]
    except KeyError, re.error:
        pass
    raise ValueError(f"{date_format!r} is not dmy, mdy, or a format made of %{' %'.join(list(_FIELDS)[:-1])}")


def _literal(text: str) -> str:
    return re.sub(r"\d", r"\\d", re.escape(text))  # a shape hides which digit it was


def asked_order(date_format: str | None) -> bool | None:
    """Whether a format puts the day before the month; None if it says nothing of dates like 01/02/2026."""
    fields = "".join(re.findall("%([dmyY])", date_format or "")).lower()
    return ORDERS.get(fields or date_format or "")


@lru_cache(4096)
def match(shape: bytes, date_format: str | None) -> re.Match[bytes] | None:
    # Most words are turned away here, which saves compiling the patterns.
    if not re.search(b"[09]", shape) or not (date_format or re.match(_START, shape, re.IGNORECASE)):
        return None
    found = (re.fullmatch(spelling.encode(), shape, re.IGNORECASE) for spelling in spellings(date_format))
    return next(filter(None, found), None)


def seconds(shape: re.Match[bytes], data: NDArray[np.uint8], starts: Ints) -> tuple[Floats, Floats]:
    """Parse the cells of one shape that begin at `starts`, month first and day first. NaN is no such date."""
    found = {name: text.lower() for name, text in shape.groupdict().items() if text}

    def field(name: str, default: int = 0) -> Ints:
        value = np.full(len(starts), 0 if name in found else default, np.int64)
        for place in range(*shape.span(name)) if name in found else ():
            value = value * 10 + (data[starts + place] - ord("0"))
        return value

    hour, minute, second = field("hour"), field("minute"), field("second")
    valid = (minute < 60) & (second <= 60) & (hour <= (12 if "half" in found else 24 if "year" in found else 99))
    if "half" in found:
        hour = hour % 12 + 12 * (found["half"] == b"p")
    offset = (field("offset_hour") * 60 + field("offset_minute")) * (-1 if found.get("sign") == b"-" else 1)
    offset += 60 * _ZONES.get(found.get("zone", b"").decode(), 0)
    time = np.where(valid, (hour * 60 + minute - offset) * 60 + second, np.nan)
    time += field("days") * (-86400 if "minus" in found else 86400)
    fraction = field("fraction") / 10 ** len(found.get("fraction", b""))
    year = field("year", 1970)
    if len(found.get("year", b"")) == 2:
        year = year + np.where(year < 69, 2000, 1900)  # as POSIX has it

    def on(month: Ints, day: Ints) -> Floats:
        months = (year - 1970) * 12 + month - 1
        first, following = np.stack([months, months + 1]).astype("M8[M]").astype("M8[D]").astype(np.int64)
        exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
        return np.where(exists, (first + day - 1) * 86400 + time + fraction, np.nan)

    if "left" in found:
        return on(field("left"), field("right")), on(field("right"), field("left"))
    only = on(field("month", MONTHS.index(found.get("name", b"jan")[:3]) + 1), field("day", 1))
    return only, only
