"""Rows to score are read by a schema that training made."""

import pytest

from mrclassify.errors import UserError
from mrclassify.table.options import TableOptions
from mrclassify.table.planning import check_ids

TRAINING = "class,age,plan\nA,20,gold\nB,70,basic\n"


@pytest.mark.parametrize(
    "text",
    [
        "age,plan\n7,gold\n",
        "note; PLAN ;y;Age\nhello;gold;;007\n",
        "Monday's rows\n\nage\tplan\n7\tgold\n",
        "about,about\nage,plan\n7,gold\n",
        'age plan\n7 "gold"\n   ',
        "7,gold\n",
        "?,7,gold\n",
        "7 gold",
        "age,plan,\n7,gold,\n",
    ],
)
def test_columns_match_by_name_or_else_by_width(desk, text):
    assert desk.score(TRAINING, text).rows == [(7, "gold")]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("age\n7\n", 'lacks the column "plan"'),
        ("age,tier\n7,gold\n", 'lacks the column "plan"'),
        ("years,tier\n7,gold\n", 'lacks the columns "age", "plan"'),
        ("1,2,3,4\n", "give 2 or 3 columns"),
        ("7,gold,\n", "add a header"),
        ("age,plan\nold,gold\n", '"age" holds "old"'),
    ],
)
def test_rows_that_do_not_fit_are_refused(desk, text, fault):
    with pytest.raises(UserError, match=fault):
        desk.score(TRAINING, text)


def test_a_header_over_a_table_that_had_none_is_skipped(desk):
    assert desk.score("20,gold,A\n70,basic,B\n", "age,plan\n7,gold\n").rows == [(7, "gold")]


def test_names_that_differ_only_in_case_stay_apart(desk):
    assert desk.score("t,T,y\n1,2,A\n", "T,t\n20,10\n").rows == [(10, 20)]


def test_empty_rows_keep_their_places(desk):
    reading = desk.score(TRAINING, "ref,age,plan\n,,\n\nr1,,\n,?,\n,7,gold\n")
    assert reading.blocks[0].empty.tolist() == [True, False, False, False]


@pytest.mark.parametrize("cuts", [0, 9])
def test_a_file_of_one_column_keeps_its_gaps_and_spaces(desk, cuts):
    assert desk.score("town,y\nRome,A\n", 'town\nNew York\n\n""\nSan Jose\n', cuts=cuts).rows == [
        ("New York",),
        (None,),
        (None,),
        ("San Jose",),
    ]
    assert desk.score("x,y\n1,A\n", "x\n1,5\n\n2\n", cuts=cuts).rows == [(1.5,), (None,), (2,)]


def test_a_line_of_bare_separators_does_not_set_the_width(desk):
    assert desk.score("x,y\n1,A\n", "x\n1\n,\n2\n").rows == [(1,), (None,), (2,)]


@pytest.mark.parametrize("text", ["", "\n", "age,plan\n"])
def test_no_rows_to_score_is_no_fault(desk, text):
    assert desk.score(TRAINING, text).rows == []


def test_the_order_of_day_and_month_comes_from_the_rows_or_from_training(desk):
    training = "day,y\n13/01/1970,A\n"
    assert desk.score(training, "day\n02/01/1970\n").rows == [(86400,)]
    assert desk.score(training, "day\n01/02/1970\n01/14/1970\n").rows == [(86400,), (13 * 86400,)]


def test_ids_come_through_as_typed(desk):
    text = 'ref,age,plan\n007,20.0,"a,\nb"\n'
    assert desk.score(TRAINING, text, ids=("age", "REF")).ids == [("20.0", "007")]
    echoed = desk.score(TRAINING, text, "plan,age\nNA,1\n", echo=True)
    assert echoed.table.id_names == ("ref", "age", "plan")
    assert echoed.ids == [("007", "20.0", "a,\nb"), ("", "1", "NA")]


def test_an_id_need_be_in_only_one_table(desk):
    hints = {"ids": ("ref",)}
    training = desk.train(TRAINING, **hints)
    check_ids(TableOptions(**hints), training.table, desk.score(training, "ref,age,plan\n1,2,u\n", **hints).table)
    with pytest.raises(UserError, match='no column "ref" for --id'):
        check_ids(TableOptions(**hints), training.table)


def test_a_test_table_skips_rows_without_labels(desk):
    reading = desk.score(TRAINING, "age,plan,class\n1,gold,\n2,gold,C\n", labelled=True)
    assert (reading.rows, reading.census.unlabelled) == ([(2, "gold", "C")], 1)
