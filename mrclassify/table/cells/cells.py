"""The distinct cells of a batch's columns: cleaned, sorted into forms and parsed, once each."""

import re
import unicodedata
from collections.abc import Callable, Collection
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrclassify import limits
from mrclassify.block import Floats, Ints
from mrclassify.frozen import frozen
from mrclassify.table.arrays import Mask, from_numpy, strings, to_numpy, uncut
from mrclassify.table.cells import forms, letters, spelling, units
from mrclassify.table.cells.shapes import Shapes

# Unicode keeps these for private use. They let a line of text carry what its syntax cannot.
LINE_BREAK, QUOTE, LITERAL = "\ufdd0", "\ufdd1", "\ufdd2"  # the last marks an NA that stood in quotes

_ODD_SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_INVISIBLE = "\N{ZERO WIDTH SPACE}\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}"


@frozen
class CellRules:
    """What a whole table's cells are read by."""

    missing: tuple[str, ...] = ()  # the tokens given to --missing
    absent: tuple[str, ...] = ()  # those of forms.BARE_TOKENS that are missing among categories and labels too
    date_format: str | None = None
    ngrams: int = 1  # 2 if pairs of words count in text

    @property
    def gaps(self) -> list[int]:
        """The forms that are missing in any column."""
        return [forms.MISSING, *(forms.BARE_TOKENS[token][0] for token in self.absent)]

    @property
    def missing_numbers(self) -> list[float]:
        """--missing -999 covers -999.0 too."""
        tokens = (re.sub(r",(?!\d{3}$)", ".", token) for token in self.missing)  # 1,000 is no fraction for certain
        return [float(text) for text in tokens if re.fullmatch(r"(?ai)[-+]?(\d+\.?\d*(e[-+]?\d+)?|inf(inity)?)", text)]


class Cells:
    """`decimal` is the file's mark, or "" if that is unknown. With `literal`, NA and NULL are ordinary text."""

    def __init__(self, raw: pa.Array, rules: CellRules, decimal: str = ".", literal: bool = False) -> None:
        self.rules, self.decimal = rules, decimal
        self.texts = _changed_where(trimmed(raw), _ODD_SPACES + _INVISIBLE, _plainly_spaced)  # so not all distinct
        self.shapes = Shapes(self.texts, rules.date_format)
        self.forms, self.seconds = self.shapes.classify()
        if not literal and (self.forms == forms.NO_NUMBER).any():
            for form, tokens in forms.BARE_TOKENS.values():
                self.forms[to_numpy(pc.is_in(pc.utf8_trim_whitespace(raw), strings(tokens)))] = form
        self.forms[to_numpy(pc.is_in(self.texts, strings([*forms.MISSING_TOKENS, *rules.missing])))] = forms.MISSING
        self.amounts = [forms.of_shape(shape)[1] for shape in self.shapes.distinct]
        self.numbers = self._parse_numbers()  # (cells,): NaN for the others
        self.missing = self.among(rules.gaps)

    def __len__(self) -> int:
        return len(self.forms)

    def among(self, wanted: Collection[int]) -> Mask:
        table = np.zeros(len(forms.ALL), bool)
        table[list(wanted)] = True
        return table.take(self.forms)

    @cached_property
    def gaps(self) -> Mask:
        return self.among(forms.GAPS)

    @cached_property
    def spaces(self) -> Ints:
        """(cells,): how many gaps lie between the words of each that is not a number or a date."""
        data, offsets = uncut(self.texts)
        if b" " not in data and data.isascii():
            return np.zeros(len(self), np.int32)
        characters = np.frombuffer(data + b" ", np.uint8)
        blank, begins = characters <= ord(" "), np.zeros(len(characters), bool)
        np.greater(blank[:-1], blank[1:], out=begins[1:])
        if characters.max() >= 0xE0:  # the first of three or four bytes
            wide = np.flatnonzero(characters >= 0xE0)
            begins[wide] |= letters.unspaced_starts()[characters[wide].astype(np.intp) << 8 | characters[wide + 1]]
        begins[offsets] = False
        return np.add.reduceat(begins.view(np.uint8), offsets[:-1], dtype=np.int32) * (self.forms == forms.WORD)

    @cached_property
    def units(self) -> list[str]:
        """For each shape."""
        return [amount.unit if amount else "" for amount in self.amounts]

    @cached_property
    def styles(self) -> spelling.Styles | None:
        """(cells, 8), or None if there are no numbers or booleans."""
        if not self.among([*forms.NUMBERS, forms.BOOLEAN]).any():
            return None
        styles = spelling.styles_of(self.shapes.distinct, self.shapes.codes, self.shapes.last_characters, self.numbers)
        styles[self.missing] = spelling.UNKNOWN
        return styles

    @cached_property
    def are_styled(self) -> bool:
        """Whether any cell is a boolean, or a number with zeros to spare."""
        return self.styles is not None and bool(spelling.bounds(self.styles)[0].any())

    def _parse_numbers(self) -> Floats:
        values = np.full(len(self), np.nan)
        if (booleans := self.forms == forms.BOOLEAN).any():
            values[booleans] = to_numpy(pc.binary_length(self.texts))[booleans] == len("true")
        excluded = forms.UNREADABLE[self.decimal]
        readable = self.among([form for form in [*forms.NUMBERS, forms.HUGE] if form not in excluded])
        if not readable.any():
            return values
        texts, shapes = self.texts.filter(from_numpy(readable)), self.shapes.codes[readable]
        if any(self.amounts):
            formatted = from_numpy(np.array(list(map(bool, self.amounts)))[shapes])
            texts = pc.if_else(formatted, pc.replace_substring_regex(texts, units.DIGITS, r"\1"), texts)
        data, _ = uncut(texts)
        marks = {".": "", ",": "."} if self.decimal == "," else {",": ""}
        for old, new in (dict.fromkeys(forms.GROUP_MARKS, "") | marks | {forms.MINUS: "-"}).items():
            if old.encode() in data:
                texts = pc.replace_substring(texts, old, new)
        signs = np.array([-1 if amount and amount.negative else 1 for amount in self.amounts])
        values[readable] = to_numpy(texts.cast(pa.float64())) * signs[shapes] + 0.0
        huge = np.abs(values) > limits.MAGNITUDE
        missing = np.isin(values, self.rules.missing_numbers) & readable & (self.forms != forms.PADDED)
        self.forms[huge], self.forms[missing], values[huge | missing] = forms.HUGE, forms.MISSING, np.nan
        return values


def trimmed(texts: pa.Array) -> pa.Array:
    """Remove cells' outer spaces, and restore the line breaks and quotes that they had in the file."""
    return pc.utf8_trim_whitespace(_changed_where(texts, LINE_BREAK + QUOTE + LITERAL, _restored))


def _restored(texts: pa.Array) -> pa.Array:
    for stand_in, text in ((LINE_BREAK, "\n"), (QUOTE, '"'), (LITERAL, "")):
        texts = pc.replace_substring(texts, stand_in, text)
    return texts


def _plainly_spaced(texts: pa.Array) -> pa.Array:
    """Text pasted from the web brings other kinds of space, which look the same and so must be the same."""
    return pc.utf8_trim(pc.replace_substring_regex(texts, f"[{_ODD_SPACES}]", " "), f" {_INVISIBLE}")


def _changed_where(texts: pa.Array, marks: str, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Change only the cells that hold one of these characters, which are rare and beyond ASCII."""
    (data, offsets), holding = uncut(texts), np.zeros(len(texts), bool)
    characters = np.frombuffer(data, np.uint8)
    for mark in (mark for mark in map(str.encode, marks) if mark[:1] in data and mark[-1:] in data):
        starts = np.flatnonzero(characters == mark[0])
        for turn in range(1, len(mark)):
            starts = starts[characters[starts + turn] == mark[turn]]
        holding[np.searchsorted(offsets, starts, "right") - 1] = True
    if not holding.any():
        return texts
    return pc.replace_with_mask(texts, mask := from_numpy(holding), change(texts.filter(mask)))


def to_list(texts: pa.Array) -> list[str]:
    """Convert to Python's strings, in NFC."""
    values: list[str] = texts.to_pylist()
    return values if "".join(values).isascii() else list(map(partial(unicodedata.normalize, "NFC"), values))
