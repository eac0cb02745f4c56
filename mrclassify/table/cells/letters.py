"""Which characters make words: letters, digits and combining marks, case-folded and in NFC."""

import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify.block import Ints
from mrclassify.table.arrays import cut, from_numpy, strings, to_numpy, uncut

# The scripts that are written without spaces, in which each character is a word. The lowest comes first.
UNSPACED = (
    range(0x0E00, 0x0F00),  # Thai and Lao
    range(0x1000, 0x10A0),  # Myanmar
    range(0x1780, 0x1800),  # Khmer
    range(0x3005, 0x3008),  # Han's signs for repetition and zero
    range(0x3041, 0x3100),  # kana
    range(0x31F0, 0x3200),
    range(0xFF66, 0xFFA0),
    range(0x3400, 0xA000),  # Han
    range(0xF900, 0xFB00),
    range(0x20000, 0x323B0),
)
VARIATION_SELECTORS = range(0xFE00, 0xFE10)  # marks that only choose how an emoji is drawn
JAMO = range(0x1160, 0x1200)  # the parts that NFC joins into Korean syllables

# Folds the case of ASCII letters, and makes a space of all ASCII but them and digits.
FOLD_ASCII = bytes(
    byte if byte > 127 else ord(chr(byte).lower() if chr(byte).isalnum() else " ") for byte in range(256)
)
_FOLD_LINES = FOLD_ASCII[: ord("\n")] + b"\n" + FOLD_ASCII[ord("\n") + 1 :]
# For each first byte of a character, a mask that keeps all its bytes.
_MASKS = np.array([(1 << 8 * (2 + (byte >= 0xE0) + (byte >= 0xF0))) - 1 for byte in range(256)], np.uint32)


def fold_beyond_ascii(data: bytes) -> bytes:
    """Fold the other characters of UTF-8 text, so that spaces lie between its words. Python sees each only once."""
    starts, codes, characters = _unsettled(data)
    if not any(map(_may_compose, characters)):
        return _respelt(data, starts, codes, characters)
    data = _in_nfc(data)
    starts, codes, characters = _unsettled(data)
    folded = _respelt(data, starts, codes, characters)
    is_cased = any(character != character.casefold() for character in characters)
    return _in_nfc(folded) if is_cased else folded  # a small letter may compose with a mark that its capital cannot


def _in_nfc(data: bytes) -> bytes:
    return unicodedata.normalize("NFC", data.decode()).encode().translate(_FOLD_LINES)  # the kelvin sign becomes K


def _unsettled(data: bytes) -> tuple[Ints, Ints, list[str]]:
    """Find the characters that folding may change: where each starts, its code, and the distinct ones."""
    starts = np.flatnonzero(np.frombuffer(data, np.uint8) >= 0xC0)
    loads = np.ndarray(len(data), "<u4", data + bytes(3), strides=(1,))[starts]
    kept = np.flatnonzero(_unsettled_starts().take(loads.astype(np.uint16)))
    starts, loads = starts.take(kept), loads.take(kept)
    encoded = from_numpy(loads & _MASKS.take(loads & 0xFF)).dictionary_encode()
    characters = [key.to_bytes(4, "little").rstrip(b"\0").decode() for key in encoded.dictionary.to_pylist()]
    return starts, to_numpy(encoded.indices), characters


def _respelt(data: bytes, starts: Ints, codes: Ints, characters: list[str]) -> bytes:
    spellings = list(map(_spelling, characters))
    changed = np.array(list(map(str.__ne__, spellings, characters)), bool).take(codes)
    starts, codes = starts[changed], codes[changed]
    sizes = np.array([len(character.encode()) for character in characters], int).take(codes)
    # The pieces are what lies before each character, and the character, which gives way to its spelling.
    pieces = cut(data, np.concatenate([[0], np.column_stack([starts, starts + sizes]).ravel(), [len(data)]]))
    order = np.arange(len(pieces))
    order[1::2] = len(pieces) + codes
    return uncut(pa.concat_arrays([pieces, strings(spellings)]).take(from_numpy(order)))[0]


@cache
def _spelling(character: str) -> str:
    if ord(character) in VARIATION_SELECTORS or unicodedata.category(character)[0] not in "LMN":
        return " "
    if ord(character) >= UNSPACED[0].start and any(ord(character) in script for script in UNSPACED):
        return f" {character} "
    return unicodedata.normalize("NFC", character.casefold())


@cache
def _may_compose(character: str) -> bool:
    """Whether NFC may change it, alone or with what stands before it."""
    is_mark = unicodedata.category(character)[0] == "M" and ord(character) not in VARIATION_SELECTORS
    return is_mark or ord(character) in JAMO or not unicodedata.is_normalized("NFC", character)


@cache
def _unsettled_starts() -> NDArray[np.bool_]:
    """Whether each two bytes, as a little-endian number, are not a whole character that stays as it is."""
    table = np.ones(1 << 16, bool)
    settled = (each for each in map(chr, range(0x80, 0x800)) if _spelling(each) == each and not _may_compose(each))
    table[np.frombuffer("".join(settled).encode(), "<u2")] = False
    return table


@cache
def unspaced_starts() -> NDArray[np.bool_]:
    """Whether each two bytes of UTF-8, as a big-endian number, begin a character of those scripts or one beside it."""
    table = np.zeros(1 << 16, bool)
    table[[int.from_bytes(chr(point).encode()[:2]) for script in UNSPACED for point in script[::32]]] = True
    table[int.from_bytes("\N{IDEOGRAPHIC FULL STOP}".encode()[:2])] = False
    return table
