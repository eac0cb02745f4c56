"""One table, however it is written and wherever it is split, gives the same rows."""

import bz2
import gzip
import unicodedata
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

WORDS = ["red", "Zoë", "New York", "a,b", "x;y", 'say "no"', "None", "01", '5" nail', "tab\there", "two\nlines"]
NAMES = ["count", "mass", "word", "day", "y"]


def random_rows(random):
    words = ["red", "Zoë", *random.sample(WORDS, 3)]

    def gappy(value, row):
        return None if row > 2 and random.random() < 0.1 else value

    return [
        (
            gappy(random.randrange(-50, 5000), row),
            gappy(random.randrange(-40000, 40000) / 4 + 0.125 * (row > 0) if row else 1.5, row),
            gappy(words[row] if row < 2 else random.choice(words), row),
            gappy(datetime(2026, 1, 25, tzinfo=UTC) + timedelta(days=random.randrange(400) if row else 0), row),
            random.choice(["yes", "no"]),
        )
        for row in range(random.choice([12, 40, 150]))
    ]


def written(rows, random):
    """The bytes of a file, its suffix and its encoding."""
    delimiter = random.choice([",", ";", "\t", "|", " "])
    separator = random.choice([delimiter, delimiter, delimiter + " "]) if delimiter != "\t" else delimiter
    decimal, quote_all = random.choice(".,"), random.random() < 0.3
    day_format = random.choice(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ"])
    gap = random.choice(["?", r"\N"] if delimiter == " " else ["", "", "?", r"\N"])
    header, trailing = random.random() < 0.7, separator * (random.random() < 0.2)

    def cell(value):
        text = gap if value is None else format(value, day_format) if isinstance(value, datetime) else str(value)
        text = text.replace(".", decimal) if isinstance(value, float) else text
        needed = any(mark in text for mark in (delimiter, "\n", '"n', "\t" * (delimiter == " ") or "\n"))
        return '"' + text.replace('"', '""') + '"' if needed or quote_all else text

    lines = [separator.join(map(cell, row)) + trailing for row in [NAMES] * header + rows]
    for _ in range(random.choice([0, 0, 3])):
        lines.insert(random.randrange(1, len(lines) + 1), random.choice(["", "  ", delimiter * 4]))
    titles = random.choice([[], [], ["Harvest"], ["Harvest" + delimiter * 4, ""]]) if header else []
    end = random.choice(["\n", "\n", "\r\n", "\r"])
    text = ("\n".join(titles + lines) + random.choice(["", "\n", "\n\n"])).replace("\n", end)
    encoding = random.choice(["utf-8", "utf-8", "utf-8-sig", "cp1252", "utf-16"])
    data = (text if encoding == "cp1252" else unicodedata.normalize(random.choice(["NFC", "NFD"]), text)).encode(
        encoding
    )
    suffix, pack = random.choice([(".csv", bytes), (".txt", bytes), (".gz", gzip.compress), (".bz2", bz2.compress)])
    return pack(data), suffix, encoding.removesuffix("-sig")


@pytest.mark.parametrize("seed", range(120))
def test_any_dialect_and_any_split_give_the_same_rows(desk, small_sample, seed):
    random = Random(seed)
    rows = random_rows(random)
    data, suffix, encoding = written(rows, random)

    reading = desk.train(desk.write(data, suffix), encoding=encoding, cuts=random.choice([0, 3, 9]), seed=seed)

    assert reading.rows == [(n, mass, word, day and day.timestamp(), y) for n, mass, word, day, y in rows]
    assert list(reading.kinds.values()) == ["numeric", "numeric", "categorical", "date"]


@pytest.mark.parametrize("seed", range(30))
def test_whole_numbers_of_any_length_are_read_exactly(desk, seed):
    random = Random(seed)
    digits, target = random.randint(1, 11), random.randrange(8)
    rows = [[random.randrange(10 ** random.randint(1, digits)) for _ in range(7)] for _ in range(50)]
    labels = [random.choice(["7", "07", "T-shirt"]) for _ in rows]
    lines = [[*row[:target], label, *row[target:]] for row, label in zip(rows, labels, strict=True)]

    reading = desk.train(
        "".join(",".join(map(str, line)) + "\n" for line in lines), target=str(target + 1), header=False
    )

    assert reading.rows == [(*row, label) for row, label in zip(rows, labels, strict=True)]


def test_pixels_stay_bytes_over_many_blocks(desk):
    rows = [(*((row * 7 + column) % 256 for column in range(9)), "AB"[row % 2]) for row in range(256)]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)

    reading = desk.train(text * 300)

    assert len(reading.blocks) > 1
    assert {block.numbers.dtype.name for block in reading.blocks} == {"uint8"}
    assert reading.rows == rows * 300


@pytest.mark.parametrize("seed", range(12))
def test_words_of_any_length_are_read_exactly(desk, seed):
    random = Random(seed)
    words = ["", "a", "é", "a b", "seven77", "eight888", "Eight888", "nine99999", "Nine99999"]
    pools = [words[: random.choice([7, 7, 7, 7, 9])] for _ in range(7)]
    rows = [[*map(random.choice, pools), "A"] for _ in range(random.choice([20, 5000]))]

    reading = desk.train("".join(",".join(row) + "\n" for row in rows), header=False, target="8")

    assert reading.rows == [tuple(cell or None for cell in row) for row in rows]
