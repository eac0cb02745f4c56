"""Files of delimited text, as a format."""

import io
import re
from collections.abc import Callable
from dataclasses import KW_ONLY, asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Self

from mrclassify import limits
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.table import names
from mrclassify.table.census import Census
from mrclassify.table.formats.base import Batches, InputFile, Probe, Request
from mrclassify.table.formats.csv import quotes, quoting
from mrclassify.table.formats.csv.dialect import Dialect
from mrclassify.table.formats.csv.header import Top
from mrclassify.table.formats.csv.machine_code import LOADER
from mrclassify.table.formats.csv.matching import find_top
from mrclassify.table.formats.csv.parser import Parser
from mrclassify.table.formats.expected import Expected
from mrclassify.table.formats.head import Peek
from mrclassify.table.formats.lines import runs
from mrclassify.table.options import DELIMITER_NAMES, QUOTES
from mrclassify.wording import counted, quoted


@frozen
class CsvFile(InputFile):
    _: KW_ONLY
    dialect: Dialect
    encoding: str = "utf-8"
    given_quotes: str | None = None  # by the user
    splittable: bool = True  # its lines end in the byte LF
    checked: bool = False  # its quotes are beyond doubt, so an open one is a bad row

    @classmethod
    def probe(cls, peek: Peek, expected: Expected | None) -> Probe | None:
        head, options = peek.head, peek.options
        if head.text.isspace() and head.whole:
            return None
        style = options.quotes or "double"
        top = find_top(quotes.requoted(head.text, style), head.whole, options, expected)
        if not options.quotes and '"' in head.text:
            style = quoting.choose(lambda: [head.text], top.grid.delimiter, None, head.whole)
        text = quotes.requoted(head.text, style)
        top = top if options.quotes or style == "double" else find_top(text, head.whole, options, expected)
        return cls.laid_out(peek, text, top, expected, style)

    @classmethod
    def laid_out(cls, peek: Peek, text: str, top: Top, expected: Expected | None, style: str) -> Probe:
        """`text` is the file's head, with its quotes rewritten from this style to the usual one."""
        head, name, given = peek.head, peek.source.name, peek.options.quotes
        if not expected:
            columns = names.distinct(top.header or [""] * top.width)
        else:
            columns = (
                expected.in_header(top.header, name) if top.header else expected.by_width(top.width, top.spare, name)
            )
        dialect, rows = top.dialect, quotes.whole_rows(text, top.grid.delimiter, head.whole)
        start = sum(map(len, head.data.splitlines(keepends=True)[: len(dialect.top)]))
        titles = [line for line in dialect.titles if re.search(r"\w", line)]
        remarks = [
            f"skipped {counted(len(titles), 'line')} above the table, from {quoted(line)}" for line in titles[:1]
        ]
        if top.guessed and not expected:
            remarks.append(
                f"took {quoted(dialect.header or '')} as a header; give --header, or --no-header if it is a row"
            )
        if expected and expected.only_text and peek.options.header is None and top.width == 1 and top.may_hide_header:
            word = quoted(next(filter(any, top.rows))[0])
            remarks.append(f"took {word} as a row; if it is a header, rename it {quoted(expected.required[0])}")
        file = cls(
            **peek.identity,
            columns=tuple(columns),
            dialect=replace(dialect, quotes=style, rows_start=start),
            encoding=peek.options.encoding,
            given_quotes=given,
            splittable=head.splittable,
            doubted=not (head.splittable and text.startswith(rows)) or (style == "none" and not given),
            remarks=tuple(remarks),
        )

        def sample(file: Any, request: Request) -> Batches:
            return replace(file, dialect=dialect, encoding="utf-8", checked=True).batches(
                io.BytesIO(rows.encode()), 0, request
            )

        return Probe(file, bool(top.header), sample, top.spare)

    def examined(self, open_raw: Callable[[], BinaryIO], copy: Path | None) -> Self:
        old, texts = self.dialect, partial(quoting.texts, open_raw, self.uri, self.name, self.encoding)
        style = self.given_quotes or quoting.choose(texts, old.delimiter, self.name)
        header = old.header and quotes.requoted(old.header, style)
        dialect = replace(old, quotes=style, header=header, titles=tuple(quotes.requoted(t, style) for t in old.titles))
        found = ("read quotes as plain text, as some are never closed; --quotes overrules that",)
        remarks = self.remarks + found if style == "none" and not self.given_quotes else self.remarks
        file = replace(self, dialect=dialect, remarks=remarks, doubted=False, checked=True)
        if self.splittable and not any(
            quotes.LINE_BREAK in rows for rows in quoting.rows(texts(), old.delimiter, style)
        ):
            return file
        if copy is None:
            raise UserError(
                f"{self.name} has line breaks inside quotes, or lines that do not end in LF, so it cannot be split "
                "where it is; give a local copy, or save it as Parquet"
            )
        with copy.open("x", encoding="utf-8", newline="") as lines:
            lines.writelines(quoting.rows(texts(), old.delimiter, style))
        dialect = replace(dialect, quotes="double", rows_start=sum(map(len, dialect.top)))
        return replace(
            file, uri=str(copy), size=copy.stat().st_size, compressed=False, encoding="utf-8", dialect=dialect
        )

    def prepare(self, size: int) -> None:
        if not self.quotes_text:
            LOADER.expect(size)

    def batches(self, handle: BinaryIO, part: int, request: Request) -> Batches:
        parser, dialect = Parser(self, self.dialect, request, self.checked), self.dialect
        lines = runs(handle, lambda: max(request.block_bytes(), parser.block_bytes), self.name, self.encoding)
        texts = (quotes.requoted(run, dialect.quotes) for run in lines)
        for turn, text in enumerate(dialect.below_top(texts, part)):
            data, headers = dialect.without_headers(self.as_csv(text))
            if headers:
                request.note(Census(headers=headers))
            if data and (batch := parser.parse(data, (part, turn))):
                yield (part, turn), batch

    def as_csv(self, data: bytes) -> bytes:
        return data

    @property
    def separator(self) -> str:
        return self.dialect.delimiter if self.dialect.width > 1 else ""

    @property
    def quotes_text(self) -> bool:
        return self.dialect.quotes_text

    def facts(self) -> dict[str, Any]:
        dialect, spoken = self.dialect, {mark: f"{name}s" for name, mark in DELIMITER_NAMES.items()}
        layout = [
            f"{self.encoding.upper()} text",
            f"separated by {spoken.get(dialect.delimiter, repr(dialect.delimiter))}",
        ]
        layout += ["no header" if dialect.header is None else "a header"]
        layout += [f"{counted(len(dialect.titles), 'line')} above the table"] if dialect.titles else []
        layout += [f"quotes: {dialect.quotes}"] if dialect.quotes != "double" else []
        layout += ["decimal commas"] if self.decimal == "," else []
        own = {"encoding": self.encoding, "decimal": self.decimal, "titles": list(dialect.titles)}
        return {"format": "text", "layout": ", ".join(layout)} | asdict(dialect) | own

    @classmethod
    def standard_input(cls, facts: dict[str, Any], columns: tuple[str, ...], places: tuple[int, ...]) -> Self:
        """Describe a filter's input, which is laid out as the file that these facts are of."""
        if facts["format"] != "text" or "\n".encode(facts["encoding"]) != b"\n" or facts["partitions"]:
            raise UserError("a filter reads only delimited text, not in UTF-16, and with every column in the file")
        dialect = replace(Dialect(*map(facts.__getitem__, asdict(Dialect(0)))), titles=tuple(facts["titles"]))
        "".join([*dialect.titles, *filter(None, [dialect.header, dialect.rule])]).encode()  # refuses all but text
        valid = [
            type(dialect.width) is type(dialect.rows_start) is int and dialect.width <= limits.COLUMNS,
            len(dialect.delimiter.encode()) == 1 and dialect.delimiter not in '"\r\n\0' and dialect.quotes in QUOTES,
            len(set(places)) == len(places) and all(type(at) is int and 0 <= at < dialect.width for at in places),
            facts["decimal"] in (".", ",", ""),
        ]
        if not all(valid):
            raise ValueError("its layout is impossible")
        own = {"encoding": facts["encoding"], "decimal": facts["decimal"], "dialect": dialect, "checked": True}
        return cls(name="standard input", uri="-", size=0, columns=columns, places=places, **own)
