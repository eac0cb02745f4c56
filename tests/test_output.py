"""Where predictions go, and how users' text is written."""

import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest

from mrclassify.report.cells import csv_cells, decimals
from tests.commands import write

SCORING = ["nb-predict q.csv --model m", "knn-predict t.csv --queries q.csv -k 1"]


@pytest.fixture
def trained(cli):
    write("t.csv", "a,b,y\nu,u,A\nu,u,A\nu,u,A\nv,v,B\n")
    cli("nb-train t.csv -o m")


def test_probabilities_print_as_python_rounds_them():
    shares = np.append(np.random.default_rng(0).random(3000), [0, 1, 0.9999996, 4e-7])[:, None]

    lines = decimals(shares, ["A,"], "\n")

    assert "".join(lines.to_pylist()) == "".join(f"A,{share:.6f}\n" for share in shares[:, 0])


def test_formulas_are_defused_and_signed_numbers_stay_as_typed():
    cells = ["=1+1", "@sum(A1)", "-2+3", "+cmd|x", "\tx", '=a,"b"', "-1", "+1", "-0.5e3", "-", "<=50K", "a\nb"]

    assert csv_cells(cells) == [
        "'=1+1",
        "'@sum(A1)",
        "'-2+3",
        "'+cmd|x",
        "'\tx",
        '"\'=a,""b"""',
        *cells[6:11],
        '"a\nb"',
    ]


@pytest.mark.parametrize("command", SCORING)
def test_labels_ids_and_names_stay_text(cli, command):
    write("t.csv", '=x,y\n1,"=A,1"\n1,"=A,1"\n9,-1\n')
    write("q.csv", "@ref,=x\n=2*3,1\n007,9\n")
    cli("nb-train t.csv -o m")

    rows = cli.rows(f"{command} --id @ref --proba --explain")

    assert [(row["'@ref"], row["prediction"]) for row in rows] == [("'=2*3", "'=A,1"), ("007", "-1")]
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in (*row, *row.values()))


def test_escape_codes_do_not_reach_a_terminal(cli):
    write("t.csv", "\x1b[2Jx,y\n1,\x1b[31mA\n9,B\n")
    screen, terminal = pty.openpty()

    command = ["mrclassify", "knn-predict", "t.csv", "--queries", "t.csv", "-k", "1"]
    subprocess.run(command, stdout=terminal, stderr=terminal, check=True)

    shown = os.read(screen, 10_000)
    assert rb"\x1b[31mA,1.000000" in shown
    assert b"\x1b[31mA" not in shown
    assert b"\x1b[2J" not in shown


@pytest.mark.parametrize("command", SCORING)
@pytest.mark.parametrize("how", ["", "--num-cores 7", "-r inline"])
def test_empty_rows_keep_their_lines_up_to_the_last_filled_one(cli, trained, command, how):
    write("q.csv", "a,b\n" + ",\n" * 9 + "v,v\n" + ",\n" * 9)

    assert [label for label, _ in cli.predictions(f"{command} {how}")] == ["A"] * 9 + ["B"]


@pytest.mark.parametrize("command", SCORING)
@pytest.mark.parametrize("how", ["", "-r inline"])
def test_no_rows_to_score_give_a_header_or_an_empty_folder(cli, trained, command, how):
    write("q.csv", "a,b\n")

    assert cli(f"{command} {how}") == "prediction,probability\n"
    cli(f"{command} {how} -o out/")
    assert not any(part.read_text() for part in Path("out").iterdir())


@pytest.mark.parametrize("command", SCORING)
def test_lines_in_part_files_begin_with_the_row_or_its_id(cli, trained, command):
    write("q.csv", 'note,a,b\n"x,1",u,u\n,,\nz,v,v\n')

    cli(f"{command} -o whole/")
    cli(f"{command} -o named/ --id note")

    def starts(folder):
        return [
            line.rpartition(",")[0] for part in Path(folder).glob("part-*") for line in part.read_text().splitlines()
        ]

    assert sorted(starts("whole")) == ['"x,1",u,u,A', "z,v,v,B"]
    assert sorted(starts("named")) == ['"x,1",A', "z,B"]
    assert "exists already" in cli.fails(f"{command} -o whole/")


def test_a_table_can_be_piped_in(trained):
    line = "cat t.csv | mrclassify nb-train -q | mrclassify nb-predict <(echo a,b; echo v,v) --model - -q"

    assert subprocess.check_output(["bash", "-c", line]) == b"prediction,probability\nB,0.787402\n"


def test_rows_to_score_can_come_from_a_pipe(trained):
    line = "mrclassify knn-predict <(cat t.csv) --queries <(echo a,b; echo v,v) -k 1 -q -o -"

    assert subprocess.check_output(["bash", "-c", line]) == b"prediction,probability\nB,1.000000\n"


def test_files_from_a_glob_are_all_test_rows_and_never_training_rows(cli, trained):
    write("q.csv", "a,b,y\nw,w,C\n")

    after, before = cli.json("nb-evaluate t.csv --test t.csv q.csv"), cli.json("nb-evaluate --test q.csv t.csv")

    assert [(report["rows"], report["best"]["correct"]) for report in (after, before)] == [(5, 4), (1, 0)]


@pytest.mark.parametrize("command", [*SCORING, "nb-evaluate t.csv --test q.csv", "knn-evaluate t.csv --test q.csv"])
def test_categories_spelt_otherwise_than_in_training_get_a_warning(cli, command):
    write("t.csv", "colour,shop,y\nRed,s1,A\nBlue,s2,B\n")
    write("q.csv", "colour,shop,y\nred,north,A\nBlue,south,B\n")
    cli("nb-train t.csv -o m")

    cli(command)

    assert 'warning: in "colour", "red" is not training\'s "Red"' in cli.stderr
    assert 'warning: training saw none of the values in "shop"' in cli.stderr
    assert "3 cells of a category that training never saw" in cli.stderr


def test_a_replaced_file_keeps_its_mode_and_its_links(cli, trained):
    Path("m").chmod(0o600)
    Path("link").symlink_to("m")

    cli("nb-train t.csv --alpha 7 -o link")

    assert Path("m").stat().st_mode & 0o777 == 0o600
    assert '"alpha": 7.0' in Path("m").read_text()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("nb-trian t.csv", "did you mean nb-train"),
        ("nb-train t.csv -r spark", "spark"),
        ("nb-train t.csv -o m/", "slash"),
        ("nb-train t.csv --alpha -1", "-1"),
        ("nb-train t.csv --output-dir d", "-o"),
        ("nb-train nowhere.csv", "nowhere.csv"),
        ("nb-train t.csv --label y", "--target y"),
        ("knn-predict --queries t.csv t.csv t.csv", "before --queries"),
        ("nb-predict t.csv", "--model"),
        ("knn-predict t.csv", "--queries"),
    ],
)
def test_mistakes_on_the_command_line_are_named(cli, trained, line, words):
    assert words in cli.fails(line)
