"""Users' text as CSV cells that a spreadsheet will not run."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from mrclassify.table.arrays import strings

_FORMULA = r"^[-+=@\t\r]"
_HARMLESS = r"^[-+]((\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?%?)?$"  # a signed number, or a lone sign
_NEEDS_QUOTES = r'[",\r\n]'


def csv_column(texts: pa.Array) -> pa.Array:
    if not pc.any(pc.match_substring_regex(texts, f"{_FORMULA}|{_NEEDS_QUOTES}")).as_py():
        return texts
    formulas = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _HARMLESS))
    texts = pc.if_else(formulas, side_by_side("'", texts), texts)
    quoted = side_by_side('"', pc.replace_substring(texts, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(texts, _NEEDS_QUOTES), quoted, texts)


def csv_cells(texts: Sequence[str]) -> list[str]:
    return csv_column(strings(list(texts))).to_pylist()


def side_by_side(*columns: pa.Array | str, between: str = "") -> pa.Array:
    """Join columns row by row. A plain string stands in every row."""
    parts = [strings([part])[0] if isinstance(part, str) else part for part in (*columns, between)]
    return pc.binary_join_element_wise(*parts)
