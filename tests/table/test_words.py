"""Which columns are text, and what their words are."""

import random
from itertools import pairwise

import pytest

from mrclassify.bag import Bag
from mrclassify.table.arrays import strings
from mrclassify.table.cells.words import bag_of_words, hash_words
from tests.commands import write
from tests.texts import messages, words_of


def spelt(bag):
    words = [word.replace("_", " ") for word in bag.words.to_pylist()]
    return [sorted(words[code] for code in bag.codes[start:stop]) for start, stop in pairwise(bag.starts)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Free LUNCH, free lunch!", "free lunch"),
        ("it's snake_case x-ray 3.14", "14 3 case it ray s snake x"),
        ("Straße STRASSE", "strasse"),
        ("ÉCOLE e\u0301cole", "école"),
        ("J\u030c ǰ", "ǰ"),
        ("\u212a k", "k"),
        ("ΟΔΟΣ οδος", "οδοσ"),
        ("नमस्ते दुनिया", "दुनिया नमस्ते"),
        ("我爱Python。", "python 我 爱"),
        ("love\u2764\ufe0fyou\0too\nmuch", "love much too you"),
        ("?! \N{EM DASH}", ""),
    ],
)
def test_what_a_word_is(text, words):
    assert spelt(bag_of_words(strings([text]))) == [words.split()]


@pytest.mark.parametrize("ngrams", [1, 2])
@pytest.mark.parametrize("seed", range(5))
def test_random_text_splits_as_it_does_character_by_character(seed, ngrams):
    chance = random.Random(seed)
    alphabet = (
        "aaaaaabbbbZ09" * 9
        + " " * 8
        + '_-.,"\n\t'
        + "éßİЖж\u0301中のก€😀\xa0\u212a\u037e\u1100\u1161\uf900" * (seed > 0)
    )
    texts = ["".join(chance.choices(alphabet, k=chance.choice([0, 1, 9, 60]))) for _ in range(300)]

    bag = bag_of_words(strings(texts), pairs=ngrams > 1)

    assert spelt(bag) == [sorted(words_of(text, ngrams)) for text in texts]
    assert hash_words(bag.words).tolist() == bag.terms.tolist() == sorted(set(bag.terms.tolist()))


def test_long_words_that_differ_in_any_one_place_stay_apart():
    words = {"a" * at + "b" + "a" * (size - at - 1) for size in range(1, 50) for at in range(size)}

    assert len(bag_of_words(strings([" ".join(words)])).terms) == len(words)


def test_bags_can_be_cut_and_joined():
    bag = bag_of_words(strings([text for text, _ in messages(200, 0)]))

    parts = [bag.take(slice(90, None)), bag.take(slice(0)), bag.take(slice(1)), bag.take(slice(1, 90))]

    assert spelt(Bag.join(parts)) == spelt(bag)[90:] + spelt(bag)[:90]


def kinds(cli, cells, options=""):
    write("t.csv", [[cell, row % 3, "AB"[row % 2]] for row, cell in enumerate(cells)], ["c", "x", "y"])
    return cli.json(f"inspect t.csv {options}")["columns"][0]["kind"]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"order {row} is late" for row in range(200)], "text"),
        ([f"我的第{chr(0x4E00 + row)}个问题" for row in range(200)], "text"),
        ([f"not in group {row % 9}" for row in range(200)], "categorical"),
        ([f"a b {row // 2}" for row in range(6)], "categorical"),
        ([f"New   York{row}" for row in range(30)], "categorical"),
        ([f"{row:08x}-ab-cd-ef" for row in range(200)], "left out"),
        ([f"{1 + row} Jan 2026 12:30" for row in range(25)], "date"),
    ],
)
def test_text_is_several_words_a_cell_that_mostly_differ(cli, cells, kind):
    assert kinds(cli, cells) == kind


def test_options_overrule_the_guess(cli):
    assert kinds(cli, ["red", "dark red", "7"], "--text c") == "text"
    assert kinds(cli, [f"order {row} is late" for row in range(9)], "--categorical c") == "categorical"
    assert "both --categorical and --text" in cli.fails("inspect t.csv --categorical c --text c")


def test_many_repeated_phrases_are_pointed_out(cli):
    write("t.csv", [[f"order {row % 150} is late", "AB"[row % 2]] for row in range(600)], ["c", "label"])

    cli("nb-train t.csv -q -o m")

    assert '"c" as categories' in cli.stderr
    assert "--text" in cli.stderr


def test_documents_with_line_breaks_and_quotes_read_as_they_do_on_one_line(cli):
    rows = [[f'To you all,\n\n"{text}"\nbye', label] for text, label in messages(200, 0)]
    write("broken.csv", rows, ["body", "kind"])
    write("plain.csv", [[text.replace("\n", " "), label] for text, label in rows], ["body", "kind"])

    broken = cli.json("nb-evaluate broken.csv --target 2")

    assert "header" not in cli.stderr
    assert broken == cli.json("nb-evaluate plain.csv --target 2")
