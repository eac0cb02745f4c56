"""Every feature on unusual tables, as whole processes, beside the plain pandas and scikit-learn way."""

import subprocess
from pathlib import Path

from benchmarks import files
from benchmarks.commands import MODEL, PICKLE
from benchmarks.compare import HEADINGS, OURS, THEIRS, check_predictions, compare
from benchmarks.files import FOLDER, generated
from benchmarks.stopwatch import ours, peer, run_chosen

PEER = "pandas + scikit-learn"


def against(work: str, line: str, repeats: int, *ways: str) -> None:
    compare(work, line, {PEER: (list(map(peer, ways)), "1x")}, repeats)


def naive_bayes(name: str, table: Path, repeats: int, scoring: bool = True, more: str = "") -> None:
    against(f"`nb-train`, {name}", f"nb-train {table} {more} -o {MODEL}", repeats, f"nb_train {table} {PICKLE}")
    if scoring:
        line = f"nb-predict {table} --model {MODEL} -o {OURS}"
        against(f"`nb-predict`, {name}", line, repeats, f"nb_predict {table} {PICKLE} {THEIRS}")


def nb_columns(repeats: int) -> None:
    naive_bayes("20,000 x 2,000 categorical", generated(20_000, categorical=2000), repeats)
    for model in ("bins", "gaussian"):
        table = generated(20_000, numeric=2000)
        naive_bayes(f"20,000 x 2,000 numeric, {model}", table, repeats, more=f"--numeric-model {model}")


def nb_classes(repeats: int) -> None:
    naive_bayes("200,000 x 20, 1,000 classes", generated(200_000, 10, 10, classes=1000), repeats)


def nb_categories(repeats: int) -> None:
    naive_bayes("2M x 3, 100,000 categories each", generated(2_000_000, 3, categories=100_000), repeats)


def nb_files(repeats: int) -> None:
    table = generated(1_000_000, 10, 10)
    naive_bayes("1M x 20, CSV", table, repeats, scoring=False)
    naive_bayes("the same in 1,000 files", files.in_parts(table, 1000), repeats, scoring=False)
    naive_bayes("the same in gzip", files.gzipped(table), repeats, scoring=False)
    naive_bayes("the same in Parquet", files.parquet(table), repeats, scoring=False)


def nb_outputs(repeats: int) -> None:
    table = generated(1_000_000, 10, 10)
    for training in (ours(f"nb-train {table} --target label -o {MODEL}"), peer(f"nb_train {table} {PICKLE}")):
        subprocess.run(training, check=True)
    for option in ("--proba", "--explain"):  # scikit-learn explains nothing, so both stand against its probabilities
        line, way = f"nb-predict {table} --model {MODEL} {option} -o {OURS}", f"nb_predict {table} {PICKLE} {THEIRS}"
        against(f"`nb-predict {option}`, 1M x 20", line, repeats, f"{way} pyarrow proba")


def nb_evaluations(repeats: int) -> None:
    table, test = generated(1_000_000, 10, 10), generated(200_000, 10, 10, seed=1)
    against("`nb-evaluate`, 1M x 20, 10 folds", f"nb-evaluate {table}", repeats, f"nb_evaluate {table}")
    against("`nb-evaluate --test`", f"nb-evaluate {table} --test {test}", repeats, f"nb_evaluate {table} {test}")


def nearest(
    name: str,
    repeats: int,
    rows: int,
    queries: int,
    k: int = 5,
    metric: str = "euclidean",
    more: str = "",
    **shape: int,
) -> None:
    training, asked, scale = generated(rows, **shape), generated(queries, **shape, seed=1), "zscore"
    line = f"knn-predict {training} --queries {asked} -k {k} --metric {metric} --scale {scale} {more} -o {OURS}"
    way = f"knn_predict {training} {asked} {THEIRS} {k} {metric} {scale}"
    against(f"`knn-predict`, {name}", line, repeats, f"{way} auto", f"{way} brute")
    if shape.get("numeric"):  # among categories alone nearly every vote is tied
        check_predictions()


def knn_options(repeats: int) -> None:
    for name, options in {
        "200,000 x 12, 10,000 queries": {},
        "Manhattan": {"metric": "manhattan"},
        "cosine": {"metric": "cosine"},
        "k = 100": {"k": 100},
        "`--proba --explain`": {"more": "--proba --explain"},
        "1,000 classes": {"classes": 1000},
    }.items():
        nearest(name, repeats, 200_000, 10_000, numeric=12, **options)


def knn_shapes(repeats: int) -> None:
    nearest("1M x 12, one query", repeats, 1_000_000, 1, numeric=12)
    nearest("100,000 x 12 categorical, 5,000 queries", repeats, 100_000, 5000, categorical=12)
    nearest("100,000 x 12 mixed, 5,000 queries", repeats, 100_000, 5000, categorical=6, numeric=6)
    nearest("20,000 x 2,000, 2,000 queries", repeats, 20_000, 2000, numeric=2000)


def knn_evaluations(repeats: int) -> None:
    table = generated(100_000, numeric=8)
    against("`knn-evaluate`, 100,000 x 8, 10 folds", f"knn-evaluate {table} -k 1", repeats, f"knn_grid {table} label 1")
    line = f"knn-evaluate {table} -k 5 --leave-one-out"
    against("`knn-evaluate --leave-one-out`", line, repeats, f"knn_leave_one_out {table}")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    bayes = [nb_columns, nb_classes, nb_categories, nb_files, nb_outputs, nb_evaluations]
    run_chosen(__doc__, HEADINGS, [*bayes, knn_options, knn_shapes, knn_evaluations], repeats=1)
