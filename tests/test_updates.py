"""An update equals retraining, or is refused with the reason."""

from pathlib import Path

import pytest

from tests.commands import write


def numbered(numbers, name="n"):
    return f"{name},x,y\n" + "".join(f"{number},{turn % 3},{'AB'[turn % 2]}\n" for turn, number in enumerate(numbers))


def emails(numbers):
    return numbered((f"u{number}@example.com" for number in numbers), "email")


@pytest.mark.parametrize(
    ("old", "new", "options"),
    [
        ("x,y\n1,false\n9,true\n", "x,y\n1,0\n9,1\n", ""),
        ("x,y\n1,0.0\n9,1.0\n", "x,y\n1,0\n9,2\n", ""),
        ("x,y\n1,0\n9,1\n", "x,y\n1,0.0\n9,1.0\n", "--numeric-model gaussian"),
        ("x,y\n1,0\n9,1\n", "x,y\n1,False\n9,True\n", "--numeric-model gaussian"),
        ("zip,y\n501,A\n501,B\n", "zip,y\n00501,A\n00501,B\n", ""),
        ("x,z,y\n1,,A\n2,,B\n", "x,z,y\n1,5.5,A\n2,6,B\n", ""),
        ("x,z,y\n1,,A\n2,,B\n", "x,z,y\n1,5,A\n2,6,B\n", "--categorical all"),
        ("x,y\n1,A\n2,B\n", "x,y\n3,A\n4,B\n", "--categorical x"),
        ("d,y\n13/01/2026,A\n", "d,y\n01/02/2026,A\n", ""),
        ("d,y\n2026-01-13,A\n", "d,y\n13/02/2026,A\n", ""),
        ("x,y\n1 kg,A\n2 kg,B\n", "x,y\n3 kg,A\n", ""),
        ("x;y\n1,5;A\n", "x,y\n2.5,A\n", ""),
        (numbered(range(10)), numbered(range(10, 40)), ""),
        (numbered(range(1, 40)), numbered(range(40, 45)), ""),
        (numbered(range(40), "index"), numbered(range(40), "index") + "\n", ""),
        ('"c","y"\nNA,"A"\n"u","A"\n', "c,y\nNA,A\n", ""),
        (emails(range(50)), emails(range(50, 200)), ""),
        (emails(range(200)), emails(range(200, 203)), ""),
        (numbered([*range(100, 130), "n.d."]), numbered([5, 6]), "--bad-rows skip"),
    ],
)
def test_an_update_gives_the_bytes_of_retraining(cli, old, new, options):
    write("old.csv", old)
    write("new.csv", new)
    cli(f"nb-train old.csv {options} -o m")

    assert cli("nb-train new.csv --update m") == cli(f"nb-train old.csv new.csv {options}")


@pytest.mark.parametrize(
    ("old", "new", "options", "reason"),
    [
        ("t,s,y\nNA,a,A\nNA,b,B\n", "t,s,y\n1.5,a,A\n2.5,b,B\n", "", 'read "t" as categories'),
        ("x,y\n2,A\n3,B\n", "x,y\n5more,A\n", "", 'read "x" as numbers'),
        ("x,y\n2,A\n3,B\n", "x,y\n2,0\n3,1\n", "", "shares no label"),
        ("d,y\n01/13/2026,A\n", "d,y\n13/01/2026,A\n", "", "day first"),
        ("d,y\n13/01/2026,A\n", "d,y\n01/15/2026,A\n", "", "day first"),
        ("x_id,y\n1,A\n1,B\n", "x_id,y\n1,A\n1.0,B\n", "", "spelt in two ways"),
        ("x,y\n1,A\n2,B\n", "x,y\n1 kg,A\n2 kg,B\n3 kg,B\n", "", "now read in kg"),
        ("x,y\n-9,A\n2,B\n", "x,y\n1,A\n", "--missing=-9", "now mean missing"),
        ("x,y\nnone,A\nu,B\n", "x,y\nu,A\n", "--missing none", '"none" now means missing'),
        ("x;y\n1,5;A\n", "x\ty\n1.234\tA\n", "", "--decimal"),
        ("d,y\n9999-12-31,A\n", "d,y\n2026-01-01,A\n", "--missing 9999-12-31", "now mean missing"),
        ("x,y\n1,9.0\n2,1.0\n", "x,y\n1,1\n", "--missing 9", '"9.0" now means missing'),
        ("x,y\nTrue,A\n", "x,y\nFalse,A\n", "--missing True", "now mean missing"),
        ("x,y\n1,A\n", "x,z,y\n1,2,A\n", "", 'has "z", which'),
        (numbered(range(40)), numbered(range(40)), "", 'left "n" out as a key'),
        (emails(range(200)), emails(range(200)), "", 'left "email" out as a key'),
        (numbered(range(0, 40, 2)), numbered(range(1, 40, 2)), "", "may number the rows"),
        ("x,y\n1,A\n", "x,y\n2,A\n", "--categorical x", "not trained with --categorical"),
    ],
)
def test_an_update_that_could_differ_is_refused_and_the_model_survives(cli, old, new, options, reason):
    write("old.csv", old)
    write("new.csv", new)
    write("m", model := cli("nb-train old.csv"))

    assert reason in cli.fails(f"nb-train new.csv --update m -o m {options}")
    assert Path("m").read_text() == model


def test_a_key_that_starts_again_can_be_ignored(cli):
    write("t.csv", numbered(range(40)))
    write("u.csv", numbered(range(40)))
    cli("nb-train t.csv -o m")

    assert cli("nb-train u.csv --update m --ignore n") == cli("nb-train t.csv u.csv --ignore n")


def test_a_new_word_for_missing_is_no_obstacle(cli):
    write("t.csv", "x,y\n1,A\n2,B\n")
    write("u.csv", "x,y\nn.d.,A\n-999,B\n")
    cli("nb-train t.csv -o m")

    assert cli("nb-train u.csv --update m --missing n.d.,-999") == cli("nb-train t.csv u.csv --missing n.d.,-999")
