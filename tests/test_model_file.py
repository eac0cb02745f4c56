import io
import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

from mrclassify import model_file
from mrclassify.errors import UserError
from tests.commands import ROOT, write
from tests.samples import HEADER, mixed_rows

FIXTURES = ROOT / "tests" / "models"


def rounded_rows(count, seed):
    """More distinct numbers than a histogram holds, of both signs, with none crowded together."""
    chance = random.Random(seed)
    return [
        [round(4 * (row % 3) - 9 + 5 * (chance.random() + chance.random()), 6), "ABC"[row % 3]] for row in range(count)
    ]


def saved_again(text):
    copy = io.BytesIO()
    model_file.save(model_file.load(io.BytesIO(text), "m"), copy)
    return copy.getvalue()


@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
def test_a_model_of_the_first_format_opens_whole(cli, numeric_model):
    """These files must never be made afresh: they stand for the models that users have stored."""
    stored, table, more = FIXTURES / f"version1-{numeric_model}.json", FIXTURES / "table.csv", FIXTURES / "more.csv"
    cli(f"nb-train {table} --alpha 0.5 --numeric-model {numeric_model} -o fresh")
    cli(f"nb-train {table} {more} --alpha 0.5 --numeric-model {numeric_model} -o both")
    cli(f"nb-train {more} --update {stored} -o updated")

    assert cli(f"nb-predict {more} --model {stored} --proba") == cli(f"nb-predict {more} --model fresh --proba")
    assert cli(f"nb-show {stored} --csv") == cli("nb-show fresh --csv")
    assert cli("nb-show updated --csv") == cli("nb-show both --csv")


def test_a_format_1_model_that_dropped_bits_gives_its_recorded_answers(cli):
    """Release 0.1.0 made the model from `rounded_rows(6000, 0)`, and wrote the predictions and the tables."""
    stored, queries = FIXTURES / "version1-rounded.json", FIXTURES / "rounded-queries.csv"
    with open(stored, "rb") as old, open("saved", "wb") as new:
        model_file.save(model_file.load(old, "m"), new)

    for model in (stored, "saved"):
        predictions = cli(f"nb-predict {queries} --model {model} --proba --explain")
        assert predictions == (FIXTURES / "version1-rounded-predictions.csv").read_text()
        assert cli(f"nb-show {model} --csv") == (FIXTURES / "version1-rounded-tables.csv").read_text()


def test_updates_of_a_format_1_model_that_dropped_bits_give_the_tables_of_retraining(cli):
    parts = [rounded_rows(6000, 0), rounded_rows(5000, 1), rounded_rows(50, 2)]
    for number, rows in enumerate(parts):
        write(f"{number}.csv", rows, ["x", "label"])

    cli(f"nb-train 1.csv --update {FIXTURES / 'version1-rounded.json'} -o updated")
    cli("nb-train 2.csv --update updated -o updated")

    cli("nb-train 0.csv 1.csv 2.csv -o fresh")
    assert cli("nb-show updated --csv") == cli("nb-show fresh --csv")


def test_an_update_that_needs_the_bits_that_format_1_dropped_is_refused(cli):
    write("band.csv", [[2 + step / 1e7, "AB"[step > 250]] for step in range(500)], ["x", "label"])

    message = cli.fails(f"nb-train band.csv --update {FIXTURES / 'version1-rounded.json'}")

    assert 'rounded "x" too coarsely' in message


@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
def test_no_changed_character_changes_a_model_unnoticed(cli, numeric_model):
    write("t.csv", mixed_rows(40, 0), HEADER)
    text, chance = cli(f"nb-train t.csv --numeric-model {numeric_model}").encode(), random.Random(0)

    for place in chance.sample(range(len(text)), 1500):
        damaged = text[:place] + chance.choice([b"", b"1", b"7", b"a", b" "]) + text[place + 1 :]
        with suppress(UserError):
            assert saved_again(damaged) == text


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: json.dumps(json.loads(text), indent=4),
    ],
    ids=["CRLF", "byte order mark", "reformatted"],
)
def test_a_model_survives_an_editor(cli, rewrite):
    write("t.csv", rounded_rows(5000, 0), ["é", "label"])
    text = cli("nb-train t.csv")

    assert saved_again(rewrite(text).encode()) == text.encode()


def test_a_model_is_readable_json(cli):
    write("t.csv", "plan,y\ngold,A\ngold,A\nbasic,A\n,A\nbasic,B\n")

    model = json.loads(cli("nb-train t.csv"))

    assert model["classes"] == {"A": 4, "B": 1}
    assert model["attributes"] == [
        {"name": "plan", "categories": ["basic", "gold"], "counts": {"A": [1, 2], "B": [1, 0]}, "missing": {"A": 1}}
    ]


@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
def test_loading_and_saving_changes_no_byte(cli, numeric_model):
    write("t.csv", mixed_rows(300, 0, [f"class {number}" for number in range(40)]), HEADER)
    text = cli(f"nb-train t.csv --numeric-model {numeric_model}").encode()

    assert saved_again(text) == text


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], "damaged or cut short"),
        (lambda text: text.replace('"A": [1, 2]', '"A": [1, 7]'), "checksum"),
        (lambda text: text.replace('"version": 3', '"version": 4'), "upgrade mrclassify"),
        (lambda text: text.replace('"alpha": 1.0', '"alpha": 2.0'), "checksum"),
        (lambda text: text.replace('"A"', '"AA"'), "checksum"),
        (lambda text: text.replace('"checksum"', '"checksun"'), "checksum"),
        (lambda text: text.replace('"version": 3', '"version": 1'), "checksum"),
        (lambda text: "plan,y\ngold,A\n", "not a mrclassify model"),
        (lambda text: text.replace('"gold"', r'"\ud800"'), "damaged"),
        (lambda text: "", "not a mrclassify model"),
    ],
)
def test_a_damaged_foreign_or_newer_model_is_named(cli, damage, words):
    write("t.csv", "plan,y\ngold,A\ngold,A\nbasic,A\nbasic,B\n")
    write("m", damage(cli("nb-train t.csv")))

    for command in ("nb-show m", "nb-predict t.csv --model m", "nb-train t.csv --update m"):
        assert words in cli.fails(command)


@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
def test_any_value_out_of_place_is_refused_or_harmless(numeric_model):
    chance, refused = random.Random(0), 0
    for _ in range(400):
        data = holder = json.loads(Path(FIXTURES, f"version1-{numeric_model}.json").read_text())
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key]) or chance.random() < 0.15:
                break
            holder = holder[key]
        holder[key] = chance.choice([None, -1, 0, 1.5, 10**30, "x", "1/0", [], {}, [[1]], True, float("nan")])
        try:
            model = model_file.load(io.BytesIO(json.dumps(data).encode()), "m").model
        except UserError:
            refused += 1
        else:
            assert len(model.likelihoods) == len(model.names)

    assert refused > 300


def second_format_rows(start, count):
    """A key, codes with zeros, booleans, dates, a unit, and amounts that are many and crowded."""
    chance, rows = random.Random(start), []
    for row in range(start, start + count):
        flagged = row % 5 == 0
        amount = chance.uniform(9990, 10_000) if flagged else 2 ** chance.uniform(0, 20)
        cells = [
            f"{chance.randrange(4) + flagged:03}",
            chance.random() < 0.3 + 0.4 * flagged,
            f"{13 + row % 9}/01/2026",
        ]
        rows.append([row + 1, *cells, f"{chance.randrange(5) + flagged} kg", f"{amount:.2f}", f"{flagged:.1f}"])
    return [["n", "area", "paid", "day", "weight", "amount", "label"], *rows]


@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
def test_a_model_of_the_second_format_gives_its_recorded_answers_and_takes_updates(cli, numeric_model):
    """These too must never be made afresh. They were trained on `second_format_rows(0, 5000)`."""
    stored = FIXTURES / f"version2-{numeric_model}.json"
    write("old.csv", second_format_rows(0, 5000))
    write("new.csv", second_format_rows(5000, 40))
    cli(f"nb-train old.csv new.csv --numeric-model {numeric_model} -o both")
    cli(f"nb-train new.csv --update {stored} -o updated")

    recorded = (FIXTURES / f"version2-{numeric_model}-predictions.csv").read_text()
    assert cli(f"nb-predict new.csv --model {stored} --explain") == recorded
    assert cli("nb-show updated --csv") == cli("nb-show both --csv")


@pytest.mark.parametrize(("name", "table"), [("kinds", "kinds.jsonl"), ("sparse", "sparse.svm")])
def test_a_model_of_the_third_format_gives_its_recorded_answers(cli, name, table):
    """The first has text, a vector, and weights of rows and of classes."""
    predictions = cli(f"nb-predict {FIXTURES / table} --model {FIXTURES}/version3-{name}.json --proba --explain")

    assert predictions == (FIXTURES / f"version3-{name}-predictions.csv").read_text()
