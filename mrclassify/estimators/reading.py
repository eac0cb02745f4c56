"""Reading X as a table in memory, by the same path as a file."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, compress, zip_longest
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.utils import check_array

from mrclassify import limits
from mrclassify.block import Block, Text
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.summaries.runs import columns_of
from mrclassify.table import names
from mrclassify.table.arrays import from_numpy, narrowed
from mrclassify.table.formats.base import Probe
from mrclassify.table.formats.frame import SMALL_CODES, Frame, FrameFile, to_arrow
from mrclassify.table.formats.matrix import SparseFrame
from mrclassify.table.formats.sparse_lines import FEATURES
from mrclassify.table.infer.settle import settle
from mrclassify.table.kinds import Category, Sparse, Vector
from mrclassify.table.options import NGRAMS, TableOptions
from mrclassify.table.planning import expected_by
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.reader import TableReader
from mrclassify.table.schema import Schema
from mrclassify.wording import quoted

Choice = Literal["all"] | Sequence[str | int] | None

CHOICES = ("categorical", "numeric", "text")  # the parameters that give columns their kinds


@frozen
class Rows:
    block: Block
    complete: bool = False  # no number is missing, for certain


def as_frame(X: Any) -> Frame:
    frame = _as_series(X) or _as_table(X)
    if not all(frame.cells.shape):
        raise UserError(f"X is empty: its shape is {frame.cells.shape}")
    return frame


def _as_series(X: Any) -> Frame | None:
    """Take a plain sequence of strings, or a Series of vectors, as one column."""
    if isinstance(X, list | tuple) and X and isinstance(next((cell for cell in X if _is_filled(cell)), None), str):
        X = np.array(X, object)
    if isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype.kind in "OUT":
        column = to_arrow(X.astype(object, copy=False))
    elif hasattr(X, "iloc") and X.ndim == 1:
        column = to_arrow(X)
    elif isinstance(X, pa.Array | pa.ChunkedArray) or (hasattr(X, "to_arrow") and not hasattr(X, "schema")):  # Polars
        column = X.to_arrow() if hasattr(X, "to_arrow") else X
    else:
        return None
    if pa.types.is_primitive(column.type) and column.type != pa.null():
        return None
    name = getattr(X, "name", None)
    frame = Frame(pa.table([column], [name if isinstance(name, str) else ""]))
    frame.is_series = True
    return frame


def _is_filled(cell: Any) -> bool:
    return not (cell is None or (isinstance(cell, float) and cell != cell))


def _as_table(X: Any) -> Frame:
    if sparse.issparse(X) and X.ndim == 2:
        return SparseFrame(X)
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
    return Frame(cells)


def _has_long_numbers(cells: np.ndarray) -> bool:
    return cells.dtype.kind == "f" and bool((np.abs(cells) >= 2**53).any())


def read(plan: ReadPlan) -> tuple[ReadPlan, Block]:
    while not plan.settled:
        reader = TableReader(plan, 0)
        blocks = list(reader.blocks(None, slice(None)))
        plan = settle(plan, reader.census)
    return plan, blocks[0]


def holds_integers(frame: Frame) -> bool:
    return isinstance(frame.cells, np.ndarray) and frame.cells.dtype.kind in "iu"


def plain_rows(frame: Frame, schema: Schema | None = None) -> Rows | None:
    """The shortcut for an array of numbers, which needs no reading and no copy. Returns None for any other table."""
    numbers = frame.cells
    if schema and isinstance(frame, SparseFrame):
        return _plain_sparse(frame, schema)
    if not (isinstance(numbers, np.ndarray) and numbers.dtype.kind in "iuf"):
        return None
    if schema and holds_integers(frame) and (rows := _plain_codes(frame, schema)):
        return rows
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


def _plain_sparse(frame: SparseFrame, schema: Schema) -> Rows | None:
    """The shortcut for a sparse matrix like the one that the model learnt from."""
    only, *others = schema.attributes
    if others or type(only) is not Sparse or (only.first, only.length) != (0, frame.cells.shape[1]):
        return None
    if (lists := frame.column(0)).unusable.any():
        return None
    return Rows(Block(np.empty((frame.rows, 0)), bags=(only.convert(lists, lists.unusable),)))


def _plain_codes(frame: Frame, schema: Schema) -> Rows | None:
    """The shortcut for an array of small whole numbers, where the model takes every column for categories."""
    spellings = [each.spelling for each in schema.attributes if type(each) is Category]
    if schema.rules.missing or not len(spellings) == frame.width == len(schema.attributes) == len(inputs_of(schema)):
        return None
    if frame.cells.min() < 0 or (last := int(frame.cells.max())) >= SMALL_CODES:
        return None
    values = {spelling: [spelling.respell(str(code)) for code in range(last + 1)] for spelling in set(spellings)}
    columns = map(Text, map(values.__getitem__, spellings), columns_of(frame.cells.astype(np.int8)))
    return Rows(Block(np.empty((frame.rows, 0)), tuple(columns)))


def probe_known(frame: Frame, schema: Schema, owner: str) -> Probe:
    """Find a schema's columns in a frame: by name where both have names, and else by position."""
    frame = _as_in_training(frame, schema, owner)
    labels = [] if frame.labels is None else [schema.target]
    own = expected_by(schema, False).respelt(frame.names) if frame.names else []
    if frame.is_series and len(schema.attributes) == 1:
        own = schema.names
    if not (own and (schema.named or {*schema.names} <= {*own})):
        own = schema.names if schema.named and frame.width == len(schema.attributes) else inputs_of(schema)
        _check_width(frame.width, len(own), owner)
    return FrameFile.of(frame, [*names.distinct([*labels, *own])[len(labels) :], *labels], schema.named)


def _as_in_training(frame: Frame, schema: Schema, owner: str) -> Frame:
    """Let a matrix, sparse or dense, stand for whichever the model learnt from: sparse rows, vectors or columns."""
    cells, only, is_sparse = frame.cells, schema.attributes[0], isinstance(frame, SparseFrame)
    if not (is_sparse or (isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf")):
        return frame
    if len(schema.attributes) > 1 or not isinstance(only, Sparse | Vector):
        if not is_sparse:
            return frame
        _check_width(cells.shape[1], len(inputs_of(schema)), owner)
        return Frame(cells.toarray(), frame.labels)
    # A file declares no width, so the matrices that are loaded from two files may differ in it.
    if not (schema.named and _is_sparse(schema)):
        _check_width(cells.shape[1], only.length, owner)
    if _is_sparse(schema):
        return SparseFrame(sparse.csr_array(cells), frame.labels, only.first)
    values = (cells.toarray() if is_sparse else cells).astype(np.result_type(cells.dtype, np.float32), copy=False)
    column = pa.FixedSizeListArray.from_arrays(from_numpy(values.ravel()), only.length)
    return Frame(pa.table({only.name: column}), frame.labels)


def _check_width(width: int, wanted: int, owner: str) -> None:
    if width != wanted:
        raise UserError(f"X has {width} features, but {owner} is expecting {wanted} features as input")


def header_of(frame: Frame, target: str) -> list[str]:
    """Name the columns of a frame to learn from, and then its labels."""
    if isinstance(frame, SparseFrame):
        return [FEATURES, "label"]
    return names.distinct([*frame.names, target] if frame.names else [""] * (frame.width + 1))


def width_of(schema: Schema) -> int:
    """Count the columns of X."""
    inputs, rows = inputs_of(schema), schema.sparse
    return rows.length if rows and inputs == [rows.name] and _is_sparse(schema) else len(inputs)


def _is_sparse(schema: Schema) -> bool:
    """Whether training had sparse rows, even if they were read as columns."""
    return any("extent" in entry for entry in schema.evidence.values())


def inputs_of(schema: Schema) -> list[str]:
    """List the columns of X, including any that were left out."""
    return [name for name in schema.columns or schema.names if name not in (schema.target, schema.row_weights)]


def options_for(columns: Sequence[str], target: str, *choices: Choice, ngrams: int | None = None) -> TableOptions:
    """Turn the parameters into options. `choices` come in the order of CHOICES; "all" yields to the others' lists."""
    if ngrams not in (None, *NGRAMS):
        raise UserError(f"ngrams must be 1 or 2, not {ngrams!r}")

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
    for parameter, choice in zip_longest(CHOICES, choices):
        if isinstance(choice, str) and choice == "all" and not rest:
            rest, choice = parameter, None
        listing: list[Any] = [] if choice is None else [choice] if isinstance(choice, str | Integral) else list(choice)
        if len(listing) == len(columns) and all(isinstance(item, bool | np.bool_) for item in listing):
            listing = list(compress(columns, listing))
        chosen[parameter] = tuple(named(column, parameter) for column in listing)
    taken = set().union(*chosen.values())
    for one, other in combinations(CHOICES, 2):
        for name in sorted({*chosen[one]} & {*chosen[other]}):
            raise UserError(f"{quoted(name)} is in both {one}= and {other}=; choose one")
    options = TableOptions(target, ngrams=ngrams and int(ngrams), **chosen)
    return replace(options, **{rest: tuple(name for name in columns if name not in taken)}) if rest else options  # type: ignore[arg-type]
