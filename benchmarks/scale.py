"""Time and memory when the training rows, the rows to score, or both grow tenfold."""

import subprocess
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.commands import MODEL
from benchmarks.compare import OURS
from benchmarks.files import FOLDER, clustered, generated
from benchmarks.stopwatch import costs, ours, print_row, run_chosen

HEADINGS = ("Work", "Growing", "Rows", "Seconds", "Ten times the rows", "Ratio (at most 12)", "MB (under 1,000)")

words = partial(generated, categorical=20)
numbers = partial(generated, numeric=12)


def tenfold(line: str, side: str, rows: int, table: Callable[[int], Path], repeats: int) -> None:
    """The line holds {} where the growing table goes."""
    small, large = costs([ours(f"{line.format(table(count))} -o {OURS}") for count in (rows, 10 * rows)], repeats)
    seconds = f"{small.seconds:.1f}", f"{large.seconds:.1f}", f"{large.seconds / small.seconds:.1f}"
    print_row(f"`{line.split()[0]}`", side, f"{rows:,}", *seconds, f"{max(small.megabytes, large.megabytes):.0f}")


def nb(repeats: int) -> None:
    fixed = words(500_000, seed=1)
    subprocess.run(ours(f"nb-train {fixed} --target label -o {MODEL}"), check=True)
    tenfold("nb-train {}", "training rows", 5_000_000, words, repeats)
    tenfold(f"nb-predict {{}} --model {MODEL}", "rows to score", 5_000_000, words, repeats)
    tenfold(f"nb-evaluate {{}} --test {fixed}", "training rows", 5_000_000, words, repeats)
    tenfold(f"nb-evaluate {fixed} --test {{}}", "test rows", 5_000_000, words, repeats)


def knn(repeats: int) -> None:
    few_queries, few_rows = numbers(10_000, seed=1), numbers(100_000, seed=2)
    for command, switch in (("knn-predict", "--queries"), ("knn-evaluate -k 1-5", "--test")):
        tenfold(f"{command} {{}} {switch} {few_queries}", "training rows", 1_000_000, numbers, repeats)
        tenfold(f"{command} {few_rows} {switch} {{}}", "queries", 300_000, numbers, repeats)


def join(repeats: int) -> None:
    """Both sides grow, on a table that clusters."""
    rows, queries, checked = 1_000_000, 300_000, 1000
    tables = [f"{clustered(n * rows)} --queries {clustered(n * queries, seed=1)}" for n in (1, 10)]
    small, large = costs([ours(f"knn-predict {both} -o {OURS}") for both in tables], repeats)
    seconds = f"{small.seconds:.1f}", f"{large.seconds:.1f}", f"{large.seconds / small.seconds:.1f} (at most 15)"
    megabytes = f"{max(small.megabytes, large.megabytes):.0f}"
    print_row("`knn-predict`", "rows and queries", f"{rows:,} and {queries:,}", *seconds, megabytes)

    # The other route skips no shard.
    with clustered(10 * queries, seed=1).open("rb") as asked, OURS.open("rb") as answers:
        few, expected = (b"".join(islice(file, checked + 1)) for file in (asked, answers))
    found = subprocess.check_output(ours(f"knn-predict {clustered(10 * rows)} --queries - --route ship"), input=few)
    assert found == expected, "the answers differ"


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    run_chosen(__doc__, HEADINGS, [nb, knn, join], repeats=1)
