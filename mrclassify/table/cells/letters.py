"""Which characters make words: letters, digits and combining marks, case-folded and in NFC."""

import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

# The scripts that are written without spaces, in which each character is a word.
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

# Folds the case of ASCII letters, and makes a space of all ASCII but them and digits.
FOLD_ASCII = bytes(
    byte if byte > 127 else ord(chr(byte).lower() if chr(byte).isalnum() else " ") for byte in range(256)
)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def fold_beyond_ascii(data: bytes) -> bytes:
    """Fold the other characters of UTF-8 text, so that spaces lie between its words."""
    points = code_points(unicodedata.normalize("NFC", data.decode())).astype(np.intp)
    present = np.flatnonzero(np.bincount(points)).tolist()
    spellings = list(map(_spelling, present))
    table = np.zeros(present[-1] + 1, f"S{1 << (max(map(len, spellings)) - 1).bit_length()}")
    table[present] = spellings
    padded = table.take(points).view(np.uint8)
    folded = np.compress(padded != 0, padded).tobytes()
    characters = "".join(map(chr, present))
    if any(map(unicodedata.combining, characters)) and characters != characters.casefold():
        return unicodedata.normalize("NFC", folded.decode()).encode()  # a small letter may compose with more marks
    return folded


@cache
def _spelling(point: int) -> bytes:
    character = chr(point)
    if point < 128:
        return character.encode()
    if point in VARIATION_SELECTORS or unicodedata.category(character)[0] not in "LMN":
        return b" "
    if any(point in script for script in UNSPACED):
        return f" {character} ".encode()
    return unicodedata.normalize("NFC", character.casefold()).encode()


@cache
def unspaced_starts() -> NDArray[np.bool_]:
    """Whether each two bytes of UTF-8, as a big-endian number, begin a character of those scripts or one beside it."""
    table = np.zeros(1 << 16, bool)
    table[[int.from_bytes(chr(point).encode()[:2]) for script in UNSPACED for point in script[::32]]] = True
    table[int.from_bytes("\N{IDEOGRAPHIC FULL STOP}".encode()[:2])] = False
    return table
