import csv
import io
import re

import numpy as np
import pytest
from rich.cells import cell_len
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import contingency_matrix, expected_mutual_information
from sklearn.naive_bayes import CategoricalNB

from mrclassify.block import Block, Text
from mrclassify.model_file import Trained
from mrclassify.report.evaluation import evaluation_text
from mrclassify.report.information import information
from mrclassify.report.layout import percent, reading_order, short
from mrclassify.report.model import model_csv, model_text
from mrclassify.table.kinds import KINDS
from mrclassify.table.schema import Schema
from tests.test_scores import evaluation_of


def trained_on(labels, alpha=1.0, numeric_model="bins", dates=(), **columns):
    """A column is an array of numbers, or text in which ? is missing."""
    numbers = {name: cells for name, cells in columns.items() if isinstance(cells, np.ndarray)}
    kinds = dict.fromkeys(columns, "categorical") | dict.fromkeys(numbers, "numeric") | dict.fromkeys(dates, "date")
    schema = Schema("y", tuple(KINDS[kind](name) for name, kind in kinds.items()))
    texts = [Text.of(["?", *cells]) for name, cells in columns.items() if name not in numbers]
    categories = tuple(Text(text.values[1:], text.codes[1:] - 1) for text in texts)
    block = Block(np.reshape([*numbers.values()], (-1, len(labels))).T.astype(float), categories, Text.of(labels))
    return Trained.of(schema, numeric_model, [schema.tally(block, numeric_model)], alpha)


def csv_rows(trained):
    return list(csv.reader(io.StringIO(b"".join(model_csv(trained)).decode(), newline="")))[1:]


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def assert_fits(text, lines):
    assert len(text.splitlines()) <= lines
    assert max(map(cell_len, text.splitlines())) <= 120


def test_an_evaluation_reads_the_same_whatever_the_terminal(monkeypatch):
    for name, value in {"COLUMNS": "20", "FORCE_COLOR": "1", "TERM": "dumb"}.items():
        monkeypatch.setenv(name, value)
    actual = ["no"] * 6 + ["yes"] * 4

    text = evaluation_text(evaluation_of(actual, {1: ["no"] * 10, 3: ["no"] * 7 + ["yes"] * 3}))

    assert text.splitlines() == [
        "Accuracy  90.0%  95% interval 59.6% to 98.2%; 9 of 10 rows",
        'Baseline  60.0%  always answering "no", the commonest training label',
        "Setting   k = 3, the best of 2",
        "Method    10-fold cross-validation",
        "",
        "Other measures",
        "  measure            value",
        "  " + "─" * 74,
        "  balanced accuracy  87.5%  the mean of the classes' recall",
        '  AUC                0.875  for "yes"; guessing gives 0.5',
        '  average precision  0.850  for "yes"; guessing gives the share of the class',
        "  log loss           3.604  lower is better",
        "",
        "Accuracy by k",
        "  k  correct  accuracy    95% interval  balanced  macro F1    AUC  avg precision  log loss",
        "  " + "─" * 97,
        "  1        6     60.0%  31.3% to 83.2%     50.0%     37.5%  0.500          0.400    14.417",
        "  3        9     90.0%  59.6% to 98.2%     87.5%     89.0%  0.875          0.850     3.604  <- best",
        "",
        "Classes",
        "  class          rows  precision  recall     F1",
        "  ─────────────────────────────────────────────",
        "  no                6      85.7%  100.0%  92.3%",
        "  yes               4     100.0%   75.0%  85.7%",
        "  (mean of all)            92.9%   87.5%  89.0%",
        "",
        "Confusion matrix: actual down, predicted across",
        "       no  yes",
        "  ────────────",
        "  no    6    .",
        "  yes   1    3",
        "",
        'Thresholds: predicting "yes" from each probability, as --threshold does',
        "  threshold  rows  precision  recall",
        "  ──────────────────────────────────",
        *(f"{threshold:11}     3     100.0%   75.0%" for threshold in (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 0.99)),
    ]


@pytest.mark.parametrize("classes", [100, 10_000])
def test_many_classes_give_the_worst_and_their_confusions(classes):
    actual = [f"species {number}" for number in range(classes)] * 3
    predicted = ["species 8" if label == "species 77" else label for label in actual]

    text = evaluation_text(evaluation_of(actual, {1: predicted}))

    assert_fits(text, 45)
    assert f"15 worst of {classes:,} classes" in text
    assert {"species 77 3 - 0.0% 0.0%", "species 77 species 8 3 100.0%"} <= set(words(text))


def test_long_and_wide_labels_are_numbered_and_keep_their_columns():
    labels = [f"{'とても長い名前' * 9}{number}" for number in range(12)]

    text = evaluation_text(evaluation_of(labels, {1: labels}))

    assert_fits(text, 45)
    matrix = text.partition("predicted across\n")[2].splitlines()
    assert len(set(map(cell_len, matrix))) == 1
    assert re.match(r"  #12 とても.*….*名前11 ", matrix[-1])


def test_a_long_sweep_is_thinned_but_keeps_the_best():
    text = evaluation_text(evaluation_of("ab", {k: "ab" if k == 334 else "aa" for k in range(1, 501)}))

    assert_fits(text, 100)
    assert [line.split()[0] for line in text.splitlines() if line.endswith("<- best")] == ["334"]


def test_users_text_stays_text_in_both_reports():
    labels = ["\x1b[31mred", "[bold]x[/]", ":smile:", "two\nlines"]

    for text in (
        evaluation_text(evaluation_of(labels, {1: labels})),
        model_text(trained_on(labels, **{"\x1b[2J": labels})),
    ):
        assert "\x1b" not in text
        assert all(shown in text for shown in (r"\x1b[31mred", "[bold]x[/]", ":smile:", r"two\nlines"))


def test_rounding_never_claims_none_or_all():
    assert [percent(share) for share in (0, 1e-9, 0.5, 0.99999, 1)] == ["0.0%", "<0.1%", "50.0%", ">99.9%", "100.0%"]


def test_names_are_ordered_and_shortened_as_people_would():
    names = ["c10", "10", "C2", "-1", "2.5"]

    assert [names[place] for place in reading_order(names)] == ["-1", "2.5", "10", "C2", "c10"]
    assert short("abcdefghij", 6) == "abc…ij"


def test_a_model_shows_its_most_telling_attribute_first():
    trained = trained_on("AAAABB", noise="xyxyxy", plan=["gold"] * 3 + ["basic"] * 3, size=np.array([1, 1, 1, 1, 2, 2]))

    lines = words(model_text(trained))

    assert [line for line in lines if line.endswith("bits")] == [
        "size: 0.733 bits",
        "plan: 0.275 bits",
        "noise: 0.000 bits",
    ]
    assert {"A 4 66.7%", "gold 3 66.7% 25.0%", "..1.5 4 83.3% 25.0%"} <= set(lines)


@pytest.mark.parametrize(("rows", "categories"), [(30, 2), (150, 4), (150, 90), (3000, 5), (3000, 900)])
def test_information_is_mutual_information_beyond_chance_scaled_by_the_filled_share(rows, categories):
    chance = np.random.default_rng(2)
    labels = chance.choice(3, rows + 50, p=(0.7, 0.25, 0.05))
    cells = np.where(chance.random(rows) < 0.5, labels[:rows], chance.integers(categories, size=rows))
    by_chance = expected_mutual_information(contingency_matrix(labels[:rows], cells, sparse=True), rows)

    bits = information(trained_on(list(map(str, labels)), x=[*map(str, cells), *"?" * 50]).model, 0)

    nats = mutual_info_score(labels[:rows], cells) - by_chance
    assert bits == pytest.approx(rows / (rows + 50) * nats / np.log(2), abs=1e-4)


def test_a_model_points_out_a_column_that_gives_the_label_away():
    labels = "ab" * 50

    assert '"paid" alone gives the label away' in model_text(trained_on(labels, paid="xy" * 50, shop="ppqq" * 25))
    assert "away" not in model_text(trained_on(labels, paid="xy" * 45 + "yx" * 5, shop="ppqq" * 25))


def test_a_key_tells_nothing():
    assert information(trained_on("ab" * 50, key=list(map(str, range(100)))).model, 0) == pytest.approx(0, abs=1e-12)


def test_gaussian_information_is_the_binary_channels():
    # Means of -1 and 1 under noise of deviation 1: a signal-to-noise ratio of 0 dB, which carries 0.486 bits.
    trained = trained_on("aabb" * 500, numeric_model="gaussian", x=np.tile([-2, 0, 0, 2], 500))

    assert information(trained.model, 0) == pytest.approx(0.486, abs=0.01)
    assert "a -1.00 1.00" in words(model_text(trained))


@pytest.mark.parametrize(("numeric_model", "shown"), [("bins", "..2026-01-02 1"), ("gaussian", "b 2026-01-03")])
def test_dates_are_shown_as_dates(numeric_model, shown):
    days = np.array(["2026-01-01", "2026-01-03"], "M8[s]").astype(float)

    lines = words(model_text(trained_on("ab", numeric_model=numeric_model, dates=["day"], day=days)))

    assert any(line.startswith(shown) for line in lines)


@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
def test_a_huge_model_says_what_it_leaves_out(numeric_model):
    rows = range(3000)
    columns = {f"x{place}": np.arange(3000) % (place + 1) for place in range(50)}
    shops = [f"{'long ' * 30}{row % 100} {row // 200}" for row in rows]
    labels = [f"class {row % 100}" for row in rows]

    text = model_text(trained_on(labels, numeric_model=numeric_model, shop=shops, blank="?" * 3000, **columns))

    assert_fits(text, 1000)
    assert "20 commonest of 1,500 categories" in text
    assert "largest of 100 classes" in text
    assert "12 less telling attributes" in text


def test_columns_that_say_nothing_are_shown_as_unused():
    trained = trained_on("ab", numeric_model="gaussian", blank="??", fee=np.array([0.1, 0.1]))

    assert model_text(trained).count("so it is not used") == 2
    assert csv_rows(trained) == [["a", "fee", "constant", "1", ""], ["b", "fee", "constant", "1", ""]]


def test_csv_has_every_cell_of_scikit_learns_tables(monkeypatch):
    monkeypatch.setattr("mrclassify.bayes.tables.CELLS_AT_ONCE", 8)
    chance = np.random.default_rng(3)
    y, X = chance.integers(5, size=40), chance.integers(6, size=(40, 2))
    theirs = CategoricalNB(alpha=0.5).fit(X, y)

    rows = csv_rows(trained_on(list(map(str, y)), 0.5, z=list(map(str, X[:, 0])), a=list(map(str, X[:, 1]))))

    assert rows == [
        [str(label), name, str(category), f"{counts[label, category]:.0f}", f"{np.exp(logs[label, category]):.6f}"]
        for name, counts, logs in zip("za", theirs.category_count_, theirs.feature_log_prob_, strict=True)
        for label, category in np.ndindex(5, 6)
    ]


def test_csv_tells_a_tiny_probability_from_none():
    assert csv_rows(trained_on("ab", 1e-9, x="uv"))[1] == ["a", "x", "v", "0", "1.00e-09"]
    assert csv_rows(trained_on("ab", 0, x="uv"))[1] == ["a", "x", "v", "0", "0.000000"]


def test_unsmoothed_a_label_without_cells_finds_all_categories_equally_likely():
    assert [row[-1] for row in csv_rows(trained_on("abb", 0, x="?uv"))[:2]] == ["0.500000", "0.500000"]


def test_csv_defuses_users_text_but_not_bins():
    rows = csv_rows(trained_on(["=1", "=1", "=1"], **{"a,b": ['@"x"'] * 3, "n": np.array([-2, -1, 0])}))

    assert rows[0][:3] == ["'=1", "a,b", '\'@"x"']
    assert [row[2] for row in rows[1:]] == ["..-1.5", "-1.5..-0.5", "-0.5.."]


def test_csv_describes_a_curve_and_gives_it_no_probability():
    (row,) = csv_rows(trained_on("aa", numeric_model="gaussian", x=np.array([1, 5])))

    mean, deviation = map(float, re.fullmatch("mean=(.+) deviation=(.+)", row[2]).groups())
    assert (mean, deviation, row[3:]) == (3, pytest.approx(2), ["2", ""])
