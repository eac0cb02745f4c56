"""The NaiveBayes estimator beside scikit-learn's, in CPU seconds on one thread: python -m benchmarks.estimators"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from timeit import Timer
from typing import Any

import numpy as np
import pandas as pd
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from threadpoolctl import threadpool_limits

from mrclassify.estimators import NaiveBayes

CLASSES = 5


def contests(chance: np.random.Generator) -> Iterator[tuple[str, Any, Any, Any]]:
    """A name, X, our estimator and theirs."""
    codes = chance.integers(10, size=(500_000, 20))
    words = pd.DataFrame(np.array([f"word {code}" for code in range(10)], object)[codes])
    yield "Text", words, NaiveBayes(), make_pipeline(OrdinalEncoder(), CategoricalNB())
    yield "Integer codes", codes, NaiveBayes(categorical="all"), CategoricalNB()
    yield "Integer codes", chance.integers(3, size=(2000, 2000)), NaiveBayes(categorical="all"), CategoricalNB()
    floats = chance.normal(size=codes.shape)
    yield "Floats, in bins", floats, NaiveBayes(), GaussianNB()
    yield "Floats, Gaussian", floats, NaiveBayes(numeric_model="gaussian"), GaussianNB()
    yield "Floats, Gaussian", chance.normal(size=(20_000, 784)), NaiveBayes(numeric_model="gaussian"), GaussianNB()


def seconds(work: Callable[[], object]) -> float:
    return min(Timer(work, timer=time.process_time).repeat(3, 1))


def main() -> None:
    chance = np.random.default_rng(0)
    print("| Table | Rows x columns | Fit + predict | scikit-learn | Times as fast |\n| --- |" + " ---: |" * 4)
    for name, X, *models in contests(chance):
        y = chance.integers(CLASSES, size=len(X))
        ours, theirs = ([seconds(partial(model.fit, X, y)), seconds(partial(model.predict, X))] for model in models)
        times = (f"{fit:.2f} + {predict:.2f}" for fit, predict in (ours, theirs))
        print(f"| {name} | {X.shape[0]:,} x {X.shape[1]:,} | {' | '.join(times)} | {sum(theirs) / sum(ours):.1f} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
