"""A stored table answers as its source does, and is refused when it cannot."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

import mrclassify
from mrclassify.runtime.cluster.runner import ClusterRunner
from mrclassify.runtime.local.runner import LocalRunner
from tests.commands import ROOT, write
from tests.samples import HEADER, mixed_rows
from tests.stand_in_aws import StandInAws
from tests.texts import messages

FIXTURES = ROOT / "tests" / "models"


def write_mixed(name, count, seed):
    rows = ([f"é{seed}-{number}", number % 4 + 0.5, *row] for number, row in enumerate(mixed_rows(count, seed)))
    write(name, rows, ["ref", "w", *HEADER])


def write_text(name, count, seed):
    write(name, messages(count, seed), ["message", "label"])


def write_text_and_vectors(name, count, seed):
    table = pd.DataFrame(messages(count, seed), columns=["message", "label"])
    table.insert(0, "vector", list(np.random.default_rng(seed).normal(size=(count, 2)).astype(np.float32)))
    table.to_parquet(name)


def write_sparse(name, count, seed):
    chance = np.random.default_rng(seed)
    dump_svmlight_file(chance.poisson(0.1, (count, 40)) / 3, chance.integers(3, size=count), name, zero_based=False)


@pytest.mark.parametrize(
    ("make", "suffix", "stored", "asked"),
    [
        (write_mixed, "csv", "--id ref --scale robust --metric manhattan", "--id ref -k 9 --weights distance"),
        (write_mixed, "csv", "--id ref --row-weights w --class-weights balanced -k 3", "--id ref"),
        (write_mixed, "csv", "--ignore ref --tune", "-r inline"),
        (write_text, "csv", "--ngrams 2 --min-count 2", ""),
        (write_text_and_vectors, "parquet", "--metric cosine -r inline", ""),
        (write_sparse, "svm", "", "--num-cores 3"),
    ],
)
def test_it_answers_as_its_source_does_without_it(cli, make, suffix, stored, asked):
    make(train := f"t.{suffix}", 300, 1)
    make(new := f"q.{suffix}", 40, 2)
    shown = f"{asked} --proba --explain --neighbours"
    direct = cli(f"knn-predict {train} --queries {new} {stored} {shown} direct.csv -r local")

    cli(f"knn-train {train} {stored} --shard-rows 40 -o stored/")
    Path(train).unlink()

    assert cli(f"knn-predict {new} --model stored/ {shown} stored.csv") == direct
    assert Path("stored.csv").read_bytes() == Path("direct.csv").read_bytes()


@pytest.mark.parametrize("gappy", ["t", "q"])
def test_a_gap_in_a_vector_is_filled_with_the_mean_either_way(cli, gappy):
    vectors = {"t": [[1, 10], [3, 30], [2, 20]], "q": [[2, 21]]}
    vectors["t"] += [None] * (gappy == "t")
    vectors["q"] += [None] * (gappy == "q")
    for name, own in vectors.items():
        pd.DataFrame({"vector": own, "label": list("abcd")[: len(own)]}).to_parquet(f"{name}.parquet")
    cli("knn-train t.parquet -o stored/")

    direct = cli.rows("knn-predict t.parquet --queries q.parquet -k 1 --explain")

    assert direct == cli.rows("knn-predict q.parquet --model stored/ -k 1 --explain")
    assert direct[-1]["explanation"] == {"t": "c at 1; d at 1", "q": "c at 0"}[gappy]


def test_the_first_format_still_opens(cli):
    """These files must never be made afresh: they stand for the tables that users have stored."""
    folder = FIXTURES / "stored-version1"

    found = cli(f"knn-predict {folder}-queries.csv --model {folder} --id ref --proba --explain")

    assert found == Path(f"{folder}-predictions.csv").read_text()


@pytest.fixture
def stored(cli):
    write_mixed("t.csv", 60, 1)
    cli("knn-train t.csv --id ref --shard-rows 30 -o stored/")
    return Path("stored")


def flip(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("name", "harm", "message"),
    [
        ("shard-00001-000.bin", Path.unlink, "stored/ is incomplete, as it has no shard-00001-000.bin"),
        ("shard-00001-000.bin", lambda path: path.write_bytes(b"x"), "stored/shard-00001-000.bin is damaged"),
        ("shard-00000-000.bin", lambda path: flip(path, -200), "stored/shard-00000-000.bin is damaged"),
        ("index.bin", lambda path: flip(path, 20), "stored/index.bin is damaged"),
        ("table.json", Path.unlink, "stored/ is not a whole stored table"),
        ("table.json", lambda path: path.write_text("[1"), "stored/table.json is damaged"),
        ("table.json", lambda path: edit(path, largest_k=99), "stored/table.json is damaged"),
        ("table.json", lambda path: edit(path, version=2), "stored/table.json has format version 2, newer"),
    ],
)
def test_a_harmed_folder_is_refused_by_name(cli, stored, name, harm, message):
    harm(stored / name)

    assert cli.fails("knn-predict t.csv --model stored/").splitlines()[-1].startswith(f"mrclassify: {message}")


@pytest.mark.parametrize("model", ["all/", "all/*"])
def test_none_is_picked_from_several(cli, stored, model):
    for name in ("all/new", "all/old"):
        shutil.copytree(stored, name)

    assert f"{model} holds several stored tables" in cli.fails(f"knn-predict t.csv --model {model}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--metric manhattan", "stored with --metric euclidean, not manhattan"),
        ("--scale none", "stored with --scale zscore, not none"),
        ("--tune", "stored without --tune"),
        ("--target w", 'not trained with --target "w"'),
        ("-k 61", "only 60 training rows"),
        ("--queries t.csv", "--model takes the place of the training table"),
    ],
)
def test_options_that_contradict_it_are_refused(cli, stored, options, message):
    assert message in cli.fails(f"knn-predict t.csv --model stored/ {options}")


def test_only_a_new_folder_is_written_and_only_when_whole(cli, stored, monkeypatch):
    assert "-o model/" in cli.fails("knn-train t.csv -o model")
    assert "exists" in cli.fails("knn-train t.csv -o stored/")

    def fail(_):
        raise mrclassify.UserError("stopped")

    monkeypatch.setattr("mrclassify.stored.table.StoredTable.files", fail)

    assert "stopped" in cli.fails("knn-train t.csv -o other/")
    assert sorted(path.name for path in Path().iterdir()) == ["stored", "t.csv"]


def test_the_functions_store_and_score_and_the_folder_can_move(cli):
    write_mixed("t.csv", 60, 1)

    folder = mrclassify.knn_train("t.csv", output=Path("stored"), target="label", ignore="ref", k=3)

    found = mrclassify.knn_predict("t.csv", model=shutil.move(folder, "moved"))
    assert found == mrclassify.knn_predict("t.csv", queries="t.csv", target="label", ignore="ref", k=3)


def test_it_is_written_to_s3_and_read_there(cli, stored):
    with StandInAws() as aws:
        aws.launch(
            "knn-train", Path("t.csv").absolute(), "--id", "ref", "--shard-rows", "20", "-o", "s3://tables/kept/"
        )
        found = aws.launch("knn-predict", Path("t.csv").absolute(), "--model", "s3://tables/kept/", "--num-cores", "2")

    assert found.stdout.decode() == cli("knn-predict t.csv --model stored/"), found.stderr


class NearS3(LocalRunner, ClusterRunner):
    """Keeps its files on S3 as a cluster's runner does, but runs the tasks here."""

    remote = property(lambda self: self.storage("s3://tables"))
    usual_workers = hadoop_version = submit = None

    def reaches(self, uri):
        return uri.startswith("s3://")

    def make_scratch(self):
        return f"s3://tables/tmp/{self.name}"

    def draft_for(self, folder):
        return self.new_folder()


@pytest.mark.parametrize("folder", ["s3://tables/kept/", "kept/"])
def test_a_cluster_shares_shards_through_its_own_storage(cli, stored, monkeypatch, folder):
    expected = cli("knn-predict t.csv --model stored/")
    monkeypatch.setattr("mrclassify.runtime.local.runner.LocalRunner", NearS3)
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    with StandInAws() as aws:
        for name, value in aws.variables().items():
            monkeypatch.setenv(name, value)

        cli(f"knn-train t.csv --id ref --shard-rows 30 -o {folder}")

        assert cli(f"knn-predict t.csv --model {folder}") == expected
        assert cli("knn-predict t.csv --queries t.csv --ignore ref --route join --shard-rows 30") == expected
        kept = [f"{folder}{name}" for name in sorted(path.name for path in stored.iterdir())]
        assert aws.objects() == (kept if "://" in folder else [])
