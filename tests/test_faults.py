"""No fault gives a hang, a traceback, a stray process or file, a partial output or a damaged old one."""

import gzip
import os
import resource
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from mrclassify import limits
from mrclassify.runtime.stopping import unwinding_on_signals
from tests.commands import write

SECONDS = 60
LONG_SEARCH = "knn-predict noise.csv --queries noise.csv --metric manhattan --num-cores 2 -o out"


@pytest.fixture(autouse=True)
def tidy(cli, monkeypatch):
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", os.path.abspath("tmp"))
    write("t.csv", "x,y\n" + "".join(f"{number},{'AB'[number % 2]}\n" for number in range(30_000)))
    write("out", "old")
    yield
    assert Path("out").read_text() == "old"
    assert not [*Path("tmp").iterdir(), *Path().glob(".*")]


def start(line, **settings):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    return subprocess.Popen(["mrclassify", *line.split()], **pipes | settings, text=True, start_new_session=True)


def failure(process):
    _, stderr = process.communicate(timeout=SECONDS)
    assert process.returncode
    assert "Traceback" not in stderr
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    return stderr


def capped(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


@pytest.fixture
def searching():
    """A launcher, and its workers' ids, in the middle of a long search."""
    cells = np.random.default_rng(0).integers(0, 10, (40_000, 60))
    write("noise.csv", "".join(",".join(map(str, row)) + "\n" for row in cells.tolist()))
    process = start(LONG_SEARCH)
    children, before = Path(f"/proc/{process.pid}/task/{process.pid}/children"), None
    while not (now := children.read_text().split()) or now != before:
        assert process.poll() is None
        before = now
        time.sleep(0.3)
    yield process, list(map(int, now))
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


needs_proc = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds the workers through /proc")


@needs_proc
def test_a_killed_worker(searching):
    process, workers = searching

    os.kill(workers[-1], signal.SIGKILL)

    assert "a worker was killed (SIGKILL)" in failure(process)


@needs_proc
@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_ctrl_c_and_kill_clear_the_private_copies(searching, send, number):
    process, _ = searching
    assert [folder.stat().st_mode & 0o777 for folder in Path("tmp").iterdir()] == [0o700]

    send(process.pid, number)

    failure(process)
    assert process.returncode == 128 + number


def test_a_signal_that_arrives_in_a_finalizer_is_not_lost():
    class Interrupted:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(SystemExit), unwinding_on_signals():
        Interrupted()
        time.sleep(SECONDS)


def test_a_closed_pipe():
    process = start("knn-predict t.csv --queries t.csv --target y --proba -q")

    assert process.stdout.readline().startswith("prediction")
    process.stdout.close()

    assert failure(process) == ""


@pytest.mark.parametrize("most", [100, 40_000])
@pytest.mark.parametrize("command", ["knn-predict t.csv --queries t.csv --num-cores 2", "nb-train t.csv"])
def test_a_disk_that_fills_at_any_point(command, most):
    message = failure(start(f"{command} -o out", **capped(resource.RLIMIT_FSIZE, most)))

    assert f"{os.path.abspath('tmp')}: File too large" in message


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["full.csv", "full.parquet", "full.jsonl.gz", "full.zst"])
def test_a_full_disk_behind_the_output_is_named(name):
    Path(name).symlink_to("/dev/full")

    message = failure(start(f"knn-predict t.csv --queries t.csv --target y -q -o {name}"))

    assert message.startswith(f"mrclassify: cannot write {name}: No space left on device")
    assert message.count("\n") == 1


@pytest.mark.parametrize("name", ["m", "m.json.gz"])
def test_an_update_does_not_replace_a_model_that_changed_meanwhile(cli, name):
    cli(f"nb-train t.csv -o {name}")
    os.mkfifo("rows")
    update = start(f"nb-train rows --update {name} -o {name}")

    with open("rows", "wb") as rows:  # which the update opens after it has read the model
        cli(f"nb-train t.csv --alpha 7 -o {name}")
        newer = Path(name).read_bytes()
        rows.write(Path("t.csv").read_bytes())

    assert "changed while it was being updated" in failure(update)
    assert Path(name).read_bytes() == newer


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_behind_standard_output():
    with open("/dev/full", "w") as full:
        stderr = failure(start("knn-predict t.csv --queries t.csv --target y -q", stdout=full))

    assert stderr == "mrclassify: cannot write to standard output: No space left on device\n"


@pytest.mark.parametrize("how", ["--num-cores 1", "--num-cores 3", "-r inline"])
def test_a_truncated_gzip_file(how):
    Path("t.csv.gz").write_bytes(gzip.compress(Path("t.csv").read_bytes() * 20)[:-3000])

    assert "t.csv.gz" in failure(start(f"nb-train t.csv.gz --categorical all -o out {how}"))


@pytest.mark.parametrize("output", ["out", "parts/"])
@pytest.mark.parametrize("how", ["--num-cores 3", "-r inline"])
def test_a_bad_last_row_leaves_no_partial_output(cli, output, how):
    cli("nb-train t.csv -o m")
    write("q.csv", Path("t.csv").read_text() + "1,2,3,4\n")

    assert "1,2,3,4" in failure(start(f"nb-predict q.csv --model m -o {output} {how}"))
    assert not Path("parts").exists()


@pytest.mark.parametrize("option", ["-o", "--plot"])
def test_an_unwritable_output_is_found_before_the_table_is_read(cli, option):
    write("t.csv", "\0\0\0")

    assert "cannot write nowhere/p.png" in cli.fails(f"nb-evaluate t.csv {option} nowhere/p.png")


@pytest.mark.parametrize(
    "line",
    [
        "nb-train out -o out",
        "nb-train . -o ./out",
        "knn-predict t.csv --queries out -o link",
        "nb-predict t.csv --model out -o out",
    ],
)
def test_an_output_that_is_an_input(cli, line):
    Path("link").symlink_to("out")

    assert "is an input too" in cli.fails(line)


def test_a_zip_file_is_not_replaced_by_the_output_of_its_own_tables(cli):
    with ZipFile("t.zip", "w") as archive:
        archive.write("t.csv")
    Path("link").symlink_to("t.zip")

    assert "is an input too" in cli.fails("nb-train t.zip -o link")


def test_two_runs_at_once_leave_one_whole_output(cli):
    runs = [start(f"nb-train t.csv --alpha {alpha} -o m") for alpha in (1, 2)]

    assert [run.wait(SECONDS) for run in runs] == [0, 0]
    assert Path("m").read_text() in [cli(f"nb-train t.csv --alpha {alpha}") for alpha in (1, 2)]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (lambda: "a,y\n" + "".join(f"v{n},A\n" for n in range(limits.CATEGORIES + 1)), "--ignore a"),
        (lambda: "a,y\n" + "".join(f"1,c{n}\n" for n in range(50 * limits.CLASSES)), f"{limits.CLASSES:,}"),
        (lambda: ("1," * limits.COLUMNS + "A\n") * 2, f"{limits.COLUMNS:,}"),
        (lambda: "a,y\nu,A\n" + "x" * 3 * limits.LINE_BYTES + ",B\n", "line"),
    ],
    ids=["categories", "classes", "columns", "line"],
)
def test_past_a_limit_the_refusal_is_quick_and_small(table, words):
    write("big.csv", table())

    assert words in failure(start("nb-train big.csv --num-cores 2 -o out", **capped(resource.RLIMIT_DATA, 2 << 30)))


@pytest.mark.parametrize("command", ["nb-train", "nb-evaluate", "knn-evaluate"])
def test_a_header_alone_is_refused(cli, command):
    write("t.csv", "x,y\n")
    assert "t.csv has no rows to train on" in cli.fails(f"{command} t.csv")
