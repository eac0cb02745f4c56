"""Measure each command's steps and shuffled bytes on the test cluster, for the table in docs/hadoop.md."""

import re
import subprocess
import sys
import tempfile

import numpy as np
import pyarrow as pa
import pyarrow.csv

JOIN = "knn-predict numbers-100k.csv --route join"
COMMANDS = [
    "nb-train words-100k.csv -o model.json",
    "nb-train words-1M.csv",
    "nb-train words-1M.csv -D mapreduce.job.maps=4",
    "nb-train numbers-100k.csv",
    "nb-train numbers-1M.csv",
    "nb-predict words-100k.csv --model model.json",
    "nb-evaluate words-100k.csv",
    "knn-predict numbers-100k.csv --queries numbers-1k.csv",
    "knn-predict numbers-1M.csv --queries numbers-1k.csv",
    f"{JOIN} --queries numbers-10k.csv --shard-rows 100000",
    f"{JOIN} --queries numbers-10k.csv --shard-rows 50000",
    f"{JOIN} --queries numbers-10k.csv --shard-rows 25000",
    f"{JOIN} --queries numbers-20k.csv --shard-rows 25000",
    f"{JOIN} --queries numbers-10k.csv --shard-rows 25000 -k 25",
    "knn-evaluate numbers-100k.csv -k 1-5",
]
ROWS = {"1k": 1_000, "10k": 10_000, "20k": 20_000, "100k": 100_000, "1M": 1_000_000}


def write_table(folder: str, name: str) -> None:
    """Ten attributes and three classes: words of eight categories each, or numbers with three decimals."""
    kind, size = name.removesuffix(".csv").split("-")
    chance = np.random.default_rng(ROWS[size])
    labels = chance.integers(3, size=ROWS[size])
    cells = chance.normal(labels / 2, size=(10, len(labels)))
    columns = np.array(list("abcdefgh"))[(2 * cells).astype(int) % 8] if kind == "words" else cells.round(3)
    table = pa.table({**{f"x{place}": column for place, column in enumerate(columns)}, "label": labels})
    pyarrow.csv.write_csv(table, f"{folder}/{name}", pyarrow.csv.WriteOptions(quoting_style="none"))


def main() -> None:
    print("| Command | Bytes shuffled in each step |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name in set(re.findall(r"\S+\.csv", " ".join(COMMANDS))):
            write_table(folder, name)
        for command in COMMANDS:
            arguments = [sys.executable, "-m", "mrclassify", *command.split(), "-r", "hadoop", "--num-cores", "2"]
            ran = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
            if ran.returncode:
                sys.exit(ran.stderr)
            print(f"| `{command}` | {'; '.join(re.findall(r'([0-9,]+) bytes shuffled', ran.stderr))} |", flush=True)


if __name__ == "__main__":
    main()
