"""The ARFF files of Weka and KEEL: declarations, and then rows with commas."""

import re
from dataclasses import replace

from mrclassify.frozen import frozen
from mrclassify.table.formats.base import STRING, Probe
from mrclassify.table.formats.csv.file import CsvFile
from mrclassify.table.formats.csv.header import Top
from mrclassify.table.formats.csv.sniff import Grid
from mrclassify.table.formats.expected import Expected
from mrclassify.table.formats.head import Peek
from mrclassify.table.formats.sparse_arff import SPACE_ESCAPE, Declared, SparseArffFile

HEADER_BYTES = 128 << 20

_START = r"(?im)(?:[ \t]*(?:%.*)?\n)*+[ \t]*@relation\b"
_TOP = re.compile(_START + r"(?s:.*?)\n[ \t]*@data[ \t]*$")
_ROW = re.compile(r"(?m)^[ \t]*([^%\s])")
_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{|\w*)(?=(\s*.*))""")
_QUOTED = re.compile(rb"(?m)(?:^|(?<=,)) *'((?:[^'\\\n]|\\.)*)' *(?=[,\n])")
_KINDS = {"{": "categorical", "string": STRING} | dict.fromkeys(("numeric", "real", "integer"), "numeric")


@frozen
class ArffFile(CsvFile):
    @classmethod
    def probe(cls, peek: Peek, expected: Expected | None) -> Probe | None:
        text = peek.head.text
        while _ends_in_header(text) and not peek.head.whole and peek.size < HEADER_BYTES:
            with peek.source.open() as raw:
                peek = replace(peek, raw=raw, size=max(4 * peek.size, 1 << 20))
                text = peek.head.text
        if not ((top := _TOP.match(text)) and (matches := _ATTRIBUTE.findall(top[0]))):
            return None
        declared = [Declared("".join(name), _KINDS.get(kind.lower()), rest) for *name, kind, rest in matches]
        if "{" in _ROW.findall(text, top.end()) or (expected and expected.sparse):
            return SparseArffFile.of(peek, declared, text[top.end() :], expected)
        lines = top[0].split("\n")
        found = Top(Grid(",", lines), len(lines) - 1, [each.name for each in declared])
        probe = cls.laid_out(peek, text, found, expected, "double")
        kinds = zip(probe.file.columns, (each.kind for each in declared), strict=True)
        return replace(probe, file=replace(probe.file, remarks=()), kinds={name: kind for name, kind in kinds if kind})

    def as_csv(self, data: bytes) -> bytes:
        """Drop the comments, and put double quotes for single ones."""
        data = re.sub(rb"(?m)^%.*\n", b"", data) if b"%" in data else data
        return _QUOTED.sub(_requoted, data) if b"'" in data else data


def _ends_in_header(text: str) -> bool:
    if top := _TOP.match(text):
        return not _ROW.search(text, top.end())
    return bool(re.match(_START, text) or (text.startswith("%") and not _ROW.search(text)))


def _requoted(cell: re.Match[bytes]) -> bytes:
    spaced = re.sub(SPACE_ESCAPE.encode(), rb"\1 ", cell[1]) if b"\\" in cell[1] else cell[1]
    return b'"' + re.sub(rb"\\(.)", rb"\1", spaced).replace(b'"', b'""') + b'"'
