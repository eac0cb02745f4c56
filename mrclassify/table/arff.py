"""The ARFF files of Weka and KEEL: declarations, and then rows with commas."""

import re

_TOP = re.compile(r"(?:[ \t]*(?:%.*)?\n)*+[ \t]*@relation\b(?s:.*?)\n[ \t]*@data[ \t]*$", re.IGNORECASE | re.MULTILINE)
_NAME = re.compile(r"""^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""", re.IGNORECASE | re.MULTILINE)
_QUOTED = re.compile(rb"(?m)(?:^|(?<=,)) *'((?:[^'\\\n]|\\.)*)' *(?=[,\n])")


def declared(text: str) -> tuple[int, list[str]] | None:
    """How many lines stand above @data, and the columns' names."""
    top = _TOP.match(text)
    names = list(map("".join, _NAME.findall(top[0]))) if top else []
    return (top[0].count("\n"), names) if top and names else None


def as_csv(data: bytes) -> bytes:
    """Without comments, and with double quotes for single ones."""
    data = re.sub(rb"(?m)^%.*\n", b"", data) if b"%" in data else data
    return _QUOTED.sub(_requoted, data) if b"'" in data else data


def _requoted(cell: re.Match[bytes]) -> bytes:
    return b'"' + re.sub(rb"\\(.)", rb"\1", cell[1]).replace(b'"', b'""') + b'"'
