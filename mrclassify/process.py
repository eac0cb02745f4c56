"""Running a command in a new Python process, for a caller that is a program and not a shell.

A launcher forks workers and handles signals, and mrjob's inline runner changes the working folder. None of that is
safe in a process that has other threads, as a notebook always does. So the launcher gets a fresh process, and sends
back through a pipe a line for each note or warning, then an empty line, and then its pickled result.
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
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from itertools import takewhile
from operator import attrgetter
from types import ModuleType
from typing import Any, BinaryIO
lazy import fcntl  # which Windows lacks, where the estimators still work

from mrclassify.errors import FAULTS, DataWarning, LowAccuracyError, UserError, fault_message

Send = Callable[[str, str], None]  # takes "note" or "warning", and the message

# The new process runs the caller's copy of this package. The rest of the caller's path comes after its own, so that
# a user's random.py or json.py hides nothing.
START = """
import importlib.util, sys
requests, replies, package, *path = sys.argv[1:]
sys.path += [folder for folder in path if folder not in sys.path]
spec = importlib.util.spec_from_file_location("mrclassify", package)
sys.modules["mrclassify"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["mrclassify"])
sys.modules["mrclassify.process"].serve(int(requests), int(replies))
"""
PACKAGE = os.path.join(os.path.dirname(__file__), "__init__.py")

log = logging.getLogger("mrclassify")


def call(module: str, function: str, arguments: Sequence[Any], preload: Sequence[str] = (), depth: int = 1) -> Any:
    """Call `function(send, *arguments)` in a new process, and return its result.

    preload: modules that the result needs, to import while the process starts.
    depth: how many of our calls lie between the user's code, which a warning names, and this one.
    """
    request = pickle.dumps((module, function, arguments))
    with ExitStack() as stack:
        stderr = stack.enter_context(tempfile.TemporaryFile())
        (their_requests, requests), (replies, their_replies) = _pipe(stack), _pipe(stack)
        with their_requests, their_replies:
            ends = [their_requests.fileno(), their_replies.fileno()]
            # Nobody would see Python's own warnings there, and PYTHONWARNINGS could make errors of mrjob's.
            command = [sys.executable, "-P", "-W", "ignore", "-c", START, *map(str, [*ends, PACKAGE, *sys.path])]
            # In a session of its own, Ctrl-C reaches it only through us, and so only once.
            process = subprocess.Popen(command, start_new_session=True, stderr=stderr, pass_fds=ends)
        messages = takewhile(bytes.strip, replies)
        try:
            requests.write(request)
            requests.flush()
            for name in preload:
                import_module(name)
            _relay(messages, depth + 1)
            kind, value = pickle.load(replies)
        except EOFError, BrokenPipeError, pickle.UnpicklingError:
            kind, value = "error", _ended_early(process.wait(), stderr)
        finally:
            process.terminate()  # if it has not finished, it clears its workers, clusters and files
            late = list(messages)  # which say what it could not clear
            replies.close()
            process.wait()
            with suppress(BrokenPipeError):
                requests.close()
            _relay(late, depth + 1)
    if kind == "error":
        raise value
    return value


def _pipe(stack: ExitStack) -> tuple[BinaryIO, BinaryIO]:
    # If the caller has closed a standard stream, a pipe would take its number, and the new process would replace it.
    ends = os.pipe()
    reading, writing = (fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 3) for end in ends)
    for end in ends:
        os.close(end)
    return stack.enter_context(open(reading, "rb")), stack.enter_context(open(writing, "wb"))


def _relay(messages: Iterable[bytes], depth: int) -> None:
    for line in messages:
        kind, _, message = line.removesuffix(b"\n").decode("unicode_escape", "replace").partition(" ")
        if kind == "warning":
            warnings.warn(message, DataWarning, stacklevel=depth + 2)
        else:
            log.info("%s", message)


def _ended_early(status: int, stderr: BinaryIO) -> Exception:
    if status < 0:
        return UserError(f"the launcher was killed (signal {-status}); if memory ran out, try a lower num_cores")
    stderr.seek(0)
    return RuntimeError(f"the launcher ended with status {status}\n{stderr.read().decode(errors='replace')}".strip())


def serve(requests_end: int, replies_end: int) -> None:
    """Answer one `call`, as the new process."""
    with open(requests_end, "rb", closefd=False) as requests:
        module, function, arguments = pickle.load(requests)
    # The caller keeps that pipe open. If it dies, the system signals the closing, and we stop too.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGIO, lambda *_: signal.raise_signal(signal.SIGTERM))
    fcntl.fcntl(requests_end, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(requests_end, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([requests_end], [], [], 0)[0]:  # it closed before that
        return
    with open(replies_end, "wb") as pipe:
        try:
            reply = "result", attrgetter(function)(import_quickly(module))(partial(_send, pipe), *arguments)
        except LowAccuracyError as error:
            reply = "error", error
        except FAULTS as error:
            reply = "error", UserError(fault_message(error))
        except Exception:
            reply = "error", RuntimeError(f"the launcher failed:\n{traceback.format_exc()}")
        pipe.write(b"\n")
        pickle.dump(reply, pipe, pickle.HIGHEST_PROTOCOL)


def _send(pipe: BinaryIO, kind: str, message: str) -> None:
    with suppress(BrokenPipeError):  # the caller has gone, but the clearing up must go on
        pipe.write(f"{kind} {message}".encode("unicode_escape") + b"\n")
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
        gc.set_threshold(100_000)  # a wide table makes millions of small objects, and hardly any cycles
        gc.enable()
