"""Reading parts of remote files, and moving them."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mrclassify.errors import UserError
from mrclassify.storage import webhdfs
from mrclassify.storage.hadoop_cat import CatReader
from mrclassify.storage.inputs import storage_for
from mrclassify.storage.ranged import prefetch
from mrclassify.storage.remote import split_uri

THREADS = 6


@pytest.fixture
def name_nodes(monkeypatch):
    """A standby name node, which makes all threads fail together, and then an active one."""
    together = threading.Barrier(THREADS, timeout=30)

    class NameNode(BaseHTTPRequestHandler):
        def do_GET(self):
            if standby := self.server is servers[0]:
                together.wait()
            self.send_response(403 if standby else 200)
            self.end_headers()
            self.wfile.write(b"data")

        def log_message(self, *_):
            pass

    servers = [ThreadingHTTPServer(("127.0.0.1", 0), NameNode) for _ in range(2)]
    settings = {"fs.defaultFS": "hdfs://pair"}
    for number, server in enumerate(servers):
        settings[f"{webhdfs.ADDRESS}.pair.nn{number}"] = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    monkeypatch.setattr(webhdfs, "_settings", lambda: settings)
    yield webhdfs.WebHdfs()
    for server in servers:
        server.shutdown()
        server.server_close()


def test_threads_that_meet_a_standby_name_node_all_reach_the_active_one(name_nodes):
    with ThreadPoolExecutor(THREADS) as pool:
        assert list(pool.map(lambda _: name_nodes.read("hdfs:///t", 0, 4), range(THREADS))) == [b"data"] * THREADS

    assert name_nodes.read("hdfs://pair/t", 0, 4) == b"data"
    assert name_nodes.read("hdfs://pair/t", 0, 5) is None  # a short reply may be a broken connection


def test_without_webhdfs_the_middle_of_a_file_is_not_read_to_reach_its_end(hdfs, monkeypatch):
    chance = random.Random(0)
    data = chance.randbytes(12 << 20)
    hdfs.put({(name := "day=a%2Fb/é [1], ${x}+#?.parquet"): data})
    monkeypatch.setattr(webhdfs, "_settings", dict)
    readers = []
    monkeypatch.setattr("mrclassify.storage.hdfs.CatReader", lambda *a: readers.append(CatReader(*a)) or readers[-1])

    with hdfs.sources(name)[0].open() as file:
        assert (file.read(4), file.seek(-1000, 2), file.read()) == (data[:4], len(data) - 1000, data[-1000:])
        assert sum(map(len, readers[0]._runs)) < 1 << 20
        prefetch(file, parts := [range(start, start + 70_000) for start in range(1 << 20, 12 << 20, 1 << 20)])
        for part in parts:
            assert (file.seek(part.start), file.read(60_000)) == (part.start, data[part.start : part.start + 60_000])
        assert sum(map(len, readers[0]._runs)) < 2 << 20
        for start in (chance.randrange(len(data)) for _ in range(8)):
            assert (file.seek(start), file.read(300_000)) == (start, data[start : start + 300_000])


@pytest.mark.parametrize("kind", ["s3", "hdfs"])
def test_files_and_folders_move_but_never_into_an_older_result(request, kind):
    place = request.getfixturevalue(kind)
    place.put({"tasks/1/part-0": b"0", "tasks/_SUCCESS": b"", "old/new/part-0": b"old"})
    storage, root = storage_for(place.root), place.root

    with storage.writing(f"{root}/tasks/2/part-1") as file:  # in a folder that is not there yet
        file.write(b"1")
    draft = f"{root}/_draft/new"
    storage.move_into([f"{root}/tasks/{path}" for path in ("1/part-0", "2/part-1", "_SUCCESS")], draft)
    with pytest.raises(UserError, match="exists already"):
        storage.move(draft, f"{root}/old/new")
    storage.move(draft, f"{root}/new")

    assert place.names("new/{_,}*", "old") == ["new/_SUCCESS", "new/part-0", "new/part-1", "old/new/part-0"]
    assert (place.read("new/part-1"), place.read("old/new/part-0")) == (b"1", b"old")


@pytest.mark.parametrize("kind", ["s3", "hdfs"])
def test_a_folder_that_another_run_finishes_first_is_left_as_it_is(request, kind):
    place = request.getfixturevalue(kind)
    storage, path = storage_for(place.root), f"{place.root}/my scores/"

    with pytest.raises(UserError, match="my scores/ exists already"), storage.filling(path) as slow:
        (slow / "part-0").write_bytes(b"slow")
        (slow / "part-1").write_bytes(b"slow")
        with storage.filling(path) as quick:
            (quick / "part-0").write_bytes(b"quick")

    files = [name for name in storage.list_candidates(*split_uri(place.root)) if not name.endswith("/")]
    assert files == [split_uri(path)[1] + "part-0"]
    assert place.read("my scores/part-0") == b"quick"


def test_s3_keeps_a_second_run_out_of_a_folder_that_is_still_empty(s3):
    s3.put({"first/part-0": b"first", "second/part-1": b"second"})
    first, second = storage_for(s3.root), storage_for(s3.root)

    def overtake(**_):
        with pytest.raises(UserError, match="exists already"):
            second.move(f"{s3.root}/second", f"{s3.root}/out")
        assert f"{s3.root}/out/_WRITING" in s3.aws.objects()

    first._client.meta.events.register("before-call.s3.CopyObject", overtake)
    first.move(f"{s3.root}/first", f"{s3.root}/out")

    assert s3.names("out/{_,}*") == ["out/part-0"]


def test_a_failure_on_s3_removes_only_what_this_run_wrote(s3):
    s3.put(["draft/part-0", "draft/part-1", "draft/_SUCCESS"])
    storage = storage_for(s3.root)

    def fail(params, **_):
        if params["Key"].endswith("part-1"):
            s3.put(["out/part-7", "out/_SUCCESS"])  # by a program that ignores the claim
            raise ConnectionError

    storage._client.meta.events.register("provide-client-params.s3.CopyObject", fail)
    with pytest.raises(ConnectionError):
        storage.move(f"{s3.root}/draft", f"{s3.root}/out")

    assert s3.names("out/{_,}*") == ["out/_SUCCESS", "out/part-7"]
