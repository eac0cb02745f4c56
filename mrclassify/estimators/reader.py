"""From a frame to a block, by a schema that is judged as it would be for the same table in a file."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from mrclassify import limits
from mrclassify.block import Block
from mrclassify.errors import UserError
from mrclassify.estimators.column import Column, missing_numbers
from mrclassify.estimators.frame import Choice, Frame
from mrclassify.table import forms, names
from mrclassify.table.census import Census
from mrclassify.table.evidence import Evidence
from mrclassify.table.infer.settle import revised
from mrclassify.table.options import TableOptions
from mrclassify.table.read_plan import InputFile, Layout, ReadPlan
from mrclassify.table.schema import Attribute, Schema
from mrclassify.wording import listed, quoted


@dataclass(frozen=True)
class Rows:
    block: Block
    complete: bool  # whether no number is missing


class Reader:
    """Reads one frame. `schema` gives the missing tokens and the date format."""

    def __init__(self, frame: Frame, schema: Schema | None = None) -> None:
        self.frame, self._schema = frame, schema or Schema("", ())
        self._columns: dict[int, Column] = {}

    def _column(self, place: int) -> Column:
        if place not in self._columns:
            self._columns[place] = Column(self.frame.column(place), self._schema)
        return self._columns[place]

    def new_schema(self, target: object, categorical: Choice, numeric: Choice) -> Schema:
        frame = self.frame
        header = [*frame.names, target if isinstance(target, str) else "class"] if frame.names else None
        *columns, target = names.distinct(header or [""] * (frame.width + 1))
        blank = Schema(target, (), (*columns, target), named=bool(header))
        if not header and categorical is None and numeric is None and frame.filled_numbers.all():
            return replace(blank, attributes=tuple(Attribute(name, "numeric") for name in columns))
        schema = self.judged(blank, dict(zip(columns, range(frame.width), strict=True)), categorical, numeric)
        for name in sorted({*columns} - {*schema.names, *schema.empty}):
            warnings.warn(
                f"{quoted(name)} seems to name the rows, so it is left out; drop it, or name it in numeric= or "
                "categorical= to keep it",
                stacklevel=4,
            )
        return schema

    def judged(self, schema: Schema, places: Mapping[str, int], categorical: Choice, numeric: Choice) -> Schema:
        """`schema` with these columns, which lie at these places in the frame, as its attributes."""
        columns = (*places, schema.target)
        evidence = Evidence.none(len(columns))
        for column, place in enumerate(places.values()):
            found = {forms.WHOLE: (1, [])} if self.frame.filled_numbers[place] else self._column(place).forms()
            for form, (count, cells) in found.items():
                evidence.counts[column, form], evidence.examples[column, form] = count, dict.fromkeys(cells, 0)
        asked = _chosen(schema, categorical, numeric)
        among = {kind: tuple(name for name in chosen if name in places) for kind, chosen in asked.items()}
        hints = TableOptions(schema.target, categorical=among["categorical"], numeric=among["numeric"])
        # The judge of kinds takes a plan, so the frame poses as a table's only file.
        file = InputFile("X", "X", 0, "text", False, (), Layout(len(columns)), (), hints.encoding)
        table = ReadPlan(
            replace(schema, attributes=()),
            (file,),
            (),
            columns,
            hints,
            "training",
            evidence=Evidence.none(len(columns)),
        )
        return revised(table, Census(evidence=evidence)).schema

    def places(self, schema: Schema, owner: str) -> dict[str, int]:
        """Where the schema's columns lie in the frame: by name where both have names, and else by position."""
        frame, inputs = self.frame, inputs_of(schema)
        if frame.names:
            found = names.places(inputs, names.distinct(frame.names))
            absent = [name for name in schema.names if name not in found]
            if not absent:
                return found
            if schema.named:
                raise UserError(f"X lacks {listed(absent)}, which {owner} was trained on; it has {listed(frame.names)}")
        order = schema.names if schema.named and frame.width == len(schema.attributes) else inputs
        if frame.width != len(order):
            raise UserError(f"X has {frame.width} features, but {owner} is expecting {len(order)} features as input")
        return dict(zip(order, range(frame.width), strict=True))

    def rows(self, schema: Schema, owner: str, known: Mapping[str, Collection[str]]) -> Rows:
        """`known` are the categories that a model has for each attribute."""
        places, every = self.places(schema, owner), schema.names
        numeric = [schema.attributes[place] for place in schema.numeric]
        numbers = self._numbers(numeric, [places[attribute.name] for attribute in numeric])
        if schema.missing:
            numbers = np.where(np.isin(numbers, missing_numbers(schema)), np.nan, numbers)
        categories = tuple(
            self._column(places[name]).text(schema.na_is_missing, known.get(name, ()))
            for name in map(every.__getitem__, schema.categorical)
        )
        return Rows(Block(numbers, categories), _check_numbers(numbers, numeric))

    def _numbers(self, attributes: Sequence[Attribute], places: list[int]) -> NDArray[np.number]:
        if places and self.frame.plain[places].all() and all(attribute.kind == "numeric" for attribute in attributes):
            return _narrowed(self.frame.numbers(places))
        numbers = np.empty((len(places), self.frame.rows))
        for cells, attribute, place in zip(numbers, attributes, places, strict=True):
            cells[:] = self._column(place).numbers(attribute)
        return numbers.T


def inputs_of(schema: Schema) -> list[str]:
    """The columns of X, including any that were left out."""
    return [name for name in schema.columns or schema.names if name != schema.target]


def _chosen(schema: Schema, categorical: Choice, numeric: Choice) -> dict[str, list[str]]:
    """The names given to each parameter. "all" yields to the other's list."""
    columns = inputs_of(schema)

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

    chosen: dict[str, list[str]] = {}
    rest = None
    for parameter, choice in (("categorical", categorical), ("numeric", numeric)):
        if isinstance(choice, str) and choice == "all" and not rest:
            rest, choice = parameter, None
        listing: Sequence[object] = (
            [] if choice is None else [choice] if isinstance(choice, str | Integral) else list(choice)
        )
        if len(listing) == len(columns) and all(isinstance(item, bool | np.bool_) for item in listing):
            listing = list(compress(columns, listing))
        chosen[parameter] = [named(column, parameter) for column in listing]
    for name in sorted({*chosen["categorical"]} & {*chosen["numeric"]}):
        raise UserError(f"{quoted(name)} is in both categorical= and numeric=; choose one")
    if rest:
        taken = {*chosen["categorical"], *chosen["numeric"]}
        chosen[rest] = [name for name in columns if name not in taken]
    return chosen


def _narrowed(numbers: np.ndarray) -> NDArray[np.number]:
    """In a type that a block may hold, which most arrays have already."""
    if numbers.dtype in (np.float64, np.float32) or (
        numbers.dtype.kind in "iu" and numbers.itemsize <= 4 and numbers.dtype.isnative
    ):
        return numbers
    if numbers.dtype.kind in "iu":
        low, high = numbers.min(), numbers.max()
        for dtype in (np.uint8, np.int16, np.int32):
            if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
                return numbers.astype(dtype)
    return numbers.astype(np.float64)


def _check_numbers(numbers: NDArray[np.number], attributes: Sequence[Attribute]) -> bool:
    """Refuse numbers that are too large, and say whether none is missing."""
    if numbers.dtype.kind != "f":
        return True
    cells = numbers.ravel("K")
    with np.errstate(all="ignore"):
        squares = float(cells @ cells)  # the quickest single pass that shows gaps and giants alike
    if not squares <= limits.MAGNITUDE**2:
        for extreme in (float(np.fmax.reduce(cells)), float(np.fmin.reduce(cells))):
            if abs(extreme) > limits.MAGNITUDE:
                name = attributes[(numbers == extreme).any(axis=0).argmax()].name
                raise UserError(
                    f"{quoted(name)} holds {extreme:g}, but numbers must lie within {limits.MAGNITUDE:g} of zero; "
                    "mend the cell, or make it NaN"
                )
    return squares == squares
