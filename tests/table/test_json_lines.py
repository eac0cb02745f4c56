"""JSON Lines, as pandas, Spark and loggers write them."""

import json
from pathlib import Path
from random import Random

import pytest

from mrclassify.errors import UserError
from tests.commands import write


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("gap", ["", "\n", " \r\n"])
def test_cells_keep_their_types_and_digits(desk, gap):
    rows = [
        {"n": 1, "ok": True, "day": "2026-01-02", "shop_id": 2**60 + 1, "text": 'é\n"NA"', "y": 1},
        {"n": 2.5, "ok": None, "day": None, "shop_id": 1.0, "text": "NA", "y": 0},
    ]
    assert desk.train(gap + lines(rows).replace("\n", "\n" + gap)).rows == [
        (1, "true", 1767312000, str(2**60 + 1), 'é\n"NA"', "1"),
        (2.5, None, None, "1", "NA", "0"),
    ]


@pytest.mark.parametrize("late", [False, True])
def test_a_key_that_most_rows_omit_is_a_column_wherever_it_first_comes(desk, small_sample, late):
    usual, rare = [{"a": 1, "y": "A"}] * 600, [{"a": 2, "b": "u", "y": "B"}]

    training = desk.train(lines(usual + rare if late else rare + usual), cuts=3)

    assert (training.table.schema.columns, training.rows[600 * late]) == (("a", "b", "y"), (2, "u", "B"))
    assert desk.score(training, lines(usual + rare), cuts=3).rows[-2:] == [(1, None), (2, "u")]


def test_a_key_that_every_row_omits_is_missing_unless_it_may_be_misspelt(desk):
    training = desk.train(lines([{"a": 1, "y": "A"}]), lines([{"a": 2, "b": "u", "y": "B"}]), target="y")

    assert training.rows == [(1, None, "A"), (2, "u", "B")]
    assert 'no row has "b"' in desk.score(training, lines([{"a": 1}])).warnings
    with pytest.raises(UserError, match='lacks the column "b"'):
        desk.score(training, lines([{"a": 1, "bb": "u"}]))


@pytest.mark.parametrize("line", ['{"a": 2, "y"', "[1, 2]", '{"a": 2}{"a": 3}', '{"a":\n2}'])
def test_a_line_that_is_not_one_object_is_quoted_or_skipped(desk, line):
    text = lines([{"a": 1, "y": "A"}]) + f"{line}\n"

    with pytest.raises(UserError, match=r"t0.csv: the line .* is not one JSON object.*--bad-rows skip"):
        desk.train(text)
    assert desk.train(text, bad_rows="skip").rows == [(1, "A")]


@pytest.mark.parametrize(
    ("written", "read"),
    [(r"a\ud83d", "a\ufffd"), (r"\uDE00a", "\ufffda"), (r"\ud83d\ud83d\ude00\\ud83d", "\ufffd😀\\ud83d")],
)
def test_half_of_an_emoji_is_the_replacement_character(desk, written, read):
    assert desk.train(f'{{"a": "{written}", "y": "A"}}\n').rows == [(read, "A")]


def test_a_string_in_a_vector_makes_one_bad_row(cli):
    Path("t.jsonl").write_text(lines([{"v": [1, 2], "y": "A"}, {"v": ["N/A", 2], "y": "B"}, {"v": [3, 4], "y": "C"}]))

    assert "--bad-rows skip" in cli.fails("nb-train t.jsonl -o m")
    assert cli.predictions("knn-predict t.jsonl --queries t.jsonl -k 1 --bad-rows skip")[-1] == ("C", 1)


def test_nested_values_are_refused_unless_ignored(desk):
    text = lines([{"a": 1, "tags": ["u"], "y": "A"}])
    with pytest.raises(UserError, match=r'"tags" holds lists.*--ignore'):
        desk.train(text)
    assert desk.train(text, ignore=("tags",)).rows == [(1, "A")]


@pytest.mark.parametrize("seed", range(20))
def test_arrow_and_python_read_alike(desk, seed):
    random = Random(seed)
    pools = [
        [1, 2.0, 2.5, None],
        [True, False, None],
        ["u", "", "2026-01-02", None],
        [1, "1", "u"],
        [1e300, 0],
        [0.0, 1],
    ]
    columns = {name: random.choice(pools) for name in ("a", "b_id", "c")}
    text = lines(
        [{name: random.choice(pool) for name, pool in columns.items()} | {"z": 1, "y": "A"} for _ in range(30)]
    )

    fast, slow = (desk.train(each, bad_rows="skip", cuts=cuts) for each, cuts in ((text, 9), (text + "\n", 0)))

    assert fast.rows == slow.rows


def test_a_comment_above_the_rows_does_not_make_them_csv(desk):
    with pytest.raises(UserError, match='the line "# exported" is not one JSON object'):
        desk.train("# exported\n" + lines([{"a": 1, "y": "A"}] * 3))


def test_a_late_key_can_be_learnt_from_or_ignored(cli):
    write("t.jsonl", lines([{"x": 1, "y": "A"}, {"x": 9, "y": "B"}] * 20_000 + [{"x": 1, "z": "u", "y": "A"}]))

    assert [each["name"] for each in json.loads(cli("nb-train t.jsonl"))["attributes"]] == ["x", "z"]
    assert [each["name"] for each in json.loads(cli("nb-train t.jsonl --ignore z"))["attributes"]] == ["x"]


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_decimal_comma_in_a_string_leaves_the_numbers_alone(desk, end):
    assert desk.train(lines([{"price": "1,5", "w": 2.125, "y": "A"}]) + end).rows == [(1.5, 2.125, "A")]
