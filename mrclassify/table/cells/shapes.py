"""Finding the form of many cells at once, by way of their few shapes."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mrclassify.block import Floats, Ints
from mrclassify.table.arrays import cut, from_numpy, strings, to_numpy, uncut
from mrclassify.table.cells import dates, forms, units

# More shapes are mostly words, which Arrow weeds out faster than Python: first by a pattern that is quick to compile,
# and then by the exact one.
FEW_SHAPES, MANY_SHAPES = 100, 500
OPENING = 32  # bytes, within which any number or date has a digit

_DIGIT_OR_TOKEN = (
    f"[09]|^(?:{'|'.join(forms.PATTERNS[form] for form in (forms.NO_NUMBER, forms.HUGE, forms.BOOLEAN))})$"
)


class Shapes:
    def __init__(self, texts: pa.Array, date_format: str | None) -> None:
        data, self._offsets = uncut(texts)
        if (is_prose := _is_prose(data, self._offsets)).any():
            data, self._offsets = uncut(pc.if_else(from_numpy(is_prose), strings(["word"])[0], texts))
        self._characters, self._date_format = np.frombuffer(data + b"  ", np.uint8), date_format
        encoded = _shapes(data, self._characters, self._offsets).dictionary_encode()
        shapes = encoded.dictionary
        places: Ints = np.arange(len(shapes))
        if len(places) > FEW_SHAPES:
            places = _matching(shapes, places, _DIGIT_OR_TOKEN)
        if len(places) > MANY_SHAPES:
            places = _matching(shapes, places, _not_a_word(date_format))
        self.distinct: list[bytes] = [*shapes.take(from_numpy(places)).cast(pa.binary()).to_pylist(), b"word"]
        numbers = np.full(len(shapes), len(places), np.int32)
        numbers[places] = np.arange(len(places))
        self.codes: Ints = numbers.take(to_numpy(encoded.indices))  # (cells,): places in `distinct`

    @property
    def last_characters(self) -> NDArray[np.uint8]:
        return self._characters[self._offsets[1:] - 1]

    def classify(self) -> tuple[NDArray[np.uint8], Floats]:
        """Each cell's form (cells,), and its seconds (2, cells) if it is a date: read month first, and day first."""
        parsed = list(map(forms.of_shape, self.distinct))
        found = np.array([form for form, _ in parsed], np.uint8).take(self.codes)
        seconds = np.full((2, len(found)), np.nan)
        for place, (shape, (form, _)) in enumerate(zip(self.distinct, parsed, strict=True)):
            if (self._date_format or form == forms.WORD) and (match := dates.match(shape, self._date_format)):
                cells = np.flatnonzero(self.codes == place)
                seconds[:, cells] = dates.seconds(match, self._characters, self._offsets[cells])
                plain = forms.DURATION if "days" in match.groupdict() else forms.DATE
                found[cells] = _date_forms(seconds[:, cells], plain if form == forms.WORD else forms.COMPACT, form)
        return found, seconds


def _matching(shapes: pa.Array, places: Ints, pattern: str) -> Ints:
    return places[to_numpy(pc.match_substring_regex(shapes.take(from_numpy(places)), pattern, ignore_case=True))]


def _is_prose(data: bytes, offsets: Ints) -> NDArray[np.bool_]:
    """Find long cells that open with no sign of a number or a date. Their shapes would be expensive to examine."""
    is_long = np.diff(offsets) >= OPENING
    openings = np.ndarray(max(len(data) - OPENING + 1, 0), f"V{OPENING}", data, strides=(1,))[offsets[:-1][is_long]]
    is_digit = openings.view(np.uint8) - np.uint8(ord("0")) < 10
    is_long[is_long] = ~is_digit.view(np.uint64).reshape(-1, OPENING // 8).any(axis=1)
    return is_long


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


def _date_forms(seconds: Floats, unambiguous: int, no_date: int) -> Ints:
    month_first, day_first = seconds
    by_month, by_day = ~np.isnan(month_first), ~np.isnan(day_first)
    return np.select(
        [month_first == day_first, by_month & by_day, by_month, by_day],
        [unambiguous, forms.EITHER_WAY, forms.MONTH_FIRST, forms.DAY_FIRST],
        no_date,
    )
