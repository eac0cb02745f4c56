"""A Parquet file means what the same table does in CSV."""

from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from mrclassify.errors import UserError

COLUMNS = {
    "count": (pa.array([1, None, 3], pa.int8()), ["1", "", "3"]),
    "big": (pa.array([2**63, 0, 1], pa.uint64()), [str(2**63), "0", "1"]),
    "mass": (pa.array([0.1, float("nan"), -2.5], pa.float32()), ["0.1", "", "-2.5"]),
    "price": (pa.array([Decimal("1.250"), None, Decimal("3.000")]), ["1.250", "", "3.000"]),
    "typed": (pa.array([" 1", "2.5", "?"], pa.large_string()), ["1", "2.5", "?"]),
    "area": (pa.array(["007", "120", None]), ["007", "120", ""]),
    "shop_id": (pa.array([5, None, 6]), ["5", "", "6"]),
    "word": (pa.array(["NA", "", "e\u0301"]).dictionary_encode(), ["NA", "", "é"]),
    "flag": (pa.array([True, False, None]), ["true", "false", ""]),
    "day": (pa.array([date(2026, 1, 2), None, date(1950, 3, 4)]), ["2026-01-02", "", "1950-03-04"]),
    "at": (pa.array([datetime(2026, 1, 2, 3, 4, 5, 250000)] * 3), ["2026-01-02 03:04:05.25"] * 3),
    "utc": (pa.array([0] * 3, pa.timestamp("ns", "+02:00")), ["1970-01-01T00:00:00Z"] * 3),
    "nothing": (pa.nulls(3), [""] * 3),
    "y": (pa.array([1.0, 2.5, 1.0]), ["1.0", "2.5", "1.0"]),
}


def parquet(desk, columns, rows_in_group=2):
    path = desk.path(".part")
    write_table(pa.table(columns), path, row_group_size=rows_in_group)
    return path


def test_every_type_reads_as_its_csv_does(desk):
    lines = [COLUMNS, *zip(*(cells for _, cells in COLUMNS.values()), strict=True)]
    text = "".join(",".join(line) + "\n" for line in lines)
    file = parquet(desk, {name: array for name, (array, _) in COLUMNS.items()})

    from_text, from_parquet = desk.train(text), desk.train(file)

    assert from_parquet.table.schema == from_text.table.schema
    assert from_parquet.rows == from_text.rows == desk.train(file, text).rows[:3]
    assert from_parquet.census.missing == from_text.census.missing == 9


def test_float32_widens_to_the_number_that_it_prints_as(desk):
    random = np.random.default_rng(0)
    numbers = (random.normal(size=20_000) * 10.0 ** random.integers(-20, 20, 20_000)).astype(np.float32)
    numbers = np.concatenate([numbers, numbers.round(2), np.float32(2) ** np.arange(-60, 60, dtype=np.float32)])

    reading = desk.train(parquet(desk, {"x": numbers, "y": ["A"] * len(numbers)}, 10_000))

    assert [row[0] for row in reading.rows] == [float(str(number)) for number in numbers]


def test_only_the_columns_used_are_read(desk):
    file = parquet(desk, {"tags": [["a"], ["b"]], "x": [1, 2], "y": ["A", "B"], "__index_level_0__": [7, 9]})
    with pytest.raises(UserError, match=r'"tags" holds lists.*--ignore'):
        desk.train(file)
    assert desk.train(file, ignore=("tags",)).rows == [(1, "A"), (2, "B")]


def test_parts_may_differ_in_order_and_in_type(desk):
    parts = [{"x": [1], "y": ["A"]}, {"y": ["B"], "x": [2.5]}, {"x": [None], "y": ["B"]}, {"x": [], "y": []}]
    assert desk.train(*(parquet(desk, part) for part in parts)).rows == [(1, "A"), (2.5, "B"), (None, "B")]


def test_damaged_bytes_are_read_or_refused(desk):
    whole = parquet(desk, {"x": ["u", "v", "w"], "y": ["A"] * 3}, 3).read_bytes()
    refused = 0
    for place in range(4, 120):
        try:
            desk.train(whole[:place] + b"\xff" + whole[place + 1 :])
        except UserError:
            refused += 1
    assert refused > 20


def test_an_infinity_is_named(desk):
    with pytest.raises(UserError, match='"x" holds "inf"'):
        desk.train(parquet(desk, {"x": [1, 2, float("inf")], "y": ["A"] * 3}))


def test_rows_to_score_keep_their_ids_and_gaps(desk):
    reading = desk.score("x,y\n1,A\n", parquet(desk, {"ref": [7, None], "X": [1.5, None]}), ids=("ref",))
    assert (reading.rows, reading.ids) == ([(1.5,), (None,)], [("7",), ("",)])
    assert reading.blocks[0].empty.tolist() == [False, False]


def test_raw_bytes_are_named_and_not_called_damage(desk):
    with pytest.raises(UserError, match=r'"blob" holds lists, records or raw bytes.*--ignore'):
        desk.train(parquet(desk, {"blob": [b"\xff"], "y": ["A"]}))
