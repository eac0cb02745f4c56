"""The commands beside their peers, as whole processes on every core."""

import json
import subprocess
from collections import Counter

import pandas as pd

from benchmarks import datasets, files
from benchmarks.compare import HEADINGS, OURS, THEIRS, check_predictions, compare
from benchmarks.files import FOLDER
from benchmarks.stopwatch import costs, ours, peer, print_row, run_chosen

ROWS = 5_000_000
ENGINES = ("pyarrow", "c")
MODEL, PICKLE = FOLDER / "model.json", FOLDER / "model.pickle"


def on_one_core(line: str) -> dict[str, tuple[list[list[str]], str]]:
    return {"itself on one core": ([ours(f"{line} --num-cores 1")], "1.7x")}


def nb_categorical(repeats: int) -> None:
    table, counts = files.generated(ROWS, categorical=20), FOLDER / "counts.json"
    training, scoring = f"nb-train {table} -o {MODEL}", f"nb-predict {table} --model {MODEL} -o {OURS}"
    rivals = {
        "DuckDB, the counts alone": (
            [peer(f"duckdb_counts {table} {counts} {how}") for how in ("sets", "unpivot")],
            "1.5x",
        ),
        "pandas + CategoricalNB": ([peer(f"nb_train {table} {PICKLE} {engine}") for engine in ENGINES], "3x"),
        "Arrow, parsing alone": ([peer(f"arrow_parse {table}")], ""),
    }
    train = compare("`nb-train`, 5M x 20 categorical", training, rivals | on_one_core(training), repeats)
    assert _counts_in_model() == Counter({(label, value): n for label, value, n in json.loads(counts.read_text())})

    ways = [peer(f"nb_predict {table} {PICKLE} {THEIRS} {engine}") for engine in ENGINES]
    rivals = {"pandas + CategoricalNB": (ways, "3x")} | on_one_core(scoring)
    predict = compare("`nb-predict`, the same rows", scoring, rivals, repeats)
    check_predictions()

    (folds,), both = costs([ours(f"nb-evaluate {table}")], repeats), train.seconds + predict.seconds
    own = f"{folds.seconds:.2f}", f"{folds.megabytes:.0f}"
    ratio = f"costs {folds.seconds / both:.2f}x"
    print_row("`nb-evaluate`, 10 folds", *own, "`nb-train` + `nb-predict`", f"{both:.2f}", ratio, "at most 3x")


def nb_long_words(repeats: int) -> None:
    """Cells of up to 8 bytes have a quicker parser, which these miss."""
    table = files.generated(ROWS, categorical=20, word="category")
    ways = [peer(f"duckdb_counts {table} {THEIRS} {how}") for how in ("sets", "unpivot")]
    rivals = {"DuckDB, the counts alone": (ways, "1.5x")}
    compare("`nb-train`, the same with 12-byte words", f"nb-train {table} -o {MODEL}", rivals, repeats)


def _counts_in_model() -> Counter:
    counts: Counter = Counter()
    for attribute in json.loads(MODEL.read_text())["attributes"]:
        for label, row in attribute["counts"].items():
            counts.update({(label, name): count for name, count in zip(attribute["categories"], row, strict=True)})
    return +counts


def nb_numeric(repeats: int) -> None:
    _nb_with_numbers("20 numeric", repeats, categorical=0, numeric=20)


def nb_mixed(repeats: int) -> None:
    _nb_with_numbers("10 categorical + 10 numeric", repeats, categorical=10, numeric=10)


def _nb_with_numbers(name: str, repeats: int, **columns: int) -> None:
    """scikit-learn has no bins, so its Gaussians stand against both of our models."""
    table = files.generated(ROWS, **columns)
    training = f"nb-train {table} -o {MODEL}"
    rivals = {"pandas + scikit-learn": ([peer(f"nb_train {table} {PICKLE} {engine}") for engine in ENGINES], "3x")}
    floor = {"Arrow, parsing alone": ([peer(f"arrow_parse {table}")], "")}
    compare(f"`nb-train`, 5M x {name}, bins", training, rivals | floor | on_one_core(training), repeats)
    compare(f"`nb-train`, 5M x {name}, Gaussians", f"{training} --numeric-model gaussian", rivals, repeats)

    rivals = {"pandas + scikit-learn": ([peer(f"nb_predict {table} {PICKLE} {THEIRS} {way}") for way in ENGINES], "3x")}
    compare("`nb-predict`, the same rows", f"nb-predict {table} --model {MODEL} -o {OURS}", rivals, repeats)
    check_predictions()


def nb_tuned(repeats: int) -> None:
    """In the last table attributes interact, so the most pairs are counted."""
    tables = {
        "20 categorical": files.generated(ROWS, categorical=20),
        "20 numeric": files.generated(ROWS, numeric=20),
        "20 that interact": files.interacting(ROWS),
    }
    for name, table in tables.items():
        line = f"nb-train {table} -o {MODEL}"
        tuned, plain = costs([ours(f"{line} --tune"), ours(line)], repeats)
        own, ratio = (f"{tuned.seconds:.2f}", f"{tuned.megabytes:.0f}"), f"costs {tuned.seconds / plain.seconds:.2f}x"
        print_row(f"`nb-train --tune`, 5M x {name}", *own, "`nb-train`", f"{plain.seconds:.2f}", ratio, "at most 4x")


def knn_fashion(repeats: int) -> None:
    if not datasets.FASHION_MNIST.exists():
        print_row("Fashion-MNIST is left out: install the Debian package dataset-fashion-mnist")
        return
    (rows, queries), faiss = files.fashion_mnist(), FOLDER / "faiss.out"
    line = f"knn-predict {rows} --queries {queries} --scale none -o {OURS}"
    rivals = {
        "pandas + KNeighborsClassifier": ([peer(f"knn_predict {rows} {queries} {THEIRS} 5 euclidean none")], "2x"),
        "Polars + FAISS": ([peer(f"polars_faiss {rows} {queries} {faiss}")], "2x"),
    }
    compare("`knn-predict`, Fashion-MNIST from CSV", line, rivals | on_one_core(line), repeats)
    check_predictions()
    check_predictions(faiss)


def knn_sweep(repeats: int) -> None:
    letter = next((path for path in datasets.table_paths() if path.name.startswith("letter")), None)
    if letter is None:
        print_row(f"letter is left out: put letter.csv in the folder that {datasets.TABLES_VARIABLE} names")
        return
    line = f"knn-evaluate {letter} --target 1"
    target = pd.read_csv(letter, nrows=1).columns[0]
    ways = [peer(f"knn_grid {letter} {target} 25 {algorithm}") for algorithm in ("brute", "kd_tree")]
    rivals = {"GridSearchCV": (ways, "20x"), "k = 25 alone": ([ours(f"{line} -k 25")], "0.77x")}
    compare("`knn-evaluate`, letter, k = 1 to 25, 10 folds", f"{line} -k 1-25", rivals, repeats)


def wine(repeats: int) -> None:
    table = "data/wine.csv"
    subprocess.run(ours(f"nb-train {table} --target class -o {MODEL}"), check=True)
    lines = [f"{command} {table}" for command in ("nb-train", "nb-evaluate", "knn-evaluate", "inspect")]
    lines += [f"nb-predict {table} --model {MODEL}", f"nb-show {MODEL}", f"knn-predict {table} --queries {table}"]
    _, slowest = max(zip(costs(list(map(ours, lines)), repeats), lines, strict=True))
    rivals = {"importing pandas and scikit-learn": ([peer("imports")], "2x, or under 1 s")}
    compare(f"The slowest command on wine (`{slowest.split()[0]}`)", slowest, rivals, repeats)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    run_chosen(
        __doc__,
        HEADINGS,
        [nb_categorical, nb_long_words, nb_numeric, nb_mixed, nb_tuned, knn_fashion, knn_sweep, wine],
        repeats=2,
    )
