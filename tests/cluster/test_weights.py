"""Fractional weights give, on Hadoop, the bytes that they give locally."""

import numpy as np
import pytest

from tests.cluster.commands import ON_HADOOP, mrclassify
from tests.test_weights import READ, rows_of, write_weighted


@pytest.mark.parametrize("command", ["nb-train", "knn-evaluate --leave-one-out -k 1,7 --shard-rows 200 --json"])
def test_weighted_results_are_alike(command):
    write_weighted("train.csv", rows_of(300, 0), np.random.default_rng(0).lognormal(size=300).tolist())
    arguments = f"{command} train.csv {READ} --row-weights n --class-weights balanced".split()

    assert mrclassify(*arguments, *ON_HADOOP).stdout == mrclassify(*arguments).stdout
