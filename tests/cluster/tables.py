"""Seeded tables that hold what Hadoop is known to mangle, so that every run meets several traps at once."""

import bz2
import csv
import gzip
import io
import random

import pyarrow.csv
import pyarrow.parquet

# An apostrophe would garble a task's arguments, and a space its environment.
TARGET = """it's the "kind" $HOME; `id`"""
# The header is longer than the smallest block, so that a split can begin inside it.
COLUMNS = ["name", "größe", "weight " + "in grams " * 60 + "net", "colour", TARGET]
LABELS = ["Ärger", "猫", "a\tb", 'it\'s, "so"']
COLOURS = ["red", "grün", "light blue", "#1", ""]
OPTIONS = ["--target", TARGET, "--id", "name"]


def rows(count, seed):
    chance = random.Random(seed)
    for number in range(count):
        kind = chance.randrange(len(LABELS))
        size = "" if chance.random() < 0.05 else f"{chance.gauss(kind, 1):.2f}"
        colour = COLOURS[kind] if chance.random() < 0.5 else chance.choice(COLOURS)
        name = f"n°{seed}-{number}" + chance.choice(["", "", "\tx", ", jr"])
        yield [name, size, chance.randrange(10 * kind, 10 * kind + 30), colour, LABELS[kind]]


def text(count, seed, line_end="\n"):
    file = io.StringIO()
    csv.writer(file, lineterminator=line_end).writerows([COLUMNS, *rows(count, seed)])
    return file.getvalue().encode()


def parquet(count, seed, rows_per_group):
    file = io.BytesIO()
    table = pyarrow.csv.read_csv(io.BytesIO(text(count, seed)))
    pyarrow.parquet.write_table(table, file, row_group_size=rows_per_group)
    return file.getvalue()


def awkward_files():
    """One table, as a folder's names and bytes."""
    members = text(150, 2).splitlines(keepends=True)
    return {
        "a, from Excel [1].csv": "\ufeff".encode() + text(40, 1, "\r\n").rstrip(),
        "b é.csv.gz": gzip.compress(b"".join(members[:70])) + gzip.compress(b"".join(members[70:])),
        "deeper/c.csv.bz2": bz2.compress(text(150, 3)),
        "part-00000": b"",
        "part-00001": text(0, 4),
        "_SUCCESS": b"not,a,table\n",
    }
