"""The tables that the benchmarks search, split into rows and queries."""

from __future__ import annotations

import gzip
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

TABLES_VARIABLE = "MRCLASSIFY_TABLES"
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
QUERIES = 10_000


@dataclass(frozen=True)
class Dataset:
    name: str
    rows: np.ndarray  # (rows, columns)
    labels: np.ndarray  # (rows,), codes from 0
    queries: np.ndarray  # (queries, columns)

    def z_scored(self) -> Dataset:
        mean, deviation = self.rows.mean(axis=0), self.rows.std(axis=0)
        deviation[deviation == 0] = 1
        return replace(self, rows=(self.rows - mean) / deviation, queries=(self.queries - mean) / deviation)


def table_paths() -> list[Path]:
    """The CSV files, each with a header, in the folder that MRCLASSIFY_TABLES names."""
    folder = os.environ.get(TABLES_VARIABLE)
    return sorted(Path(folder).glob("*.csv*")) if folder else []


def target_of(frame: pd.DataFrame) -> str:
    """The label is the first column if that is text, and otherwise the last."""
    return frame.columns[-1 if pd.api.types.is_numeric_dtype(frame.iloc[:, 0]) else 0]


def table(path: Path) -> Dataset:
    """The numeric columns, z-scored."""
    frame = pd.read_csv(path)
    labels = pd.factorize(frame.pop(target_of(frame)), sort=True)[0]
    numbers = frame.select_dtypes("number").to_numpy(np.float64)
    order = np.random.default_rng(0).permutation(len(frame))
    queries, rows = np.split(order, [min(QUERIES, len(frame) // 5)])
    return Dataset(path.name.partition(".")[0], numbers[rows], labels[rows], numbers[queries]).z_scored()


def fashion_mnist() -> Dataset:
    """The raw pixels."""

    def read(name: str, header_bytes: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((FASHION_MNIST / name).read_bytes()), np.uint8, offset=header_bytes)

    rows, queries = (read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 784) for part in ("train", "t10k"))
    labels = read("train-labels-idx1-ubyte.gz", 8).astype(np.intp)
    return Dataset("Fashion-MNIST", rows.astype(np.float32), labels, queries.astype(np.float32))


def noise(columns: int, rows: int = 50_000) -> Dataset:
    """Gaussian noise, in which no row can be skipped."""
    random = np.random.default_rng(0)
    numbers = random.standard_normal((rows + QUERIES, columns), np.float32)
    return Dataset(f"noise, {columns} columns", numbers[:rows], random.integers(10, size=rows), numbers[rows:])
