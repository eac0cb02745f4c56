"""scikit-learn's ways with text, each as a whole process: `python -m benchmarks.text_peers NAME ARGUMENTS`."""

import pickle
import sys
from pathlib import Path
from typing import Any

import pandas as pd

WORD = r"\w+"  # by default a word needs two letters


def nb_train(path: str, out: str) -> None:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    frame = pd.read_csv(path, engine="pyarrow")
    Path(out).write_bytes(pickle.dumps(make_pipeline(CountVectorizer(), MultinomialNB()).fit(frame.text, frame.label)))


def nb_predict(path: str, model: str, out: str) -> None:
    _write(pickle.loads(Path(model).read_bytes()), pd.read_csv(path, engine="pyarrow").text, out)


def knn_predict(path: str, queries: str, out: str) -> None:
    """The same words, weights and distance as ours."""
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline

    frame = pd.read_csv(path, engine="pyarrow")
    words = TfidfVectorizer(binary=True, token_pattern=WORD, dtype=np.float32)
    model = make_pipeline(words, KNeighborsClassifier(metric="cosine", n_jobs=-1)).fit(frame.text, frame.label)
    _write(model, pd.read_csv(queries, engine="pyarrow").text, out)


def _write(model: Any, texts: pd.Series, out: str) -> None:
    import pyarrow as pa
    import pyarrow.csv

    shares = model.predict_proba(texts)
    columns = {"prediction": model.classes_[shares.argmax(axis=1)], "probability": shares.max(axis=1).round(6)}
    pyarrow.csv.write_csv(pa.table(columns), out)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
