"""Writing a model file."""

import base64
import json
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np

from mrclassify.bayes.tables import Bins, Categories, Conditional, Summary
from mrclassify.model_file.trained import Trained
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.histogram import Histogram
from mrclassify.summaries.moments import POINT, ClassMoments

FORMAT = "mrclassify naive bayes"
VERSION = 1
SPARSE = 8  # a label with cells for fewer than one category in so many lists only those
PACKED = ("values", "labels", "places", "counts")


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
        entry["counts"] = dict(rows_of(cells))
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


def rows_of(cells: Counts) -> Iterator[tuple[str, Any]]:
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
