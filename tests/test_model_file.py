import io
import json
import random
from pathlib import Path

import pytest

from mrclassify import model_file
from mrclassify.errors import UserError
from tests.commands import ROOT, write
from tests.samples import HEADER, mixed_rows

FIXTURES = ROOT / "tests" / "models"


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
    text, copy = cli(f"nb-train t.csv --numeric-model {numeric_model}").encode(), io.BytesIO()

    model_file.save(model_file.load(io.BytesIO(text), "m"), copy)

    assert copy.getvalue() == text


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], "damaged or cut short"),
        (lambda text: text.replace('"A": [1, 2]', '"A": [1, 7]'), 'the counts of "plan"'),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade mrclassify"),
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
            assert len(model.evidence) == len(model.names)

    assert refused > 300
