"""Time the neighbour search against FAISS, scikit-learn and SciPy: `python -m benchmarks.search`.

Both sides index the rows, find 5 neighbours for each query and vote, on one thread. Times are CPU seconds.
Real tables are z-scored beforehand, for both sides. A ratio above 1 means that mrclassify is faster.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean
from typing import NamedTuple

import faiss
import numpy as np
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from benchmarks.datasets import Dataset
from mrclassify.estimators import KNeighbors

K = 5
TRIAL_QUERIES = 400
CHECKED_DISPUTES = 30
WIDEST_FOR_TREES = 64  # beyond this, a tree's trial alone takes longer than a flat search of all the queries

Search = Callable[[np.ndarray], np.ndarray]  # queries -> (queries, K) row numbers
Peer = Callable[[np.ndarray], Search]  # rows -> search


class Result(NamedTuple):
    work: str
    peer: str
    our_seconds: float
    peer_seconds: float
    ratio: float
    agree: bool


def ours(data: Dataset) -> np.ndarray:
    return KNeighbors(n_neighbors=K, scale="none").fit(data.rows, data.labels).predict(data.queries)


def faiss_flat(rows: np.ndarray) -> Search:
    faiss.cvar.distance_compute_blas_threshold = 20  # by default, it forgoes matrix products for small batches
    index = faiss.IndexFlatL2(rows.shape[1])
    index.add(rows.astype(np.float32, copy=False))
    return lambda queries: index.search(queries.astype(np.float32, copy=False), K)[1]


def scikit_learn(rows: np.ndarray, algorithm: str) -> Search:
    return partial(NearestNeighbors(n_neighbors=K, algorithm=algorithm).fit(rows).kneighbors, return_distance=False)


def scipy_tree(rows: np.ndarray, leaf: int, balanced: bool) -> Search:
    tree = cKDTree(rows, leafsize=leaf, balanced_tree=balanced)
    return lambda queries: tree.query(queries, K)[1]


FAISS = {"FAISS flat": faiss_flat}
FLAT = {**FAISS, "scikit-learn brute": partial(scikit_learn, algorithm="brute")}
TREES = {
    "scikit-learn kd_tree": partial(scikit_learn, algorithm="kd_tree"),
    "cKDTree balanced": partial(scipy_tree, leaf=16, balanced=True),
    **{f"cKDTree leaf {leaf}": partial(scipy_tree, leaf=leaf, balanced=False) for leaf in (16, 32, 64)},
}


def timed[T](work: Callable[[], T]) -> tuple[float, T]:
    """The best of three runs, or of as many as begin within two seconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def estimated_seconds(peer: Peer, data: Dataset) -> float:
    start = time.process_time()
    search = peer(data.rows)
    built = time.process_time()
    search(data.queries[:TRIAL_QUERIES])
    return built - start + (time.process_time() - built) * max(len(data.queries) / TRIAL_QUERIES, 1)


def theirs(peer: Peer, data: Dataset) -> np.ndarray:
    votes = data.labels[peer(data.rows)(data.queries)]
    support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    return votes[np.arange(len(votes)), support.argmax(axis=1)]


def fastest(peers: dict[str, Peer], data: Dataset) -> tuple[str, float, np.ndarray]:
    """Every peer that a short trial puts near the lead is timed in full."""
    estimates = {name: estimated_seconds(peer, data) for name, peer in peers.items()}
    leaders = [name for name in peers if estimates[name] <= 1.5 * min(estimates.values())]
    return min(((name, *timed(partial(theirs, peers[name], data))) for name in leaders), key=lambda run: run[1])


def deserves_to_win(label: int, query: np.ndarray, data: Dataset) -> bool:
    """By brute force in float64, where rows as far as the k-th share the votes that are left."""
    distances = np.square(np.subtract(data.rows, query, dtype=np.float64)).sum(axis=1)
    last = np.partition(distances, K - 1)[K - 1]
    tied = np.isclose(distances, last, rtol=1e-9, atol=0)
    nearer = (distances < last) & ~tied
    votes = np.bincount(data.labels, nearer + tied * (K - nearer.sum()) / tied.sum())
    return bool(np.isclose(votes[label], votes.max()))


def compare(data: Dataset, peers: dict[str, Peer]) -> Result:
    """Peers break ties by row order, so the answers agree if brute force upholds ours where the two differ."""
    our_seconds, our_labels = timed(partial(ours, data))
    peer, peer_seconds, peer_labels = fastest(peers, data)
    disputes = np.flatnonzero(our_labels != peer_labels)[:CHECKED_DISPUTES]
    agree = all(deserves_to_win(our_labels[query], data.queries[query], data) for query in disputes)
    return Result(data.name, peer, our_seconds, peer_seconds, peer_seconds / our_seconds, agree)


def peers_for(data: Dataset) -> dict[str, Peer]:
    return FLAT | TREES if data.rows.shape[1] <= WIDEST_FOR_TREES else FLAT


def real_data() -> Iterator[Dataset]:
    if not datasets.table_paths():
        print(f"Tables left out: set {datasets.TABLES_VARIABLE} to a folder of CSV files.", file=sys.stderr)
    yield from map(datasets.table, datasets.table_paths())
    if datasets.FASHION_MNIST.is_dir():
        yield datasets.fashion_mnist()
    else:
        print(f"Fashion-MNIST left out: it is not in {datasets.FASHION_MNIST}.", file=sys.stderr)


def results() -> Iterator[Result]:
    # Making the tables too, or BLAS's idle threads would spin into the next timing, and double it.
    with threadpool_limits(1):
        yield from _results()


def _results() -> Iterator[Result]:
    real = []
    for data in real_data():
        real.append(compare(data, peers_for(data)))
        yield real[-1]
    if real:
        _, _, our_times, peer_times, ratios, agreements = zip(*real, strict=True)
        means = map(geometric_mean, (our_times, peer_times, ratios))
        yield Result("geometric mean", "the fastest on each", *means, all(agreements))
    if datasets.EMBEDDINGS.exists():
        yield compare(datasets.embeddings(), FAISS)
    else:
        print(f"Embeddings left out: benchmarks/embed.py makes {datasets.EMBEDDINGS}.", file=sys.stderr)
    for columns in (48, 256):
        yield compare(datasets.noise(columns), FAISS)
    for data in datasets.awkward():
        yield compare(data, peers_for(data))


def main() -> None:
    print(f"{'work':<26}{'peer':<22}{'ours, s':>9}{'peer, s':>9}{'ratio':>8}  answers")
    for work, peer, our_seconds, peer_seconds, ratio, agree in results():
        verdict = "agree" if agree else "DIFFER"
        print(f"{work:<26}{peer:<22}{our_seconds:>9.3f}{peer_seconds:>9.3f}{ratio:>7.1f}x  {verdict}", flush=True)


if __name__ == "__main__":
    main()
