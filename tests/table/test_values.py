"""Cells match by value across files, formats and frames, and one cell does not change its column's kind."""

import datetime
import uuid
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from mrclassify.estimators import KNeighbors, NaiveBayes
from tests.commands import write


def table(cells, name="x_id"):
    return f"{name}\tz\ty\n" + "".join(f"{cell}\t1\tA\n" for cell in list(cells) * 2)


def values(reading):
    return list(dict.fromkeys(row[0] for row in reading.rows))


def parquet(desk, columns, **options):
    write_table(pa.table(columns), path := desk.path(".parquet"), **options)
    return path


@pytest.mark.parametrize(
    ("one", "other", "read"),
    [
        (["1", "2"], ["1.0", "2.0"], ["1", "2"]),
        (["0", "0.5"], ["0.0", "0.5"], ["0", "0.5"]),
        (["1.50", "2.25"], ["1.5", "2.25"], ["1.5", "2.25"]),
        (["True", "False"], ["TRUE", "FALSE"], ["true", "false"]),
        (["true", "false"], ["1.0", "0.0"], ["true", "false"]),
        (["00501", "90210"], ["501", "90210"], ["00501", "90210"]),
        (["-3", str(2**60 + 1)], ["-3.0", f"{2**60 + 1}.0"], ["-3", str(2**60 + 1)]),
    ],
)
def test_two_files_spell_one_value(desk, one, other, read):
    for first, second in ((one, other), (other, one)):
        assert values(desk.train(table(first), table(second))) == read
        training = desk.train(table(first))
        assert values(desk.score(training, table(second))) == values(training)


@pytest.mark.parametrize("pair", [["1", "1.0"], ["01", "1"], ["1.1", "1.10"], ["True", "true"], ["true", "1"]])
def test_two_spellings_in_one_file_stay_apart(desk, small_sample, pair):
    assert values(desk.train(table([pair[0]] * 300 + [pair[1]]), cuts=3)) == pair


@pytest.mark.parametrize("seed", range(40))
def test_respelling_never_joins_two_cells_of_one_file(desk, seed):
    random, pool = (
        Random(seed),
        ["0", "00", "0.0", "1", "01", "1.0", "1.00", "1.5", "1.50", "10", "True", "true", "FALSE"],
    )
    cells = random.sample(pool, random.randint(2, 4))

    reading = desk.train(table(cells), table(random.sample(pool, 2)))

    assert len({row[0] for row in reading.rows[: len(cells)]}) == len(cells)


@pytest.mark.parametrize(("trained", "tested"), [("0 1", "0.0 1.0"), ("0.0 1.0", "0 1"), ("False True", "0 1")])
def test_labels_keep_the_spelling_of_training(cli, trained, tested):
    for name, labels in (("t.csv", trained), ("q.csv", tested)):
        write(name, list(zip([1, 9], labels.split(), strict=True)), ["x", "y"])

    best = cli.json("knn-evaluate t.csv --test q.csv -k 1")["best"]

    assert (best["correct"], list(best["confusion"])) == (2, trained.split())


def test_booleans_stand_for_a_column_of_0_and_1_alone(desk):
    assert values(desk.score(table([0, 1], "x"), table(["True", "false"], "x"))) == [1, 0]
    with pytest.raises(ValueError, match='"True", which is not a number'):
        desk.score(table([0, 5], "x"), table(["True"], "x"))


def test_a_duration_is_one_length_in_any_unit_or_spelling(desk):
    texts = ["0 days 00:01:30", "2 days", "-1 days +23:59:59.5", "1 day, 2:00:00", "P0DT1H0M5S", "00:10:00"]
    seconds = [90, 172_800, -0.5, 93_600, 3605, 600]
    training = desk.train(table(texts, "x"))

    assert values(training) == seconds
    for unit, ticks in (("ms", 10**3), ("ns", 10**9)):
        waits = pa.array([int(each * ticks) for each in seconds], pa.duration(unit))
        assert values(desk.score(training, parquet(desk, {"x": waits, "z": [1] * 6}))) == seconds


def test_sparks_timestamps_reach_the_year_9999(desk):
    until = datetime.datetime(9999, 12, 31, tzinfo=datetime.UTC)
    file = parquet(desk, {"x": [until], "y": ["A"]}, use_deprecated_int96_timestamps=True, store_schema=False)
    assert values(desk.train(file)) == [until.timestamp()]


def test_a_uuid_is_copied_as_people_write_it(desk):
    ref = uuid.UUID(int=255)
    file = parquet(desk, {"ref": pa.array([ref.bytes], pa.uuid()), "x": [1]})
    assert desk.score("x,y\n1,A\n", file, ids=("ref",)).ids == [(str(ref),)]


@pytest.mark.parametrize("make", [NaiveBayes, lambda: KNeighbors(1)])
@pytest.mark.parametrize("convert", [np.float32, lambda rows: pd.DataFrame(np.float32(rows), columns=["x"])])
def test_float32_is_the_number_that_it_prints_as(make, convert):
    rows, y = [[0.1], [0.1], [0.3], [0.3]], list("aabb")
    expected = make().fit(rows, y).predict_proba([[0.2]])

    np.testing.assert_array_equal(make().fit(convert(rows), y).predict_proba(convert([[0.2]])), expected)
    np.testing.assert_array_equal(make().fit(rows, y).predict_proba(convert([[0.2]])), expected)


@pytest.mark.parametrize("name", ["shop_id", "account"])
@pytest.mark.parametrize("convert", [pa.table, lambda columns: pd.DataFrame(columns, dtype=object)])
def test_64_bit_ids_stay_apart_in_a_frame(name, convert):
    a, b = 2**60 + 1, 2**60 + 2
    model = KNeighbors(1).fit(convert({name: [a, a, b, b, b, None]}), list("AABBBB"))
    assert model.predict(convert({name: [a, b]})).tolist() == ["A", "B"]


def test_a_frames_booleans_match_an_arrays_numbers():
    X = pd.DataFrame({"member": [True, True, False, False, False], "fee": 1.5})
    shares = NaiveBayes().fit(X, list("AABBB")).predict_proba(X.to_numpy(dtype=float)[[0, 4]])
    np.testing.assert_allclose(shares.max(axis=1), [5 / 7, 24 / 29])


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([*range(0, 9000, 20), "05"], "numeric"),
        ([*range(10, 99), "05"], "numeric"),
        ([*range(90210, 90260), "00501"], "categorical"),
        ([f"{month:02}" for month in range(1, 13)], "categorical"),
        ([*range(1, 11), "-", "."], "numeric"),
        ([f"{seat}A" for seat in range(1, 40)], "categorical"),
        ([f"{grams}g" for grams in (1.5, 2, 30)], "numeric"),
    ],
)
@pytest.mark.parametrize("late", [False, True])
def test_kinds_go_by_the_whole_column(desk, small_sample, cells, kind, late):
    assert desk.train(table(cells if late else cells[::-1], "x")).kinds["x"] == kind


def test_mostly_numbers_read_as_categories_get_a_warning(desk):
    assert 'read "x" as categories' in desk.train(table([1, 2, 3, "ten"], "x")).warnings


def test_null_follows_the_rule_for_na(desk):
    assert desk.train("n,c,y\n1,NULL,A\n2,u,B\n").rows[0] == (1, "NULL", "A")
    reading = desk.train('n,c,y\nNULL,NULL,A\n2,"NULL",B\n3,NA,B\n4,u,NULL\n')
    assert reading.rows == [(None, None, "A"), (2, "NULL", "B"), (3, "NA", "B")]
    assert "skipped 1 row labelled NULL" in reading.warnings


def test_na_among_numbers_counts_only_if_the_column_stays_numeric(desk, small_sample):
    text = "n,c,y\n" + "1,NA,A\nNA,ZA,B\n" * 300 + "5more,ZA,A\n"
    assert desk.train(text).rows[:2] == [("1", "NA", "A"), ("NA", "ZA", "B")]


@pytest.mark.parametrize(("trained", "read"), [("1,5", [1234, 1.234]), ("1.5", [1.234, 1234])])
@pytest.mark.parametrize("top", ["x\n{}\n", "x;note\n{};u\n"])
def test_rows_to_score_that_show_no_decimal_mark_take_trainings(desk, trained, read, top):
    training = desk.train(f"x;y\n{trained};A\n")
    assert [values(desk.score(training, top.format(cell)))[0] for cell in ("1.234", "1,234")] == read


def test_arff_kinds_are_believed(desk):
    text = "@relation r\n@attribute route {1,2,9}\n@attribute zip numeric\n@attribute y {A,B}\n@data\n1,05,A\n9,07,B\n"
    assert desk.train(text).rows == [("1", 5, "A"), ("9", 7, "B")]


@pytest.mark.parametrize("name", ["store_id", "Store Id", "storeID", "area.code", "ZipCode", "zip"])
def test_a_codes_name_counts_however_its_words_are_joined(desk, name):
    assert desk.train(table([1, 2], name)).kinds[name] == "categorical"
    assert desk.train(table([1, 2], "Valid")).kinds["Valid"] == "numeric"


def test_a_comma_separated_file_does_not_overrule_trainings_decimal_comma(desk):
    with pytest.raises(ValueError, match="--decimal"):
        desk.score('x,z,y\n"1,5",1,A\n', "x,z\n1.234,1\n")


def test_timestamps_as_categories_match_in_any_unit():
    X = pd.DataFrame({"at": pd.to_datetime(["2020-01-01"] * 2 + ["2020-02-01"] * 3)})
    model = NaiveBayes(categorical="all").fit(X, list("AABBB"))
    assert [model.predict(X.astype(f"datetime64[{unit}]"))[0] for unit in ("s", "ns")] == ["A", "A"]


def test_labels_of_na_that_hold_the_only_numbers_settle(desk):
    assert desk.train("x,c,y\nNA,u,A\nNA,v,B\n1,u,NA\n2,u,NA\n").census.labels == {"A": 1, "B": 1}
