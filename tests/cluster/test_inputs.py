"""Tables in partition folders, in JSON Lines and in each kind of compression."""

import csv
import io
import json
import lzma
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest

from tests.cluster import tables
from tests.cluster.commands import ON_HADOOP, hadoop_fs, mrclassify, write_files
from tests.cluster.tables import OPTIONS


def zipped(name, data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return file.getvalue()


def json_lines(seed):
    rows = csv.DictReader(io.StringIO(tables.text(100, seed).decode()))
    return "".join(json.dumps({name: cell for name, cell in row.items() if cell}) + "\n" for row in rows).encode()


def parquet(seed):
    return tables.parquet(100, seed, 40)


def train_here_and_there(hdfs, files, pattern):
    """Train on the same files on disk and on HDFS. Returns the model."""
    write_files(Path("table"), files)
    hadoop_fs("-D", "dfs.blocksize=32768", "-put", "table", hdfs)

    there = mrclassify("nb-train", f"{hdfs}/table{pattern}", *OPTIONS, *ON_HADOOP)

    assert there.stdout == mrclassify("nb-train", f"table{pattern}", *OPTIONS).stdout
    return there.stdout


def test_a_recursive_glob_finds_files_in_every_compression(hdfs):
    texts = [tables.text(100, seed) for seed in range(4)]
    files = {
        "a.csv.zst": pa.compress(texts[0], "zstd", asbytes=True),
        "one/b.csv.xz": lzma.compress(texts[1]),
        "one/two/c.csv.zip": zipped("c.csv", texts[2]),
        "one/two/d.csv": texts[3],
        "one/notes.txt": b"not a table\n",
    }

    model = train_here_and_there(hdfs, files, "/**/*.csv*")

    whole = texts[0] + b"".join(text.partition(b"\n")[2] for text in texts[1:])
    assert model == mrclassify("nb-train", *OPTIONS, input=whole).stdout


@pytest.mark.parametrize(("suffix", "make"), [("parquet", parquet), ("jsonl", json_lines)])
def test_partition_folders_give_columns(hdfs, suffix, make):
    places = ["site=north/shift=early", "site=north/shift=late", "site=S%C3%BCd%3A 1/shift=early"]
    files = {f"{place}/part-0.{suffix}": make(seed) for seed, place in enumerate(places)}

    model = train_here_and_there(hdfs, files | {"_SUCCESS": b""}, "")

    names = json.dumps(json.loads(model), ensure_ascii=False)
    assert all(f'"{name}"' in names for name in ("site", "shift", "late", "Süd: 1"))


def test_parts_in_a_codec_of_hadoops_own_are_refused_by_its_name(hdfs):
    write_files(Path("table"), {"part-00000.snappy": pa.compress(tables.text(100, 1), "snappy", asbytes=True)})
    hadoop_fs("-put", "table", hdfs)

    there = mrclassify("nb-train", f"{hdfs}/table", *OPTIONS, *ON_HADOOP, status=1)

    assert "snappy" in there.stderr.lower().replace("part-00000.snappy", "")
    assert there.steps == []
