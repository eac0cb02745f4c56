"""The join by regions skips shards, and never a neighbour."""

from pathlib import Path

import numpy as np
import pytest

from mrclassify.block import Block, Text
from mrclassify.knn.boxes import Boxes, Reaching
from mrclassify.knn.regions import Regions, clusters
from mrclassify.knn.space import Space
from mrclassify.stored.shards import Folder
from mrclassify.summaries.survey import Survey
from tests.commands import write
from tests.samples import HEADER, mixed_rows


def clumps(count, seed, categories=True):
    chance = np.random.default_rng(seed)
    clump = chance.integers(8, size=count)
    numbers = (np.random.default_rng(0).normal(0, 10, (8, 3))[clump] + chance.normal(size=(count, 3))).round(1)
    colours = Text(list("abcd"), (clump + (chance.random(count) < 0.1)) % 5 - 1)
    return Block(numbers, (colours,) * categories, Text(["no", "yes"], chance.integers(2, size=count)))


def write_clumps(name, count, seed, gaps=0.0):
    block = clumps(count, seed)
    cells = np.where(np.random.default_rng(seed).random((count, 3)) < gaps, None, block.numbers).tolist()
    write(name, [[*row, label] for row, label in zip(cells, block.labels.codes, strict=True)], [*"xyz", "label"])


@pytest.mark.parametrize("most", [4, 256])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_a_box_is_reached_from_as_far_as_its_nearest_row_and_seldom_otherwise(metric, most):
    rows, queries = clumps(400, 1, metric != "cosine"), clumps(100, 2, metric != "cosine")
    space = Space.of(Survey.of(rows), "none", metric)
    gaps = queries.numbers[:, None] - rows.numbers
    if metric == "cosine":
        units = [each.numbers / np.linalg.norm(each.numbers, axis=1)[:, None] for each in (queries, rows)]
        distances = 1 - units[0] @ units[1].T
    else:
        distances = (gaps**2 if metric == "euclidean" else abs(gaps)).sum(axis=2)
        distances += queries.categories[0].codes[:, None] != rows.categories[0].codes
    regions, reach = Regions.of(rows, space, 10).locate(rows, space), np.sort(distances)[:, 4]
    shards = [rows.take(np.flatnonzero(regions == region)) for region in range(10)]
    boxes = [Boxes.of(shard, space, clusters(shard, space, most)) for shard in shards]

    reached = Reaching(queries, reach, space).shards(
        boxes, Boxes.join([own.hull() for own in boxes]), np.ones(10, bool)
    )

    for region, own in enumerate(reached):
        assert set(np.flatnonzero(distances[:, regions == region].min(axis=1) <= reach)) <= set(own)
    assert sum(map(len, reached)) < 0.3 * 10 * len(queries)


@pytest.mark.parametrize("count", [1, 2, 7, 16])
def test_regions_share_the_sample_evenly(count):
    rows = clumps(2000, 3)
    space = Space.of(Survey.of(rows), None, "euclidean")

    sizes = np.bincount(Regions.of(rows, space, count).locate(rows, space))

    assert sizes == pytest.approx([2000 / count] * count, abs=3)


@pytest.fixture
def shards_read(monkeypatch):
    read, rows = [], Folder.rows
    monkeypatch.setattr(Folder, "rows", lambda self, file, fold: read.append(file.name) or rows(self, file, fold))
    return read


@pytest.mark.parametrize(
    "command",
    [
        "knn-predict t.csv --queries q.csv --route join --explain --proba",
        "knn-predict t.csv --queries q.csv --route join --explain --metric cosine --scale zscore",
        "knn-predict t.csv --queries q.csv --route join -k 90 --metric manhattan --proba",  # more than a shard has
        "knn-evaluate t.csv --folds 3 -k 1-6 --json",
        "knn-evaluate t.csv --folds 3 -k 1-6 --json --metric cosine --scale minmax",
        "knn-evaluate t.csv --leave-one-out -k 1-6 --weights distance --json",
    ],
)
def test_many_shards_answer_as_one_does(cli, command):
    write_clumps("t.csv", 900, 1, gaps=0.02)
    write_clumps("q.csv", 150, 2, gaps=0.02)

    assert cli(f"{command} --shard-rows 75") == cli(command)


def test_a_query_reads_few_shards(cli, shards_read):
    write_clumps("t.csv", 2000, 1)
    write_clumps("q.csv", 1, 2)
    cli("knn-train t.csv --shard-rows 100 -o stored/")

    cli("knn-predict q.csv --model stored/ --num-cores 1")

    assert 1 <= len(shards_read) <= 5


def test_a_region_too_large_for_memory_is_split(cli, monkeypatch):
    rows = mixed_rows(100, 1)
    write("t.csv", rows + rows[:1] * 400, HEADER)
    command = "knn-predict t.csv --queries t.csv --route join --proba"
    whole = cli(command)
    monkeypatch.setattr("mrclassify.knn.plan.SHARD_BYTES", 10_000)
    monkeypatch.setattr("mrclassify.block.RECORD_BYTES", 500)

    cli("knn-train t.csv -o stored/")

    assert max(path.stat().st_size for path in Path("stored").glob("shard-*")) < 4000
    assert cli(command) == cli("knn-predict t.csv --model stored/ --proba") == whole
