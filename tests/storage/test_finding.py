"""Which files a name, a folder or a glob stands for."""

import glob
import os
import random
from pathlib import Path

import pytest

from mrclassify.errors import UserError
from mrclassify.storage.finding import find_files
from mrclassify.storage.hdfs import exact_glob
from mrclassify.storage.local import Disk
from mrclassify.storage.source import Source
from mrclassify.storage.tree import Listing

DATA = ["t/_day=1/d.csv", "t/a.csv", "t/a[1].csv", "t/deep/b.csv", "t/deep/er/c.csv", "t/deep/e.txt"]
BOOKKEEPING = ["t/_SUCCESS", "t/.a.csv.crc", "t/_x=1.csv", "t/_temporary/0/z.csv", "t/deep/_temporary/z.csv"]
EVERYTHING = sorted(DATA, key=lambda path: path.split("/"))
FOUND = {
    "t": EVERYTHING,
    "t/": EVERYTHING,
    "t/**": EVERYTHING,
    "t/**/*.csv": [path for path in EVERYTHING if path.endswith(".csv")],
    "t/**/er/**/*.csv": ["t/deep/er/c.csv"],
    "t/*.csv": ["t/a.csv", "t/a[1].csv"],
    "t/*/*.csv": ["t/_day=1/d.csv", "t/deep/b.csv"],
    "t/d*/": ["t/deep/b.csv", "t/deep/e.txt", "t/deep/er/c.csv"],
    "t/deep/{b,e}.*": ["t/deep/b.csv", "t/deep/e.txt"],
    "t/deep/[^b].*": ["t/deep/e.txt"],
    "t/a[1].csv": ["t/a[1].csv"],
    "copy [1]/*.csv": ["copy [1]/a.csv"],
    "t/_temporary": ["t/_temporary/0/z.csv"],
    "t/*/_temporary/*": ["t/deep/_temporary/z.csv"],
    "t/_*.csv": ["t/_x=1.csv"],
}


def test_every_storage_finds_the_same_files(place):
    place.put([*DATA, *BOOKKEEPING, "t2/a.csv", "copy [1]/a.csv", "copy 1/a.csv", "done/_SUCCESS"])

    assert {pattern: place.names(pattern) for pattern in FOUND} == FOUND
    with pytest.raises(UserError, match=r"t/\*.json: no such file"):
        place.names("t/*.json")
    with pytest.raises(UserError, match="done: the folder holds no data files"):
        place.names("done")


@pytest.mark.parametrize("seed", range(20))
def test_a_glob_matches_what_the_standard_library_does(seed, tmp_path, monkeypatch):
    chance = random.Random(seed)
    folders, names = ["a", "ab", "b", ".h"], ["a.csv", "b.csv", "ab.txt", ".h.csv"]
    paths = {"/".join([*chance.choices(folders, k=chance.randrange(4)), chance.choice(names)]) for _ in range(60)}
    monkeypatch.chdir(tmp_path)
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    for _ in range(20):
        middle = chance.choices(["*", "**", "a", "a*", "?", "[ab]", ".h"], k=chance.randrange(4))
        pattern = "/".join([*middle, chance.choice(["*.csv", "a.csv", "?b.*", ".*.csv"])])
        if expected := sorted(set(glob.glob(pattern, recursive=True))):
            assert sorted(source.name for source in Disk().sources(pattern)) == expected
            assert sorted(file.path for file in find_files(Listing(dict.fromkeys(paths, 0)), pattern, "")) == expected


def test_a_source_knows_its_folders_and_which_were_spelt_out(place):
    place.put(["t/year=1/day=2/a.csv"])

    for pattern, found in [("t", 2), ("t/year=1/", 1), ("t/year=*/day=2", 2), ("t/year=1/day=2/a.csv", 0)]:
        [source] = place.sources(pattern)
        assert source.folders[-3:] == ("t", "year=1", "day=2")
        assert len(source.folders) - source.given == found


def test_overlapping_patterns_give_a_file_once_in_each_table(place):
    place.put(["t/a.csv", "t/b.csv"])
    inputs = place.inputs()

    assert place.names("t/b.csv", "t", "t/*.csv", "t/b.csv") == ["t/b.csv", "t/a.csv"]
    assert [len(inputs.sources([f"{place.root}/t"])) for _ in ("training", "test")] == [2, 2]


def test_a_linked_file_is_read_once_under_its_own_path(disk):
    disk.put(["t/day=1/a.csv", "elsewhere/b.csv"])
    t = Path(disk.root, "t")
    (t / "a latest").symlink_to("day=1")
    (t / "a.csv").symlink_to("day=1/a.csv")
    (t / "more").symlink_to("../elsewhere")
    os.link(t / "day=1/a.csv", t / "day=1/hard.csv")

    assert disk.names("t") == disk.names("t/**/*.csv") == ["t/day=1/a.csv", "t/more/b.csv"]


def test_loops_of_links_add_nothing(disk):
    disk.put(["t/a/a.csv", "t/b/b.csv", "other.csv"])
    for link, target in {"a/b": "../b", "b/a": "../a", "a/self": ".", "b/self": ".", "up": "..", "top": "/"}.items():
        Path(disk.root, "t", link).symlink_to(target)

    assert disk.names("t") == disk.names("t/**/**/*.csv") == ["t/a/a.csv", "t/b/b.csv"]


@pytest.mark.parametrize("target", ["gone.csv", "b.csv"])
@pytest.mark.parametrize("pattern", ["t", "t/*.csv", "t/b.csv"])
def test_a_broken_link_is_named(disk, pattern, target):
    disk.put(["t/a.csv"])
    Path(disk.root, "t/b.csv").symlink_to(target)

    with pytest.raises(UserError, match=f"t/b.csv is a broken link to {target}"):
        disk.names(pattern)
    assert disk.names("**/a.csv") == ["t/a.csv"]


@pytest.mark.parametrize(
    ("marker", "kind"),
    [
        ("_delta_log/00000000000000000000.json", "Delta"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
        ("_spark_metadata/0", "Spark streaming"),
    ],
)
def test_a_table_with_a_log_is_refused_however_it_is_reached(place, marker, kind):
    parts = ["lake/t/data/day=1/a.parquet", "lake/t/data/day=1/b.parquet"]
    place.put([f"lake/t/{marker}", *parts, "lake/plain/a.csv", "lake/metadata/notes.txt"])

    for patterns in [["lake/t"], ["lake"], ["**/*.parquet"], ["*/*/data/*/a*"], ["lake/t/data/day=1"], parts]:
        with pytest.raises(UserError, match=f"lake/t/ is .*{kind}.*export"):
            place.names(*patterns)
    assert place.names("lake/**/*.csv") == ["lake/plain/a.csv"]
    assert place.names(parts[0]) == parts[:1]


def test_a_link_into_a_delta_table_is_refused(disk):
    disk.put(["t/_delta_log/0.json", "t/day=1/a.parquet"])
    Path(disk.root, "latest").symlink_to("t/day=1")

    with pytest.raises(UserError, match="Delta"):
        disk.names("latest")


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("t/", "t/d/a.csv", "t/"),
        ("t/*/part-*", "t/d/part-0", "t/[^_.]*/part-*"),
        ("t/**/*.csv", "t/a.csv", None),
        ("t/*/", "t/d/a.csv", None),
        ("t/*y/*", "t/day/a.csv", None),
        ("t", "t/_day=1/a.csv", None),
        ("_t", "_t/a.csv", None),
    ],
)
def test_hadoop_is_given_a_glob_only_where_it_finds_the_same_files(pattern, path, expected):
    source = Source(path, f"hdfs:///{path}", 1, open, tuple(path.split("/")[:-1]), 1)

    assert exact_glob(f"hdfs:///{pattern}", [source]) == (expected and f"hdfs:///{expected}")


@pytest.mark.parametrize("pattern", ["t/*/part-*", "t/**/part-*"])
def test_a_job_on_hadoop_reads_no_unfinished_part(cli, hdfs, pattern):
    rows = b"x,y\n1,A\n9,B\n"
    hdfs.put(dict.fromkeys(["t/a/part-0", "t/b/part-0", "t/_temporary/part-0"], rows))
    Path("plain.csv").write_bytes(rows + rows[4:])

    assert cli(f"nb-train {hdfs.arguments(pattern, 'hadoop')}") == cli("nb-train plain.csv")
