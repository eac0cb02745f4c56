"""Timing whole processes, and printing the results as Markdown tables."""

import os
import shlex
import subprocess
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


def ours(line: str) -> list[str]:
    return [str(Path(sys.executable).with_name("mrclassify")), *shlex.split(line), "-q"]


def peer(line: str) -> list[str]:
    return [sys.executable, "-m", "benchmarks.peers", *shlex.split(line)]


def costs(commands: Sequence[list[str]], repeats: int) -> list[Cost]:
    """Each command's best run. They take turns, so that a slow spell of the machine falls on all."""
    rounds = [[_cost(command) for command in commands] for _ in range(repeats)]
    return [min(runs) for runs in zip(*rounds, strict=True)]


def _cost(command: list[str]) -> Cost:
    for path in filter(os.path.isfile, command):
        with open(path, "rb") as file:  # so that no side waits for the disk
            while file.read(1 << 24):
                pass
    # Through a small process of its own, since Linux counts a parent's memory in its child's peak.
    done = subprocess.run([sys.executable, "-S", __file__, *command], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def run_chosen(description: str, headings: Sequence[str], cases: Sequence[Callable[[int], None]], repeats: int) -> None:
    """Run the cases that the command line names, or all."""
    parser = ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help=f"parts of: {', '.join(case.__name__ for case in cases)}")
    parser.add_argument("--repeats", type=int, default=repeats)
    options: Namespace = parser.parse_args()
    print_row(*headings)
    print_row(*["---"] * len(headings))
    for case in cases:
        if not options.names or any(name in case.__name__ for name in options.names):
            case(options.repeats)


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
    print(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
    sys.exit(bool(status))
