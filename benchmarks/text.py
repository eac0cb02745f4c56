"""The commands on text beside scikit-learn, as whole processes, and on ten times the text."""

import sys

import pandas as pd

from benchmarks.compare import HEADINGS, OURS, THEIRS, check_predictions, compare
from benchmarks.corpora import corpus
from benchmarks.files import FOLDER
from benchmarks.stopwatch import costs, ours, print_row, run_chosen

MODEL, PICKLE = FOLDER / "text-model.json", FOLDER / "text-model.pickle"
SHAPES = {
    "12-word messages": (12, "Latin"),
    "1,000-word documents": (1000, "Latin"),
    "60 words, accented": (60, "accented"),
    "60 words, Cyrillic": (60, "Cyrillic"),
}


def peer(line: str) -> list[list[str]]:
    return [[sys.executable, "-m", "benchmarks.text_peers", *line.split()]]


def nb_text(repeats: int) -> None:
    for name, shape in SHAPES.items():
        table, rival = corpus(200, *shape), "CountVectorizer + MultinomialNB"
        rivals = {rival: (peer(f"nb_train {table} {PICKLE}"), "10x")}
        compare(f"`nb-train`, 200 MB of {name}", f"nb-train {table} -o {MODEL}", rivals, repeats)
        rivals = {rival: (peer(f"nb_predict {table} {PICKLE} {THEIRS}"), "10x")}
        compare("`nb-predict`, the same rows", f"nb-predict {table} --model {MODEL} -o {OURS}", rivals, repeats)
        # The smoothings differ, and so do the answers. Ours must be about as often right.
        labels = pd.read_csv(table, usecols=["label"]).label
        own, theirs = ((pd.read_csv(path).prediction == labels).mean() for path in (OURS, THEIRS))
        assert own > theirs - 0.02, f"{own:.1%} right, against {theirs:.1%}"


def knn_text(repeats: int) -> None:
    for name, shape in SHAPES.items():
        megabytes = 40 if shape[0] > 100 else 10
        table, queries = corpus(megabytes, *shape), corpus(megabytes / 20, *shape, seed=1)
        rivals = {"TfidfVectorizer + cosine search": (peer(f"knn_predict {table} {queries} {THEIRS}"), "3x")}
        work = f"`knn-predict`, {megabytes} MB of {name}, and a twentieth as queries"
        compare(work, f"knn-predict {table} --queries {queries} -o {OURS}", rivals, repeats)
        check_predictions()


def tenfold(repeats: int) -> None:
    tables = {size: corpus(size, 60) for size in (200, 2000)}
    for line in ("nb-train {0} -o {1}", f"nb-predict {{0}} --model {{1}} -o {OURS}"):
        small, large = costs([ours(line.format(table, f"{MODEL}.{size}")) for size, table in tables.items()], repeats)
        own = f"`{line.split()[0]}`, 2 GB of 60-word texts", f"{large.seconds:.2f}", f"{large.megabytes:.0f}"
        ratio = f"costs {large.seconds / small.seconds:.1f}x"
        print_row(*own, "itself on 200 MB", f"{small.seconds:.2f}", ratio, "at most 12x")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    run_chosen(__doc__, HEADINGS, [nb_text, knn_text, tenfold], repeats=1)
