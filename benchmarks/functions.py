"""The Python functions beside their commands, as whole processes: in a fresh one, and in one with threads running."""

import sys

from benchmarks import files
from benchmarks.compare import OURS
from benchmarks.files import FOLDER
from benchmarks.stopwatch import costs, ours, print_row, run_chosen

ROWS = 5_000_000
HEADINGS = ("Work", "Command, seconds", "Function in", "Seconds", "Costs", "Target")
MODEL = FOLDER / "model.json"

# Threads that wake often but use little of a core, as a notebook's do.
THREADS = """
import threading, time
def tick():
    while True:
        time.sleep(0.01)
for _ in range(4):
    threading.Thread(target=tick, daemon=True).start()
"""


def nb_functions(repeats: int) -> None:
    table = files.generated(ROWS, categorical=20)
    _compare("`nb_train`", f"nb-train {table} -o {MODEL}", f"nb_train('{table}')", repeats)
    line, call = f"nb-predict {table} --model {MODEL} -o {OURS}", f"nb_predict('{table}', model='{MODEL}')"
    _compare("`nb_predict`, to an Arrow table", line, call, repeats)


def _compare(work: str, line: str, call: str, repeats: int) -> None:
    callers = {"a fresh process": "", "a process with four threads": THREADS}
    programs = [[sys.executable, "-c", f"{start}import mrclassify; mrclassify.{call}"] for start in callers.values()]
    command, *functions = costs([ours(line), *programs], repeats)
    for caller, function in zip(callers, functions, strict=True):
        figures = f"{command.seconds:.2f}", caller, f"{function.seconds:.2f}"
        print_row(f"{work}, {ROWS:,} rows", *figures, f"{function.seconds / command.seconds:.2f}x", "at most 1.1x")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    run_chosen(__doc__, HEADINGS, [nb_functions], repeats=3)
