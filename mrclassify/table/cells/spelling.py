"""Matching categories by value: `2` and `2.0`, `7` and `007`, `True` and `1`.

A program writes all of a column in one style. Each cell narrows down what that style can be, in four respects.
If one style fits all of a file's cells, the file cannot hold two spellings of a value, and it is safe to respell them.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.frozen import frozen

Styles = NDArray[np.int8]  # (..., 8): for each respect the least style that fits, then the greatest, negated

DIGITS, DECIMALS, TRUE_WORD, FALSE_WORD = range(4)  # the respects
ANY = 127
UNKNOWN = np.array([0] * 4 + [-ANY] * 4, np.int8)
TRUE, FALSE = ("1", "true", "True", "TRUE"), ("0", "false", "False", "FALSE")

_PLAIN_NUMBER = re.compile(r"(-?)([0-9]{1,100})(?:\.([0-9]{1,100}))?")


def bounds(styles: Styles) -> tuple[Styles, Styles]:
    """Unpack to the least and the greatest styles (..., 4). They are packed so that a maximum merges both."""
    return styles[..., :4], -styles[..., 4:]


@frozen
class Spelling:
    """The style that a column's categories are written in. In a respect that is None, cells stay as typed."""

    digits: int | None = None  # zeros in front pad a number to so many
    decimals: int | None = None  # zeros behind pad it to so many
    true: int | None = None  # a place in TRUE
    false: int | None = None

    @classmethod
    def from_json(cls, data: dict[str, int]) -> Self:
        most = {"digits": ANY, "decimals": ANY, "true": len(TRUE), "false": len(FALSE)}
        if not all(type(style) is int and 0 <= style < most[name] for name, style in data.items()):
            raise ValueError("a spelling is unknown")
        return cls(**data)

    @classmethod
    def of(cls, files: Styles, as_typed: bool) -> Self:
        """Choose from the styles (files, 8) of one column. Unless `as_typed`, 2.0 is written 2 and TRUE is true."""
        return cls._chosen(files.tobytes(), as_typed)

    @classmethod
    @lru_cache(256)  # the columns of a wide table are mostly alike
    def _chosen(cls, files: bytes, as_typed: bool) -> Self:
        least, most = bounds(_unpacked(files))
        chosen = least.max(axis=0).tolist()
        if chosen[DECIMALS] > most[:, DECIMALS].min() or (chosen[DECIMALS] == 1 and not as_typed):
            chosen[DECIMALS] = 0
        if not as_typed:
            chosen[TRUE_WORD] = chosen[FALSE_WORD] = min(max(chosen[TRUE_WORD], chosen[FALSE_WORD]), 1)
        mixed = np.any(least > most, axis=0)
        mixed[[TRUE_WORD, FALSE_WORD]] |= mixed[DIGITS] or mixed[DECIMALS]  # or 1 and 1.0 could both become true
        safe = (~mixed & np.any(most < ANY, axis=0)).tolist()
        return cls(*(style if is_safe else None for style, is_safe in zip(chosen, safe, strict=True)))

    def __iter__(self) -> Iterator[int | None]:
        return iter((self.digits, self.decimals, self.true, self.false))

    def __bool__(self) -> bool:
        """Whether it may respell anything."""
        return (self.digits, self.decimals, self.true, self.false) != (None,) * 4

    def misfits(self, styles: Styles) -> NDArray[np.bool_]:
        """(..., 4): in which respects these cells, or these files, would be respelt."""
        wanted = np.array([-1 if style is None else style for style in self])
        least, most = bounds(styles)
        return (wanted >= 0) & ((least > wanted) | (most < wanted))

    def changes(self, files: Styles) -> tuple[tuple[int, int | None], ...]:
        """List the respects in which any of these files would be respelt, each with its new style."""
        return _changes(self, files.tobytes())

    def to_json(self) -> dict[str, int]:
        return {name: style for name, style in vars(self).items() if style is not None}

    def respell(self, cell: str) -> str:
        match = _PLAIN_NUMBER.fullmatch(cell)
        sign, digits, decimals = match.groups("") if match else ("", "", "")
        value = (digits.lstrip("0") or "0") if match and not (sign or decimals.strip("0")) else cell
        for words, style in ((TRUE, self.true), (FALSE, self.false)):
            if value in words and style is not None and (style or not match):
                return words[style] if style else self.respell(words[0])
        if not match:
            return cell
        digits = digits if self.digits is None or sign else digits.lstrip("0").zfill(max(self.digits, 1))
        decimals = decimals if self.decimals is None else decimals.rstrip("0").ljust(self.decimals, "0")
        return f"{sign}{digits}.{decimals}".removesuffix(".")


def _unpacked(files: bytes) -> Styles:
    return np.frombuffer(files, np.int8).reshape(-1, len(UNKNOWN))


@lru_cache(256)
def _changes(spelling: Spelling, files: bytes) -> tuple[tuple[int, int | None], ...]:
    return tuple(compress(enumerate(spelling), map(any, spelling.misfits(_unpacked(files)).T)))


@lru_cache(4096)
def _of_shape(shape: bytes) -> tuple[list[int], list[int]]:
    """Find the least and the greatest styles that fit, as if every number ended in a zero."""
    least, most, text = [0] * 4, [ANY] * 4, shape.decode()
    if match := _PLAIN_NUMBER.fullmatch(text):
        sign, digits, decimals = match.groups("")
        least[DECIMALS] = most[DECIMALS] = len(decimals)
        if not sign:
            least[DIGITS], most[DIGITS] = len(digits) if digits[0] == "0" != digits else 0, len(digits)
    for respect, words in ((TRUE_WORD, TRUE), (FALSE_WORD, FALSE)):
        if text in words[1:]:
            least[respect] = most[respect] = words.index(text)
    return least, most


def styles_of(shapes: list[bytes], codes: NDArray, last_characters: NDArray, values: NDArray) -> Styles:
    """(cells, 8). The arguments after `shapes` are (cells,); `codes` are places in it."""
    least, most = (np.array(each, np.int8).take(codes, axis=0) for each in zip(*map(_of_shape, shapes), strict=True))
    least[last_characters != ord("0"), DECIMALS] = 0
    is_number = most[:, DECIMALS] < ANY
    most[is_number & (values == 1), TRUE_WORD] = most[is_number & (values == 0), FALSE_WORD] = 0
    return np.hstack([least, -most])
