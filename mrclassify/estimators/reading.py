"""Reading X as a table in memory, by the same path as a file."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from sklearn.utils import check_array

from mrclassify import limits
from mrclassify.block import Block
from mrclassify.errors import UserError
from mrclassify.table import names
from mrclassify.table.arrays import narrowed
from mrclassify.table.formats.base import Probe
from mrclassify.table.formats.frame import Frame, FrameFile
from mrclassify.table.infer.settle import settle
from mrclassify.table.options import TableOptions
from mrclassify.table.planning import expected_by
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.reader import TableReader
from mrclassify.table.schema import Schema
from mrclassify.wording import quoted

Choice = Literal["all"] | Sequence[str | int] | None


@dataclass(frozen=True)
class Rows:
    block: Block
    complete: bool = False  # no number is missing, for certain


def as_frame(X: Any) -> Frame:
    pandas = sys.modules.get("pandas")  # no DataFrame can exist unless the caller has imported it
    if pandas and isinstance(X, pandas.DataFrame):
        cells = X
    elif hasattr(X, "__arrow_c_stream__") and hasattr(X, "schema"):  # Polars and Arrow
        cells = pa.table(X)
        cells = cells.drop_columns([name for name in cells.column_names if name.startswith("__index_level_")])
    elif type(X) is np.ndarray and X.ndim == 2 and X.size:
        cells = X
    else:
        cells = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
        if not hasattr(X, "dtype") and (cells.dtype.kind == "U" or _has_long_numbers(cells)):
            cells = np.array(X, object)  # NumPy would make text of numbers, or floats of ids
        elif np.ma.isMaskedArray(X):
            cells = np.where(X.mask, np.nan if cells.dtype.kind in "iuf" else np.array(None), cells)
    if not all(cells.shape):
        raise UserError(f"X is empty: its shape is {cells.shape}")
    return Frame(cells)


def _has_long_numbers(cells: np.ndarray) -> bool:
    return cells.dtype.kind == "f" and bool((np.abs(cells) >= 2**53).any())


def read(plan: ReadPlan) -> tuple[ReadPlan, Block]:
    while not plan.settled:
        reader = TableReader(plan, 0)
        blocks = list(reader.blocks(None, slice(None)))
        plan = settle(plan, reader.census)
    return plan, blocks[0]


def plain_rows(frame: Frame, schema: Schema | None = None) -> Rows | None:
    """The shortcut for an array of numbers, which needs no reading and no copy. Returns None for any other table."""
    numbers = frame.cells
    if not (isinstance(numbers, np.ndarray) and numbers.dtype.kind in "iuf"):
        return None
    if schema and (schema.rules.missing or [each.kind for each in schema.attributes] != ["numeric"] * frame.width):
        return None
    if schema and not (schema.named or frame.width == len(inputs_of(schema))):
        return None
    if numbers.dtype.kind != "f":
        return Rows(Block(numbers if numbers.itemsize <= 4 and numbers.dtype.isnative else narrowed(numbers)), True)
    if numbers.dtype not in (np.float32, np.float64) or (schema is None and np.isnan(numbers[0]).any()):
        return None
    cells = numbers.ravel("K")
    with np.errstate(all="ignore"):
        squares = float(cells @ cells)  # the quickest single pass that shows gaps and giants alike
    in_range = squares <= limits.MAGNITUDE**2 or not np.fmax.reduce(np.abs(cells), dtype=float) > limits.MAGNITUDE
    return Rows(Block(numbers), squares == squares) if in_range else None


def probe_known(frame: Frame, schema: Schema, owner: str) -> Probe:
    """Find a schema's columns in a frame: by name where both have names, and else by position."""
    labels = [] if frame.labels is None else [schema.target]
    own = expected_by(schema, False).respelt(frame.names) if frame.names else []
    if not (own and (schema.named or {*schema.names} <= {*own})):
        own = schema.names if schema.named and frame.width == len(schema.attributes) else inputs_of(schema)
        if frame.width != len(own):
            raise UserError(f"X has {frame.width} features, but {owner} is expecting {len(own)} features as input")
    return FrameFile.of(frame, [*names.distinct([*labels, *own])[len(labels) :], *labels], schema.named)


def inputs_of(schema: Schema) -> list[str]:
    """List the columns of X, including any that were left out."""
    return [name for name in schema.columns or schema.names if name != schema.target]


def options_for(columns: Sequence[str], target: str, categorical: Choice, numeric: Choice) -> TableOptions:
    """Turn the parameters into options. "all" yields to the other's list."""

    def named(column: object, parameter: str) -> str:
        if (
            isinstance(column, Integral)
            and not isinstance(column, bool)
            and -len(columns) <= int(column) < len(columns)
        ):
            return columns[int(column)]
        if isinstance(column, str) and (found := names.places([names.cleaned(column)], columns)):
            return columns[found[names.cleaned(column)]]
        raise UserError(f"X has no column {column!r} for {parameter}=; give names or positions from 0")

    chosen: dict[str, Any] = {}
    rest = None
    for parameter, choice in (("categorical", categorical), ("numeric", numeric)):
        if isinstance(choice, str) and choice == "all" and not rest:
            rest, choice = parameter, None
        listing: list[Any] = [] if choice is None else [choice] if isinstance(choice, str | Integral) else list(choice)
        if len(listing) == len(columns) and all(isinstance(item, bool | np.bool_) for item in listing):
            listing = list(compress(columns, listing))
        chosen[parameter] = tuple(named(column, parameter) for column in listing)
    taken = {*chosen["categorical"], *chosen["numeric"]}
    for name in sorted({*chosen["categorical"]} & {*chosen["numeric"]}):
        raise UserError(f"{quoted(name)} is in both categorical= and numeric=; choose one")
    options = TableOptions(target, **chosen)
    return replace(options, **{rest: tuple(name for name in columns if name not in taken)}) if rest else options  # type: ignore[arg-type]
