"""A progress bar, for long work on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

lazy from rich.console import Console
lazy from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

PATIENCE_SECONDS = 0.7
REFRESH_SECONDS = 0.1


@contextmanager
def progress_bar(title: str, total: float, quiet: bool) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the work done so far. The bar appears only once the work proves long."""
    due = time.monotonic() + PATIENCE_SECONDS if sys.stderr.isatty() and not quiet else float("inf")

    with ExitStack() as stack:

        @cache
        def bar() -> Any:
            # No refreshing thread, as workers are forked from this process.
            columns = SpinnerColumn(), *Progress.get_default_columns()[:3], TimeElapsedColumn()
            progress = Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True)
            progress.add_task(title, total=total)
            return stack.enter_context(progress)

        def show(done: float) -> None:
            nonlocal due
            if time.monotonic() >= due:
                bar().update(0, completed=min(done, 0.99 * total), refresh=True)
                due = time.monotonic() + REFRESH_SECONDS

        yield show
