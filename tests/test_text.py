"""Naive Bayes on text, held to brute force."""

import csv
import io
import math
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mrclassify import limits
from mrclassify.bayes.words import Words
from mrclassify.block import Text
from mrclassify.estimators import NaiveBayes
from mrclassify.mappers import nb_count
from mrclassify.summaries import merging, terms
from mrclassify.summaries.terms import TermCounts
from mrclassify.table import reader
from mrclassify.table.arrays import strings
from mrclassify.table.cells.words import bag_of_words
from tests.commands import write
from tests.texts import WordBayes, messages, words_of

HEADER = ["message", "label"]
MANY_CLASSES = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


@pytest.fixture
def rows(cli):
    write("t.csv", rows := messages(300, 1), HEADER)
    return rows


def queries(count=40):
    texts = [text or "zebra" for text, _ in messages(count, 2)]
    write("q.csv", [[text] for text in texts], ["message"])
    return texts


@pytest.mark.parametrize("classes", ["ABC", MANY_CLASSES])
@pytest.mark.parametrize("settings", [{}, {"alpha": 0}, {"alpha": 0.1, "ngrams": 2}, {"min_count": 3}])
def test_commands_and_the_estimator_give_the_probabilities_of_brute_force(cli, classes, settings):
    rows, texts = [*messages(300, 1, classes), ["", "wordless"]], queries()
    write("t.csv", rows, HEADER)
    reference = WordBayes(rows, **settings)
    expected = np.array([[*reference.shares(text).values()] for text in texts])

    cli("nb-train t.csv -o m " + " ".join(f"--{key.replace('_', '-')} {value}" for key, value in settings.items()))
    found = pd.read_csv(io.StringIO(cli("nb-predict q.csv --model m --proba"))).filter(like="p(")
    fitted = NaiveBayes(**settings).fit([row[:1] for row in rows], [label for _, label in rows])

    assert found.to_numpy() == pytest.approx(expected, abs=1e-6)
    assert fitted.predict_proba([[text] for text in texts]) == pytest.approx(expected, abs=1e-12)


def test_text_beside_a_category_multiplies_their_odds(cli, rows):
    write("both.csv", [[text, "xy"[len(text) % 2], label] for text, label in rows], ["message", "c", "label"])
    odds = {}
    for name, options in {"both": "", "text": "--ignore c", "c": "--ignore message"}.items():
        cli(f"nb-train both.csv -o m {options}")
        odds[name] = NaiveBayes.load("m").predict_log_proba(pd.read_csv("both.csv")) @ [1, -1, 0]

    sizes = [[label for _, label in rows].count(label) for label in "AB"]
    assert odds["both"] == pytest.approx(odds["text"] + odds["c"] - math.log(sizes[0] / sizes[1]))


@pytest.mark.parametrize("min_count", [1, 4])
def test_each_fold_is_judged_by_a_model_of_the_others(cli, rows, min_count):
    write("g.csv", [[*row, f"g{at % 2 * 3}"] for at, row in enumerate(rows)], [*HEADER, "half"])
    correct = 0
    for half in 0, 1:
        model = WordBayes(rows[1 - half :: 2], min_count=min_count)
        correct += sum(max((found := model.shares(text)), key=found.get) == label for text, label in rows[half::2])

    report = cli.json(f"nb-evaluate g.csv --group half --folds 100 --min-count {min_count}")

    assert (report["method"], report["best"]["correct"]) == ("2-fold cross-validation by half", correct)


@pytest.mark.parametrize("command", ["nb-train {} --ngrams 2 --min-count 2", "nb-evaluate {} --alpha 0,1 --json"])
def test_any_order_split_and_flush_gives_the_same_bytes(cli, rows, command, monkeypatch):
    expected = cli(command.format("t.csv --num-cores 1"))
    random.Random(0).shuffle(rows)
    write("a.csv", rows[:200], HEADER)
    pd.DataFrame(rows[200:], columns=HEADER).to_parquet("b.parquet", row_group_size=30)
    for module, name in [(nb_count, "MOST_CELLS"), (merging, "PENDING_CELLS"), (terms, "RECORD_CELLS")]:
        monkeypatch.setattr(module, name, 20)
    monkeypatch.setattr(reader, "MOST_BLOCK_BYTES", 2000)
    monkeypatch.setattr(nb_count, "_batch_rows", lambda schema: 10)

    assert cli(command.format("a.csv b.parquet --num-cores 3")) == expected


def test_an_update_gives_the_bytes_of_retraining(cli, rows):
    write("more.csv", messages(100, 3, "BCD"), HEADER)
    cli("nb-train t.csv --ngrams 2 -o m")

    updated = cli("nb-train more.csv --update m --min-count 2")

    assert updated == cli("nb-train t.csv more.csv --ngrams 2 --min-count 2")


def test_an_update_that_could_differ_is_refused(cli, rows):
    write("same.csv", [["one message again and again", "A"]] * 400, HEADER)
    cli("nb-train t.csv -o m")
    cli("nb-train t.csv --min-count 2 -o pruned")

    assert "lost the rare words" in cli.fails("nb-train t.csv --update pruned")
    assert "as text, but with these rows it is categories" in cli.fails("nb-train same.csv --update m")
    assert "not trained with --ngrams 2" in cli.fails("nb-train t.csv --update m --ngrams 2")


def test_an_explanation_names_the_words_that_weighed_most(cli, rows):
    model, texts = WordBayes(rows), queries()
    cli("nb-train t.csv -o m")

    for text, row in zip(texts, cli.rows("nb-predict q.csv --model m --explain"), strict=True):
        rival, _, reasons = row["explanation"].removeprefix("against ").partition(": ")
        weights = {
            word: math.log(model.probability(word, row["prediction"]) / model.probability(word, rival))
            for word in words_of(text) & model.known
        }
        named = [reason.split()[2:] for reason in reasons.split("; ") if reason != "the priors alone"]
        assert [float(weight) for _, weight in named] == pytest.approx([weights[word] for word, _ in named], abs=0.006)
        heaviest = sorted((abs(weight) for weight in weights.values() if abs(weight) >= 0.005), reverse=True)[:3]
        assert [abs(float(weight)) for _, weight in named] == pytest.approx(heaviest, abs=0.006)


def test_show_lists_telling_words_and_every_probability(cli):
    rows = [[f"the {'cash prize' if at % 2 else 'lunch'} is n{at}", ("ham", "spam")[at % 2]] for at in range(40)]
    write("t.csv", rows, HEADER)
    cli("nb-train t.csv -o m")

    lists = {line.split()[0]: line.replace(",", "").split()[1:] for line in cli("nb-show m").splitlines()[-2:]}
    table = list(csv.DictReader(io.StringIO(cli("nb-show m --csv"))))

    assert (lists["ham"][0], sorted(lists["spam"][:2])) == ("lunch", ["cash", "prize"])
    model = WordBayes(rows)
    assert len(table) == 2 * len(model.known)
    for line in table:
        assert int(line["count"]) == model.counts[line["label"]][line["category"]]
        assert float(line["probability"]) == pytest.approx(model.probability(line["category"], line["label"]), abs=1e-6)


def test_too_many_words_are_refused_until_the_rare_ones_go(cli, rows, monkeypatch):
    monkeypatch.setattr(limits, "WORDS", 100)

    assert "--min-count" in cli.fails("nb-train t.csv -o m")
    assert not Path("m").exists()
    cli("nb-train t.csv --min-count 10 -o m")


def test_a_column_without_any_word_leaves_the_priors(cli):
    write("t.csv", "message,label\n!,A\n:-),A\n...,B\n")
    cli("nb-train t.csv --text message -o m")

    assert cli.predictions("nb-predict t.csv --model m --explain") == [("A", 0.666667)] * 3
    assert "no words" in cli("nb-show m")


def counts_of(rows):
    return TermCounts.of(Text.of([label for _, label in rows]), bag_of_words(strings([text for text, _ in rows])))


def cells_of(counts):
    table = Words.of(counts)
    cells = zip(counts.places.tolist(), counts.labels.codes.tolist(), counts.counts.tolist(), strict=True)
    return {(table.name(place), counts.labels.values[label]): count for place, label, count in cells}


@pytest.mark.parametrize("seed", range(4))
def test_counts_merge_in_any_grouping_and_order(seed):
    chance, rows = random.Random(seed), messages(120, seed, MANY_CLASSES[: 2 + 8 * seed])
    parts = [shard for start in range(4) for _, shard in counts_of(rows[start::4]).shards()]
    chance.shuffle(parts)
    cut = chance.randrange(len(parts))

    merged = TermCounts.merge([TermCounts.merge(parts[:cut]), TermCounts.merge([]), *parts[cut:]])

    counts = WordBayes(rows).counts
    assert cells_of(merged) == {(word, label): count for label in counts for word, count in counts[label].items()}
    assert cells_of(merged.without(counts_of(rows[:50]))) == cells_of(counts_of(rows[50:]))


@pytest.mark.parametrize("header", ["", "message\n"])
@pytest.mark.parametrize(
    "form", ["{0} {1}", "{0}, {1} {2}", "{0} message {1}", "{0} 1,000 {1}; {2}", "# {0}, {1}, {2}"]
)
@pytest.mark.parametrize("count", [1, 3])
def test_each_plain_line_is_one_text_to_score_whatever_its_commas_and_spaces(cli, rows, header, form, count):
    texts = [form.format(*sorted(words_of(text))) for text, _ in rows if len(words_of(text)) > 2][:count]
    write("quoted.csv", [[text, ""] for text in texts], HEADER)
    write("plain.txt", header + "".join(f"{text}\n" for text in texts))
    cli("nb-train t.csv -o m")

    assert cli("nb-predict plain.txt --model m --explain") == cli("nb-predict quoted.csv --model m --explain")


@pytest.mark.parametrize("form", ["{0},A\n", '"{0}, {0}",A\n', "{0}\tA\n", '"{0}" "A"\n'])
def test_texts_beside_their_labels_are_still_a_table_without_a_header(cli, rows, form):
    texts = [" ".join(sorted(words_of(text))) for text, _ in rows if words_of(text)][:4]
    write("named.csv", [[text] for text in texts], ["message"])
    write("bare.txt", "".join(map(form.format, texts)))
    cli("nb-train t.csv -o m")

    assert cli.predictions("nb-predict bare.txt --model m") == cli.predictions("nb-predict named.csv --model m")
    assert [row["label"] for row in cli.rows("nb-predict bare.txt --model m --id label")] == ["A"] * 4


@pytest.mark.parametrize(("first", "warns"), [("text", True), ("message", False), ("thank you", False)])
def test_a_lone_word_above_plain_lines_may_be_a_misnamed_header(cli, rows, first, warns):
    write("plain.txt", f"{first}\nmy card was charged\nI forgot my password\n")
    cli("nb-train t.csv -o m")

    cli("nb-predict plain.txt --model m")

    assert ('if it is a header, rename it "message"' in cli.stderr) == warns


def test_uneven_sentences_are_one_column_and_not_a_table_of_spaces(cli):
    write("plain.txt", "message\nWhy was my card charged again?\nI lost my parcel\nI need a new password\n")
    assert 'besides the target "message"' in cli.fails("inspect plain.txt")


def test_a_min_count_that_drops_every_word_gets_a_warning(cli, rows):
    cli("nb-train t.csv -o m --min-count 301")
    assert '--min-count 301 leaves "message" no words' in cli.stderr


def test_half_of_an_emoji_divides_words():
    model = NaiveBayes().fit(["very good\ud83dfilm", "very bad film"], ["a", "b"])
    assert model.predict(["good\ude00", "bad"]).tolist() == ["a", "b"]
