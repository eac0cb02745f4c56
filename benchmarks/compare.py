"""One line of a side-by-side table, and the checks that both sides did the same work."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from benchmarks.files import FOLDER
from benchmarks.stopwatch import Cost, costs, ours, print_row

HEADINGS = ("Work", "Seconds", "MB", "Against", "Seconds", "Ratio", "Target")
OURS, THEIRS = FOLDER / "ours.out", FOLDER / "theirs.out"


def compare(work: str, line: str, rivals: Mapping[str, tuple[Sequence[list[str]], str]], repeats: int) -> Cost:
    """rivals: for each name, its ways to do the work, of which the fastest counts, and our target against it."""
    own, *others = costs([ours(line), *(way for ways, _ in rivals.values() for way in ways)], repeats)
    for name, (ways, target) in rivals.items():
        seconds, others = min(others[: len(ways)]).seconds, others[len(ways) :]
        ratio = f"{seconds / own.seconds:.2f}x"
        print_row(work, f"{own.seconds:.2f}", f"{own.megabytes:.0f}", name, f"{seconds:.2f}", ratio, target)
    return own


def check_predictions(theirs: Path = THEIRS) -> None:
    """Rules for tied votes differ, so labels are compared where the winner has a majority."""
    mine, other = pd.read_csv(OURS), pd.read_csv(theirs)
    same = (mine.probability - other.probability).abs() < 1e-3
    same &= (mine.prediction == other.prediction) | (mine.probability <= 0.5)
    assert len(mine) == len(other) and same.mean() > 0.998, f"only {same.mean():.2%} of the answers agree"
