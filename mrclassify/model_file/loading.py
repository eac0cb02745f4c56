"""Reading a model file, and refusing one that is damaged, foreign or newer."""

import base64
import json
import math
from typing import Any, BinaryIO

import numpy as np

from mrclassify.bayes.model import Model
from mrclassify.bayes.tables import Bins, Summary, table_of
from mrclassify.bayes.tally import NUMERIC_MODELS, Tally
from mrclassify.block import Ints, Text, numbered
from mrclassify.errors import UserError
from mrclassify.model_file.saving import FORMAT, PACKED, VERSION, rows_of
from mrclassify.model_file.trained import Trained
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.histogram import Histogram
from mrclassify.summaries.moments import POINT, ClassMoments, Moments
from mrclassify.table.schema import Schema

DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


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
    labels = _texts(sorted(data["classes"]))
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
    names = _texts(entry["categories"])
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
    _check(dict(rows_of(bins.counts)) == entry["counts"], f'the counts of "{entry["name"]}"')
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


def _texts(texts: list[str]) -> list[str]:
    "".join(texts).encode()  # refuses whatever is not text, half of a surrogate pair included
    return texts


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
