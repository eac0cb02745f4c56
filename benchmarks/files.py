"""The files that whole-process benchmarks read. Each is made once, under .bench/, from a fixed seed."""

import gzip
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks import datasets

FOLDER = Path(".bench")
CELLS_AT_ONCE = 10_000_000
TARGET = "label"


def generated(
    rows: int, categorical: int = 0, numeric: int = 0, classes: int = 5, categories: int = 0, seed: int = 0
) -> Path:
    """Every column leans on the class. Columns have 2 to 50 categories, unless `categories` says otherwise."""

    def parts() -> Iterator[pa.Table]:
        shape, random = np.random.default_rng(0), np.random.default_rng([seed, rows])
        widths = np.full(categorical, categories) if categories else shape.integers(2, 51, categorical)
        leanings, centres = shape.integers(0, 1 << 20, (categorical, classes)), shape.normal(0, 1, (numeric, classes))
        step = CELLS_AT_ONCE // (categorical + numeric)
        for start in range(0, rows, step):
            labels = random.integers(0, classes, min(step, rows - start))
            columns = {}
            for column, width in enumerate(widths):
                codes = (random.geometric(min(0.5, 4 / width), len(labels)) + leanings[column][labels]) % width
                columns[f"c{column}"] = _words(f"{chr(97 + column % 26)}v_", width).take(codes)
            for column, centre in enumerate(centres):
                columns[f"n{column}"] = (random.normal(centre[labels]) * (1 + column % 7) + 20).round(4)
            yield pa.table(columns | {TARGET: _words("class", classes).take(labels)})

    name = f"{rows}-rows-{categorical}c{categories or ''}-{numeric}n-{classes}-classes-v-seed{seed}.csv"
    return _made(name, lambda path: _write(parts(), path))


def interacting(rows: int, columns: int = 20, classes: int = 5) -> Path:
    """Categories that all lean on the class and on a hidden group, so that no two are independent."""

    def parts() -> Iterator[pa.Table]:
        random = np.random.default_rng(0)
        leanings, step = random.integers(12, size=(columns, classes, 8)), CELLS_AT_ONCE // columns
        for start in range(0, rows, step):
            labels, groups = (random.integers(count, size=min(step, rows - start)) for count in (classes, 8))
            codes = (leanings[:, labels, groups] + random.geometric(0.25, (columns, len(labels)))) % 12
            cells = {f"c{column}": _words("v", 12).take(own) for column, own in enumerate(codes)}
            yield pa.table(cells | {TARGET: _words("class", classes).take(labels)})

    return _made(f"{rows}-rows-{columns}-interacting-{classes}-classes.csv", lambda path: _write(parts(), path))


def words(rows: int, columns: int, shortest: int, longest: int, most_categories: int = 1000, classes: int = 5) -> Path:
    """Categories of random letters and lengths. A column has from 2 up to the most, a few of them common."""

    def parts() -> Iterator[pa.Table]:
        random, letters = np.random.default_rng(0), list("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMOPQRSTUVWXYZ_")
        spellings = []
        for count in np.geomspace(2, most_categories, columns).astype(int):
            lengths = random.integers(shortest, longest + 1, count)
            spellings.append(pa.array(["".join(random.choice(letters, length)) for length in lengths]))
        for labels in _labels(random, rows, columns, classes):
            table = {}
            for column, own in enumerate(spellings):
                ranks = (random.random(len(labels)) ** 3 * len(own)).astype(int)
                table[f"c{column}"] = own.take((ranks + labels * column) % len(own))
            yield pa.table(table | {TARGET: _words("class", classes).take(labels)})

    name = f"{rows}-rows-{columns}-words-of-{shortest}-to-{longest}-{most_categories}c-{classes}-classes.csv"
    return _made(name, lambda path: _write(parts(), path))


def measurements(rows: int, columns: int, decimals: Sequence[int] = range(8), classes: int = 5) -> Path:
    """Numbers of either sign, in units from 1 to 100,000. The columns take turns at each count of decimals."""

    def parts() -> Iterator[pa.Table]:
        random = np.random.default_rng(0)
        centres, units = random.normal(0, 1, (columns, classes)), 10 ** random.uniform(0, 5, columns)
        for labels in _labels(random, rows, columns, classes):
            table = {
                f"n{column}": (random.normal(centres[column][labels]) * units[column]).round(places)
                for column, places in zip(range(columns), cycle(decimals))
            }
            yield pa.table(table | {TARGET: _words("class", classes).take(labels)})

    name = f"{rows}-rows-{columns}-numbers-of-{min(decimals)}-to-{max(decimals)}-decimals-{classes}-classes.csv"
    return _made(name, lambda path: _write(parts(), path))


def clustered(rows: int, columns: int = 12, clusters: int = 200, seed: int = 0) -> Path:
    """Clusters of unequal size, each spread along three directions of its own, as real measurements often are."""

    def parts() -> Iterator[pa.Table]:
        shape, random = np.random.default_rng(0), np.random.default_rng([seed, rows])
        centres, axes = shape.normal(0, 4, (clusters, columns)), shape.normal(0, 0.5, (clusters, 3, columns))
        shares, step = shape.dirichlet(np.ones(clusters)), CELLS_AT_ONCE // columns // 4
        for start in range(0, rows, step):
            own = random.choice(clusters, min(step, rows - start), p=shares)
            along = random.normal(size=(len(own), 3))
            numbers = centres[own] + np.einsum("ra,rac->rc", along, axes[own])
            numbers = random.normal(numbers, 0.02).round(4)
            labels = _words("class", 5).take((own + (along[:, 0] > 0)) % 5)
            yield pa.table({f"n{column}": cells for column, cells in enumerate(numbers.T)} | {TARGET: labels})

    return _made(f"{rows}-rows-{columns}n-{clusters}-clusters-seed{seed}.csv", lambda path: _write(parts(), path))


def embeddings(rows: int, width: int = 384, topics: int = 1000, seed: int = 0) -> Path:
    """Unit vectors in Parquet, in topics that overlap too much for any region to be skipped."""

    def write(path: Path) -> None:
        centres = np.random.default_rng(0).standard_normal((topics, width), np.float32)
        random = np.random.default_rng([seed, rows])
        own = random.integers(topics, size=rows)
        vectors = centres[own] + 2 * random.standard_normal((rows, width), np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        table = pa.table({"vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), width), TARGET: own % 10})
        pyarrow.parquet.write_table(table, path, row_group_size=25_000)

    return _made(f"{rows}-vectors-{width}-wide-{topics}-topics-seed{seed}.parquet", write)


def _labels(random: np.random.Generator, rows: int, columns: int, classes: int) -> Iterator[np.ndarray]:
    step = CELLS_AT_ONCE // columns
    return (random.integers(0, classes, min(step, rows - start)) for start in range(0, rows, step))


def fashion_mnist() -> tuple[Path, Path]:
    """The training images and the test images, the latter without labels."""

    def write(path: Path, part: str) -> None:
        images = datasets.fashion_mnist()
        pixels = getattr(images, part).astype(np.uint8).T
        columns = {f"pixel{number}": column for number, column in enumerate(pixels)}
        _write([pa.table(columns | ({TARGET: images.labels} if part == "rows" else {}))], path)

    return (
        _made("fashion-rows.csv", lambda path: write(path, "rows")),
        _made("fashion-queries.csv", lambda path: write(path, "queries")),
    )


def gzipped(table: Path) -> Path:
    def write(path: Path) -> None:
        with table.open("rb") as plain, gzip.open(path, "wb", 4) as packed:
            shutil.copyfileobj(plain, packed)

    return _made(f"{table.name}.gz", write)


def parquet(table: Path) -> Path:
    def write(path: Path) -> None:
        pyarrow.parquet.write_table(pyarrow.csv.read_csv(table), path, row_group_size=250_000)

    return _made(f"{table.stem}.parquet", write)


def in_parts(table: Path, count: int) -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        header, *lines = table.read_bytes().splitlines(keepends=True)
        for part in range(count):
            (folder / f"part-{part:05d}.csv").write_bytes(header + b"".join(lines[part::count]))

    return _made(f"{table.stem}-in-{count}", write)


def _words(prefix: str, count: int) -> pa.Array:
    return pa.array([f"{prefix}{number}" for number in range(count)])


def _write(parts: Iterable[pa.Table], path: Path) -> None:
    with path.open("wb") as file:
        for part in parts:
            if not file.tell():
                file.write(f"{','.join(part.column_names)}\n".encode())
            pyarrow.csv.write_csv(part, file, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))


def _made(name: str, write: Callable[[Path], None]) -> Path:
    path, draft = FOLDER / name, FOLDER / f"draft-{name}"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        shutil.rmtree(draft, ignore_errors=True)
        write(draft)
        draft.rename(path)
    return path
