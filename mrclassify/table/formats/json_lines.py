"""JSON Lines: an object on each line. A key that a row leaves out is a missing cell."""

import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import KW_ONLY, replace
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow import json as arrow_json

from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.storage.source import decompressed
from mrclassify.table import names
from mrclassify.table.arrays import from_numpy, strings, to_numpy
from mrclassify.table.census import BAD_ROWS_SHOWN, Position
from mrclassify.table.formats.base import Batches, InputFile, Probe, Request
from mrclassify.table.formats.batch import Batch, Need, UnreadableColumn, as_text
from mrclassify.table.formats.expected import Expected
from mrclassify.table.formats.head import Peek
from mrclassify.table.formats.lines import runs
from mrclassify.table.lists import Lists, is_list_of_numbers
from mrclassify.wording import quoted

RUN_BYTES = 4 << 20
TOP_LINES = 5  # the first, or any two of so many, show the format

_KEY = r' *\{ *"(?:[^"\\]|\\.)*" *:'
# Text cut in the middle of an emoji leaves half of a surrogate pair. The group matches escapes that are whole.
_ESCAPES = re.compile(r"(\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\u[dD][89a-fA-F][0-9a-fA-F]{2}")


class _Numeral(str):
    """A JSON number as text, so that an integer keeps all its digits. JSON has one type of number, so 2.0 is 2."""

    @classmethod
    def of_float(cls, text: str) -> Self:
        return cls(repr(float(text)).removesuffix(".0"))


_decode = json.JSONDecoder(parse_int=_Numeral, parse_float=_Numeral.of_float, parse_constant=_Numeral.of_float).decode


@frozen
class JsonLinesFile(InputFile):
    omits_columns = True

    _: KW_ONLY
    keys: tuple[str, ...] = ()  # `columns`, as the file spells them
    text_keys: tuple[str, ...] = ()  # those seen to hold strings, which Arrow must not take for dates
    encoding: str = "utf-8"

    @classmethod
    def probe(cls, peek: Peek, expected: Expected | None) -> Probe | None:
        top = peek.head.text.lstrip().split("\n", TOP_LINES)[:TOP_LINES]
        if not (re.match(_KEY, top[0]) or sum(bool(re.fullmatch(_KEY + r".*\}\s*", line)) for line in top) > 1):
            return None
        if not peek.head.splittable:
            raise UserError(f"{peek.source.name} is JSON Lines in UTF-16 or with CR line ends; save it as UTF-8")
        sample = peek.head.text.encode()
        file = cls(**peek.identity, columns=(), encoding=peek.options.encoding)._with_keys([sample])
        wanted = expected.required if expected else peek.options.named_columns
        if not peek.head.whole and len(names.places(wanted, file.columns)) < len(set(wanted)):
            file = file.examined(peek.source.open, None)
        if expected:
            file = replace(file, columns=tuple(expected.respelt(file.keys)))
        return Probe(file, True, lambda file, request: _in_utf8(file).batches(io.BytesIO(sample), 0, request))

    def examined(self, open_raw: Callable[[], BinaryIO], copy: Path | None) -> Self:
        with open_raw() as raw, closing(decompressed(raw, self.uri)) as stream:
            return replace(self._with_keys(runs(stream, lambda: RUN_BYTES, self.name, self.encoding)), doubted=False)

    def _with_keys(self, texts: Iterable[bytes]) -> Self:
        orders: set[tuple[str, ...]] = set()
        text_keys: set[str] = set()
        for line in (line for text in texts for line in text.splitlines()):
            if (row := _row(line)) and tuple(row) not in orders:
                orders.add(tuple(row))
                text_keys.update(key for key, value in row.items() if type(value) is str)
        keys, known = names.merged_order(orders), dict(zip(self.keys, self.columns, strict=True))
        columns = names.distinct([known.get(key, key) for key in keys])
        return replace(self, keys=(*keys,), columns=(*columns,), text_keys=(*sorted(text_keys),))

    def batches(self, handle: BinaryIO, part: int, request: Request) -> Batches:
        for turn, data in enumerate(runs(handle, request.block_bytes, self.name, self.encoding)):
            if batch := self._by_arrow(data, request) or self._by_python(data, (part, turn), request):
                yield (part, turn), replace(batch, literal=True)

    def _by_arrow(self, data: bytes, request: Request) -> Batch | None:
        """None if Arrow cannot take every row and cell exactly."""
        read = arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        parse = arrow_json.ParseOptions(pa.schema(dict.fromkeys(self.text_keys, pa.string())))
        # Arrow would let a row span lines, or two share one, and then splits would change the rows.
        characters = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(characters == ord("\n"))
        if (characters[ends - 1] != ord("}")).any() or (characters[(ends + 1) % len(data)] != ord("{")).any():
            return None
        with suppress(pa.ArrowException, UnicodeError):
            table = arrow_json.read_json(pa.BufferReader(data), read, parse)
            found = {name: table[name].chunk(0) for name in table.column_names}
            arrays = [found.get(self.keys[self.places[column]], pa.nulls(len(table))) for column in request.needs]
            exact = map(_is_exact, arrays, request.needs.values())
            if len(table) == len(ends) and found.keys() <= set(self.keys) and all(exact):
                return Batch.typed(list(map(_as_decoded, arrays, request.needs.values())), request.needs)
        return None

    def _by_python(self, data: bytes, position: Position, request: Request) -> Batch | None:
        lines = [(line, _row(line)) for line in data.splitlines() if line.strip()]
        rows, bad = [row for _, row in lines if row is not None], [line for line, row in lines if row is None]
        if not set().union(*rows) <= set(self.keys):
            request.doubt()
            return None
        faults = [f"the line {quoted(line.decode(), 200)} is not one JSON object" for line in bad[:BAD_ROWS_SHOWN]]
        request.bad_rows(position, len(bad), faults)
        arrays = [self._column(rows, column, need, request.nulls) for column, need in request.needs.items()]
        return Batch.typed(arrays, request.needs) if rows else None

    def _column(self, rows: list[dict[str, Any]], column: int, need: Need, nulls: Sequence[str]) -> pa.Array | Lists:
        key = self.keys[self.places[column]]
        cells = [row.get(key) for row in rows]
        types = set(map(type, cells)) - {type(None)}
        if dict in types or (list in types and not all(_is_vector(cell) for cell in cells if type(cell) is list)):
            raise UnreadableColumn(column)
        if list in types:
            texts = strings([_written(cell) for cell in cells])
            return Lists.parse(texts, to_numpy(pc.is_in(texts, strings(nulls))))
        if types == {_Numeral} and need not in (Need.ID, Need.TEXT, Need.LISTS):
            return from_numpy(np.array([float(cell or "nan") for cell in cells]))
        spellings = {None: "", True: "true", False: "false"}
        return strings([cell if isinstance(cell, str) else spellings[cell] for cell in cells])

    def facts(self) -> dict[str, Any]:
        return {"format": "json lines", "layout": "JSON Lines"}


def _is_vector(items: list[Any]) -> bool:
    """A string among numbers, such as "N/A", makes one bad row. A list of only strings is something else."""
    types = set(map(type, items)) - {type(None)}
    return types <= {_Numeral, str} and types != {str}


def _written(cell: Any) -> str:
    if type(cell) is list:
        return f"[{','.join(item if type(item) is _Numeral else 'nan' for item in cell)}]"
    return "" if cell is None else str(cell)


def _in_utf8(file: Any) -> InputFile:
    return replace(file, encoding="utf-8")


def _row(line: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        row = _decode(_ESCAPES.sub(lambda found: found[1] or r"\ufffd", line.decode()))
        return row if isinstance(row, dict) else None
    return None


def _is_exact(array: pa.Array, need: Need) -> bool:
    """Arrow makes floats of integers that stand beside fractions, and timestamps of some strings."""
    if array.type == pa.float64() and need in (Need.ID, Need.TEXT):
        return (pc.max(pc.abs(array)).as_py() or 0) < 2**53
    if is_list_of_numbers(array.type):
        return not array.values.null_count  # Arrow may misplace a null that comes before the first number
    return not (pa.types.is_nested(array.type) or pa.types.is_temporal(array.type))


def _as_decoded(array: pa.Array, need: Need) -> pa.Array:
    if array.type != pa.float64() or need not in (Need.ID, Need.TEXT):
        return array
    texts = as_text(array)
    return pa.DictionaryArray.from_arrays(texts.indices, pc.replace_substring_regex(texts.dictionary, r"\.0$", ""))
