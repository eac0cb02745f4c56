"""The distinct cells of a block's columns: cleaned, sorted into forms and turned into values, once each."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import compress
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mrclassify import block
from mrclassify.block import Floats, Ints, Text, look_up, numbered
from mrclassify.table import dates, forms, units
from mrclassify.table.arrays import Mask, cut, from_numpy, strings, to_numpy, uncut
from mrclassify.table.quotes import LINE_BREAK
from mrclassify.table.schema import Schema

MANY_SHAPES = 500  # more are mostly words, which Arrow weeds out faster than Python
_ODD_SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_INVISIBLE = "\N{ZERO WIDTH SPACE}\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}"


@dataclass(frozen=True)
class Cells:
    texts: pa.Array  # trimmed, so no longer all distinct
    forms: NDArray[np.uint8]  # (cells,)
    seconds: Floats  # (2, cells): a date read month first and day first
    amounts: list[units.Amount]  # one for each shape of a dressed number
    dress: Ints  # (cells,): a place in `amounts`, or -1

    @classmethod
    def of(cls, raw: pa.Array, schema: Schema, na_is_quoted: bool) -> Self:
        """A null stands for a bare NA. So does the text NA, unless `na_is_quoted`."""
        texts = _plainly_spaced(trimmed(raw))
        found, seconds, amounts, dress = _forms(texts, schema.date_format)
        found[to_numpy(raw.is_null() if na_is_quoted else pc.is_in(texts, strings(["NA"])))] = forms.BARE_NA
        found[to_numpy(pc.is_in(texts, strings([*forms.MISSING_TOKENS, *schema.missing])))] = forms.MISSING
        dress[found == forms.MISSING] = -1
        return cls(texts, found, seconds, amounts, dress)

    def unfit(self, span: slice, unit: str | None) -> Mask:
        """The cells whose own unit has no place in a column of this one."""
        own = [*(amount.unit for amount in self.amounts), ""]
        return np.array([not units.fits(each, unit) for each in own])[self.dress[span]]

    def among(self, wanted: list[int]) -> Mask:
        table = np.zeros(len(forms.ALL), bool)
        table[wanted] = True
        return table[self.forms]

    def numbers(self, wanted: Mask, decimal: str) -> Floats:
        """The wanted cells that are numbers under this decimal mark, or under either if it is "". Others are NaN."""
        excluded = {".": [forms.COMMA], ",": [forms.POINT], "": forms.MARKED}[decimal]
        readable = wanted & self.among([form for form in forms.NUMBERS if form not in excluded])
        texts = self.texts.filter(from_numpy(readable))
        dress = self.dress[readable]
        if (dress >= 0).any():
            texts = pc.if_else(from_numpy(dress >= 0), pc.replace_substring_regex(texts, units.DIGITS, r"\1"), texts)
        data, _ = uncut(texts)
        marks = {".": "", ",": "."} if decimal == "," else {",": ""}
        for old, new in (dict.fromkeys(forms.GROUP_MARKS, "") | marks | {forms.MINUS: "-"}).items():
            if old.encode() in data:
                texts = pc.replace_substring(texts, old, new)
        values = np.full(len(wanted), np.nan)
        signs = np.array([*(-1 if amount.negative else 1 for amount in self.amounts), 1])
        values[readable] = to_numpy(texts.cast(pa.float64())) * signs[dress]
        return values

    def dates(self, span: slice, day_first: bool | None) -> Floats:
        if day_first is None:
            return np.where(self.forms[span] == forms.EITHER_WAY, np.nan, np.fmax(*self.seconds[:, span]))
        return self.seconds[int(day_first), span]


def as_text(texts: pa.Array, codes: Ints, missing: Mask) -> Text:
    """The column whose rows hold these trimmed cells, of which some count as missing."""
    values = listed(texts)
    if not missing.any() and len(set(values)) == len(values):
        return Text(values, codes)
    kept = list(dict.fromkeys(compress(values, (~missing).tolist())))
    recoded = np.where(missing, block.MISSING, look_up(values, numbered(kept), block.MISSING))
    return Text(kept, recoded.astype(np.int32).take(codes))


def trimmed(texts: pa.Array) -> pa.Array:
    """Cells without their outer spaces, and with the line breaks and the bare NAs that they had in the file."""
    texts = texts.fill_null(strings(["NA"])[0]) if texts.null_count else texts
    data, _ = uncut(texts)
    return pc.utf8_trim_whitespace(texts if data.isascii() else pc.replace_substring(texts, LINE_BREAK, "\n"))


def _plainly_spaced(texts: pa.Array) -> pa.Array:
    """Cells that look the same are the same, though text pasted from the web brings spaces of other kinds."""
    data, _ = uncut(texts)
    if data.isascii() or not any(mark.encode() in data for mark in _ODD_SPACES + _INVISIBLE):
        return texts
    return pc.utf8_trim(pc.replace_substring_regex(texts, f"[{_ODD_SPACES}]", " "), f" {_INVISIBLE}")


def listed(texts: pa.Array) -> list[str]:
    values: list[str] = texts.to_pylist()
    return values if "".join(values).isascii() else list(map(partial(unicodedata.normalize, "NFC"), values))


def _forms(texts: pa.Array, date_format: str | None) -> tuple[NDArray[np.uint8], Floats, list[units.Amount], Ints]:
    data, offsets = uncut(texts)
    characters = np.frombuffer(data + b"  ", np.uint8)
    encoded = _shapes(data, characters, offsets).dictionary_encode()
    shapes, codes = encoded.dictionary, to_numpy(encoded.indices)
    places = np.arange(len(shapes))
    if len(shapes) > MANY_SHAPES:
        places = places[to_numpy(pc.match_substring_regex(shapes, _not_a_word(date_format), ignore_case=True))]
    spelt = shapes.take(from_numpy(places)).cast(pa.binary()).to_pylist()
    of_shape = np.full(len(shapes), forms.WORD, np.uint8)
    of_shape[places] = list(map(forms.of_shape, spelt))
    found, seconds = of_shape[codes], np.full((2, len(texts)), np.nan)
    amounts: list[units.Amount] = []
    dress_of_shape, amount_forms = np.full(len(shapes), -1, np.int32), of_shape.copy()
    for place, shape in zip(places.tolist(), spelt, strict=True):
        if (date_format or of_shape[place] == forms.WORD) and (match := dates.match(shape, date_format)):
            cells = np.flatnonzero(codes == place)
            seconds[:, cells] = dates.seconds(match, characters, offsets[cells])
            found[cells] = _date_forms(seconds[0, cells], seconds[1, cells], int(of_shape[place]))
        elif of_shape[place] == forms.WORD and b"9" in shape.replace(b"0", b"9"):
            form, amount = forms.of_amount(shape)
            if amount:
                dress_of_shape[place], amount_forms[place] = len(amounts), form
                amounts.append(amount)
    dress = dress_of_shape[codes]
    return np.where(dress >= 0, amount_forms[codes], found) if amounts else found, seconds, amounts, dress


def _shapes(data: bytes, characters: NDArray[np.uint8], offsets: Ints) -> pa.Array:
    shapes = np.frombuffer(bytearray(data.translate(forms.NINES) + b"  "), np.uint8)
    starts = offsets[:-1]
    first = characters[starts]
    signs = (first == ord("-")) | (first == ord("+"))
    leads = np.minimum(starts + signs + len(forms.MINUS.encode()) * (first == forms.MINUS.encode()[0]), len(data))
    shapes[leads[characters[leads] == ord("0")]] = ord("0")
    return cut(shapes, offsets)


@lru_cache
def _not_a_word(date_format: str | None) -> str:
    patterns = "|".join([*forms.PATTERNS.values(), units.PATTERN, *dates.spellings(date_format)])
    return "^(?:" + re.sub(r"\(\?P<\w+>", "(?:", patterns) + ")$"


def _date_forms(month_first: Floats, day_first: Floats, otherwise: int) -> Ints:
    """A cell that is no date either way keeps the form that it had `otherwise`."""
    by_month, by_day = ~np.isnan(month_first), ~np.isnan(day_first)
    return np.select(
        [month_first == day_first, by_month & by_day, by_month, by_day],
        [
            forms.DATE if otherwise == forms.WORD else forms.COMPACT,
            forms.EITHER_WAY,
            forms.MONTH_FIRST,
            forms.DAY_FIRST,
        ],
        otherwise,
    )
