"""The ARFF files of Weka and KEEL: declarations, and then rows with commas."""

import re
from dataclasses import dataclass, replace

from mrclassify.errors import UserError
from mrclassify.table.formats.base import Probe
from mrclassify.table.formats.csv.file import CsvFile
from mrclassify.table.formats.csv.header import Top
from mrclassify.table.formats.csv.sniff import Grid
from mrclassify.table.formats.expected import Expected
from mrclassify.table.formats.head import Peek

HEADER_BYTES = 4 << 20

_START = r"(?im)(?:[ \t]*(?:%.*)?\n)*+[ \t]*@relation\b"
_TOP = re.compile(_START + r"(?s:.*?)\n[ \t]*@data[ \t]*$")
_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{|\w*)""")
_QUOTED = re.compile(rb"(?m)(?:^|(?<=,)) *'((?:[^'\\\n]|\\.)*)' *(?=[,\n])")
_KINDS = {"{": "categorical", "string": "categorical"} | dict.fromkeys(("numeric", "real", "integer"), "numeric")


@dataclass(frozen=True, kw_only=True)
class ArffFile(CsvFile):
    @classmethod
    def probe(cls, peek: Peek, expected: Expected | None) -> Probe | None:
        text = peek.head.text
        if (text.startswith("%") or re.match(_START, text)) and not (_TOP.match(text) or peek.head.whole):
            with peek.source.open() as raw:
                peek = replace(peek, raw=raw, size=HEADER_BYTES)
                text = peek.head.text
        top = _TOP.match(text)
        if not (top and (declared := _ATTRIBUTE.findall(top[0]))):
            return None
        if re.search(r"(?m)^[ \t]*\{", text[top.end() :]):
            raise UserError(f"{peek.source.name} is sparse ARFF, which cannot be read; save it with every cell")
        lines = top[0].split("\n")
        found = Top(Grid(",", lines), len(lines) - 1, ["".join(name) for *name, _ in declared])
        probe = cls.laid_out(peek, text, found, expected, "double")
        kinds = zip(probe.file.columns, (_KINDS.get(kind.lower()) for *_, kind in declared), strict=True)
        return replace(probe, file=replace(probe.file, remarks=()), kinds={name: kind for name, kind in kinds if kind})

    def as_csv(self, data: bytes) -> bytes:
        """Drop the comments, and put double quotes for single ones."""
        data = re.sub(rb"(?m)^%.*\n", b"", data) if b"%" in data else data
        return _QUOTED.sub(_requoted, data) if b"'" in data else data


def _requoted(cell: re.Match[bytes]) -> bytes:
    return b'"' + re.sub(rb"\\(.)", rb"\1", cell[1]).replace(b'"', b'""') + b'"'
