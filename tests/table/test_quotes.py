"""How a file writes its quotes is found from the file, and rows are never dropped for what they say."""

import pytest

from mrclassify.errors import UserError

FILLER = "rod,B\n" * 600


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize(
    ("row", "cell"),
    [
        (r'"12\" pipe",A', '12" pipe'),
        (r'"say \"a, b\"",A', 'say "a, b"'),
        ('"a \\"b\\"\nc \\\\",A', 'a "b"\nc \\'),
        (r'"C:\dir\",A', "C:\\dir\\"),
        (r'"a\""b",A', 'a\\"b'),
        ('"Are you coming,A', '"Are you coming'),
        ('12" pipe,A', '12" pipe'),
    ],
)
def test_the_style_that_gives_rows_of_one_width_is_taken(desk, small_sample, row, cell, late):
    reading = desk.train(f"item,y\n{FILLER * late}{row}\n{FILLER * (not late)}", cuts=3)
    assert (reading.rows[600 * late], len(reading.rows)) == ((cell, "A"), 601)


@pytest.mark.parametrize("before", [0, 600])
def test_two_stray_quotes_do_not_swallow_the_rows_between(desk, small_sample, before):
    text = "y\ttext\n" + "ham\tu\n" * before + 'ham\t"Are you coming\n' + "spam\tv\n" * 600 + 'ham\tit is 12"\n'

    with pytest.raises(UserError, match=r"t0.csv has quotes.*--quotes none"):
        desk.train(text, target="y", cuts=3)
    assert desk.train(text, target="y", quotes="none", cuts=3).census.rows == before + 602
    assert desk.train(text, target="y", quotes="double", cuts=3).census.rows == before + 1


def test_messages_that_quote_nothing_keep_their_quotes(desk):
    messages = ['"Hi" he said', 'a 5" nail', '"never closed', '"whole"', "plain"]

    reading = desk.train("".join(f"ham\t{message}\n" for message in messages * 2), target="1", header=False)

    assert [row[0] for row in reading.rows] == messages * 2
    assert "quotes as plain text" in reading.warnings


def test_a_quoted_file_that_is_cut_short_is_not_read_as_unquoted(desk):
    with pytest.raises(UserError, match="unclosed quote"):
        desk.train('"x","y"\n' + '"u","A"\n' * 5 + '"v","B')


def test_a_row_of_dashes_is_a_rule_only_under_the_header_or_at_another_width(desk):
    assert desk.train("a|b|y\nx|u|A\n--|--|--\nx|v|B\n").census.rows == 3
    assert desk.train("+--+--+\n|a |y |\n+--+--+\n|1 |A |\n+--+--+\n|2 |B |\n+--+--+\n").rows == [(1, "A"), (2, "B")]


def test_a_total_counts_only_as_the_last_row(desk):
    rows = "A,1\nB,2\n" * 6
    assert desk.train(f"y,x\n{rows}Total,90\n{rows}", target="y", cuts=3).census.labels["Total"] == 1
    with pytest.raises(UserError, match=r"t1.csv ends with a row labelled"):
        desk.train(*[f"y,x\n{rows}Total,18\n"] * 2, target="y", cuts=3)


def test_a_header_guessed_from_its_words_alone_is_announced(desk):
    body = "Paris,shop,yes\nLyon,web,no\n" * 20
    assert "as a header" in desk.train("Brest,phone,yes\n" + body, target="3").warnings
    assert "as a header" not in desk.train("town,way,y\n" + body, target="y").warnings
    assert "as a header" not in desk.train("x,y\n1,A\n").warnings


def test_a_total_is_seen_outside_the_target_too(desk):
    with pytest.raises(UserError, match=r"looks like a total.*--missing 6"):
        desk.train("name,x,y\n" + "u,1,0\nv,2,1\n" * 6 + "Total,18,6\n")


def test_sql_servers_rule_is_no_row(desk):
    assert desk.train("x,c,y\n---,--,-\n1.5,u,A\n").rows == [(1.5, "u", "A")]
