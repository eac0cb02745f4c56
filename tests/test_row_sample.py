"""The sample of rows that tuning learns from."""

from collections import Counter

import numpy as np
import pytest

from mrclassify.block import Block, Text
from mrclassify.evaluation.folds import row_hashes
from mrclassify.evaluation.row_sample import RowSample


def table(rows=3000):
    random = np.random.default_rng(0)
    colours, labels = (Text.of(random.choice(list(letters), rows).tolist()) for letters in ("rgb", "AB"))
    return Block(random.integers(12, size=(rows, 2)).astype(float), (colours,), labels)


def listed(block):
    texts = ([text.values[code] for code in text.codes] for text in (*block.categories, block.labels))
    return list(zip(map(tuple, block.numbers.tolist()), *texts, strict=True))


@pytest.mark.parametrize("size", [1, 50, 5000])
@pytest.mark.parametrize("shards", [1, 7])
def test_it_keeps_the_rows_of_least_hash_with_all_their_copies(size, shards):
    block, sample = table(), None
    least = sorted(Counter(zip(row_hashes(block).tolist(), listed(block), strict=True)).items())[:size]

    for rows in np.array_split(np.random.default_rng(shards).permutation(len(block)), shards):
        part = RowSample.of(block.take(rows), size, sample)
        sample = RowSample.merge([*part.records(), sample or RowSample.merge([])])

    assert listed(sample.rows) == [row for (_, row), _ in least]
    assert sample.copies.tolist() == [copies for _, copies in least]
