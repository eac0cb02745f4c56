"""The NaiveBayes estimator beside scikit-learn's, CPU milliseconds on one thread: python -m benchmarks.estimators"""

import time
from collections.abc import Iterator
from functools import partial
from timeit import Timer
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from threadpoolctl import threadpool_limits

from mrclassify.estimators import NaiveBayes

CLASSES = 5
VOCABULARY = 50_000
TERMS_A_ROW = 40


def contests(chance: np.random.Generator) -> Iterator[tuple[str, Any, Any, Any]]:
    """A name, X, our estimator and theirs. A name that ends in "weighted" gets `sample_weight`."""
    codes = chance.integers(10, size=(500_000, 20))
    words = pd.DataFrame(np.array([f"word {code}" for code in range(10)], object)[codes])
    yield "Words", words, NaiveBayes(), make_pipeline(OrdinalEncoder(), CategoricalNB())
    yield "Integer codes", codes, NaiveBayes(categorical="all"), CategoricalNB()
    yield "Integer codes", chance.integers(3, size=(2000, 2000)), NaiveBayes(categorical="all"), CategoricalNB()
    floats = chance.normal(size=codes.shape)
    yield "Floats, in bins", floats, NaiveBayes(), GaussianNB()
    yield "Floats, Gaussian", floats, NaiveBayes(numeric_model="gaussian"), GaussianNB()
    yield "Floats, Gaussian", chance.normal(size=(20_000, 784)), NaiveBayes(numeric_model="gaussian"), GaussianNB()
    yield "Floats, Gaussian", chance.normal(size=(1000, 20)), NaiveBayes(numeric_model="gaussian"), GaussianNB()
    yield "Floats, Gaussian, weighted", floats, NaiveBayes(numeric_model="gaussian"), GaussianNB()
    yield "Float32, Gaussian", floats.astype(np.float32), NaiveBayes(numeric_model="gaussian"), GaussianNB()
    for rows in (500, 20_000):
        yield "A list of texts", texts(chance, rows), NaiveBayes(), make_pipeline(CountVectorizer(), MultinomialNB())
    counts = sparse_counts(chance, 100_000)
    yield "Sparse counts", counts, NaiveBayes(), MultinomialNB()
    yield "Sparse counts, weighted", counts, NaiveBayes(), MultinomialNB()


def terms(chance: np.random.Generator, rows: int) -> np.ndarray:
    """(rows, TERMS_A_ROW), as common as Zipf's law has words."""
    return (VOCABULARY ** chance.random((rows, TERMS_A_ROW))).astype(np.int32) - 1


def texts(chance: np.random.Generator, rows: int) -> list[str]:
    return [" ".join(f"w{term}" for term in row) for row in terms(chance, rows).tolist()]


def sparse_counts(chance: np.random.Generator, rows: int) -> csr_array:
    owners = np.arange(rows, dtype=np.int32).repeat(TERMS_A_ROW)
    return csr_array((np.ones(len(owners)), (owners, terms(chance, rows).ravel())), (rows, VOCABULARY))


def seconds(model: Any, X: Any, y: np.ndarray, **options: Any) -> tuple[float, float]:
    """Fit and predict, in the best of three runs. Each predicts with a new fit, so no preparation goes uncounted."""
    steps = partial(model.fit, X, y, **options), partial(model.predict, X)
    runs = [[Timer(step, timer=time.process_time).timeit(1) for step in steps] for _ in range(3)]
    fit, predict = min(runs, key=sum)
    return fit, predict


def main() -> None:
    chance = np.random.default_rng(0)
    print("| Table | Rows x columns | Fit + predict | scikit-learn | Times as fast |\n| --- |" + " ---: |" * 4)
    for name, X, *models in contests(chance):
        rows, columns = getattr(X, "shape", None) or (len(X), 1)
        y = chance.integers(CLASSES, size=rows)
        options = {"sample_weight": chance.uniform(0.1, 2, rows)} if name.endswith("weighted") else {}
        ours, theirs = (seconds(model, X, y, **options) for model in models)
        times = (f"{fit * 1000:,.0f} + {predict * 1000:,.0f}" for fit, predict in (ours, theirs))
        print(f"| {name} | {rows:,} x {columns:,} | {' | '.join(times)} | {sum(theirs) / sum(ours):.1f} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
