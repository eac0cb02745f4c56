"""A trained Naive Bayes model as one JSON file of raw counts. docs/model-format.md describes it."""

import base64
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, BinaryIO, Self

import numpy as np

from mrclassify.bayes.model import Model
from mrclassify.bayes.tables import Bins, Categories, Conditional, Summary, table_of
from mrclassify.bayes.tally import NUMERIC_MODELS, Tally, check_categories
from mrclassify.block import Ints, Text, numbered
from mrclassify.errors import UserError
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.histogram import Histogram
from mrclassify.summaries.moments import POINT, ClassMoments, Moments
from mrclassify.table.schema import Schema

FORMAT = "mrclassify naive bayes"
VERSION = 1
SPARSE = 8  # a label with cells for fewer than one category in so many lists only those
PACKED = ("values", "labels", "places", "counts")
DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


@dataclass(frozen=True)
class Trained:
    """A model, with how its table was read and the tally that an update adds to."""

    schema: Schema
    numeric_model: str
    tally: Tally
    model: Model

    @classmethod
    def of(cls, schema: Schema, numeric_model: str, tallies: Sequence[Tally], alpha: float) -> Self:
        tally, names = Tally.merge(tallies), schema.names
        for name, summary in zip(names, tally.attributes, strict=True):
            check_categories(name, summary)
        return cls(schema, numeric_model, tally, Model.of(names, tally, alpha))

    def smoothed(self, alpha: float) -> Self:
        return replace(self, model=replace(self.model, alpha=alpha))


def save(trained: Trained, file: BinaryIO) -> None:
    model = trained.model
    sizes = dict(zip(model.labels, model.classes.counts.tolist(), strict=True))
    head = {
        "format": FORMAT,
        "version": VERSION,
        "alpha": float(model.alpha),
        "numeric_model": trained.numeric_model,
        "schema": trained.schema.to_json(),
        "classes": sizes,
    }
    file.write(f'{_spread(head, "").removesuffix("}").rstrip()},\n "attributes": ['.encode())
    for place, parts in enumerate(zip(model.names, trained.tally.attributes, model.tables, strict=True)):
        file.write(f"{',' if place else ''}\n  {_spread(_attribute(*parts, sizes), '  ')}".encode())
    file.write(b"\n ]\n}\n")


def _spread(value: Any, indent: str, levels: int = 2) -> str:
    """JSON with a line for each entry of the outer objects, and lists kept on one line."""
    if not (isinstance(value, dict) and value and levels):
        return json.dumps(value, ensure_ascii=False)
    inner = indent + " "
    lines = (f"{inner}{_spread(key, '')}: {_spread(item, inner, levels - 1)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def _attribute(name: str, summary: Summary, table: Conditional, sizes: dict[str, int]) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": name}
    if isinstance(summary, ClassMoments):
        moments = summary.moments
        filled = dict(zip(summary.labels, moments.counts.tolist(), strict=True))
        entry["moments"] = {
            label: {"count": count, "sum": _fraction(total, POINT), "squares": _fraction(squares, 2 * POINT)}
            for (label, count), total, squares in zip(filled.items(), moments.sums, moments.squares, strict=True)
        }
    else:
        assert isinstance(table, Categories)
        cells = table.counts
        if isinstance(table, Bins):
            entry["cuts"] = table.cuts.tolist()
        else:
            entry["categories"] = table.names
        entry["counts"] = dict(_rows(cells))
        totals = np.bincount(cells.labels.codes, cells.counts).astype(np.int64)
        filled = dict(zip(cells.labels.values, totals.tolist(), strict=True))
    missing = ((label, size - filled.get(label, 0)) for label, size in sizes.items())
    entry["missing"] = {label: count for label, count in missing if count}
    if isinstance(summary, Histogram):
        arrays = summary.values, summary.labels.codes, summary.places, summary.counts
        entry["histogram"] = {"dropped_bits": summary.dropped, **dict(zip(PACKED, map(_packed, arrays), strict=True))}
    return entry


def _packed(array: np.ndarray) -> str:
    """A wide table's histograms hold millions of numbers, which as JSON would take longer than training does."""
    kind = array.dtype.newbyteorder("<")
    return f"{kind.name} {base64.b64encode(array.astype(kind).tobytes()).decode()}"


def _rows(cells: Counts) -> Iterator[tuple[str, Any]]:
    labels, places, counts, width = cells.labels, cells.categories.codes, cells.counts, len(cells.categories.values)
    edges = np.searchsorted(labels.codes, np.arange(len(labels.values) + 1)).tolist()
    for label, (start, stop) in zip(labels.values, pairwise(edges), strict=True):
        if (stop - start) * SPARSE < width:
            yield label, {"at": places[start:stop].tolist(), "counts": counts[start:stop].tolist()}
        else:
            row = np.zeros(width, np.int64)
            row[places[start:stop]] = counts[start:stop]
            yield label, row.tolist()


def _fraction(units: int, point: int) -> str:
    return str(Fraction(units, 1 << point))


def load(file: BinaryIO, name: str) -> Trained:
    start = file.read(256)  # a large table, given by mistake, is refused unread
    if FORMAT.encode() not in start:
        raise UserError(f"{name} is not a mrclassify model; make one with nb-train")
    try:
        data = json.loads(start + file.read())
        version = data["version"]
        if version <= VERSION:
            return _trained(data)
    except DAMAGE as error:
        raise UserError(f"{name} is damaged or cut short ({error}); train the model again") from error
    raise UserError(f"{name} has format version {version}, newer than this mrclassify reads; upgrade mrclassify")


def _trained(data: dict[str, Any]) -> Trained:
    schema, alpha, numeric_model = Schema.from_json(data["schema"]), float(data["alpha"]), data["numeric_model"]
    _check(data["version"] == VERSION and numeric_model in NUMERIC_MODELS and 0 <= alpha < math.inf, "its settings")
    labels = sorted(data["classes"])
    sizes = _whole([data["classes"][label] for label in labels])
    _check(bool(labels) and sizes.min() > 0, "its classes")
    classes = Counts(Text(labels, np.arange(len(labels))), Text([""], np.zeros(len(labels), np.int64)), sizes)

    summaries, tables, numbers = [], [], numbered(labels)
    for attribute, entry in zip(schema.attributes, data["attributes"], strict=True):
        summary: Summary
        if attribute.kind == "categorical":
            summary = _counts(entry)
        else:
            summary = _moments(entry) if numeric_model == "gaussian" else _histogram(entry)
        if isinstance(summary, ClassMoments):
            cells = summary.over(labels).counts
        else:
            cells = np.bincount(summary.labels.recode(numbers), summary.counts, len(labels))
        missing = _whole([entry["missing"].get(label, 0) for label in labels])
        agree = entry["name"] == attribute.name and np.array_equal(cells + missing, sizes)
        _check(agree, f'the counts of "{attribute.name}"')
        summaries.append(summary)
        tables.append(_bins(entry, summary) if isinstance(summary, Histogram) else table_of(summary))
    names = tuple(schema.names)
    return Trained(schema, numeric_model, Tally(classes, tuple(summaries)), Model(names, classes, tuple(tables), alpha))


def _counts(entry: dict[str, Any]) -> Counts:
    names = list(map(str.__str__, entry["categories"]))
    _check(names == sorted(set(names)), "its categories")
    labels, places, counts = _cells(entry["counts"], len(names))
    return Counts(labels, Text(names, places), counts)


def _histogram(entry: dict[str, Any]) -> Histogram:
    dropped, labels = entry["histogram"]["dropped_bits"], sorted(entry["counts"])
    values, *cells = (_unpacked(entry["histogram"][name]) for name in PACKED)
    codes, places, counts = map(_whole, cells)
    _check(type(dropped) is int and 0 <= dropped < 64, "its dropped bits")
    _check(len(codes) == len(places) == len(counts) and (codes < len(labels)).all(), "its histograms")
    return Histogram(Text(labels, codes), _rising(values), places, counts, dropped)


def _unpacked(text: str) -> np.ndarray:
    kind, _, data = text.partition(" ")
    _check(kind in ("float64", "int8", "int16", "int32", "int64"), "its histograms")
    return np.frombuffer(base64.b64decode(data), np.dtype(kind).newbyteorder("<"))


def _bins(entry: dict[str, Any], histogram: Histogram) -> Bins:
    bins = Bins.of(histogram, _rising(entry["cuts"]))
    _check(dict(_rows(bins.counts)) == entry["counts"], f'the counts of "{entry["name"]}"')
    return bins


def _cells(rows: dict[str, Any], width: int) -> tuple[Text, Ints, Ints]:
    labels, places, counts = sorted(rows), [_whole([])], [_whole([])]
    for row in map(rows.get, labels):
        if isinstance(row, dict):
            at, found = _whole(row["at"]), _whole(row["counts"])
            _check(len(at) == len(found) > 0 and (np.diff(at) > 0).all() and found.all(), "its counts")
        else:
            found = _whole(row).reshape(width)
            at = np.flatnonzero(found)
            found = found[at]
        places.append(at)
        counts.append(found)
    lengths, every = list(map(len, places[1:])), np.concatenate(places)
    _check(all(lengths) and (every < width).all() and np.bincount(every, minlength=width).all(), "its counts")
    return Text(labels, np.repeat(np.arange(len(labels)), lengths)), every, np.concatenate(counts)


def _moments(entry: dict[str, Any]) -> ClassMoments:
    labels = sorted(entry["moments"])
    rows = [entry["moments"][label] for label in labels]
    sums = np.array([_units(row["sum"], POINT) for row in rows], object)
    squares = np.array([_units(row["squares"], 2 * POINT) for row in rows], object)
    moments = Moments(_whole([row["count"] for row in rows]), sums, squares)
    _check(moments.counts.all() and np.isfinite([moments.means, moments.deviations]).all(), "its moments")
    return ClassMoments(labels, moments)


def _units(fraction: str, point: int) -> int:
    numerator, _, denominator = fraction.partition("/")
    units, rest = divmod(int(numerator) << point, int(denominator or 1))
    _check(not rest, "its sums")
    return units


def _whole(numbers: Any) -> Ints:
    array = np.asarray(numbers, None if len(numbers) else np.int64)
    _check(array.ndim == 1 and array.dtype.kind == "i" and (array >= 0).all(), "its counts")
    return array


def _rising(numbers: Any) -> np.ndarray:
    array = np.array(numbers, np.float64)
    _check(array.ndim == 1 and np.isfinite(array).all() and (array[1:] > array[:-1]).all(), "its values")
    return array


def _check(sound: Any, what: str) -> None:
    if not sound:
        raise ValueError(f"{what} make no sense")
