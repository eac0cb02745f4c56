"""Formatting whole columns of cells: users' text for CSV and JSON, and probabilities."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrclassify.block import Floats, Ints
from mrclassify.table.arrays import strings

NUDGE = 1e-6  # of the last decimal: 1/128 rounds one way, whichever side of it the arithmetic fell

_FORMULA = r"^[-+=@\t\r]"
_HARMLESS = r"^[-+]((\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?%?)?$"  # a signed number, or a lone sign


def csv_column(texts: pa.Array, delimiter: str = ",") -> pa.Array:
    """Quote the cells that need it, and put an apostrophe before those that a spreadsheet would run."""
    needs_quotes = rf'["{delimiter}\r\n]'
    if not _any_matches(texts, f"{_FORMULA}|{needs_quotes}"):
        return texts
    formulas = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _HARMLESS))
    texts = pc.if_else(formulas, side_by_side("'", texts), texts)
    quoted = side_by_side('"', pc.replace_substring(texts, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(texts, needs_quotes), quoted, texts)


def csv_cells(texts: Sequence[str]) -> list[str]:
    return csv_column(strings(list(texts))).to_pylist()


def json_column(texts: pa.Array) -> pa.Array:
    """Format each cell as a JSON string."""
    if _any_matches(texts, r'["\\\x00-\x1f]'):
        return strings([json.dumps(text, ensure_ascii=False) for text in texts.to_pylist()])
    return side_by_side('"', texts, '"')


def _any_matches(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def side_by_side(*columns: pa.Array | str, between: str = "") -> pa.Array:
    """Join columns row by row. A plain string stands in every row."""
    parts = [strings([part])[0] if isinstance(part, str) else part for part in (*columns, between)]
    return pc.binary_join_element_wise(*parts)


def millionths(shares: Floats) -> Ints:
    """Round probabilities to six decimals. The last bits of a float can differ between machines."""
    return (shares * 1e6 + (0.5 + NUDGE)).astype(np.int32)


def decimals(shares: Floats, before: Sequence[str], end: str) -> pa.Array:
    """Format (rows, columns) of probabilities as one string a row, such as `,0.250000,1.000000` and then `end`.

    before: the text in front of each column.
    """
    rounded = millionths(shares)
    high = rounded // 1000
    heads, tails = _digits()
    digits = heads.take(high) | tails.take(rounded - 1000 * high)
    template = "".join(f"{text}0.000000" for text in before).encode() + end.encode()
    rows, width = len(shares), len(template)
    text = np.frombuffer(bytearray(template) * rows, np.uint8)
    # Columns with equally much text in front are equally far apart, so one strided copy fills a run of them.
    steps = np.array([len(part.encode()) + 8 for part in before])
    starts = np.cumsum(steps) - 8
    for first, stop in pairwise([*np.flatnonzero(np.diff(steps, prepend=0)), len(steps)]):
        np.ndarray((rows, stop - first), "<u8", text, starts[first], (width, steps[first]))[:] = digits[:, first:stop]
    offsets = np.arange(rows + 1, dtype=np.int32) * np.int32(width)
    return pa.Array.from_buffers(pa.string(), rows, [None, pa.py_buffer(offsets), pa.py_buffer(text)])


@cache
def _digits() -> tuple[np.ndarray, np.ndarray]:
    """The eight bytes of a probability in two halves, to be or-ed: its thousandths, and the rest."""
    heads = b"".join(b"%.3f\0\0\0" % (number / 1000) for number in range(1001))
    tails = b"".join(b"\0\0\0\0\0%03d" % number for number in range(1000))
    return np.frombuffer(heads, "<u8"), np.frombuffer(tails, "<u8")
