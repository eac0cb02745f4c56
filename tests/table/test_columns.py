"""What each column is for, and what its cells mean."""

from datetime import datetime

import pytest

from mrclassify.errors import UserError

MANY = [f"{number}.5" for number in range(30)]


def table(cells, name="x", delimiter="\t"):
    return f"{name}{delimiter}y\n" + "".join(f"{cell}{delimiter}A\n" for cell in cells)


def values(reading):
    return [row[0] for row in reading.rows]


def outcome(desk, cells, **hints):
    try:
        reading = desk.train(table(cells), cuts=4, **hints)
    except UserError as error:
        return "t0.csv" in str(error) or "t1.csv" in str(error)  # which cell it quotes follows the order of the rows
    return reading.table.schema, sorted(reading.rows, key=repr)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " -2 ", "+3", "1e3", ".5", "5.", "\N{MINUS SIGN}4"], [1, -2, 3, 1000, 0.5, 5, -4]),
        (["1", "?", "", r"\N", "NA", "n/a", "NaN", "NULL", "-nan"], [1, *[None] * 8]),
        (["1,5", "1,234", "1.234", "1.234,5", "1 234,5", "1.234.567"], [1.5, 1.234, 1234, 1234.5, 1234.5, 1234567]),
        (["1.5", "1,234", "1.234", "1,234.5", "1'234", "12,34,567"], [1.5, 1234, 1.234, 1234.5, 1234, 1234567]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["07", "7.5"], [7, 7.5]),
        (["2", "3", "5more"], ["2", "3", "5more"]),
        (["00501", "90210"], ["00501", "90210"]),
        (["0x1F", "7"], ["0x1F", "7"]),
        (["NA", "None", "null", "?", " e\u0301 ", "é"], ["NA", "None", "null", None, "é", "é"]),
        (["192.168.100.200", "10.0.0.1"], ["192.168.100.200", "10.0.0.1"]),
    ],
)
def test_cells_are_read_as_meant(desk, cells, expected):
    assert values(desk.train(table(cells), header=True)) == expected


@pytest.mark.parametrize(
    ("cell", "iso"),
    [
        ("2024-02-29", "2024-02-29T00:00Z"),
        ("2026/1/5 7:08", "2026-01-05T07:08Z"),
        ("2026-01-05T07:08:09.25-05:30", "2026-01-05T07:08:09.25-05:30"),
        ("31.01.1950", "1950-01-31T00:00Z"),
        ("1/31/26 12:05 AM", "2026-01-31T00:05Z"),
        ("05-Jan-99", "1999-01-05T00:00Z"),
        ("September 3rd, 2026 1:00pm", "2026-09-03T13:00Z"),
        ("Mon, 05 Jan 2026 07:08:09 GMT", "2026-01-05T07:08:09Z"),
        ("00:00:07", "1970-01-01T00:00:07Z"),
    ],
)
def test_a_date_is_its_seconds(desk, cell, iso):
    reading = desk.train(table([cell, "NA"]))
    assert reading.kinds == {"x": "date"}
    assert values(reading) == [datetime.fromisoformat(iso).timestamp(), None]


@pytest.mark.parametrize(
    ("cell", "date_format"),
    [
        ("02/01/1970", "dmy"),
        ("01/02/1970", "mdy"),
        ("1.2.1970", "%m.%d.%Y"),
        ("19700102", "%Y%m%d"),
        ("70-01-02", "%y-%m-%d"),
    ],
)
def test_a_date_format_is_followed_and_remembered(desk, cell, date_format):
    training = desk.train(table([cell]), date_format=date_format)
    assert training.kinds == {"x": "date"}
    assert values(training) == values(desk.score(training, f"x\n{cell}\n")) == [86400]


@pytest.mark.parametrize(
    ("cells", "hints", "fault"),
    [
        ([*MANY, "12kg"], {}, '"x" holds "12kg", which is not a number.*--missing 12kg'),
        (["1", "two"], {"numeric": ("x",)}, '"two", which is not a number'),
        (["1.5", "inf"], {}, '"inf", but numbers must lie'),
        (["1.5", "-1e200"], {}, r'"-1e\+?200", but numbers must lie'),
        (["1,234", "5"], {}, '"1,234".*--decimal'),
        (["1,5", "2.5"], {}, "decimal comma"),
        (["1,5"], {"decimal": "."}, '"1,5", which does not fit --decimal'),
        (["01/02/2026"], {}, '"01/02/2026".*--date-format'),
        (["13/02/2026", "02/13/2026"], {}, '"02/13/2026", but its dates are read day first'),
        ([f"2026-02-{day:02}" for day in range(1, 30)], {}, '"2026-02-29", which is not a date'),
    ],
)
def test_a_doubtful_cell_is_named(desk, cells, hints, fault):
    with pytest.raises(UserError, match=f"t0.csv: .*{fault}"):
        desk.train(table(cells), **hints)


def test_a_point_among_semicolons_may_group_thousands(desk):
    with pytest.raises(UserError, match="--decimal"):
        desk.train(table(["12.000", "3"], delimiter=";"))
    assert values(desk.train(table(["12.000", "3"], delimiter=";"), decimal=",")) == [12000, 3]


@pytest.mark.parametrize("early", [[""], ["1", "2"], ["1.5", "2"], MANY, ["1.234"], ["1,234"], ["u"], ["01/02/2026"]])
@pytest.mark.parametrize(
    "late", [["5more"], ["007"], ["2.5"], ["2,5"], ["1,500"], ["NA"], ["inf"], ["13/02/2026"], MANY]
)
def test_late_rows_count_as_if_they_had_come_first(desk, small_sample, early, late):
    early = early * (600 // len(early))
    assert outcome(desk, early + late) == outcome(desk, late + early)


def test_bad_cells_can_be_skipped_or_called_missing(desk):
    text = table([*MANY, "12kg", "inf", "-999.0"])
    skipping = desk.train(text, bad_rows="skip")
    assert (skipping.census.rows, skipping.census.bad) == (31, 2)
    assert '"x" holds "12kg"' in skipping.warnings
    assert values(desk.train(text, missing=("12kg", "inf", "-999")))[29:] == [29.5, None, None, None]


def test_a_column_of_numbers_that_all_equal_a_missing_token_is_empty(desk):
    assert desk.train("x,z,y\n-9.0,1,A\n-9,2,B\n", missing=("-9",)).table.schema.empty == ("x",)


def test_na_is_a_value_unless_the_table_shows_otherwise(desk, small_sample):
    assert desk.train("n,c,y\n1,NA,NA\n2,ZA,B\n").rows == [(1, "NA", "NA"), (2, "ZA", "B")]
    late = desk.train("n,c,y\n" + "1,NA,A\n" * 600 + "NA,ZA,B\n3,ZA,NA\n")
    assert (late.rows[-2:], late.census.unlabelled) == ([(1, None, "A"), (None, "ZA", "B")], 1)
    assert desk.train('"c","y"\n"NA","A"\nNA,"B"\n').rows == [("NA", "A"), (None, "B")]


def test_names_decide_what_a_column_is_for(desk):
    text = "ID,shop_id,Zip,Class,unused,n\n1,2,3,A,,4\n"
    reading = desk.train(text)
    assert reading.table.schema.target == "Class"
    assert reading.kinds == {"shop_id": "categorical", "Zip": "categorical", "n": "numeric"}
    assert all(f'"{name}"' in reading.warnings for name in ("Class", "ID", "unused"))

    told = desk.train(text, target="6", numeric=("id", "zip"), ignore=("unused",), group="2", ids=("class",))
    assert (told.kinds, told.ids, told.warnings) == ({"ID": "numeric", "Zip": "numeric"}, [("A",)], "")
    assert told.blocks[0].groups.values == ["2"]
    assert set(desk.train(text, categorical=("all",)).kinds.values()) == {"categorical"}


@pytest.mark.parametrize(
    ("hints", "fault"),
    [
        ({}, '"mass" holds more than 20 different numbers.*--target'),
        ({"target": "knd"}, 'did you mean "kind"'),
        ({"target": "3"}, 'no column "3"'),
        ({"target": "kind", "ignore": ("1",)}, "both --target and --ignore"),
    ],
)
def test_a_wrong_target_is_refused(desk, hints, fault):
    with pytest.raises(UserError, match=fault):
        desk.train("kind,mass\n" + "".join(f"A,{cell}\n" for cell in MANY), **hints)


def test_rows_without_a_label_are_no_evidence(desk):
    reading = desk.train("x,y\nkg,\n1,A\n,\n2,B\nTotal,\n")
    assert (reading.rows, reading.census.unlabelled) == ([(1, "A"), (2, "B")], 2)


@pytest.mark.parametrize(
    "labels", [("Yes", "yes"), ("yes", "yes."), ("1", "1.0"), ("NA",), ("Total",), ("ab", "\x1b[1mab")]
)
def test_suspicious_labels_are_named(desk, labels):
    warnings = desk.train("x,y\n" + "".join(f"1,{label}\n" for label in labels), target="y").warnings
    assert all(f'"{label}"' in warnings for label in labels)


@pytest.mark.parametrize("cells", [["1.5 kg", "2.5 lb"], ["1.5", "2.5", "n.d."]])
def test_measurements_read_as_categories_get_a_warning(desk, cells):
    assert 'read "x" as categories' in desk.train(table(cells)).warnings


def test_categories_that_look_alike_get_a_warning(desk):
    assert '"TRUE", "true" look alike' in desk.train(table(["true", "false", "TRUE"])).warnings


def test_a_spreadsheets_row_of_totals_is_refused_until_it_is_skipped(desk):
    text = "y,x\n" + "A,1\nB,2\n" * 6 + "Total,18\n"

    with pytest.raises(UserError, match="--missing Total"):
        desk.train(text, target="y")
    assert desk.train(text, target="y", missing=("Total",)).census.labels == {"A": 6, "B": 6}
