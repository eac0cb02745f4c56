"""Numbers, dates and spaces as spreadsheets and people write them."""

from datetime import UTC, datetime

import pytest

from mrclassify.errors import UserError

MANY = list(map(str, range(1, 30)))


def table(cells):
    return "x\ty\n" + "".join(f"{cell}\tA\n" for cell in cells)


def values(reading):
    return [row[0] for row in reading.rows]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["2.25", "(1.50)", "1.75-", "\N{EN DASH}3"], [2.25, -1.5, -1.75, -3]),
        (["$5", "$1,200.50", "-$2", "$-3", "($4.00)", "$ (6)", "0"], [5, 1200.5, -2, -3, -4, -6, 0]),
        (["1.200,50\N{NO-BREAK SPACE}€", "-3,25 €"], [1200.5, -3.25]),
        (["12%", "0.5 %", "<NA>"], [12, 0.5, None]),
        (["12 kg", "7 kg"], [12, 7]),
        (["1 year", "2 years"], [1, 2]),
        (["1\N{THIN SPACE}000", "\N{LEFT-TO-RIGHT MARK}5"], [1000, 5]),
        (["3G", "4G"], ["3G", "4G"]),
        (["2", "3", "5more"], ["2", "3", "5more"]),
        ([f"{n}{'AB'[int(n) % 2]}" for n in MANY], [f"{n}{'AB'[int(n) % 2]}" for n in MANY]),
        (["New York", "New\N{NO-BREAK SPACE}York"], ["New York", "New York"]),
    ],
)
def test_formatted_cells(desk, cells, numbers):
    assert values(desk.train(table(cells), cuts=3)) == numbers


@pytest.mark.parametrize(("usual", "odd"), [("{} kg", "3 lb"), ("${}", "€3"), ("{}%", "0.5"), ("{}", "3%")])
def test_a_cell_in_another_unit_is_named(desk, usual, odd):
    cells = list(map(usual.format, MANY))
    for read in (lambda: desk.train(table([*cells, odd])), lambda: desk.score(table(cells), f"x\n{odd}\n")):
        with pytest.raises(UserError, match=f'"x" holds "{odd}"'):
            read()
    assert desk.train(table([*cells, odd]), bad_rows="skip").census.bad == 1


def test_rows_to_score_may_drop_a_unit_or_add_a_currency(desk):
    assert values(desk.score(table(["1 kg", "2 kg"]), "x\n3\n4kg\n")) == [3, 4]
    assert values(desk.score(table(["1", "2"]), "x\n$3\n")) == [3]


def test_units_beyond_the_sample_count_as_if_they_came_first(desk):
    rows = [""] * 200_000 + ["1.5%", "2.5%"]
    assert desk.train(table(rows)).table.schema == desk.train(table(rows[::-1])).table.schema


@pytest.mark.parametrize(
    ("cell", "day", "hour"),
    [
        ("2025-03", 1, 0),
        ("03/2025", 1, 0),
        ("March 2025", 1, 0),
        ("14-03-25", 14, 0),
        ("14. 3. 2025", 14, 0),
        ("2025. 03. 14.", 14, 0),
        ("2025年3月14日", 14, 0),
        ("Mar 14, 25", 14, 0),
        ("20250314T150000Z", 14, 15),
        ("Fri Mar 14 15:00:00 UTC 2025", 14, 15),
        ("2025-03-14 10:00 EST", 14, 15),
        ("14/Mar/2025:16:00:00 +0100", 14, 15),
        ("3/14/2025 3:00\N{NARROW NO-BREAK SPACE}PM", 14, 15),
        ("March 14, 2025 at 3:00 p.m.", 14, 15),
    ],
)
def test_dates(desk, cell, day, hour):
    assert values(desk.train(table([cell, "NaT"]))) == [datetime(2025, 3, day, hour, tzinfo=UTC).timestamp(), None]


def test_spaces_inside_a_name_make_no_difference(desk):
    assert desk.score("leaf size,y\n1,A\n", "Leaf\N{NO-BREAK SPACE} size\n3\n").rows == [(3,)]


def test_rows_to_score_take_the_booleans_of_training(desk):
    rows = "x\nTRUE\nfalse\nTrue\nuntrue\n"
    assert values(desk.score(table(["True", "False"]), rows)) == ["true", "false", "true", "untrue"]
    assert values(desk.score(table(["True", "TRUE"]), rows)) == ["TRUE", "false", "True", "untrue"]
