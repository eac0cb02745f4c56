"""The top of a file, which is all that the launcher reads of most."""

import codecs
import re
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO, Self

from mrclassify import limits
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.storage.source import Source, decompressed, is_compressed
from mrclassify.table.formats.lines import BOM, END_OF_FILE, too_long, undecodable
from mrclassify.table.options import TableOptions

FEWEST_LINES = 8

_EXPORT = "save the table as CSV, Parquet or JSON Lines"
_SIGNATURES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": f"a spreadsheet, or an archive whose name does not end in .zip; {_EXPORT}",
    rb"\x1f\x8b": "compressed with gzip; unpack it, or end its name in .gz",
    rb"BZh\d1AY": "compressed with bzip2; unpack it, or end its name in .bz2",
    rb"\x28\xb5\x2f\xfd|\xfd7zXZ": "compressed with zstd or xz; unpack it, or end its name in .zst or .xz",
    rb"(?s).{257}ustar[ \0]": "a tar archive; unpack it",
    rb"PAR1\x15": "a compressed Parquet file; unpack it",
    rb'\s*(?:\[\s*\{|\{\s*\n)\s*"[^"\n]*"\s*:': f"one JSON document, not a row on each line; {_EXPORT}",
    rb"(?i)\s*<(?:\?xml|!doctype|html)": f"HTML or XML; {_EXPORT}",
}


@frozen
class Head:
    """The first lines of a file of text."""

    data: bytes
    text: str  # whole lines, ending in LF
    whole: bool  # the file has no more
    splittable: bool  # its lines end in the byte LF

    @classmethod
    def read(cls, stream: BinaryIO, name: str, encoding: str, size: int) -> Self:
        """Read about `size` bytes, or more if the lines are long."""
        data, whole = b"", False
        while not whole and len(data) <= limits.LINE_BYTES and (len(data) < size or _lines_in(data) < FEWEST_LINES):
            chunk = stream.read(max(size, len(data)) if len(data) >= size else size - len(data))
            data, whole = data + chunk, not chunk
        plain = "a,\n".encode(encoding) == b"a,\n"
        _refuse_other_formats(data[:4096].removeprefix(codecs.BOM_UTF8), name, plain)
        try:
            text = codecs.getincrementaldecoder(encoding)().decode(data, whole).replace(BOM, "")
            text.encode()  # some codecs let half a character through
        except UnicodeError as error:
            raise undecodable(name, encoding, error) from error
        lines = text.replace(END_OF_FILE, "").replace("\r\n", "\n").replace("\r", "\n")
        splittable = plain and lines.count("\n") <= 2 * text.count("\n") + 1
        if not whole and "\n" not in lines:
            raise too_long(name)
        lines = lines.removesuffix("\n") + "\n" if whole else lines[: lines.rindex("\n") + 1]
        return cls(data, lines, whole, splittable)


@dataclass
class Peek:
    """An open file, as each format in turn is offered it."""

    source: Source
    raw: BinaryIO
    options: TableOptions
    size: int  # about how many bytes to read

    @cached_property
    def head(self) -> Head:
        self.raw.seek(0)
        name = self.source.name if is_compressed(self.source.name) else self.source.uri
        with closing(decompressed(self.raw, name)) as stream:
            return Head.read(stream, self.source.name, self.options.encoding, self.size)

    @property
    def identity(self) -> dict[str, Any]:
        """The fields that every `InputFile` takes from its source."""
        source = self.source
        return {"name": source.name, "uri": source.uri, "size": source.size, "compressed": is_compressed(source.uri)}


def _lines_in(data: bytes) -> int:
    return max(data.count(b"\n"), data.count(b"\r"))


def _refuse_other_formats(data: bytes, name: str, plain: bool) -> None:
    for signature, what in _SIGNATURES.items():
        if re.match(signature, data):
            raise UserError(f"{name} is {what}")
    if plain and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UserError(f"{name} begins as UTF-16 does; try --encoding utf-16")
    controls = len(data) - len(data.translate(None, bytes([0, *range(2, 8), *range(14, 26)])))
    if plain and controls > 2 + len(data) // 25:
        raise UserError(f"{name} is a binary file, not a table; {_EXPORT}, or, if it is text, name its --encoding")
