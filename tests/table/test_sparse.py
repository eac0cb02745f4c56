"""Sparse rows from LIBSVM and sparse ARFF."""

import gzip
import io
from random import Random

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

from mrclassify.errors import UserError
from tests.table.reading import spelt

HEADER = """% words
@RELATION r
@attribute 'the class' {'no way', yes}
@attribute a numeric
@attribute colour {red,'dark, blue'}
@attribute b real
@attribute c integer
@data
"""


def entries(reading):
    """Each row as {position: value}."""
    rows = []
    for bag in (block.bags[0] for block in reading.blocks):
        assert bag.values.all() and (np.diff(bag.terms.astype(object)) > 0).all()
        pairs = list(zip(bag.terms[bag.codes].tolist(), bag.values.tolist(), strict=True))
        own = [pairs[start:stop] for start, stop in zip(bag.starts, bag.starts[1:], strict=False)]
        assert all(row == sorted(dict(row).items()) for row in own)
        rows += map(dict, own)
    return rows


def labels(reading):
    return [label for block in reading.blocks for label in spelt(block.labels)]


def random_lines(random):
    """Returns lines as people have them, and the same with sorted positions, as scikit-learn needs them."""
    first, lines = random.choice([0, 1]), ([], [])
    for _ in range(random.randrange(5, 60)):
        positions = random.sample(range(first, random.choice([9, 99999])), random.randrange(6))
        numbers = ["1", "-2", "0", ".5", "3.", "+4.25", "1e-3", "2.5E+2", repr(random.gauss(0, 1))]
        cells = {position: f"{position}:{random.choice(numbers)}" for position in positions}
        start = [random.choice(["+1", "-1", "1", "2"]), *random.choice([[], [], ["qid:7"]])]
        gap, end = random.choice([" ", "\t", "  "]), random.choice(["", "", " ", " # 3:4 q", "\r", "\n", "\n# note"])
        for own, order in zip(lines, (positions, sorted(positions)), strict=True):
            own.append(gap.join([*start, *map(cells.get, order)]) + end)
    return ["\n".join(own).encode() for own in lines]


@pytest.mark.parametrize("seed", range(40))
def test_libsvm_is_read_as_scikit_learn_reads_it_in_any_split(desk, seed):
    text, tidy = random_lines(Random(seed))
    X, y = load_svmlight_file(io.BytesIO(tidy))

    found = desk.train(desk.write(text, ".txt"), cuts=seed % 4, seed=seed)

    attribute = found.table.schema.sparse
    assert attribute.length == X.shape[1] and found.passes == 1
    expected = [{at + attribute.first: v for at, v in zip(row.indices, row.data, strict=True) if v} for row in X]
    assert entries(found) == expected
    assert labels(found) == [str(int(label)) for label in y]


@pytest.mark.parametrize("seed", range(20))
def test_damaged_libsvm_loses_only_the_damaged_lines_in_any_split(desk, seed):
    random = Random(seed)
    lines = [bytearray(b"1 1:2 30:4.5 41:1e3\n") for _ in range(40)]
    for line in lines[10:30]:
        line[random.randrange(2, len(line) - 1)] = random.choice(b": x-.e\t09")
    path = desk.write(b"".join(lines), ".svm")

    whole, split = (desk.train(path, bad_rows="skip", cuts=cuts) for cuts in (0, 9))

    assert entries(whole) == entries(split) and whole.census.rows + whole.census.bad == 40
    assert entries(whole).count({1: 2, 30: 4.5, 41: 1000}) >= 20


@pytest.mark.parametrize(
    "line", ["1 2:3 2:4", "1 2:nan", "1 2:1e999", "1 2:", "1 2:3 x", "1 -2:3", "1 0x2:3", "1 2:3:4"]
)
def test_a_bad_libsvm_row_stops_the_job_or_is_skipped(desk, line):
    text = f"1 1:1 2:1\n2 2:1 3:1\n{line}\n"
    with pytest.raises(UserError, match="--bad-rows skip"):
        desk.train(text)
    assert entries(desk.train(text, bad_rows="skip")) == [{1: 1, 2: 1}, {2: 1, 3: 1}]


def test_multi_label_libsvm_is_refused_by_name(desk):
    with pytest.raises(UserError, match="multi-label"):
        desk.train("1,2 1:1 2:1\n3 2:1 5:1\n", bad_rows="skip")


def test_positions_may_take_64_bits(desk):
    found = desk.train(f"1 5:1 {2**64 - 1}:2\n2 {2**64 - 2}:3 {2**32}:1\n")
    assert entries(found) == [{5: 1, 2**64 - 1: 2}, {2**32: 1, 2**64 - 2: 3}]
    assert found.table.schema.sparse.extent == (1, 2**64 - 1)
    with pytest.raises(UserError, match="64 bits"):
        desk.train(f"1 5:1 {2**64}:2\n")


def test_parts_may_be_compressed_or_have_no_entries(desk):
    found = desk.train("1 1:1 2:2\n", desk.write(gzip.compress(b"2 0:4\n"), ".gz"), "1\n2\n", "# nothing\n")
    assert entries(found) == [{1: 1, 2: 2}, {0: 4}, {}, {}] and found.table.schema.sparse.extent == (0, 2)


def test_any_block_is_counted_with_the_whole_tables_positions(desk):
    found = desk.train("1 1:1 2:2\n", "2 0:4 9:1\n")
    assert found.table.schema.tally(found.blocks[0], "bins").attributes[0].extent == (0, 9)


@pytest.mark.parametrize("text", ["3:1\n\n1:2 9:1\n", "0 3:1\n0\n\n0 1:2 9:1\n", "? 3:1\n?\n1:2 9:1"])
def test_rows_to_score_need_no_label(desk, text):
    assert entries(desk.score("1 1:1 2:1\n2 3:1\n", text)) == [{3: 1}, {}, {1: 2, 9: 1}]


@pytest.mark.parametrize("text", ["1\t12:30\n2\t08:15\n1\t09:00\n", "y\tscore\n1\t3:1\n2\t0:2\n1\t1:1\n"])
def test_times_and_scores_are_not_libsvm(desk, text):
    assert "sparse" not in desk.train(text, target="1").kinds.values()


def test_numeric_all_makes_each_position_a_column_however_late_it_comes(desk, small_sample):
    found = desk.train("1 1:5 2:-1\n" * 600 + "2 3:2\n", numeric=("all",))
    assert found.rows[-2:] == [(5, -1, 0, "1"), (0, 0, 2, "2")] and found.table.schema.scaled == [True] * 3
    assert desk.score(found, "0 2:7 9:1\n").rows == [(0, 7, 0)]
    with pytest.raises(UserError, match="20,000"):
        desk.train(f"1 1:1 {2**40}:1\n", numeric=("all",))


@pytest.mark.parametrize("cuts", [0, 30])
def test_sparse_arff_folds_its_numbers_and_an_omitted_nominal_is_its_first_value(desk, cuts):
    rows = "{0 yes,1 '2.5',4 1}\n{ 4 3, 2 'dark, blue', 3 0 }\n% note\n{}\nyes, 1, ?, 0, 7\n"
    found = desk.train(HEADER + rows, target="1", cuts=cuts)
    assert entries(found) == [{0: 2.5, 2: 1}, {2: 3}, {}, {0: 1, 2: 7}]
    assert found.rows == [("red", "yes"), ("dark, blue", "no way"), ("red", "no way"), (None, "yes")]
    assert found.table.schema.sparse.extent == (0, 2)


def test_sparse_arff_keeps_apart_the_attributes_that_options_name(desk):
    text = HEADER + "{0 yes,1 2,3 4,4 1}\n{4 3}\n"
    found = desk.train(text, target="the class", ids=("b",))
    assert entries(found) == [{0: 2, 1: 1}, {1: 3}] and found.ids == [("4",), ("0",)]
    assert entries(desk.score(found, HEADER + "?,5,red,6,7\n")) == [{0: 5, 1: 7}]
    columns = desk.train(text, target="the class", numeric=("all",))
    assert columns.rows == [(2, "red", 4, 1, "yes"), (0, "red", 0, 3, "no way")]
    assert desk.score(columns, "a,b,c,colour\n1,2,3,red\n").rows == [(1, "red", 2, 3)]
    assert desk.score(columns, text).rows == [(2, "red", 4, 1), (0, "red", 0, 3)]


@pytest.mark.parametrize("row", ["{5 1}", "{1 2,1 3}", "{1 ?}", "{1 x}", "{1 2", "{1 2}, {3}", "yes,1"])
def test_a_bad_sparse_arff_row_stops_the_job_or_is_skipped(desk, row):
    text = HEADER + "{1 2}\n" + row + "\n"
    with pytest.raises(UserError, match="--bad-rows skip"):
        desk.train(text, target="1")
    assert entries(desk.train(text, target="1", bad_rows="skip")) == [{0: 2}]


def test_rows_whose_positions_mean_other_things_are_refused(desk):
    training = desk.train(HEADER + "{1 2}\n", target="1")
    with pytest.raises(UserError, match="other numeric attributes"):
        desk.score(training, HEADER.replace(" b ", " z ") + "{1 2}\n")
    with pytest.raises(UserError, match="other numeric attributes"):
        desk.score(desk.train("1 1:1 2:1\n"), HEADER + "{1 2}\n")
    with pytest.raises(UserError, match="sparse rows"):
        desk.score(training, "a,colour,b,c\n1,red,2,3\n")


def test_sparse_arff_may_declare_more_attributes_than_a_table_may_have_columns(desk):
    words = "".join(f"@attribute word{n} numeric\n" for n in range(50_000))
    found = desk.train("@relation r\n@attribute @@class@@ {a,b}\n" + words + "@data\n{50000 2}\n{0 b,1 1}\n")
    assert entries(found) == [{49_999: 2}, {0: 1}] and labels(found) == ["a", "b"]


@pytest.mark.parametrize("row", ["{{0 '{}',1 {}}}", "'{}',{}"])
def test_an_arff_string_is_text_only_if_its_cells_show_it(desk, row):
    top = "@relation r\n@attribute s string\n@attribute y {a,b}\n@data\n"
    for cells, kind in [(("it\\'s one\\nmessage", "and, then one more"), "text"), (("1", "2"), "categorical")]:
        found = desk.train(top + "\n".join(map(row.format, cells, "ab")))
        assert found.kinds == {"s": kind}
        assert kind != "text" or "message" in found.blocks[0].bags[0].words.to_pylist()
