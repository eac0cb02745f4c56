"""What a user says about a table, in options. Each overrules a guess."""

import codecs
import csv
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields
from typing import Self

from mrclassify.frozen import frozen
from mrclassify.table.cells import dates

DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
NGRAMS = (1, 2)
QUOTES = ("double", "backslash", "none")


@frozen
class TableOptions:
    """A column is given by its name, or by its position from 1."""

    target: str | None = None
    ids: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()  # or ("all",)
    numeric: tuple[str, ...] = ()  # likewise
    text: tuple[str, ...] = ()
    ngrams: int | None = None  # one of NGRAMS
    group: str | None = None
    row_weights: str | None = None
    header: bool | None = None
    delimiter: str | None = None  # a space stands for any run of spaces and tabs
    quotes: str | None = None  # one of QUOTES
    decimal: str | None = None
    encoding: str = "utf-8"
    date_format: str | None = None
    missing: tuple[str, ...] = ()
    bad_rows: str = "fail"

    @property
    def named_columns(self) -> list[str]:
        """The columns that are given by name, and not by position."""
        given = [self.target, self.group, self.row_weights]
        given += [*self.ids, *self.ignore, *self.categorical, *self.numeric, *self.text]
        return [name for name in given if name and not name.isdecimal() and name != "all"]

    @classmethod
    def from_options(cls, options: Namespace) -> Self:
        given = {field.name: getattr(options, field.name, None) for field in fields(cls)}
        given = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
        return cls(**{name: value for name, value in given.items() if value is not None})


def add_options(parser: ArgumentParser) -> None:
    columns = parser.add_argument_group("columns", "COL is a name or a position from 1; COLS is a comma list")

    def add_list(switch: str, dest: str, help: str) -> None:
        columns.add_argument(switch, dest=dest, action="extend", type=comma_list, metavar="COLS", help=help)

    columns.add_argument("--target", metavar="COL", help="the class (default: target, label or class, else the last)")
    columns.add_argument("--row-weights", metavar="COL", help="how many rows each labelled row stands for")
    add_list("--id", "ids", "columns that name a row: copied to predictions, never learnt from")
    add_list("--ignore", "ignore", "columns to leave out")
    add_list("--categorical", "categorical", "columns to read as categories, or all")
    add_list("--numeric", "numeric", "columns to read as numbers, or all")
    add_list("--text", "text", "columns to read as text, word by word")
    columns.add_argument("--ngrams", type=int, choices=NGRAMS, help="2 counts pairs of words in text too (default: 1)")

    add = parser.add_argument_group("files", "worked out from each file, unless given").add_argument
    add("--header", action="store_true", default=None, help="the first row names the columns")
    add("--no-header", dest="header", action="store_false", default=None, help="the first row is data")
    add("--delimiter", type=_delimiter, metavar="CHAR", help="a character, or " + ", ".join(DELIMITER_NAMES))
    add("--quotes", choices=QUOTES, help="how a quote is written inside a quoted cell; none if quotes are plain text")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", type=_encoding, metavar="NAME", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--date-format", type=_date_format, metavar="FORMAT", help="dmy, mdy, or a format such as %%d/%%m/%%Y")
    add("--missing", action="extend", type=comma_list, metavar="TOKENS", help=r"missing cells, besides empty, ? and \N")
    add("--bad-rows", choices=("fail", "skip"), help="on a row that cannot be read (default: fail)")


def comma_list(text: str) -> list[str]:
    """An item with a comma in it goes in double quotes."""
    try:
        return [item.strip() for item in next(csv.reader([text], skipinitialspace=True)) if item.strip()]
    except csv.Error as error:
        raise ArgumentTypeError(f"{text!r} is not a comma list") from error


def _delimiter(text: str) -> str:
    mark = (DELIMITER_NAMES | {r"\t": "\t", r"\001": "\x01", r"\x01": "\x01"}).get(text, text)
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n':
        raise ArgumentTypeError(f"give one ASCII mark, or one of {', '.join(DELIMITER_NAMES)}")
    return mark


def _encoding(name: str) -> str:
    try:
        "\n".encode(name)
    except (LookupError, ValueError) as error:
        raise ArgumentTypeError(f"{name!r} is not a text encoding; try cp1252, latin-1 or utf-16") from error
    return codecs.lookup(name).name.removesuffix("-sig")


def _date_format(text: str) -> str:
    try:
        dates.spellings(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from error
    return text
