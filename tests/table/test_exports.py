"""One table, as other programs write it."""

import pytest

ROWS = [(1.5, "u v", "A"), (2.5, "w", "B"), (3.5, "w", "B")]
BODY = "1.5,u v,A\n2.5,w,B\n3.5,w,B\n"

EXPORTS = {
    "Weka": "% by hand, in 1993\n@RELATION t\n\n@attribute a real\n@attribute 'b' {'u v', w}\n@attribute y{A,B}\n\n"
    "@DATA\n1.5,'u v',A\n% a note\n2.5,w,'B'\n3.5,w,B\n%\n",
    "Markdown": "| a | b | y |\n|--:|---|---|\n| 1.5 | u v | A |\n| 2.5 | w | B |\n| 3.5 | w | B |\n",
    "psql": " a | b | y\n---+---+---\n 1.5 | u v | A\n 2.5 | w | B\n 3.5 | w | B\n(3 rows)\n\n",
    "R without quotes": "a\tb\ty\n1\t1.5\tu v\tA\n2\t2.5\tw\tB\n3\t3.5\tw\tB\n",
    "pandas, saved twice": ",Unnamed: 0,a,b,y\n0,0,1.5,u v,A\n1,1,2.5,w,B\n2,2,3.5,w,B\n",
    "comments with commas": "# by Ann, Bo, Cy\n# in 2026\na,b,y\n" + BODY,
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_the_rows_of_a_clean_file(desk, name):
    reading = desk.train(EXPORTS[name], cuts=3)
    assert (list(reading.kinds), reading.rows) == (["a", "b"], ROWS)
    assert desk.score("a,b,y\n" + BODY, EXPORTS[name]).rows == [row[:2] for row in ROWS]


def test_names_match_as_other_programs_respell_them(desk):
    assert desk.score("Leaf Size,a_b,a.b,y\n1,2,3,A\n", "A.B,A_B,leaf.size\n3,2,1\n").rows == [(1, 2, 3)]


@pytest.mark.parametrize("text", ["0,1\n1.5,A\n2.5,B\n", "400,410,class\n1.5,2,A\n2.5,3,B\n"])
def test_numbers_as_names(desk, text):
    assert [row[0] for row in desk.train(text).rows] == [1.5, 2.5]
