"""Compressed files and zip files give all their rows, or an error."""

import bz2
import gzip
import io
import lzma
import random
import shutil
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

from mrclassify.errors import UserError
from mrclassify.storage.compression import check_bzip2_end, decompressed
from mrclassify.storage.faults import StorageError

PACKERS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    ".deflate": zlib.compress,
}
HEADER = b"x,y\n"
ROWS = b"".join(b"%d.5,%c\n" % (number * number % 97, 65 + number % 3) for number in range(60))


def unpack(data, suffix):
    with decompressed(io.BytesIO(data), f"t.csv{suffix}") as stream:
        return stream.read()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("suffix", PACKERS)
def test_streams_end_to_end_are_all_read(suffix):
    parts = [ROWS, b"", random.Random(0).randbytes(200_000), ROWS * 1000]

    assert unpack(b"".join(map(PACKERS[suffix], parts)), suffix.upper()) == b"".join(parts)


def test_padding_between_xz_streams_is_skipped():
    assert unpack(lzma.compress(HEADER) + bytes(8) + lzma.compress(ROWS) + bytes(4), ".xz") == HEADER + ROWS


@pytest.mark.parametrize("suffix", PACKERS)
def test_data_cut_inside_any_stream_is_an_error(suffix):
    stream = PACKERS[suffix](ROWS)

    for end in {*range(1, 2 * len(stream))} - {len(stream)}:
        with pytest.raises(UserError, match=f"t.csv{suffix} is cut short or damaged"):
            unpack((stream * 2)[:end], suffix)


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_damaged_later_stream_is_an_error(suffix):
    stream = PACKERS[suffix](ROWS)

    with pytest.raises(UserError, match="damaged"):
        unpack(stream + b"?" + stream[1:], suffix)


def test_cut_bzip2_is_known_by_its_last_bytes():
    for rows in range(1, 40):  # which pad the last byte in every way
        check_bzip2_end(io.BytesIO(data := bz2.compress(ROWS[: 7 * rows])), "t.bz2")
    for end in range(len(data)):
        with pytest.raises(UserError, match="cut short"):
            check_bzip2_end(io.BytesIO(data[:end]), "t.bz2")


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_network_fault_is_not_called_damage(suffix):
    class Unreachable(io.BytesIO):
        def read(self, size=-1):
            raise StorageError("timed out")

    with pytest.raises(StorageError):
        decompressed(Unreachable(), f"t{suffix}").read(10)


@pytest.mark.parametrize(("suffix", "codec"), [(".snappy", "Snappy"), (".lz4", "LZ4")])
def test_a_codec_that_is_not_read_is_named(suffix, codec):
    with pytest.raises(UserError, match=f"compressed with {codec}"):
        unpack(b"\0\0\0\1", suffix)


@pytest.mark.parametrize("runner", ["local", "inline", "hadoop"])
def test_every_packing_gives_the_model_of_the_plain_rows(cli, request, runner):
    place = request.getfixturevalue("hdfs" if runner == "hadoop" else "disk")
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(io.BytesIO(HEADER + ROWS)), parquet := io.BytesIO())
    members = {"a.csv": HEADER + ROWS, "b/c.csv.xz": lzma.compress(HEADER + ROWS), "d.parquet": parquet.getvalue()}
    place.put({f"t/a.csv{suffix}": pack(HEADER + ROWS) + pack(ROWS) for suffix, pack in PACKERS.items()})
    place.put({"t/b.zip": zipped(members)})
    Path("plain.csv").write_bytes(HEADER + ROWS * 13)

    packed = cli(f"nb-train {place.arguments('t', runner)}")

    assert packed == cli("nb-train plain.csv")


@pytest.mark.parametrize("runner", ["local", "inline", "hadoop"])
@pytest.mark.parametrize("suffix", [".bz2", ".xz", ".zst"])
def test_a_file_cut_far_past_its_sample_stops_the_command(cli, request, runner, suffix):
    place = request.getfixturevalue("hdfs" if runner == "hadoop" else "disk")
    place.put({f"t.csv{suffix}": PACKERS[suffix](HEADER + ROWS * 3000) + PACKERS[suffix](ROWS)[:-20]})

    message = cli.fails(f"nb-train {place.arguments(f't.csv{suffix}', runner)}")

    assert f"t.csv{suffix} is cut short" in message


def test_a_zip_file_is_read_as_a_folder(place):
    members = {"b.csv": b"b", "./day=1/a.tsv.gz": b"a", "day=1/": b"", "__MACOSX/._b.csv": b"", "x\\.DS_Store": b""}
    place.put({"t/all.ZIP": zipped(members)})

    sources = place.sources("t", "t/all.ZIP")

    assert [source.name.removeprefix(place.root) for source in sources] == [
        "/t/all.ZIP/b.csv",
        "/t/all.ZIP/day=1/a.tsv.gz",
    ]
    assert [Path(source.uri).read_bytes() for source in sources] == [b"b", b"a"]
    assert sources[1].uri.endswith(".tsv.gz")
    assert sources[1].folders[sources[1].given - 1 :] == ("t", "day=1")


def test_members_names_choose_no_path(disk):
    disk.put({"t.zip": zipped({"../../up.csv": b"1", f"{disk.root}/absolute.csv": b"2", "n" * 300: b"3"})})

    copies = [Path(source.uri) for source in disk.sources("t.zip")]

    assert {copy.parent.parent for copy in copies} == {disk.scratch}
    assert {path for path in disk.scratch.parent.rglob("*") if path.is_file()} == {*copies, Path(disk.root, "t.zip")}
    assert len(copies) == 3


def with_entry_byte(data, offset, value):
    """Set one byte of the first member's entry in the zip file's directory."""
    at = data.index(b"PK\1\2") + offset
    return data[:at] + bytes([value]) + data[at + 1 :]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (with_entry_byte(zipped({"a.csv": ROWS}), 8, 1), "t.zip/a.csv is encrypted"),
        (with_entry_byte(zipped({"a.csv": ROWS}), 10, 9), "t.zip cannot be unpacked here"),
        (zipped({"a.csv": ROWS})[:-30], "t.zip is cut short or damaged"),
        (zipped({"a.csv": ROWS, "./a.csv": ROWS}), "twice"),
        (zipped({"a.zip": b""}), "inside a zip file"),
        (zipped({".hidden": b""}), "t.zip: .* no data files"),
        (zipped({"_delta_log/0.json": b"", "a.parquet": b""}), "t.zip/ is a Delta table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_zip_file_that_cannot_be_read_says_why(disk, data, message):
    disk.put({"t.zip": data})

    with pytest.raises(UserError, match=message):
        disk.sources("t.zip")


def test_a_zip_file_too_big_for_the_disk_is_not_unpacked(disk, monkeypatch):
    disk.put({"t.zip": zipped({"a.csv": bytes(3_000_000)})})
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))

    with pytest.raises(UserError, match=f"t.zip unpacks to 3 MB, but {disk.scratch}.* only 1 MB free"):
        disk.sources("t.zip")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_file_with_any_byte_damaged_gives_all_its_rows_or_an_error(disk, method):
    data = zipped({"a.csv": ROWS[:40], "b.csv": ROWS[40:80]}, method)
    chance = random.Random(method)

    for at in range(len(data)):
        disk.put({"t.zip": data[:at] + bytes([data[at] ^ chance.randrange(1, 256)]) + data[at + 1 :]})
        with suppress(UserError):
            assert b"".join(Path(source.uri).read_bytes() for source in disk.sources("t.zip")) == ROWS[:80]


def test_an_output_may_not_replace_a_zip_file_that_is_an_input(cli):
    Path("t.zip").write_bytes(data := zipped({"a.csv": HEADER + ROWS}))
    Path("model").symlink_to("t.zip")

    assert "is an input too" in cli.fails("nb-train t.zip -o model")
    assert Path("t.zip").read_bytes() == data
