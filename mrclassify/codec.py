"""The one wire format: values as bytes, and keyed records as lines for Hadoop Streaming.

A value is a JSON outline followed by the raw bytes of its arrays. It may name this package's dataclasses,
mappers and reducers, and nothing else, so reading one runs no foreign code.

Counts travel as readable lines, one for each (label, attribute index, category), behind the field that
brings an attribute's counts to one reducer. Numbers add how many bits they dropped, and a sampled value, which
is also counted on another line, says so. The rest is base64:

    00000<TAB>["yes",0,"sunny"]<TAB>2
    00003<TAB>["yes",3,21.5]<TAB>1<TAB>0
    00004<TAB>["yes",4,9990.17]<TAB>1<TAB>46<TAB>"sample"
"""

import base64
import json
import struct
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache, partial
from importlib import import_module
from itertools import groupby, islice
from types import FunctionType
from typing import Any

import numpy as np
import pyarrow as pa

from mrclassify.block import Amounts, Ints, Text
from mrclassify.errors import UserError
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.histogram import Histogram
from mrclassify.summaries.sample import Sample

Record = tuple[str, Any]

ALIGNMENT = 8
LINES_AT_ONCE = 100_000
SAMPLE_MARK = b'\t"sample"'
DAMAGE = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ImportError,
    ArithmeticError,
    RecursionError,
    struct.error,
)

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def dump(value: Any) -> list[Any]:
    """Encode a value as a list of buffers, to be written in order."""
    buffers: list[Any] = []
    outline = _to_json(_outline(value, buffers)).encode()
    sizes = [len(outline), *map(len, buffers)]
    pieces = [struct.pack(f"<{len(sizes) + 1}q", len(sizes), *sizes)]
    for buffer in (outline, *buffers):
        pieces += [buffer, bytes(-len(buffer) % ALIGNMENT)]
    return pieces


def dumps(value: Any) -> bytes:
    return b"".join(dump(value))


def loads(data: bytes) -> Any:
    """Decode a value. Arrays in the result are read-only views of `data`."""
    (count,) = struct.unpack_from("<q", data)
    offset, buffers, whole = 8 * (count + 1), [], memoryview(data)
    for size in struct.unpack_from(f"<{count}q", data, 8):
        buffers.append(whole[offset : offset + size])
        offset += size + -size % ALIGNMENT
    if offset != len(data):
        raise ValueError("the record is cut short")
    return _value(json.loads(str(buffers[0], "ascii")), iter(buffers[1:]))


def _outline(value: Any, buffers: list[Any]) -> Any:
    # A wide table sends millions of small values, so the commonest kinds come first.
    kind: Any = type(value)
    if (names := _field_names(kind)) is not None:
        return ["data", kind.__module__, kind.__name__, [_outline(getattr(value, name), buffers) for name in names]]
    match value:
        case np.ndarray() if value.dtype.kind != "O":
            order: Any = "F" if value.ndim == 2 and value.strides[0] < value.strides[1] else "C"
            buffers.append(value.ravel(order).view(np.uint8).data)
            return ["array", value.dtype.str, value.shape, order]
        case None | int() | float() | str():
            return value
        case list() if set(map(type, value)) <= {str}:
            return ["texts", value]
        case list() | tuple():
            return ["list" if isinstance(value, list) else "tuple", [_outline(item, buffers) for item in value]]
        case dict():
            return ["dict", *([_outline(item, buffers) for item in side] for side in (value, value.values()))]
        case bytes():
            buffers.append(value)
            return ["bytes"]
        case np.ndarray():
            return ["integers", value.shape, [_without_zeros(number) for number in value.flat]]
        case pa.Array():
            buffers.append(memoryview(pa.record_batch([value.cast(pa.string())], ["text"]).serialize()))
            return ["strings"]
        case partial():
            return ["partial", _outline(value.func, buffers), _outline(value.keywords, buffers)]
        case FunctionType():
            return ["function", value.__module__, value.__name__]
        case np.generic():
            return value.item()
    raise TypeError(f"cannot encode a {kind.__name__}")


@cache
def _field_names(kind: type) -> tuple[str, ...] | None:
    return tuple(field.name for field in fields(kind) if field.init) if is_dataclass(kind) else None


@cache
def _dataclass_named(module: str, name: str) -> tuple[type, tuple[str, ...]]:
    kind = getattr(import_module(module), name)
    if not isinstance(kind, type) or (names := _field_names(kind)) is None:
        raise ValueError("the record holds an unknown kind of value")
    return kind, names


def _without_zeros(number: int) -> tuple[int, int]:
    shift = max((number & -number).bit_length() - 1, 0)
    return number >> shift, shift


def _values(outlines: Iterable[Any], buffers: Iterator[memoryview]) -> list[Any]:
    return [_value(item, buffers) if type(item) is list else item for item in outlines]


def _value(outline: Any, buffers: Iterator[memoryview]) -> Any:
    if not isinstance(outline, list):
        return outline
    match outline:
        case ["data", module, name, items] if module.startswith("mrclassify."):
            kind, names = _dataclass_named(module, name)
            return kind(**dict(zip(names, _values(items, buffers), strict=True)))
        case ["array", dtype, shape, order] if dtype[:2] in ("<f", "<i", "<u", "|b", "|i", "|u"):
            return np.frombuffer(_next(buffers), dtype).reshape(shape, order=order)
        case ["texts", texts]:
            return texts
        case ["list", items]:
            return _values(items, buffers)
        case ["tuple", items]:
            return tuple(_values(items, buffers))
        case ["dict", keys, values]:
            return dict(zip(_values(keys, buffers), _values(values, buffers), strict=True))
        case ["bytes"]:
            return bytes(_next(buffers))
        case ["integers", shape, numbers] if all(shift < 1 << 13 for _, shift in numbers):
            return np.array([number << shift for number, shift in numbers], object).reshape(shape)
        case ["strings"]:
            batch = pa.ipc.read_record_batch(pa.py_buffer(_next(buffers)), pa.schema([("text", pa.string())]))
            batch.validate(full=True)
            return batch[0]
        case ["partial", function, keywords]:
            return partial(_value(function, buffers), **_value(keywords, buffers))
        case ["function", module, name] if module.startswith(("mrclassify.mappers.", "mrclassify.reducers.")):
            return getattr(import_module(module), name)
    raise ValueError("the record holds an unknown kind of value")


def _next(buffers: Iterator[memoryview]) -> memoryview:
    for buffer in buffers:
        return buffer
    raise ValueError("the record is cut short")


def to_lines(key: str, value: Any) -> bytes:
    if not (isinstance(value, Counts | Histogram) and key.isdigit()):
        return b"%s\t%s\n" % (key.encode(), base64.b64encode(dumps(value)))

    def lines(labels: Text, names: Iterable[str], places: Ints, counts: Amounts, end: str) -> bytes:
        starts, texts = [f"{key}\t[{json.dumps(label)},{int(key)}," for label in labels.values], list(names)
        cells = zip(labels.codes.tolist(), places.tolist(), counts.tolist(), strict=True)
        return "".join([f"{starts[label]}{texts[place]}]\t{count}{end}\n" for label, place, count in cells]).encode()

    if isinstance(value, Counts):
        return lines(value.labels, map(json.dumps, value.categories.values), value.categories.codes, value.counts, "")
    end = f"\t{value.dropped}"
    text = lines(value.labels, map(repr, value.values.tolist()), value.places, value.counts, end)
    if sample := value.sample:
        end += SAMPLE_MARK.decode()
        text += lines(sample.labels, map(repr, sample.values.tolist()), np.arange(len(sample)), sample.counts, end)
    return text


def from_lines(lines: Iterable[bytes]) -> Iterator[Record]:
    """Parse records, in the order of their lines. A run of counts comes back as a few large summaries."""
    parts = (line.rstrip().partition(b"\t") for line in lines if not line.isspace())
    for (key, readable), group in groupby(parts, lambda part: (part[0], part[2].startswith(b"["))):
        texts = (part[2] for part in group)
        while batch := list(islice(texts, LINES_AT_ONCE if readable else 1)):
            try:
                name = key.decode()
                value = _parse_counts(batch) if readable else loads(base64.b64decode(batch[0], validate=True))
            except (*DAMAGE, OSError, EOFError, pa.ArrowException) as error:
                raise UserError(f"the lines with key {key[:40]!r} are not a mapper's whole output") from error
            yield name, value


def _parse_counts(texts: list[bytes]) -> Counts | Histogram:
    sampled = [text.removesuffix(SAMPLE_MARK) for text in texts if text.endswith(SAMPLE_MARK)]
    counted = [text for text in texts if not text.endswith(SAMPLE_MARK)]
    cells = json.loads(b"[[" + b"],[".join(counted + sampled).replace(b"\t", b",") + b"]]")
    keys, numbers, *extra = zip(*cells, strict=True)
    names, _, categories = zip(*keys, strict=True)
    labels, counts = _text(names), np.array(numbers)
    if counts.dtype.kind not in "if" or not np.isfinite(counts).all():
        raise ValueError("a count is not a number")
    if not extra:
        return Counts(labels, _text(categories), counts)
    if not all(type(bits) is int and 0 <= bits < 64 for bits in set(extra[0])):
        raise ValueError("no float can drop so many bits")
    values, dropped, end = np.array(categories, np.float64), np.array(extra[0]), len(counted)
    # A mapper that dropped no bits sent no sample, as its counts are of whole values.
    whole = np.flatnonzero((dropped == 0) | (np.arange(len(values)) >= end))
    sample = Sample(labels.take(whole), values[whole], counts[whole]) if dropped.any() else None
    distinct, places = np.unique(values[:end], return_inverse=True)
    return Histogram(labels.take(slice(end)), distinct, places, counts[:end], int(dropped.max()), sample)


def _text(cells: tuple[str, ...]) -> Text:
    return Text.of(list(map(str.__str__, cells)))  # refuses whatever is not text
