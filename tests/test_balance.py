"""Under skew, no worker or reducer gets much more than its share of the rows."""

import gzip
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from mrclassify.block import Block, Text
from mrclassify.knn.grid import JoinGrid
from mrclassify.knn.plan import Plan
from mrclassify.knn.space import Space
from mrclassify.mappers.deal import deal
from mrclassify.mappers.knn_tiles import lay_out
from mrclassify.mappers.nb_count import count
from mrclassify.runtime.local import splits
from mrclassify.storage.local import Disk
from mrclassify.summaries.survey import Survey
from mrclassify.table.kinds import Number
from mrclassify.table.options import TableOptions
from mrclassify.table.planning import plan_training
from mrclassify.table.schema import Schema


def lopsided(rows):
    """99% of the rows are copies of one, and in one class. They come in ten blocks."""
    values = np.where(np.arange(rows) < 0.99 * rows, 0.0, np.arange(rows) % 50)
    whole = Block(values[:, None], labels=Text(["common", "rare"], (values > 0).astype(np.int8)))
    return list(whole.pieces(rows // 10))


def rows_by_key(records):
    sizes = Counter()
    for key, block in records:
        sizes[key] += len(block)
    return sizes


@pytest.mark.parametrize("workers", [2, 5])
def test_one_big_gzip_file_beside_many_small_ones(tmp_path, monkeypatch, workers):
    monkeypatch.setattr(splits, "STRIPE_BYTES", 20_000)
    for number, rows in enumerate([100_000] + [200] * 40):
        text = "x,y\n" + "".join(f"{row},A\n" for row in range(rows))
        Path(tmp_path, f"{number}.csv.gz").write_bytes(gzip.compress(text.encode(), 1))
    table = plan_training(Disk().sources(str(tmp_path)), TableOptions())

    shares = splits.share_out(table, workers)

    read = [rows_by_key(r for split in share for r in split.records(abs) if r[0] == "block") for share in shares]
    sizes = [share["block"] for share in read]
    assert sum(sizes) == 108_000
    assert max(sizes) < 1.15 * 108_000 / workers


def test_the_tiles_of_a_join_are_even():
    blocks = lopsided(100_000)
    survey = Survey.merge(list(map(Survey.of, blocks)))
    plan = Plan.of({None: survey}, 5, {None: Space.of(survey, None, "euclidean")})
    grid = JoinGrid.of(100_000, 100_000, query_bytes=12, workers=8)

    sizes = rows_by_key(record for half in (blocks[:5], blocks[5:]) for record in lay_out(half, grid, plan, both=True))

    assert len(sizes) == 8
    assert max(sizes.values()) < 1.15 * min(sizes.values())


def test_copies_of_one_row_are_dealt_through_all_the_reducers():
    sizes = rows_by_key(deal(lopsided(100_000), folds=10, buckets=5))

    assert len(sizes) == 5
    assert max(sizes.values()) < 1.15 * min(sizes.values())


def test_what_a_mapper_counts_does_not_grow_with_a_class():
    schema = Schema("y", (Number("x"),))

    cells = [sum(len(summary) for _, summary in count(lopsided(rows), schema, "bins")) for rows in (10_000, 500_000)]

    assert cells == [52, 52]  # two classes, and fifty values
