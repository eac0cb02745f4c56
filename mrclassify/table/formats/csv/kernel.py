"""The loops that parse plain lines, for Numba to compile. `machine_code.py` does that, and `grid.py` calls them.

Arrays arrive as bare pointers, and nothing here allocates or checks bounds. The loops are safe on any bytes because
a cell's place comes only from `find_ends`, and no load reaches more than 64 bytes beyond a cell.

Cell i lies between ends[i] and ends[i + 1].
"""

from fractions import Fraction

import numpy as np
from numba.extending import register_jitable
from numpy import uint64
from numpy.typing import NDArray

from mrclassify.table.formats.csv.instructions import (
    count_bits,
    differences,
    digits_before,
    high_product,
    leading_zeros,
    matches,
    non_digits,
    prefetch,
    trailing_zeros,
    word_at,
)

Bytes = NDArray[np.uint8]
Int32s = NDArray[np.int32]
Doubles = NDArray[np.float64]

TILE_ROWS = 16  # are hashed before any is looked up, so that their waits for memory overlap
MOST_PROBES = 256  # so that cells made to collide cannot take quadratic time
MOST_POWER = 200  # of ten; within it, no number overflows or loses precision near zero
NEWLINE, SPACE, PLUS, MINUS, ZERO, LOWER_E = b"\n +-0e"

ONE, EACH_BYTE, TOO_LONG, SCRAMBLER = uint64(1), uint64(0x0101010101010101), ~uint64(0), uint64(0x9E3779B97F4A7C15)
MOST_DIGITS = np.where(np.arange(256) == ZERO, 1, 32).astype(np.uint8)  # by the first of them: 007 may be a code
SIGNS = np.array([1.0, -1.0])
EXACT_TENS = np.array([float(10**power) for power in range(23)])
KEPT_BYTES = (np.tri(33, 32, -1, np.uint8) * np.uint8(255)).view(uint64)  # (length, word): masks for 32 bytes

# (length, decimals): the least that a short number's digits can be, if it starts with a digit and no spare zero.
_LENGTHS, _DECIMALS = np.mgrid[:9, :9]
_WHOLE, _COUNTS = np.where(_DECIMALS < 8, [_LENGTHS - _DECIMALS - 1, _LENGTHS - 1], _LENGTHS)
LEAST = np.select([_WHOLE < 1, _WHOLE > 1], [10**8, 10 ** np.maximum(_COUNTS - 1, 0)], 0)

# Each power of ten is a little over its 64 leading bits, times a power of two.
_POWERS = [Fraction(10) ** power for power in range(-MOST_POWER, MOST_POWER + 1)]
_EXPONENTS = np.frexp(np.array(_POWERS, float))[1].tolist()
LEADING_BITS = np.array([int(p * Fraction(2) ** (64 - e)) for p, e in zip(_POWERS, _EXPONENTS, strict=True)], uint64)
SCALES = np.ldexp(1.0, _EXPONENTS)

_inlined = register_jitable(error_model="numpy", forceinline=True, no_cfunc_wrapper=True)


def find_ends(text: Bytes, size: int, delimiter: int, ends: Int32s, width: int) -> int:
    """Note the place of each delimiter and line end. Returns the number of lines, or 0 if any has another width."""
    found = lines = 0
    for at in range(0, size, 64):
        newlines = matches(text, at, NEWLINE)
        marks = newlines | matches(text, at, delimiter)
        lines += count_bits(newlines)
        place, found = found, found + count_bits(marks)
        while marks:
            for turn in range(8):  # a fixed number, as a loop of unforeseen length costs more than the spare turns
                ends[place + turn] = at + trailing_zeros(marks)
                marks &= marks - ONE
            place += 8
    if found != lines * width:
        return 0
    for line in range(lines):
        if text[ends[line * width + width - 1]] != NEWLINE:
            return 0
    return lines


def read_numbers(
    text: Bytes, ends: Int32s, rows: int, width: int, places: Int32s, marks: Int32s, count: int, out: Doubles
) -> int:
    """Fill out (count, rows) from the columns at some places, each with its decimal mark, or -1 if it must be whole.

    An empty cell is NaN. A cell that is left to Arrow is infinite. Returns how many cells are either.
    """
    others = 0
    for row in range(rows):
        for column in range(count):
            cell, mark = row * width + places[column], marks[column]
            at, end = ends[cell] + 1, ends[cell + 1]
            negative = text[at] == MINUS
            size = _short_number(text, at + negative, end - at - negative, mark)
            if size >= 0:
                out[column * rows + row] = size * SIGNS[uint64(negative)] + 0.0  # adding zero turns -0.0 into 0.0
            else:
                value = _number(text, at, end, mark)
                out[column * rows + row] = value
                others += not value < np.inf
    return others


@_inlined
def _short_number(text: Bytes, at: int, length: int, mark: int) -> float:
    """Read up to 8 bytes of digits and a mark, in half the time that `_number` takes. Returns -1 for any other cell."""
    if not 0 < length <= 8:
        return -1.0
    word = (word_at(text, at) ^ uint64(ZERO) * EACH_BYTE) << uint64(64 - 8 * length)
    stops = (word | word + uint64(0x76) * EACH_BYTE) >> uint64(7) & EACH_BYTE  # a 1 in each byte above 9
    if mark < 0:
        digits = _joined(word)
        return float(digits) if not stops and digits >= LEAST[uint64(length), 8] else -1.0
    word ^= stops * uint64(mark ^ ZERO)
    if stops & (stops - ONE) | word & stops * uint64(255):  # there are two, or one is not the mark
        return -1.0
    decimals = uint64(leading_zeros(stops) >> 3)  # 8 if there is no mark
    digits = _joined(word + (word & (stops - uint64(stops != 0))) * uint64(255))  # those before it move into its place
    return digits / EXACT_TENS[decimals & uint64(7)] if digits >= LEAST[uint64(length), decimals] else -1.0


@_inlined
def _joined(word: uint64) -> np.int64:
    """Make one number of eight digits: first pairs, then fours, then all."""
    word = word * uint64(10 << 8 | 1) >> uint64(8) & uint64(0x00FF00FF00FF00FF)
    word = word * uint64(100 << 16 | 1) >> uint64(16) & uint64(0x0000FFFF0000FFFF)
    return np.int64(word * uint64(10000 << 32 | 1) >> uint64(32))


@_inlined
def _number(text: Bytes, at: int, end: int, mark: int) -> float:
    """Read a cell such as 12, -1.5 or 1.5e-7, perhaps after spaces."""
    if at == end:
        return np.nan
    while text[at] == SPACE and at + 1 < end:
        at += 1
    negative = text[at] == MINUS
    at += negative
    if end - at > 32:
        return np.inf
    stops = non_digits(text, at) | ONE << uint64(end - at)
    whole = trailing_zeros(stops)
    if uint64(whole - 1) >= MOST_DIGITS[text[at]]:  # none, or too many
        return np.inf
    marked = (text[at + whole] == mark) & (at + whole < end)
    length = trailing_zeros(stops & (stops - uint64(marked)))
    decimals = length - whole - marked
    digits, power = _digits(text, at + length, whole + decimals, decimals if marked else 32), -decimals
    if at + length < end:
        if mark < 0 or text[at + length] | 32 != LOWER_E or (text[at] == ZERO and length == 1):  # so may 0e5
            return np.inf
        sign = text[at + length + 1]
        length += 1 + ((sign == MINUS) | (sign == PLUS))
        count = end - at - length
        if not 0 < count <= 3 or trailing_zeros(stops >> uint64(length)) < count:
            return np.inf
        power += int(np.int64(_digits(text, end, count, 32))) * (1 - 2 * (sign == MINUS))
    if digits < uint64(10**15) and -22 <= power <= 0:
        size = np.float64(np.int64(digits)) / EXACT_TENS[uint64(-power)]  # both are exact, so this rounds rightly
    else:
        size = _rounded(digits, power)
        if size == np.inf or (mark < 0 and whole > 18):  # which may not fit int64
            return np.inf
    return size * SIGNS[uint64(negative)] + 0.0


@_inlined
def _digits(text: Bytes, end: int, count: int, decimals: int) -> uint64:
    """Read digits as `digits_before` does. Beyond 19, leading zeros aside, they are TOO_LONG."""
    top, high, middle, low = digits_before(text, end, count, decimals)
    return TOO_LONG if top or high >= uint64(1000) else high * uint64(10**16) + middle * uint64(10**8) + low


@_inlined
def _rounded(digits: uint64, power: int) -> float:
    """The nearest float to digits x 10^power, or infinity where 64 bits cannot tell: about one time in 700."""
    if digits == TOO_LONG or abs(power) > MOST_POWER:
        return np.inf
    if not digits:
        return 0.0
    shift = uint64(leading_zeros(digits))
    low = high_product(digits << shift, LEADING_BITS[power + MOST_POWER])
    # Each of two truncations lost less than 1. If both bounds round alike, so does all that lies between.
    if np.float64(low) != np.float64(low + uint64(2)):
        return np.inf
    return np.float64(low) * SCALES[power + MOST_POWER] / np.float64(ONE << shift)


def encode(
    text: Bytes,
    ends: Int32s,
    rows: int,
    width: int,
    places: Int32s,
    count: int,
    slots: Int32s,
    bits: int,
    sizes: Int32s,
    out: Int32s,
) -> int:
    """Fill out (count, rows) with codes, which number each column's distinct cells as they are first met.

    slots: (2^bits, 4), a hash table, all -1 at first. A slot takes a cell's start, length, column and code.
    sizes: (count,), zero at first, takes the number of codes in each column.
    Returns 0 if the table is too crowded.
    """
    room, last = 1 << (bits - 1), (1 << bits) - 1
    for top in range(0, rows, TILE_ROWS):
        for row in range(top, min(top + TILE_ROWS, rows)):
            for column in range(count):
                cell = row * width + places[column]
                home = _hash(text, ends[cell] + 1, ends[cell + 1] - ends[cell] - 1, column) >> uint64(64 - bits)
                out[column * rows + row] = home
                prefetch(slots, 4 * np.int64(home))
        for column in range(count):
            for row in range(top, min(top + TILE_ROWS, rows)):
                cell, home = row * width + places[column], out[column * rows + row]
                at, length = ends[cell] + 1, ends[cell + 1] - ends[cell] - 1
                slot, probes = 4 * home, 0
                while not (
                    slots[slot + 1] == length and slots[slot + 2] == column and _same(text, at, slots[slot], length)
                ):
                    if slots[slot] < 0:
                        slots[slot], slots[slot + 1], slots[slot + 2] = at, length, column
                        slots[slot + 3] = sizes[column]
                        sizes[column] += 1
                        room -= 1
                        break
                    probes += 1
                    if probes > MOST_PROBES or room < 0:
                        return 0
                    slot = 4 * ((home + probes * (probes + 1) // 2) & last)
                out[column * rows + row] = slots[slot + 3]
    return 1


@_inlined
def _hash(text: Bytes, at: int, length: int, column: int) -> uint64:
    """Hash 32 bytes at a time, so that cells up to that length all take the same branches. Use the high bits."""
    state = uint64(column + (length << 32)) * SCRAMBLER
    while True:
        for word in range(4):
            state ^= word_at(text, at + 8 * word) & KEPT_BYTES[uint64(min(length, 32)), word]
            state = (state << uint64(29) | state >> uint64(35)) * SCRAMBLER
        if length <= 32:
            return state
        at, length = at + 32, length - 32


@_inlined
def _same(text: Bytes, one: int, other: int, length: int) -> bool:
    while length > 32:
        if differences(text, one, other):
            return False
        one, other, length = one + 32, other + 32, length - 32
    return trailing_zeros(differences(text, one, other)) >= length


def gather(text: Bytes, starts: Int32s, offsets: Int32s, count: int, out: Bytes) -> int:
    """Copy the bytes from each start to between each offset and the next."""
    for cell in range(count):
        start, offset = starts[cell], offsets[cell]
        for byte in range(offsets[cell + 1] - offset):
            out[offset + byte] = text[start + byte]
    return 0


ENTRIES = (find_ends, read_numbers, encode, gather)
