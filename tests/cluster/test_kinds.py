"""Text, vectors and sparse rows give, on Hadoop, the bytes that they give locally."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from tests.cluster.commands import ON_HADOOP, mrclassify
from tests.texts import messages


def write_text_and_vectors(name, count, seed):
    table = pd.DataFrame(messages(count, seed), columns=["message", "label"])
    table.insert(0, "vector", list(np.random.default_rng(seed).normal(0, 0.1, (count, 6)).astype(np.float32)))
    table.to_parquet(name, row_group_size=100)


def write_sparse_rows(name, count, seed):
    chance = np.random.default_rng(seed)
    dump_svmlight_file(chance.poisson(0.1, (count, 80)) / 3, chance.integers(3, size=count), name, zero_based=False)


@pytest.fixture(params=[(write_text_and_vectors, "parquet"), (write_sparse_rows, "svm")], ids=lambda each: each[1])
def files(request):
    write, suffix = request.param
    write(train := f"train.{suffix}", 400, 0)
    write(new := f"new.{suffix}", 50, 1)
    return train, new


@pytest.mark.essential
def test_naive_bayes_trains_and_scores_alike(files):
    train, new = files
    scoring = ["nb-predict", new, "--model", "model.json", "--proba", "--explain"]

    mrclassify("nb-train", train, "-o", "model.json", *ON_HADOOP)

    assert Path("model.json").read_bytes() == mrclassify("nb-train", train).stdout
    assert mrclassify(*scoring, *ON_HADOOP).stdout == mrclassify(*scoring).stdout


def test_neighbours_are_alike(files):
    train, new = files
    command = ["knn-predict", train, "--queries", new, "--proba", "--route", "join", "--shard-rows", 250]

    there = mrclassify(*command, "--neighbours", "there.csv", *ON_HADOOP)

    assert there.stdout == mrclassify(*command, "--neighbours", "here.csv").stdout
    assert Path("there.csv").read_bytes() == Path("here.csv").read_bytes()


def test_folds_of_text_are_alike():
    write_text_and_vectors("train.parquet", 400, 0)
    command = ["nb-evaluate", "train.parquet", "--folds", 3, "--ngrams", 2, "--min-count", 2, "--json"]

    assert mrclassify(*command, *ON_HADOOP).stdout == mrclassify(*command).stdout
