"""The tables that the benchmarks search, split into rows and queries."""

import gzip
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

TABLES_VARIABLE = "MRCLASSIFY_TABLES"
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
EMBEDDINGS = Path(".bench/embeddings.npy")  # embed.py makes it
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


def embeddings() -> Dataset:
    return _split("sentence embeddings", np.random.default_rng(0).permutation(np.load(EMBEDDINGS)))


def noise(columns: int, rows: int = 50_000) -> Dataset:
    """Gaussian noise, in which no row can be skipped."""
    numbers = np.random.default_rng(0).standard_normal((rows + QUERIES, columns), np.float32)
    return _split(f"noise, {columns} columns", numbers)


def awkward() -> Iterator[Dataset]:
    """Tables that suit a plain k-d tree, or that strain float32, and searches too short to pay for any preparation."""
    random, rows = np.random.default_rng(1), 100_000 + QUERIES

    def normal(columns: int, rows: int = rows) -> np.ndarray:
        return random.standard_normal((rows, columns))

    for columns in (1, 2, 3, 5):
        yield _split(f"uniform, {columns} columns", random.random((rows, columns)))
    yield _split("a plane in 12 columns", normal(2) @ normal(12, 2))
    yield _split("3 dimensions in 40", normal(3) @ normal(40, 3))
    yield _split("one dominant column", normal(8) * [1e4, *[1] * 7])
    yield _split("Cauchy, 3 columns", random.standard_cauchy((rows, 3)))
    yield _split("Cauchy, 10 columns", random.standard_cauchy((rows, 10)))
    yield _split("log-normal, 6 columns", np.exp(2 * normal(6)))
    for clusters in (5, 300):
        yield _split(f"{clusters} clusters 1e9 apart", normal(6) + 1e9 * random.integers(clusters, size=(rows, 1)))
    far = _split("999999 in the queries", normal(12), 2000)
    far.queries[:, 0] = 999_999
    yield far
    yield _split("short, 5,000 x 20", normal(20, 7000), 2000)
    yield _split("short, 20,000 x 50", normal(50, 20_500), 500)
    yield _split("short, 10,000 x 3", normal(3, 12_000), 2000)
    yield _split("one query, 784 columns", normal(784, 20_001).astype(np.float32), 1)
    yield _split("few queries, 300,000 x 2", normal(2, 301_000), 1000)
    yield _split("a grid in 3 columns", random.integers(60, size=(rows, 3)).astype(float))
    yield _split("tiny, 1,000 x 4", normal(4, 1200), 200)


def _split(name: str, numbers: np.ndarray, queries: int = QUERIES) -> Dataset:
    """Take the last rows as queries, and label the others at random."""
    rows = len(numbers) - queries
    return Dataset(name, numbers[:rows], np.random.default_rng(0).integers(10, size=rows), numbers[rows:])
