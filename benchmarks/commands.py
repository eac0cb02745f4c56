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
MODEL, PICKLE, COUNTS = FOLDER / "model.json", FOLDER / "model.pickle", FOLDER / "counts.json"


def on_one_core(line: str) -> dict[str, tuple[list[list[str]], str]]:
    return {"itself on one core": ([ours(f"{line} --num-cores 1")], "1.7x")}


def nb_categorical(repeats: int) -> None:
    table = files.generated(ROWS, categorical=20)
    training, scoring = f"nb-train {table} -o {MODEL}", f"nb-predict {table} --model {MODEL} -o {OURS}"
    rivals = {
        "DuckDB, the counts alone": (
            [peer(f"duckdb_counts {table} {COUNTS} {how}") for how in ("sets", "unpivot")],
            "2x",
        ),
        "pandas + CategoricalNB": ([peer(f"nb_train {table} {PICKLE} {engine}") for engine in ENGINES], "3x"),
        "Arrow, parsing alone": ([peer(f"arrow_parse {table}")], ""),
    }
    train = compare("`nb-train`, 5M x 20 categorical", training, rivals | on_one_core(training), repeats)
    _check_counts()

    ways = [peer(f"nb_predict {table} {PICKLE} {THEIRS} {engine}") for engine in ENGINES]
    rivals = {"pandas + CategoricalNB": (ways, "3x")} | on_one_core(scoring)
    predict = compare("`nb-predict`, the same rows", scoring, rivals, repeats)
    check_predictions()

    (folds,), both = costs([ours(f"nb-evaluate {table}")], repeats), train.seconds + predict.seconds
    own = f"{folds.seconds:.2f}", f"{folds.megabytes:.0f}"
    ratio = f"costs {folds.seconds / both:.2f}x"
    print_row("`nb-evaluate`, 10 folds", *own, "`nb-train` + `nb-predict`", f"{both:.2f}", ratio, "at most 3x")


def nb_words(repeats: int) -> None:
    """Tables of 600 MB or more, of many shapes."""
    shapes = [(2_000_000, 20, 2, 30, 1000), (ROWS, 20, 2, 10, 50), (ROWS, 6, 15, 30, 200), (400_000, 150, 2, 20, 300)]
    for rows, columns, shortest, longest, most in shapes:
        table = files.words(rows, columns, shortest, longest, most)
        ways = [peer(f"duckdb_counts {table} {COUNTS} {how}") for how in ("sets", "unpivot")]
        work = f"`nb-train`, {rows / 1e6:g}M x {columns}, up to {most:,} categories of {shortest} to {longest} bytes"
        compare(work, f"nb-train {table} -o {MODEL}", {"DuckDB, the counts alone": (ways, "2x")}, repeats)
        _check_counts()


def _check_counts() -> None:
    """DuckDB's counts do not name their columns, so both sides are added up by label and category."""
    own, theirs = Counter(), Counter()
    for attribute in json.loads(MODEL.read_text())["attributes"]:
        for label, row in attribute["counts"].items():
            own.update({(label, name): count for name, count in zip(attribute["categories"], row, strict=True)})
    for label, name, count in json.loads(COUNTS.read_text()):
        theirs[label, name] += count
    assert own == theirs


def nb_measurements(repeats: int) -> None:
    """The Gaussians, which are GaussianNB's own model, check the numbers that were read."""
    for decimals, digits in ((range(8), "0 to 7 decimals"), ([17], "17 digits")):
        table, queries = files.measurements(ROWS, 20, decimals), files.measurements(10_000, 20, decimals)
        rivals = {"pandas + GaussianNB": ([peer(f"nb_train {table} {PICKLE} {engine}") for engine in ENGINES], "2.5x")}
        for model in ("bins", "gaussian"):
            training = f"nb-train {table} -o {MODEL} --numeric-model {model}"
            compare(f"`nb-train`, 5M x 20 numbers of {digits}, {model}", training, rivals, repeats)
        subprocess.run(ours(f"nb-predict {queries} --model {MODEL} -o {OURS}"), check=True)
        subprocess.run(peer(f"nb_predict {queries} {PICKLE} {THEIRS}"), check=True)
        check_predictions()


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
        [nb_words, nb_measurements, nb_categorical, nb_numeric, nb_mixed, nb_tuned, knn_fashion, knn_sweep, wine],
        repeats=2,
    )
