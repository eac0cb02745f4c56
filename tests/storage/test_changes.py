"""Files that change during a run, and disks that fill."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mrclassify.errors import UserError
from mrclassify.runtime.runner import Runner
from mrclassify.storage.inputs import storage_for


def test_a_file_is_replaced_only_if_it_is_unchanged(place):
    place.put({"model": b"first"})
    storage = storage_for(path := f"{place.root}/model")

    with storage.writing(path, replacing=b"first") as file:
        file.write(b"second")
    with pytest.raises(UserError, match="model changed"), storage.writing(path, replacing=b"first") as file:
        file.write(b"third")
    with pytest.raises(UserError, match="gone changed"), storage.writing(f"{place.root}/gone", replacing=b""):
        pass

    assert place.read("model") == b"second"
    assert place.names("{.,}*") == ["model"]


@pytest.mark.parametrize(("kind", "updates"), [("disk", 200), ("hdfs", 3)])
def test_of_updates_at_once_none_that_succeeds_is_lost(request, kind, updates):
    place = request.getfixturevalue(kind)
    place.put({"model": b"start"})
    storage = storage_for(path := f"{place.root}/model")

    def update(number):
        try:
            old = Path(path).read_bytes() if kind == "disk" else b"start"
            with storage.writing(path, replacing=old) as file:
                file.write(old + b" %d" % number)
        except UserError:
            return None
        return b"%d" % number

    with ThreadPoolExecutor(8) as pool:
        succeeded = set(filter(None, pool.map(update, range(updates))))

    assert set(place.read("model").split()[1:]) == succeeded != set()


def test_s3_refuses_an_update_that_is_overtaken_after_its_comparison(s3):
    s3.put({"model": b"first"})
    storage = storage_for(path := f"{s3.root}/model")
    storage._client.meta.events.register("before-call.s3.PutObject", lambda **_: s3.put({"model": b"other"}))

    with pytest.raises(UserError, match="model changed"), storage.writing(path, replacing=b"first") as file:
        file.write(b"second")

    assert s3.read("model") == b"other"


@pytest.mark.parametrize("runner", ["local", "inline"])
@pytest.mark.parametrize("rows_left", [0, 500, 500.5])
def test_a_file_that_shrinks_after_it_was_found_is_named(cli, monkeypatch, runner, rows_left):
    Path("t.csv").write_text("x,y\n" + "1,A\n2,B\n" * 500)
    first_pass = Runner.first_pass

    def after_a_cut(*arguments):
        os.truncate("t.csv", int(4 + 4 * rows_left))
        return first_pass(*arguments)

    monkeypatch.setattr(Runner, "first_pass", after_a_cut)

    assert "t.csv shrank" in cli.fails(f"nb-train t.csv -r {runner}")


@pytest.mark.parametrize("kind", ["s3", "hdfs"])
def test_a_remote_file_that_shrinks_is_named(request, kind):
    place = request.getfixturevalue(kind)
    place.put({"t.csv": bytes(1000)})
    [source] = place.sources("t.csv")
    place.put({"t.csv": bytes(10)})

    with pytest.raises(UserError, match=r"t\.csv shrank"):
        place.inputs().copy(source, place.scratch / "copy")


def test_a_full_disk_names_the_folder_that_filled(place, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(place.scratch))
    folder = place.scratch if "://" in place.root else place.root

    with (
        pytest.raises(UserError, match=f"cannot write in {folder}: No space left"),
        storage_for(place.root).writing(f"{place.root}/model"),
    ):
        raise OSError(errno.ENOSPC, "No space left on device")
