"""A row's ids as one name, which sorts as the ids do and can be taken apart again."""

import numpy as np
import pyarrow as pa

from mrclassify.block import Text
from mrclassify.summaries.neighbours import numbers_as_ids

_BETWEEN, _ESCAPED = "\0\0", "\0\1"


def join_names(ids: tuple[pa.Array, ...]) -> Text | None:
    if not ids:
        return None
    if pa.types.is_integer(ids[0].type):  # an estimator's positions
        return numbers_as_ids(np.from_dlpack(ids[0]).astype(np.int64))
    columns = ([cell.replace("\0", _ESCAPED) for cell in column.to_pylist()] for column in ids)
    return Text.of(list(map(_BETWEEN.join, zip(*columns, strict=True))))


def split_names(names: list[str], ids: int) -> list[list[str]]:
    """(ids, names). An empty name, which may stand among the values of a Text, gives empty ids."""
    rows = ([cell.replace(_ESCAPED, "\0") for cell in name.split(_BETWEEN)] if name else [""] * ids for name in names)
    return list(map(list, zip(*rows, strict=True)))


def spoken(name: str) -> str:
    return name.replace(_BETWEEN, " ").replace(_ESCAPED, "\0")
