"""Where a line's cells begin and end. A quote counts only at the start of a cell, and is doubled inside one."""

import re
from functools import lru_cache

from mrclassify.table.cells.cells import LINE_BREAK, QUOTE

QUOTED = '"[^"\n]*(?:""[^"\n]*)*"'


_BACKSLASH = "\ufdd3"
_REPLACEMENTS = {"none": [('"', QUOTE)], "backslash": [("\\\\", _BACKSLASH), ('\\"', QUOTE), (_BACKSLASH, "\\")]}


def requoted[Line: (bytes, str)](text: Line, style: str) -> Line:
    """Put a stand-in for each quote that is part of a cell, so that all styles read as doubled quotes do."""
    for old, new in _REPLACEMENTS.get(style, ()):
        text = text.replace(old, new) if isinstance(text, str) else text.replace(old.encode(), new.encode())
    return text


def marks(delimiter: str) -> str:
    """A delimiter, as it goes between square brackets in a regular expression."""
    return r" \t" if delimiter == " " else rf"\x{ord(delimiter):02x}"


def padding(delimiter: str) -> str:
    return "" if delimiter == " " else " *"


def closed_line(delimiter: str) -> str:
    """A regular expression, for Python or Arrow, for a line that leaves no quote open."""
    cell = _cell(delimiter)
    return f"{cell}(?:[{marks(delimiter)}]{cell})*\n"


def well_quoted_line(delimiter: str) -> str:
    """Likewise, for a line in which nothing follows a closing quote in its cell."""
    mark, pad = marks(delimiter), padding(delimiter)
    cell = f'{pad}(?:{QUOTED}{pad}|[^" {mark}\n][^{mark}\n]*)?'
    return f"{cell}(?:[{mark}]{cell})*\n"


def inside_plain_cell(delimiter: str) -> str:
    """Likewise, to find a quote in a cell that does not begin with one."""
    mark = marks(delimiter)
    return f'^(?:{_cell(delimiter)}[{mark}])* *[^" {mark}][^{mark}]*"'


def doubled_quote(delimiter: str) -> str:
    """Likewise, to find a quote doubled inside a cell, which only a program that quotes cells would write."""
    return f'[^"{marks(delimiter)}]""'


def _cell(delimiter: str) -> str:
    plain = f"[^{marks(delimiter)}\n]"
    return f'{padding(delimiter)}(?:{QUOTED}(?:[^"{plain[2:]}{plain}*)?|[^" {plain[2:]}{plain}*)?'


def split(line: str, delimiter: str) -> list[str]:
    """The cells of one line, still in their quotes."""
    if delimiter == " ":
        return re.findall(f"(?:{QUOTED}|[^ \t])[^ \t]*", line)
    if '"' not in line:
        return line.split(delimiter)
    mark = marks(delimiter)
    return re.findall(f"((?: *{QUOTED})?[^{mark}]*)[{mark}]", line + delimiter)


def unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"').strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def whole_rows(text: str, delimiter: str, is_whole_file: bool) -> str:
    """Put each row of a file's top on one line, and drop any row that goes on below it."""
    rows, rest = join_rows(text, delimiter, 0 if is_whole_file else len(text))
    return rows or rest


def join_rows(text: str, delimiter: str, patience: int) -> tuple[str, str]:
    """Put each row on one line. Also returns the rest of the lines, from a quote that may yet be closed.

    A quote that is still open `patience` characters on, or that ends badly, is left for the reader to refuse.
    """
    closed, broken, unfinished = _row_patterns(delimiter)
    rows, place = [], 0
    while '"' in text and (lines := closed.match(text, place)) and lines.end() < len(text):
        rows.append(lines[0])
        if row := broken.match(text, lines.end()):
            rows.append(row[0][:-1].replace("\n", LINE_BREAK) + "\n")
            place = row.end()
        elif len(text) - lines.end() <= patience and unfinished.match(text, lines.end()):
            return "".join(rows), text[lines.end() :]
        else:
            place = text.index("\n", lines.end()) + 1
            rows.append(text[lines.end() : place])
    return "".join([*rows, text[place:]]), ""


@lru_cache
def _row_patterns(delimiter: str) -> tuple[re.Pattern[str], ...]:
    mark, pad = marks(delimiter), padding(delimiter)
    opened = f'{pad}"[^"]*+(?:""[^"]*+)*+'
    # Only a quote that ends its cell may close one from an earlier line: else a stray quote would swallow rows.
    cell = f'(?:{opened}"{pad}|{_cell(delimiter)})(?=[{mark}\n])'
    cells = f"(?:{cell}[{mark}])*+"
    patterns = [f'(?:[^"\n]*+\n|{closed_line(delimiter)})*+', f"{cells}{cell}\n", rf"{cells}{opened}\Z"]
    return tuple(map(re.compile, patterns))
