"""Running a command in a new Python process, for a caller that is a program and not a shell.

A launcher forks workers and handles signals, and mrjob's inline runner changes the working folder. None of that is
safe in a process that has other threads, as a notebook always does. So the launcher gets a fresh process, and sends
its notes, warnings and result back through a pipe.
"""

import gc
import logging
import os
import pickle
import select
import signal
import subprocess
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from operator import attrgetter
from types import ModuleType
from typing import Any, BinaryIO

from mrclassify.errors import FAULTS, DataWarning, UserError, fault_message

Send = Callable[[str, Any], None]  # takes "note" or "warning", and the message

# The caller's own path, so that the new process runs the same copy of this package.
START = "import sys; sys.path[:] = sys.argv[2:]; from mrclassify.process import serve; serve(int(sys.argv[1]))"

log = logging.getLogger("mrclassify")


def call(module: str, function: str, arguments: Sequence[Any], preload: Sequence[str] = (), depth: int = 1) -> Any:
    """Call `function(send, *arguments)` in a new process, and return its result.

    preload: modules that the result needs, to import while the process starts.
    depth: how many of our calls lie between the user's code, which a warning names, and this one.
    """
    request = pickle.dumps((module, function, arguments))
    reading, writing = os.pipe()
    with open(reading, "rb") as replies, tempfile.TemporaryFile() as stderr:
        with open(writing, "wb"):
            # Nobody would see Python's own warnings there, and PYTHONWARNINGS could make errors of mrjob's.
            command = [sys.executable, "-W", "ignore", "-c", START, str(writing), *map(str, sys.path)]
            # In a session of its own, Ctrl-C reaches it only through us, and so only once.
            pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stderr": stderr, "pass_fds": [writing]}
            process = subprocess.Popen(command, start_new_session=True, **pipes)
        assert process.stdin
        try:
            process.stdin.write(request)
            process.stdin.flush()
            for name in preload:
                import_module(name)
            while (reply := pickle.load(replies))[0] not in ("result", "error"):
                if reply[0] == "warning":
                    warnings.warn(reply[1], DataWarning, stacklevel=depth + 2)
                else:
                    log.info("%s", reply[1])
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            reply = "error", _ended_early(process.wait(), stderr)
        finally:
            replies.close()
            process.terminate()  # if it has not finished, it clears its workers, clusters and files
            process.wait()
            with suppress(BrokenPipeError):
                process.stdin.close()
    kind, value = reply
    if kind == "error":
        raise value
    return value


def _ended_early(status: int, stderr: BinaryIO) -> Exception:
    if status < 0:
        return UserError(f"the launcher was killed (signal {-status}); if memory ran out, try a lower num_cores")
    stderr.seek(0)
    return RuntimeError(f"the launcher ended with status {status}\n{stderr.read().decode(errors='replace')}".strip())


def serve(replies: int) -> None:
    """Answer one `call`, as the new process."""
    import fcntl  # which Windows lacks, where the estimators still work

    module, function, arguments = pickle.load(sys.stdin.buffer)
    # The caller keeps our standard input open. If it dies, the system signals the closing, and we stop too.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGIO, lambda *_: signal.raise_signal(signal.SIGTERM))
    fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([sys.stdin], [], [], 0)[0]:  # it closed before that
        return
    with open(replies, "wb") as pipe:
        send = partial(_send, pipe)
        try:
            reply = "result", attrgetter(function)(import_quickly(module))(send, *arguments)
        except FAULTS as error:
            reply = "error", UserError(fault_message(error))
        except Exception:
            reply = "error", RuntimeError(f"the launcher failed:\n{traceback.format_exc()}")
        send(*reply)


def _send(pipe: BinaryIO, kind: str, value: Any) -> None:
    with suppress(BrokenPipeError):  # the caller has gone, but the clearing up must go on
        pickle.dump((kind, value), pipe, pickle.HIGHEST_PROTOCOL)
        pipe.flush()


def import_quickly(module: str) -> ModuleType:
    """Import a command into a process that is its own. Imports are most of a small command's time."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the workers fill the cores
    # mrjob imports distutils, and setuptools would answer by loading all of itself.
    sys.meta_path[:] = [finder for finder in sys.meta_path if type(finder).__name__ != "DistutilsMetaFinder"]
    gc.disable()
    try:
        return import_module(module)
    finally:
        gc.freeze()  # modules live to the end, so no collection need visit them
        gc.enable()
