"""Bins for columns with more distinct values than a histogram holds."""

import random
from collections import Counter
from decimal import localcontext
from functools import reduce
from itertools import count, groupby

import numpy as np
import pytest

from mrclassify import codec, limits
from mrclassify.bayes import stored
from mrclassify.bayes.tables import table_of
from mrclassify.block import Block, Text
from mrclassify.errors import UserError
from mrclassify.mappers import nb_count
from mrclassify.reducers.nb_tables import tabulate
from mrclassify.summaries import histogram, merging, sample
from mrclassify.summaries.histogram import Histogram
from mrclassify.table.kinds import Category, Number
from mrclassify.table.schema import Schema
from tests import reference
from tests.commands import write


def wide(chance, rows):
    return np.exp(chance.uniform(0, 14, rows))


def amounts(chance, rows):
    ordinary = np.r_[wide(chance, rows), chance.uniform(9984, 9989.99, rows)]
    return ordinary.round(2), chance.uniform(9990, 9999.99, rows).round(2)


def negative(chance, rows):
    return -np.r_[wide(chance, rows), chance.uniform(50, 50 + 1e-9, rows)], -chance.uniform(50 + 1e-9, 50 + 2e-9, rows)


def timestamps_and_sentinels(chance, rows):
    ordinary = np.r_[np.zeros(rows), 1e140, chance.uniform(1e9, 2e9, rows), 1.7e9 + chance.uniform(0, 60, rows)]
    return ordinary, 1.7e9 + chance.uniform(60, 120, rows)


def several_bands(chance, rows):
    centres = chance.choice([0.001, 3.3, 777.7, 5000.1, 5000.2, 123456], rows)
    below, above = (centres * (1 + chance.uniform(low, low + 1e-6, rows)) for low in (-1e-6, 0))
    return np.r_[wide(chance, rows), below], above


def rare_burst(chance, rows):
    return chance.uniform(1.7e9, 1.73e9, 3 * rows), 1.71e9 + chance.uniform(0, 10, 60)


def rare_inside_a_band(chance, rows):
    return np.r_[wide(chance, rows), chance.uniform(9984, 9990, rows)], chance.uniform(9987, 9987.001, rows // 50)


SEPARABLE = [amounts, negative, timestamps_and_sentinels, several_bands, rare_burst, rare_inside_a_band]


def column_of(*classes):
    codes = np.repeat(np.arange(len(classes)), list(map(len, classes)))
    return Text([f"c{number}" for number in range(len(classes))], codes), np.concatenate(classes)


def summarise(labels, values):
    return Histogram.merge([Histogram.of(labels, values)])


def sampled_rows(summary):
    kept = summary.sample
    entries = zip(kept.values.tolist(), kept.labels.codes, kept.counts, strict=True)
    return {(value, kept.labels.values[code]): rows for value, code, rows in entries}


def winners(labels, values):
    """For each row, the label that the table counts most often in its bin."""
    bins = table_of(summarise(labels, values))
    table = np.zeros((len(labels.values), len(bins.names)), int)
    table[bins.counts.labels.codes, bins.counts.categories.codes] = bins.counts.counts
    assert table.sum(axis=1).tolist() == np.bincount(labels.codes).tolist()
    return table.argmax(axis=0)[bins.codes(values)]


@pytest.mark.parametrize("rows", [7000, 200_000])
@pytest.mark.parametrize("shape", SEPARABLE)
def test_a_narrow_band_keeps_its_signal(shape, rows):
    labels, values = column_of(*shape(np.random.default_rng(rows), rows))

    flagged = winners(labels, values)

    assert flagged[labels.codes == 1].mean() > 0.97
    assert labels.codes[flagged == 1].mean() > 0.95


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "band",
    [
        lambda chance, rows: chance.uniform(9984, 9990, rows),
        lambda chance, rows: chance.uniform(9985, 9985.5, rows).round(2),
        lambda chance, rows: np.full(rows, 9985.0),
    ],
    ids=["distinct", "few values", "one value"],
)
def test_a_band_that_the_classes_share_is_no_signal(band, seed):
    chance = np.random.default_rng(seed)
    labels, values = column_of(*(np.r_[wide(chance, rows), band(chance, rows)] for rows in (100_000, 1000)))

    assert winners(labels, values).mean() < 0.001


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("flagged_rows", [10_000, 50_000])
def test_a_rare_band_beside_a_crowd_of_repeated_amounts_keeps_its_signal_in_a_long_table(flagged_rows, seed):
    chance = np.random.default_rng(seed)
    edge = np.exp(chance.uniform(7, 11.5)).round(2)
    ordinary = np.r_[wide(chance, 500_000), chance.uniform(edge - 6, edge - 0.01, 500_000)]
    labels, values = column_of(ordinary.round(2), chance.uniform(edge, edge + 10, flagged_rows).round(2))

    flagged = winners(labels, values)

    assert flagged[labels.codes == 1].mean() > 0.97
    assert labels.codes[flagged == 1].mean() > 0.9


@pytest.mark.parametrize("seed", range(8))
def test_a_rare_band_keeps_its_signal_when_half_its_class_lies_elsewhere(seed):
    chance = np.random.default_rng(seed)
    edge = np.exp(chance.uniform(7, 11.5)).round(2)
    ordinary = np.r_[wide(chance, 200_000), chance.uniform(edge - 6, edge - 0.01, 200_000)]
    rare = np.r_[wide(chance, 10_000), chance.uniform(edge, edge + 10, 10_000)]
    labels, values = column_of(ordinary.round(2), rare.round(2))

    flagged = winners(labels, values)

    assert flagged[-10_000:].mean() > 0.8
    assert flagged[labels.codes == 0].mean() < 0.05


def test_a_thinly_sampled_band_ends_where_its_well_sampled_neighbour_begins():
    ordinary, flagged = amounts(np.random.default_rng(0), 95_000)
    labels, values = column_of(ordinary, flagged[:10_000])

    assert winners(labels, values)[labels.codes == 1].all()


def test_a_common_value_that_the_sample_missed_keeps_its_class():
    chance = np.random.default_rng(0)
    ordinary = np.r_[wide(chance, 50_000), chance.uniform(9984, 9990, 50_000), np.full(50_000, 9995.0)]
    labels, values = column_of(ordinary, chance.uniform(9990, 9999, 3000))

    assert 9995 not in summarise(labels, values).sample.values
    assert not winners(labels, values)[values == 9995].any()


@pytest.mark.parametrize("seed", range(24))
def test_any_split_merged_in_any_order_and_through_lines_gives_the_same_bytes(seed, monkeypatch):
    monkeypatch.setattr(codec, "LINES_AT_ONCE", 1500)
    chance, shuffler = np.random.default_rng(seed), random.Random(seed)
    extra = [wide(chance, 3).round() for _ in range(seed % 5 * 10)]  # labels that most parts never see
    labels, values = column_of(*SEPARABLE[seed % 6](chance, 5000), *extra)
    order = [chance.permutation(len(values)), np.argsort(values), np.arange(len(values))][seed // 8]
    shards = np.split(order, np.sort(chance.integers(0, len(values), shuffler.randint(1, 6))))
    parts = [Histogram.of(labels.take(shard), values[shard]) for shard in shards]
    if seed % 2:
        lines = b"".join(codec.to_lines("00000", part) for part in parts).splitlines()
        parts = [part for _, part in codec.from_lines(sorted(lines))]

    while len(parts) > 1:
        shuffler.shuffle(parts)
        parts[:2] = [Histogram.merge(parts[:2])]

    assert codec.dumps(Histogram.merge(parts)) == codec.dumps(summarise(labels, values))


@pytest.mark.parametrize(("classes", "decimals"), [(1, 9), (3, 3), (50, 9)])
def test_the_sample_has_the_exact_counts_of_the_smallest_hashes(classes, decimals):
    chance = np.random.default_rng(classes)
    values, names = chance.normal(size=30_000).round(decimals), chance.geometric(3 / (classes + 2), 30_000) % classes

    found = sampled_rows(summarise(Text.of(list(map(str, names))), values))

    assert found == reference.sample(list(zip(values.tolist(), map(str, names), strict=True)))


@pytest.mark.parametrize(("rows", "odd_share"), [(20_000, 0), (20_000, 0.003), (20_000, 0.001), (200_000, 0)])
def test_a_sample_of_round_values_grows_alike_under_any_split(rows, odd_share):
    chance = np.random.default_rng(rows)
    amounts = chance.uniform(-9999, 9999, rows).round(2) + 0.005 * (chance.random(rows) < odd_share)
    labels, values = column_of(np.r_[amounts, amounts[:500], 0.0, -0.0], amounts[:8000], *amounts[:40, None])
    shards = np.split(chance.permutation(len(values)), [50, 3000, 9000, 20_000])
    parts = [Histogram.of(labels.take(shard), values[shard]) for shard in shards]

    whole, chained = summarise(labels, values), reduce(lambda *pair: Histogram.merge(pair), parts)

    assert np.bincount(whole.sample.labels.codes).max() > sample.MIN_PER_LABEL
    assert codec.dumps(chained) == codec.dumps(whole)
    names = [labels.values[code] for code in labels.codes]
    assert sampled_rows(whole) == reference.sample(list(zip(values.tolist(), names, strict=True)))


@pytest.mark.parametrize("seed", range(6))
def test_cells_that_are_not_crowded_are_cut_by_the_recursive_rule_and_counted_exactly(seed, monkeypatch):
    monkeypatch.setattr(histogram, "MOST_VALUES", 150)
    chance = np.random.default_rng(seed)
    labels, values = column_of(*(chance.normal(centre, 1, 100).round(3) for centre in (-2, 0, 2)))
    cells = reference.cells(values.tolist(), 150)
    cuts = reference.cuts(list(zip(cells, labels.codes.tolist(), strict=True)))
    expected = [sum(cell > cut for cut in cuts) for cell in cells]

    bins = table_of(summarise(labels, values))

    assert bins.codes(values).tolist() == expected
    entries = zip(bins.counts.labels.codes, bins.counts.categories.codes, bins.counts.counts, strict=True)
    assert {(label, at): rows for label, at, rows in entries} == Counter(zip(labels.codes, expected, strict=True))


@pytest.mark.parametrize("seed", range(60))
def test_bands_of_any_size_and_width_give_bins_that_count_every_row_and_can_be_stored(seed):
    chance = np.random.default_rng(seed)
    unit = chance.choice([-1, 1]) * chance.choice([1e-318, 1e-300, 1.0, 1.0, 1e149])
    span, centres = 10.0 ** chance.integers(-12, 1), chance.uniform(-1, 1, 2)

    def band():
        offsets = chance.uniform(0, 10.0 ** chance.integers(-12, -2), chance.integers(1, 3000))
        return unit * (1 + span * (chance.choice(centres) + offsets))

    background = unit * (1 + span * chance.uniform(-2, 2, 9000))
    labels, values = column_of(np.r_[background, band()], *(np.r_[band(), band()] for _ in range(seed % 5 + 1)))
    summary = summarise(labels, values)

    with localcontext(prec=3):
        entry = stored.bins_to_json(summary, table_of(summary))
    again, bins = stored.bins_from_json(entry)

    assert stored.bins_to_json(again, table_of(again)) == entry
    assert list(bins.filled.values()) == np.bincount(labels.codes).tolist()
    counted = np.bincount(bins.counts.categories.codes, bins.counts.counts)
    misplaced = np.abs(np.bincount(bins.codes(values), minlength=len(counted)) - counted).sum() / 2
    repeats = len(values) - len(np.unique(values))  # which the sample may miss
    assert misplaced < 0.05 * len(values) + repeats


def test_a_chain_of_updates_equals_one_training_and_finds_the_band(cli):
    labels, values = column_of(*amounts(np.random.default_rng(0), 7000))
    rows = [[value, labels.values[code]] for value, code in zip(values.tolist(), labels.codes, strict=True)]
    random.Random(0).shuffle(rows)
    for name, part in {"all": rows, "a": rows[:900], "b": rows[900:15_000], "c": rows[15_000:]}.items():
        write(f"{name}.csv", part, ["x", "label"])

    cli("nb-train a.csv -o m")
    cli("nb-train b.csv --update m -o m")

    assert cli("nb-train c.csv --update m") == cli("nb-train all.csv --num-cores 3")
    assert cli.json("nb-evaluate all.csv --test all.csv")["results"][0]["correct"] > 0.995 * len(rows)


@pytest.mark.parametrize("seed", range(12))
def test_a_mapper_that_skips_what_its_merge_would_discard_gives_the_same_bytes(seed, monkeypatch):
    monkeypatch.setattr(merging, "PENDING_CELLS", 0)
    monkeypatch.setattr(nb_count, "_batch_rows", lambda schema: 1)
    chance, rows = np.random.default_rng(seed), 60_000
    amounts = (wide(chance, rows) * chance.choice([-1, 0, 1], rows)).round(2)
    stray_decimals = amounts + 0.005 * (chance.random(rows) < 0.002)
    numbers = np.c_[amounts, stray_decimals, chance.normal(size=rows), chance.normal(size=rows).round(3)]
    numbers[chance.random(numbers.shape) < 0.05] = np.nan
    labels = Text.of(list(map(str, chance.geometric([0.9, 0.5, 0.15][seed % 3], rows))))
    block = Block(numbers, (Text(["p", "q"], chance.integers(2, size=rows)),), labels)
    orders = [np.arange(rows), np.argsort(amounts), np.argsort(labels.codes), np.argsort(-labels.codes)]
    block = block.take(orders[seed // 3])
    schema = Schema("label", (Number("a"), Category("b"), Number("c"), Number("d"), Number("e")))

    pieces, whole = (list(nb_count.count(blocks, schema, "bins")) for blocks in (block.pieces(6000), [block]))

    assert codec.dumps(pieces) == codec.dumps(whole)


def test_too_many_categories_are_refused_without_reading_on(monkeypatch):
    monkeypatch.setattr(limits, "CATEGORIES", 50_000)
    monkeypatch.setattr(nb_count, "MOST_CELLS", 0)  # as when other columns keep the mapper's counts moving on
    numbers = count()

    def blocks():
        for _ in range(100):
            ids = Text.of([str(next(numbers)) for _ in range(10_000)])
            yield Block(np.empty((10_000, 0)), (ids,), Text.of(["a"] * 10_000))

    with pytest.raises(UserError, match='"ref" has more than 50,000 categories'):
        list(nb_count.count(blocks(), Schema("label", (Category("ref"),)), "bins"))

    assert next(numbers) <= 70_000


@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
def test_counts_that_are_sent_on_unmerged_give_the_same_tables(monkeypatch, numeric_model):
    chance, rows = np.random.default_rng(0), 23_000
    labels = Text(["c", "unused", "a", "b"], chance.choice([0, 2, 3], rows))
    numbers = np.column_stack([chance.normal(labels.codes), chance.integers(9, size=rows), np.full(rows, np.nan)])
    block = Block(numbers, (Text(["y", "x", "unused"], chance.integers(-1, 2, rows)),), labels)
    schema = Schema("label", (Number("a"), Category("b"), Number("c"), Number("d")))

    def tables():
        records = nb_count.count([block.take(slice(20_000)), block.take(slice(20_000, None))], schema, numeric_model)
        lines = sorted(b"".join(codec.to_lines(*record) for record in records).splitlines())
        groups = groupby(codec.from_lines(lines), lambda record: record[0])
        return codec.dumps([list(tabulate(key, (part for _, part in group))) for key, group in groups])

    merged = tables()
    monkeypatch.setattr(nb_count, "MOST_CELLS", 0)
    monkeypatch.setattr(nb_count, "BATCH_BYTES", 1000)

    assert tables() == merged
