"""The law that every summary obeys: any split, merged in any order and any grouping, gives one result."""

import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from statistics import pstdev

import numpy as np
import pytest

from mrclassify import codec
from mrclassify.bayes.tally import Tally
from mrclassify.block import Block, Text
from mrclassify.knn.found import Found
from mrclassify.summaries import merging
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.histogram import MOST_VALUES, Histogram
from mrclassify.summaries.moments import ClassMoments, Moments
from mrclassify.summaries.neighbours import Neighbours, sort_keys
from mrclassify.summaries.runs import columns_of
from mrclassify.summaries.survey import Survey
from mrclassify.summaries.unseen import Unseen
from mrclassify.table.kinds import Category, Number
from mrclassify.table.schema import Schema


def tally_of(block, numeric_model):
    attributes = [Number("")] * block.numbers.shape[1] + [Category("")] * len(block.categories)
    return Schema("y", tuple(attributes)).tally(block, numeric_model)


def hard_columns(chance, rows):
    columns = [
        chance.normal(0, 1, rows),
        1.7e9 + chance.integers(0, 10**5, rows) / 1000,
        chance.choice([-1, 1], rows) * 10.0 ** chance.uniform(-300, 150, rows),
        np.full(rows, 0.1),
        chance.choice([0.0, -0.0, 5e-324, 3.0], rows),
    ]
    return np.where(chance.random((rows, len(columns))) < 0.1, np.nan, np.column_stack(columns))


def hard_block(seed, rows=6000):
    chance = np.random.default_rng(seed)
    shops = Text([f"s{number}" for number in range(300)], chance.integers(-1, 300, rows))
    return Block(hard_columns(chance, rows), (shops,), Text(["b", "a", "é", "unused"], chance.integers(0, 3, rows)))


def survey_without_sizes(survey):
    return survey.rows, survey.classes, survey.categories, survey.low + 0.0, survey.high + 0.0, survey.moments


@pytest.mark.parametrize(
    ("summarise", "view"),
    [
        (lambda block: tally_of(block, "bins"), lambda tally: tally),
        (lambda block: tally_of(block, "gaussian"), lambda tally: tally),
        (Survey.of, survey_without_sizes),
    ],
    ids=["bins", "gaussian", "survey"],
)
@pytest.mark.parametrize("seed", range(3))
def test_any_split_and_any_tree_of_merges(summarise, view, seed):
    block, chance = hard_block(seed), random.Random(seed)
    whole = summarise(block)
    shards = np.array_split(np.random.default_rng(seed).permutation(len(block)), chance.randint(2, 9))
    parts = [summarise(block.take(shard)) for shard in shards]

    while len(parts) > 1:
        chance.shuffle(parts)
        size = chance.randint(2, len(parts))
        parts[:size] = [whole.merge(parts[:size])]

    assert codec.dumps(view(parts[0])) == codec.dumps(view(whole.merge([whole])))


@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
def test_renaming_labels_equals_counting_renamed_rows(numeric_model):
    block = hard_block(0)
    renamed = replace(block, labels=Text(["b", "z", "a", "unused"], block.labels.codes))
    before, after = (Tally.merge([tally_of(rows, numeric_model)]) for rows in (block, renamed))

    assert codec.dumps(before.relabelled({"a": "z", "é": "a"})) == codec.dumps(after)


def test_renaming_categories_keeps_them_apart():
    counts = Counts.merge([Counts.of_categories(Text.of(["1.0", "1.0", "3"]))])

    renamed = counts.with_categories_renamed({"1.0": "4"})

    assert (renamed.categories.values, renamed.counts.tolist()) == (["3", "4"], [1, 2])
    with pytest.raises(ValueError, match="become one"):
        counts.with_categories_renamed({"1.0": "3"})


def some_neighbours(block):
    rows = np.arange(len(block))
    return Neighbours.of(3, 10, sort_keys(rows % 10, rows / 7), block.labels.codes, np.ones_like(rows))


@pytest.mark.parametrize(
    "summarise",
    [
        lambda block: Counts.of(block.labels, block.categories[0]),
        lambda block: Histogram.of(block.labels, block.numbers[:, 0]),
        lambda block: Histogram.of(block.labels, block.numbers[:, 0]).sample,
        lambda block: Moments.of(block.numbers),
        lambda block: ClassMoments.of_columns(block.labels, block.numbers)[0],
        lambda block: tally_of(block, "bins"),
        lambda block: Unseen.of(0, Counts.of_categories(block.categories[0]), {"s1"}),
        lambda block: Found(some_neighbours(block), block.without_attributes()),
        some_neighbours,
        Survey.of,
    ],
)
def test_a_merge_of_nothing_changes_no_merge(summarise):
    summary = summarise(hard_block(0))
    nothing = summary.merge([])

    assert codec.dumps(summary.merge([nothing, summary, nothing])) == codec.dumps(summary.merge([summary]))
    assert codec.dumps(summary.merge([nothing, nothing])) == codec.dumps(nothing)


@pytest.mark.parametrize("shape", [(0, 3), (5, 0), (1, 4), (5000, 20), (300, 700)])
@pytest.mark.parametrize("order", "CF")
def test_columns_are_transposed_and_each_lies_together(shape, order):
    numbers = np.asarray(np.random.default_rng(0).normal(size=shape), order=order)

    columns = columns_of(numbers)

    assert np.array_equal(columns, numbers.T)
    assert all(column.flags.contiguous for column in columns)


def test_counts_are_a_counters():
    block = hard_block(0)
    labels, shops = block.labels, block.categories[0]

    cells = Counts.merge([Counts.of(labels, shops)])

    found = zip(cells.labels.codes, cells.categories.codes, cells.counts, strict=True)
    pairs = zip(labels.codes, shops.codes, strict=True)
    assert {(cells.labels.values[a], cells.categories.values[b]): n for a, b, n in found} == Counter(
        (labels.values[a], shops.values[b]) for a, b in pairs if b >= 0
    )


@pytest.mark.parametrize("values", [[0.1, -0.7, 0.0, -0.0], [0.1, np.nextafter(0.1, 1), -0.1], [1.0, -2.5, -0.0, 0.0]])
def test_a_histogram_of_few_values_is_a_counter(values):
    chance = np.random.default_rng(0)
    names, column = chance.choice(list("abcde"), 500).tolist(), chance.choice(values, 500)

    cells = Histogram.merge([Histogram.of(Text.of(names), column)])

    found = zip(cells.labels.codes, cells.values[cells.places], cells.counts, strict=True)
    assert {(cells.labels.values[a], b): n for a, b, n in found} == Counter(zip(names, column, strict=True))


def test_a_histogram_drops_the_fewest_bits_that_it_can():
    column = np.random.default_rng(0).lognormal(0, 4, 30_000)

    histogram = Histogram.merge([Histogram.of(Text.of(["a"] * len(column)), column)])

    def distinct(dropped):
        return len(set((column.view(np.int64) >> dropped).tolist()))

    assert distinct(histogram.dropped) == len(histogram.values) <= MOST_VALUES < distinct(histogram.dropped - 1)
    assert histogram.counts.sum() == len(column)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.int32])
def test_whole_numbers_summarise_as_their_floats_do(dtype):
    span = np.iinfo(dtype)
    numbers = np.random.default_rng(0).integers(span.min, span.max, (500, 2), dtype, endpoint=True)
    blocks = [Block(cells, labels=Text.of(["a", "b"] * 250)) for cells in (numbers, numbers.astype(float))]

    for model in ("bins", "gaussian"):
        narrow, wide = (codec.dumps(Tally.merge([tally_of(block, model)])) for block in blocks)
        assert narrow == wide


def test_moments_are_exact():
    numbers = hard_columns(np.random.default_rng(1), 400)

    moments = Moments.of(numbers)

    columns = [column[~np.isnan(column)].tolist() for column in numbers.T]
    assert moments.means.tolist() == [float(sum(map(Fraction, column)) / len(column)) for column in columns]
    assert moments.deviations.tolist() == [pytest.approx(pstdev(column), rel=1e-15, abs=0) for column in columns]


def test_a_long_stream_is_merged_as_it_comes(monkeypatch):
    monkeypatch.setattr(merging, "PENDING_CELLS", 500)
    pile = merging.Pile()

    for number in range(100):
        pile.add(Counts.of_labels(Text.of([str(number % 7)])))

    assert pile.merged_cells == 7
    assert pile.total().counts.tolist() == [15, 15, 14, 14, 14, 14, 14]


@pytest.mark.parametrize("letters", ["ab\0", "aé\uffff\U0001f600"])
def test_columns_of_many_values_join_as_those_of_few_do(monkeypatch, letters):
    chance = random.Random(0)
    columns = [["".join(chance.choices(letters, k=chance.randrange(5))) for _ in range(rows)] for rows in (90, 0, 60)]
    parts = [Text(text.values, np.append(text.codes, -1)) for text in map(Text.of, columns)]
    monkeypatch.setattr("mrclassify.block.MANY_VALUES", 10)

    joined = Text.join(parts)

    assert joined.values == sorted({cell for column in columns for cell in column})
    assert [[*joined.values, None][code] for code in joined.codes] == [c for cells in columns for c in [*cells, None]]
