"""Folders named name=value are columns."""

import pytest

from mrclassify.errors import UserError


def folder(desk, files):
    for name, text in files.items():
        (desk.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (desk.folder / name).write_text(text)
    return desk.folder


def test_values_are_unescaped_and_read_as_cells(desk):
    files = {
        "t/year=2025/town=New%20York/a.csv": "x,y\n1,A\n",
        "t/year=2026/town=__HIVE_DEFAULT_PARTITION__/a": "x,y\n2,B\n",
    }

    reading = desk.train(folder(desk, files) / "t")

    assert reading.rows == [(1, 2025, "New York", "A"), (2, 2026, None, "B")]
    assert desk.score(reading, "town,x,year\nRome,3,2027\n").rows == [(3, 2027, "Rome")]


def test_the_target_may_be_a_folder_and_the_files_may_have_no_header(desk):
    root = folder(desk, {"t/label=A/0": "1\x012\n", "t/label=B/0": "8\x019\n"})
    training = desk.train(root / "t")
    assert training.rows == desk.score(training, root / "t", labelled=True).rows == [(1, 2, "A"), (8, 9, "B")]


def test_a_folder_that_was_spelt_out_counts_if_it_varies_or_is_needed(desk):
    root = folder(desk, {"run=5/r=n/a.csv": "x,y\n1,A\n", "run=5/r=s/a.csv": "x,y\n2,B\n"}) / "run=5"

    assert desk.train(root / "r=n").rows == [(1, "A")]
    training = desk.train(root / "r=n", root / "r=s")
    assert training.rows == desk.train(root).rows == [(1, "n", "A"), (2, "s", "B")]
    assert desk.score(training, root / "r=s" / "a.csv").rows == [(2, "s")]


def test_a_files_own_column_wins(desk):
    assert desk.train(folder(desk, {"t/r=n/a.csv": "r,y\nnorth,A\n"}) / "t").rows == [("north", "A")]


def test_a_folder_may_be_the_only_attribute(desk):
    root = folder(desk, {"t/r=n/a.csv": "y\nA\nA\n", "t/r=s/a.csv": "y\nB\n"}) / "t"
    assert desk.score(desk.train(root, target="y"), root).rows == [("n",), ("n",), ("s",)]


def test_a_file_outside_the_folders_is_refused(desk):
    with pytest.raises(UserError, match=r'z.csv lacks the column "r"'):
        desk.train(folder(desk, {"t/r=n/a.csv": "x,y\n1,A\n", "t/z.csv": "x,y\n2,B\n"}) / "t")


def test_a_files_decimal_comma_leaves_its_folders_alone(desk):
    assert desk.train(folder(desk, {"t/dose=1.125/a.csv": "x;y\n1,5;A\n"}) / "t").rows == [(1.5, 1.125, "A")]
