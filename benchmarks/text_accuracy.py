"""Accuracy on four public corpora, beside scikit-learn and fastText. docs/accuracy.md lists the files."""

import re
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from csv import QUOTE_NONE
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.accuracy import print_table
from mrclassify.estimators import KNeighbors, NaiveBayes

Classify = Callable[[pd.DataFrame, pd.DataFrame], np.ndarray]  # training rows and rows to score in, labels out


def corpora(folder: Path) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Each corpus's name, training rows and test rows. Where none are set aside, a random quarter is."""
    parts = ("train", "test")
    banking = (pd.read_csv(folder / f"banking77.{part}.csv").rename(columns={"category": "label"}) for part in parts)
    clinc = (pd.read_json(folder / f"clinc150.{part}.jsonl", lines=True) for part in parts)
    news = pd.read_csv(folder / "ag_news.csv", names=["label", "title", "text"], dtype=str)
    sms = pd.read_csv(folder / "sms.tsv", sep="\t", names=["label", "text"], quoting=QUOTE_NONE)
    yield "Banking77", *banking
    yield "CLINC150", *(part.rename(columns={"intent": "label"}) for part in clinc)
    yield "AG News", *train_test_split(news, test_size=0.25, random_state=0)
    yield "SMS spam", *train_test_split(sms, test_size=0.25, random_state=0)


def ours(model: NaiveBayes | KNeighbors) -> Classify:
    return lambda train, test: model.fit(train.drop(columns="label"), train.label).predict(test.drop(columns="label"))


def scikit_learn(*steps: object) -> Classify:
    return lambda train, test: make_pipeline(*steps).fit(_joined(train), train.label).predict(_joined(test))


def fast_text(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    """Its default of 5 epochs is meant for far larger corpora than these."""
    import fasttext

    def lines(rows: pd.DataFrame) -> list[str]:
        return [" ".join(re.findall(r"\w+|[^\w\s]", text.lower())) for text in _joined(rows)]

    train = train.sample(frac=1, random_state=0)
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"__label__{label} {line}\n" for label, line in zip(train.label, lines(train), strict=True))
        file.flush()
        model = fasttext.train_supervised(
            file.name, lr=1.0, epoch=25, wordNgrams=2, bucket=200_000, thread=1, verbose=0
        )
    return np.array([best.removeprefix("__label__") for (best,) in model.predict(lines(test))[0]])


def _joined(rows: pd.DataFrame) -> pd.Series:
    return rows.drop(columns="label").agg(" ".join, axis=1)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    models = {
        "mrclassify": ours(NaiveBayes()),
        "with `--ngrams 2`": ours(NaiveBayes(ngrams=2)),
        "mrclassify k-NN": ours(KNeighbors()),
        "CountVectorizer + MultinomialNB": scikit_learn(CountVectorizer(), MultinomialNB()),
        "TF-IDF + LinearSVC": scikit_learn(TfidfVectorizer(sublinear_tf=True), LinearSVC()),
    } | ({"fastText": fast_text} if find_spec("fasttext") else {})
    scores, rows = {}, {}
    for name, train, test in corpora(parser.parse_args().folder):
        scores[name] = {who: np.mean(classify(train, test) == test.label) for who, classify in models.items()}
        rows[name] = len(train)
    print_table("Text", pd.DataFrame(scores).T, rows)


if __name__ == "__main__":
    main()
