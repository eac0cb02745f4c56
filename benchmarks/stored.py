"""The join by regions beside one shard, and a few queries against a stored table beside Polars and FAISS."""

import filecmp
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet

from benchmarks import datasets, files
from benchmarks.compare import HEADINGS, OURS, THEIRS, check_predictions, compare
from benchmarks.files import FOLDER, TARGET
from benchmarks.stopwatch import ours, peer, print_row, run_chosen

ROWS, QUERIES, SHARDS = 300_000, 100_000, 64
STORED = FOLDER / "stored"


def regions(repeats: int) -> None:
    """Times are of the CPU, as one shard and many use the cores differently."""
    _join("generated rows", files.clustered(ROWS), files.clustered(QUERIES, seed=1), ROWS, repeats)
    for path in datasets.table_paths():
        if len(frame := pd.read_csv(path)) >= QUERIES // 2:
            frame = frame.rename(columns={datasets.target_of(frame): TARGET})
            frame = frame.take(np.random.default_rng(0).permutation(len(frame))[: ROWS + QUERIES])
            count, tables = len(frame) * ROWS // (ROWS + QUERIES), (FOLDER / "rows.csv", FOLDER / "queries.csv")
            frame[:count].to_csv(tables[0], index=False)
            frame[count:].to_csv(tables[1], index=False)
            _join(f"rows of {path.name.partition('.')[0]}", *tables, count, repeats)


def _join(what: str, rows: Path, queries: Path, count: int, repeats: int) -> None:
    line = f"knn-predict {rows} --target {TARGET} --queries {queries} --route join"
    lines = f"{line} --shard-rows {-(-count // SHARDS)} -o {OURS}", f"{line} --shard-rows {count} -o {THEIRS}"
    many, one = np.min([list(map(_cpu_seconds, lines)) for _ in range(repeats)], axis=0)
    assert filecmp.cmp(OURS, THEIRS, shallow=False), "the answers differ"
    work = f"CPU to join {count:,} {what} in {SHARDS} shards"
    print_row(work, f"{many:.2f}", "", "one shard", f"{one:.2f}", f"costs {many / one:.2f}x", "costs at most 3x")


def _cpu_seconds(line: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(ours(line), check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def vectors(repeats: int) -> None:
    rows, queries = files.embeddings(250_000), files.embeddings(200, seed=1)
    shutil.rmtree(STORED, ignore_errors=True)
    subprocess.run(ours(f"knn-train {rows} --target {TARGET} -o {STORED}/"), check=True)
    pyarrow.parquet.write_table(pyarrow.parquet.read_table(rows), whole := FOLDER / "one-row-group.parquet")
    for source, path, line, target in [
        ("a stored table", rows, f"{queries} --model {STORED}/", "1.5x"),
        ("Parquet", rows, f"{rows} --target {TARGET} --queries {queries}", "0.7x"),
        ("Parquet in one row group", whole, f"{whole} --target {TARGET} --queries {queries}", "0.7x"),
    ]:
        rival = [peer(f"polars_faiss_vectors {path} {queries} {THEIRS}")]
        work = f"200 queries, 250,000 x 384 vectors, from {source}"
        compare(work, f"knn-predict {line} -o {OURS}", {"Polars + FAISS, from Parquet": (rival, target)}, repeats)
        check_predictions()


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    run_chosen(__doc__, HEADINGS, [regions, vectors], repeats=3)
