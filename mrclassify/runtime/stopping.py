"""Stopping a launcher on a signal, so that its workers, clusters and files are cleared."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

RETRY_SECONDS = 0.02


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Make `kill` and a closed terminal raise an exception, as Ctrl-C does."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) == signal.SIG_DFL:  # nohup has its way
                    signal.signal(number, lambda number, _: sys.exit(128 + number))
                    restore.callback(signal.signal, number, signal.SIG_DFL)
            restore.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
            sys.unraisablehook = _raise_again
        yield


def _raise_again(dropped: Any) -> None:
    """Python drops an exception that is raised in a callback from C, or in a finalizer. A stop must not be lost."""
    if not isinstance(stop := dropped.exc_value, SystemExit | KeyboardInterrupt):
        sys.__unraisablehook__(dropped)
        return

    def alarm(*_: Any) -> None:
        raise stop

    signal.signal(signal.SIGALRM, alarm)
    signal.setitimer(signal.ITIMER_REAL, RETRY_SECONDS)
