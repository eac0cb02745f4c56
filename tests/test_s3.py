"""s3:// inputs, models and outputs under the local runner."""

import gzip
import io
import random

import pyarrow.csv
import pyarrow.parquet
import pytest

from mrclassify.errors import UserError
from mrclassify.storage.inputs import storage_for
from tests.stand_in_aws import StandInAws

HEADER = b"outlook,heat,play\n"
ROWS = "sunny,30,no\nrain,12,sí\nsunny,21,sí\nrain,8,no\n".encode()


@pytest.fixture
def aws():
    with StandInAws() as aws:
        yield aws


@pytest.fixture
def storage(aws, monkeypatch):
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    for name, value in aws.variables().items():
        monkeypatch.setenv(name, value)
    return storage_for("s3://tables")


def test_a_model_trained_from_s3_to_s3_is_the_model_of_the_same_rows_on_disk(aws, tmp_path):
    (tmp_path / "train.csv").write_bytes(HEADER + ROWS * 2)
    aws.put("my table/a.csv", HEADER + ROWS)
    aws.put("my table/b.csv.gz", gzip.compress(HEADER + ROWS))
    aws.put("model.json", b"an older model")

    aws.launch("nb-train", "s3://tables/my table", "-o", "s3://tables/model.json")

    assert aws.get("s3://tables/model.json") == aws.launch("nb-train", tmp_path / "train.csv").stdout != b""


def test_parquet_on_s3_is_scored_into_a_new_folder_once(aws):
    parquet = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(io.BytesIO(HEADER + ROWS)), parquet)
    table = aws.put("train.parquet", parquet.getvalue())
    command = ["knn-predict", table, "--queries", table, "-k", "1", "--id", "outlook", "-o", "s3://tables/out/"]

    first, second = aws.launch(*command), aws.launch(*command)

    assert (first.returncode, second.returncode) == (0, 1)
    assert "exists already" in second.stderr
    assert aws.get("s3://tables/out/part-00000").decode().splitlines() == [
        "sunny,no,1.000000",
        "rain,sí,1.000000",
        "sunny,sí,1.000000",
        "rain,no,1.000000",
    ]


@pytest.mark.parametrize(
    ("pattern", "keys"),
    [
        ("t", ["t/a.csv", "t/a[1].csv", "t/deep/b.csv"]),
        ("t/", ["t/a.csv", "t/a[1].csv", "t/deep/b.csv"]),
        ("t/*.csv", ["t/a.csv", "t/a[1].csv"]),
        ("t/d*", ["t/deep/b.csv"]),
        ("t/a[1].csv", ["t/a[1].csv"]),
        ("t/_temporary", ["t/_temporary/c.csv"]),
    ],
)
def test_a_pattern_names_files_as_it_would_on_disk(aws, storage, pattern, keys):
    for key in ["t/", "t/a.csv", "t/a[1].csv", "t/deep/b.csv", "t/_SUCCESS", "t/_temporary/c.csv", "t2/a.csv"]:
        aws.put(key, b"x")

    assert [source.uri for source in storage.sources(f"s3://tables/{pattern}")] == [
        f"s3://tables/{key}" for key in keys
    ]


def test_absent_files_and_buckets_are_named(storage):
    with pytest.raises(UserError, match="s3://tables/none: no such file"):
        storage.sources("s3://tables/none")
    with pytest.raises(OSError, match=r"cannot write s3://nowhere/model.*NoSuchBucket"):
        storage.check_output("s3://nowhere/model")


def test_a_file_reads_the_same_from_any_offset(aws, storage):
    chance = random.Random(1)
    data = chance.randbytes(3 << 20)

    with storage.sources(aws.put("data", data))[0].open() as file:
        assert file.read() == data
        for start, size in ((chance.randrange(len(data)), chance.randrange(1 << 20)) for _ in range(10)):
            file.seek(start)
            assert file.read(size) == data[start : start + size]
        assert (file.seek(-8, io.SEEK_END), file.read()) == (len(data) - 8, data[-8:])


def test_a_failed_run_leaves_the_old_output(aws, storage):
    uri = aws.put("model.json", b"old")

    with pytest.raises(UserError), storage.writing(uri) as file:
        file.write(b"half")
        raise UserError("a bad row")

    assert aws.get(uri) == b"old"


def test_neighbours_go_to_s3_beside_a_folder_of_predictions(aws, tmp_path):
    table = aws.put("train.csv", HEADER + ROWS)
    command = ["knn-predict", table, "--queries", table, "-k", "2", "--neighbours"]

    aws.launch(*command, "s3://tables/near.csv.gz", "-o", "s3://tables/out/")
    aws.launch(*command, tmp_path / "near.csv")

    assert gzip.decompress(aws.get("s3://tables/near.csv.gz")) == (tmp_path / "near.csv").read_bytes()
    assert len(aws.get("s3://tables/out/part-00000").splitlines()) == 4
