"""Columns that name the rows are left out, and measurements are not."""

from random import Random

import numpy as np
import pytest

from mrclassify.errors import UserError
from mrclassify.table.arrays import strings
from mrclassify.table.infer import distinct


def table(name, cells):
    return f"{name},x,y\n" + "".join(f"{cell},{row % 3}.5,{'AB'[row % 2]}\n" for row, cell in enumerate(cells))


def shuffled(cells):
    return Random(0).sample(list(cells), len(cells))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("n", range(20)),
        ("n", shuffled(range(1, 2001))),
        ("n", [f"{n}.0" for n in range(1, 900)]),
        *(
            (name, range(5, 500, 7))
            for name in ("index", "RowNumber", "PassengerId", "Unnamed: 0.1", "sl.no", "userID")
        ),
        ("order_id", range(10**18, 10**18 + 50)),
        ("TweetId", range(10**18, 10**18 + 900)),
        ("email", [f"u{n}@example.com" for n in range(100)]),
        ("email", [f"u{n % 1950}@example.com" for n in range(2000)]),
        ("account", [f"{n:08}" for n in range(0, 3000, 7)]),
    ],
)
def test_a_key_is_left_out_with_a_warning(desk, small_sample, name, cells):
    reading = desk.train(table(name, cells), cuts=3, target="y")

    assert (reading.kinds, reading.table.schema.keys) == ({"x": "numeric"}, (name,))
    assert f'left out "{name}"' in reading.warnings


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("n", range(19)),
        ("year", range(1900, 2000)),
        ("income", range(0, 90_000, 45)),
        ("price_index", range(100, 900, 3)),
        ("index", [n / 7 for n in range(200)]),
        ("index", [n % 50 for n in range(200)]),
        ("n", [1, 200] * 100),
        ("n", [*range(1000), *range(1000)]),
        ("town", [f"t{n}" for n in range(99)]),
        ("town", [f"t{n % 1000}" for n in range(2000)]),
        ("note", [f"this is note {n}" for n in range(300)]),
        ("at", [f"2026-01-01 00:{n // 60:02}:{n % 60:02}" for n in range(300)]),
    ],
)
def test_other_columns_are_kept(desk, small_sample, name, cells):
    assert name in desk.train(table(name, cells), cuts=3, target="y").kinds


def test_categories_that_all_differ_in_the_first_sample_cost_no_second_pass(desk, monkeypatch):
    monkeypatch.setattr("mrclassify.table.planning.SAMPLE_BYTES", 2048)

    reading = desk.train(table("shop", [f"s{row % 300}" for row in range(6000)]), target="y")

    assert (reading.kinds["shop"], reading.passes) == ("categorical", 1)


def test_rows_without_labels_do_not_hide_a_row_number(desk):
    text = "n,x,y\n" + "".join(f"{n},{n % 3},{'AB'[n % 2] * (n % 9 > 1)}\n" for n in range(1, 200) if n)
    assert desk.train(text.replace(",\n", ",A\n", 30)).table.schema.keys == ("n",)


def test_options_bring_a_key_back(desk):
    text = table("PassengerId", range(200))
    assert desk.train(text, numeric=("1",)).kinds["PassengerId"] == "numeric"
    assert desk.train(text, categorical=("1",)).kinds["PassengerId"] == "categorical"
    assert desk.train(text, categorical=("all",)).kinds == {"x": "categorical"}


def test_the_only_attribute_may_be_consecutive_but_may_not_be_a_name(desk):
    assert desk.train("n,y\n" + "".join(f"{n},{'AB'[n > 20]}\n" for n in range(40))).kinds == {"n": "numeric"}
    with pytest.raises(UserError, match=r'"email" only name the rows.*--categorical'):
        desk.train("email,y\n" + "".join(f"u{n}@example.com,A\n" for n in range(200)))


@pytest.mark.parametrize(("cell", "what"), [("u{}@example.com", "a key"), ("this is note {}", "text")])
def test_a_guessed_target_that_differs_in_every_row_asks_for_the_option(desk, cell, what):
    with pytest.raises(UserError, match=f"looks like {what}.*--target"):
        desk.train("kind,last\n" + "".join(f"{'AB'[n % 2]},{cell.format(n)}\n" for n in range(200)))


def test_a_keys_values_stay_out_of_the_model(cli):
    rows = (f"u{n}@example.com,{987_650_000 + 3 * n},{n % 3},{'AB'[n % 2]}\n" for n in range(300))
    with open("t.csv", "w") as file:
        file.writelines(["email,CustomerId,x,y\n", *rows])

    model = cli("nb-train t.csv")

    assert "example.com" not in model
    assert "98765" not in model


def test_rows_to_score_need_not_have_the_key(cli):
    with open("t.csv", "w") as file, open("q.csv", "w") as queries:
        file.writelines(["id,x,y\n", *(f"{n},{n % 2},{'AB'[n % 2]}\n" for n in range(40))])
        queries.write("x\n1\n")
    cli("nb-train t.csv -o model.json")
    assert 'left out "id"' in cli.stderr
    cli("knn-train t.csv -o stored/")

    for command in ("nb-predict q.csv --model model.json", "knn-predict q.csv --model stored/"):
        assert [row["prediction"] for row in cli.rows(command)] == ["B"]


@pytest.mark.parametrize("count", [3, 20, 100, 5000, 12_000, 300_000])
def test_distinct_values_are_counted_closely_in_any_split(count):
    texts = [f"https://example.com/a/long/path/{n}/end" for n in range(count)]
    for hashes in (distinct.hash_numbers(np.arange(count)), distinct.hash_texts(strings(texts))):
        whole = distinct.sketch(2, hashes)
        parts = [distinct.sketch(2, part) for part in np.array_split(np.tile(hashes, 2)[::-1], 7)]

        assert np.array_equal(distinct.merge(parts), whole)
        assert distinct.estimate(distinct.registers_of(whole, 2)) == pytest.approx(count, rel=0.06)


def test_every_short_run_of_row_numbers_counts_as_distinct():
    for start, rows in ((start, rows) for start in (0, 1) for rows in range(3, 300)):
        sketch = distinct.sketch(0, distinct.hash_numbers(np.arange(start, start + rows)))
        assert distinct.estimate(distinct.registers_of(sketch, 0)) >= 0.9 * rows


@pytest.mark.parametrize("name", ["passengerid", "TRIPID", "Receipt No"])
def test_a_run_of_numbers_under_a_likely_name_is_a_key_from_any_start(desk, name):
    assert desk.train(table(name, range(892, 1092)), target="y").table.schema.keys == (name,)
    assert "paid" in desk.train(table("paid", range(892, 9000, 7)), target="y").kinds


def test_a_row_counter_may_start_again_in_each_file(desk):
    assert desk.train(*[table("index", range(100))] * 3, target="y").table.schema.keys == ("index",)
