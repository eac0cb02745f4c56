"""Running a few long tasks side by side, in forked copies of this process, which start warm."""

import mmap
import multiprocessing
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, wait

from mrclassify.errors import UserError
from mrclassify.runtime.local.splits import Advance

POLL_SECONDS = 0.1


def run_all[T](tasks: Sequence[Callable[[Advance], T]], show: Callable[[float], None]) -> list[T]:
    """Each task's result, or the exception of the first one in the list that fails.

    Tasks report work as they do it, and `show` is told the total so far.
    """
    done = memoryview(mmap.mmap(-1, 8 * len(tasks) or 8)).cast("d")  # shared with the workers
    if len(tasks) == 1:

        def advance(amount: float) -> None:
            done[0] += amount
            show(done[0])

        return [tasks[0](advance)]

    context = multiprocessing.get_context("fork")
    workers = []
    try:
        for number, task in enumerate(tasks):
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=_work, args=(task, done[number:], receiver, sender))
            workers.append((process, receiver))
            with warnings.catch_warnings():
                # A launcher has its own process, whose only other threads are Arrow's. Arrow resets those on a fork.
                warnings.filterwarnings("ignore", r".*multi-threaded, use of fork\(\)", DeprecationWarning)
                process.start()
            sender.close()
        results = []
        for process, receiver in workers:
            while not wait([receiver], POLL_SECONDS):
                show(sum(done))
                for other, _ in workers:
                    _check_alive(other.exitcode)
            try:
                result, error = receiver.recv()
            except EOFError, OSError:
                process.join()
                _check_alive(process.exitcode)
                raise
            if error:
                raise error
            results.append(result)
        return results
    finally:
        for process, receiver in workers:
            if process.pid:
                process.kill()
                process.join()
            receiver.close()


def _check_alive(exit_code: int | None) -> None:
    if exit_code:
        cause = signal.Signals(-exit_code).name if exit_code < 0 else f"exit code {exit_code}"
        raise UserError(f"a worker was killed ({cause}); if memory ran out, try fewer --num-cores")


def _work[T](task: Callable[[Advance], T], done: memoryview[float], receiver: Connection, sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the launcher ends its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    receiver.close()
    launcher = os.getppid()

    def advance(amount: float) -> None:
        done[0] += amount
        if os.getppid() != launcher:
            sys.exit(1)

    try:
        sender.send((task(advance), None))
    except Exception as error:
        error.add_note(traceback.format_exc())
        sender.send((None, error))
