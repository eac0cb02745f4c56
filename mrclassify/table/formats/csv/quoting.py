"""Finding how a file writes its quotes: the style under which its rows have one width."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

from mrclassify import limits
from mrclassify.errors import UserError
from mrclassify.storage.source import decompressed
from mrclassify.table.formats.csv import quotes
from mrclassify.table.formats.csv.dialect import Dialect
from mrclassify.table.formats.csv.lines import CsvLines
from mrclassify.table.formats.lines import BOM, too_long, undecodable

CHARACTERS_AT_ONCE = 4 << 20
TOP_CHARACTERS = 1 << 19


def texts(open_raw: Callable[[], BinaryIO], uri: str, name: str, encoding: str) -> Iterator[str]:
    """Read a file as runs of whole lines, whatever its encoding and line ends."""
    with open_raw() as raw, io.TextIOWrapper(decompressed(raw, uri), encoding) as text:
        try:
            while chunk := text.read(CHARACTERS_AT_ONCE):
                if len(ending := text.readline(limits.LINE_BYTES + 1)) > limits.LINE_BYTES:
                    raise too_long(name)
                yield (chunk + ending).replace(BOM, "").removesuffix("\n").encode().decode() + "\n"
        except UnicodeError as error:
            raise undecodable(name, encoding, error) from error


def rows(runs: Iterable[str], delimiter: str, style: str, whole: bool = True) -> Iterator[str]:
    """Put each row on one line, with quotes in the usual style."""
    rest = ""
    for text in runs:
        joined, rest = quotes.join_rows(rest + quotes.requoted(text, style), delimiter, limits.LINE_BYTES)
        yield joined
    if whole:
        yield quotes.join_rows(rest, delimiter, 0)[0]


class _Trial:
    """How well one style fits a file's rows."""

    def __init__(self, runs: Iterable[str], delimiter: str) -> None:
        self.widths: Counter[int] = Counter()  # of those whose quotes are well placed
        self.filled = self.lead = 0  # the lead is of rows with a stray quote, over rows with only well-placed ones
        self.unclosed = self.joined = self.escapes = self.doubles = self.strays = False
        for text in filter(None, runs):
            lines = CsvLines(text.encode(), Dialect(0, delimiter)).aligned()
            filled, stray = ~lines.blank, lines.malformed | lines.matching(quotes.inside_plain_cell(delimiter))
            self.widths.update(lines.widths[filled & ~lines.malformed].tolist())
            self.filled += int(filled.sum())
            self.lead += int(2 * stray.sum() - lines.matching('"').sum())
            self.unclosed |= bool(lines.unclosed.any())
            self.joined |= quotes.LINE_BREAK in text
            self.strays |= bool(stray.any())
            self.doubles |= bool(lines.matching(quotes.doubled_quote(delimiter)).any())
            self.escapes |= '\\"' in text

    @property
    def flaws(self) -> int:
        return self.filled - max(self.widths.values(), default=0)


def _spans_lines(text: str, delimiter: str) -> bool:
    """Whether the top of a file makes rows only if its quoted cells run over line ends."""
    top = [text[: text.find("\n", TOP_CHARACTERS) + 1 or None]]
    double, none = (_Trial(rows(top, delimiter, style, False), delimiter) for style in ("double", "none"))
    return double.joined and not (double.flaws or double.strays) and none.flaws > 0


def choose(runs: Callable[[], Iterable[str]], delimiter: str, name: str | None, whole: bool = True) -> str:
    """Doubled quotes stand unless they fail. If two styles fit, a file with a `name` is refused."""

    def trial(style: str) -> _Trial:
        return _Trial(rows(runs(), delimiter, style, whole), delimiter)

    if name and _spans_lines(next(iter(runs()), ""), delimiter) and not any('\\"' in text for text in runs()):
        return "double"  # trials of a whole file of documents would take longer than learning from it
    double = trial("double")
    if double.escapes and double.flaws and trial("backslash").flaws < double.flaws:
        return "backslash"
    if not (double.unclosed or double.joined) or (double.doubles and not double.strays):
        return "double"
    none = trial("none")
    if none.flaws < double.flaws and double.lead > 0:
        return "none"
    if name and double.joined and none.flaws <= double.flaws and none.widths.most_common(1)[0][0] > 1:
        raise UserError(
            f"{name} has quotes that open on one line and close on another, though each line is a whole row without "
            "them; give --quotes none if they are plain text, or --quotes double if cells do span lines"
        )
    return "double"
