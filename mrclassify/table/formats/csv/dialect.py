"""Where a file of delimited text keeps its cells, and dropping the lines that are not rows."""

import re
from collections.abc import Iterator

from mrclassify.frozen import frozen
from mrclassify.table.cells import forms
from mrclassify.table.formats.csv import quotes

RULE = r"[+|: ]*--[-+|: ]*"  # as Markdown and SQL shells draw one


@frozen
class Dialect:
    width: int
    delimiter: str = ","  # a space stands for any run of spaces and tabs
    quotes: str = "double"
    titles: tuple[str, ...] = ()  # the lines above the table
    header: str | None = None  # the line itself
    rule: str | None = None  # the line under the header, if it is a rule
    quotes_text: bool = False
    rows_start: int = 0  # the byte after all those lines

    @property
    def top(self) -> list[bytes]:
        return [f"{line}\n".encode() for line in (*self.titles, self.header, self.rule) if line is not None]

    def below_top(self, runs: Iterator[bytes], start: int) -> Iterator[bytes]:
        """Drop the top lines. They are known by their text, as Hadoop's offsets are only nominal."""
        top = self.top
        left = len(top) if start == 0 or (len(top) > bool(self.header) and start < self.rows_start) else 0
        for data in runs:
            place = 0
            while left and place < len(data):
                line = next((line for line in top if data.startswith(line, place)), b"")
                left = left - 1 if line and (self.header is None or self.rule or line != top[-1]) else 0
                place += len(line)
            yield data[place:]

    def without_headers(self, data: bytes) -> tuple[bytes, int]:
        """Drop the copies of the header that joining files leaves, and count them. A closing rule goes too."""
        if self.rule and "---" in self.rule:
            data = re.sub(b"(?m)^%s\n" % re.escape(self.rule.encode()), b"", data)
        line = f"{self.header}\n".encode()
        if self.header is None or self.width == 1 or line not in data:
            return data, 0
        if all(forms.rough(quotes.unquoted(name)) != forms.WORD for name in quotes.split(self.header, self.delimiter)):
            return data, 0  # 0,1,2 may well be a row too
        return re.subn(b"(?m)^" + re.escape(line), b"", data)
