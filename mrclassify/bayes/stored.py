"""Each kind of summary as JSON and back. docs/model-format.md describes the keys.

A `_from_json` function reads every version of the format, and raises one of DAMAGE on an entry that makes no sense.
"""

import base64
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from mrclassify.bayes.tables import Bins, bin_names
from mrclassify.block import Amounts, Floats, Ints, Text
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.histogram import Histogram
from mrclassify.summaries.moments import POINT, ClassMoments, Moments
from mrclassify.summaries.sample import Sample

Entry = dict[str, Any]

DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
SPARSE = 8  # a label that has fewer than one category in so many lists only those


class Packed(str):
    """An array in base64, or a list of words. It is long and needs no escaping, so a writer can copy it as it is."""


def counts_to_json(counts: Counts) -> Entry:
    return {"categories": counts.categories.values, "counts": _rows_to_json(counts)}


def counts_from_json(entry: Entry) -> Counts:
    names = texts(entry["categories"])
    check(names == sorted(set(names)), "its categories")
    return _rows_from_json(entry["counts"], names)


def bins_to_json(histogram: Histogram, bins: Bins) -> Entry:
    bits = histogram.values.view(np.int64) >> histogram.dropped
    stored = {
        "dropped_bits": histogram.dropped,
        "kept_bits": pack(bits.astype(np.int32) if histogram.dropped >= 32 else bits),
        "entries": np.bincount(histogram.labels.codes).tolist(),
        "places": pack(histogram.places),
        "counts": pack(histogram.counts),
    }
    entry = {"cuts": bins.cuts.tolist(), "counts": _rows_to_json(bins.counts), "histogram": stored}
    if bins.dropped:
        entry["drop_bits_to_score"] = True
    if (sample := histogram.sample) is not None:
        entries = np.bincount(sample.labels.codes).tolist()
        entry["sample"] = {"entries": entries, "values": pack(sample.values), "counts": pack(sample.counts)}
    return entry


def bins_from_json(entry: Entry) -> tuple[Histogram, Bins]:
    stored, labels, cuts = entry["histogram"], sorted(entry["counts"]), _rising(entry["cuts"])
    dropped, format_1 = stored["dropped_bits"], "values" in stored
    check(type(dropped) is int and 0 <= dropped < 64, "its dropped bits")
    if format_1:
        values, owners = unpack(stored["values"]), Text(labels, integers(unpack(stored["labels"])))
    else:
        values = (unpack(stored["kept_bits"]).astype(np.int64) << dropped).view(np.float64)
        owners = _owners(labels, stored["entries"])
    places, counts = integers(unpack(stored["places"])), amounts(unpack(stored["counts"]))
    check(len(owners.codes) == len(places) == len(counts) and (places < len(values)).all(), "its histograms")
    sample = _sample_from_json(entry["sample"], labels) if "sample" in entry else None
    histogram = Histogram(owners, _rising(values), places, counts, dropped, sample)

    rows = _rows_from_json(entry["counts"], bin_names(cuts) if labels else [])
    if format_1:  # which has no checksum
        binned = Text(rows.categories.values, np.searchsorted(cuts, values).take(places))
        check(_rows_to_json(Counts.of(owners, binned, counts)) == entry["counts"], f'the counts of "{entry["name"]}"')
    return histogram, Bins(rows, cuts, dropped if format_1 or entry.get("drop_bits_to_score") else 0)


def moments_to_json(summary: ClassMoments) -> Entry:
    moments = summary.moments
    rows = zip(summary.labels, moments.counts.tolist(), moments.sums, moments.squares, strict=True)
    return {
        "moments": {
            label: {"count": count, "sum": _fraction(total, POINT), "squares": _fraction(squares, 2 * POINT)}
            for label, count, total, squares in rows
        }
    }


def moments_from_json(entry: Entry) -> ClassMoments:
    labels = sorted(entry["moments"])
    rows = [entry["moments"][label] for label in labels]
    sums = np.array([_units(row["sum"], POINT) for row in rows], object)
    squares = np.array([_units(row["squares"], 2 * POINT) for row in rows], object)
    moments = Moments(amounts([row["count"] for row in rows]), sums, squares)
    check(moments.counts.all() and np.isfinite([moments.means, moments.deviations]).all(), "its moments")
    return ClassMoments(labels, moments)


def _rows_to_json(cells: Counts) -> Entry:
    labels, places, counts, width = cells.labels, cells.categories.codes, cells.counts, len(cells.categories.values)
    edges = np.searchsorted(labels.codes, np.arange(len(labels.values) + 1)).tolist()
    rows: Entry = {}
    for label, (start, stop) in zip(labels.values, pairwise(edges), strict=True):
        if (stop - start) * SPARSE < width:
            rows[label] = {"at": places[start:stop].tolist(), "counts": counts[start:stop].tolist()}
        else:
            row = np.zeros(width, np.result_type(np.int64, counts))
            row[places[start:stop]] = counts[start:stop]
            rows[label] = row.tolist()
    return rows


def _rows_from_json(rows: Entry, names: list[str]) -> Counts:
    labels, width, places, counts = sorted(rows), len(names), [integers([])], [integers([])]
    for row in map(rows.__getitem__, labels):
        if isinstance(row, dict):
            at, found = integers(row["at"]), amounts(row["counts"])
            check(len(at) == len(found) > 0 and (np.diff(at) > 0).all() and found.all(), "its counts")
        else:
            found = amounts(row).reshape(width)
            at = np.flatnonzero(found)
            found = found[at]
        places.append(at)
        counts.append(found)
    lengths, every = list(map(len, places[1:])), np.concatenate(places)
    check(all(lengths) and (every < width).all() and np.bincount(every, minlength=width).all(), "its counts")
    return Counts(Text(labels, np.repeat(np.arange(len(labels)), lengths)), Text(names, every), np.concatenate(counts))


def _sample_from_json(stored: Entry, labels: list[str]) -> Sample:
    owners, values, counts = _owners(labels, stored["entries"]), unpack(stored["values"]), unpack(stored["counts"])
    check(len(owners.codes) == len(values) == len(counts) and np.isfinite(values).all(), "its samples")
    return Sample(owners, values, amounts(counts))


def _owners(labels: list[str], entries: list[int]) -> Text:
    """Each entry's label, given how many entries each label has."""
    return Text(labels, np.repeat(Text.of(labels).narrowed().codes, integers(entries)))


def pack(array: np.ndarray) -> Packed:
    """Encode in base64. A wide table has millions of these numbers, and JSON would take longer than training."""
    kind = array.dtype.newbyteorder("<")
    return Packed(f"{kind.name} {base64.b64encode(array.astype(kind).tobytes()).decode()}")


def unpack(text: str) -> np.ndarray:
    kind, _, data = text.partition(" ")
    check(kind in ("float64", "int8", "int16", "int32", "int64"), "its arrays")
    return np.frombuffer(base64.b64decode(data), np.dtype(kind).newbyteorder("<"))


def _fraction(units: int, point: int) -> str:
    return str(Fraction(units, 1 << point))


def _units(fraction: str, point: int) -> int:
    numerator, _, denominator = fraction.partition("/")
    units, rest = divmod(int(numerator) << point, int(denominator or 1))
    check(not rest, "its sums")
    return units


def _rising(numbers: Any) -> Floats:
    array = np.array(numbers, np.float64)
    check(array.ndim == 1 and np.isfinite(array).all() and (array[1:] > array[:-1]).all(), "its values")
    return array


def texts(values: list[str]) -> list[str]:
    """Check that these are all strings, with no half of a surrogate pair."""
    "".join(values).encode()
    return values


def integers(numbers: Any) -> Ints:
    """Check that these are whole numbers, none of them negative."""
    array = np.asarray(numbers, None if len(numbers) else np.int64)
    check(array.ndim == 1 and array.dtype.kind == "i" and (array >= 0).all(), "its counts")
    return array


def amounts(numbers: Any) -> Amounts:
    """Check that these are counts, or sums of weights."""
    array = np.asarray(numbers, None if len(numbers) else np.int64)
    check(array.ndim == 1 and array.dtype.kind in "if" and ((array >= 0) & (array <= 2**53)).all(), "its counts")
    return array


def check(valid: Any, what: str) -> None:
    if not valid:
        raise ValueError(f"{what} make no sense")
