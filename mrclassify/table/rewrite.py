"""Copying a file that cannot be cut at every LF into one that can: UTF-8, with each row on one line."""

import io
import os
from dataclasses import replace
from pathlib import Path

from mrclassify import limits
from mrclassify.storage.source import decompressed
from mrclassify.table.lines import BOM, too_long, undecodable
from mrclassify.table.quotes import join_rows
from mrclassify.table.read_plan import InputFile, ReadPlan

CHARACTERS_AT_ONCE = 4 << 20


def needs_rewrite(file: InputFile) -> bool:
    return file.lines == "tangled"


def rewrite(table: ReadPlan, number: int, path: Path | str) -> ReadPlan:
    file = table.files[number]
    with (
        open(file.uri, "rb") as raw,
        io.TextIOWrapper(decompressed(raw, file.uri), file.encoding) as text,
        open(path, "x", encoding="utf-8", newline="") as copy,
    ):
        rest = ""
        try:
            while chunk := text.read(CHARACTERS_AT_ONCE):
                if len(ending := text.readline(limits.LINE_BYTES + 1)) > limits.LINE_BYTES:
                    raise too_long(file.name)
                lines = (chunk + ending).replace(BOM, "").removesuffix("\n") + "\n"
                rows, rest = join_rows(rest + lines, file.layout.delimiter, limits.LINE_BYTES)
                copy.write(rows)
            copy.write(join_rows(rest, file.layout.delimiter, 0)[0])
        except UnicodeError as error:
            raise undecodable(file.name, file.encoding, error) from error
    layout = replace(file.layout, rows_start=sum(map(len, file.layout.top)))
    copied = {"uri": str(path), "size": os.path.getsize(path), "compressed": False, "encoding": "utf-8"}
    return table.with_file(number, layout=layout, lines="rewritten", **copied)
