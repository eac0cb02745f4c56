"""Accuracy with default options on small public tables, beside scikit-learn's defaults, on the same folds.

python -m benchmarks.accuracy [FOLDER]

The folder defaults to `small`, beside the one that MRCLASSIFY_TABLES names. docs/accuracy.md lists its files.
"""

import os
import warnings
from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, OrdinalEncoder, StandardScaler

from benchmarks.datasets import TABLES_VARIABLE
from mrclassify.estimators import KNeighbors, NaiveBayes

FOLDS = KFold(10, shuffle=True, random_state=0)
BINS = 5  # KBinsDiscretizer's default
SPACES = r"\s+"


@dataclass(frozen=True)
class Source:
    file: str
    target: int = -1
    separator: str = ","
    header: bool = False
    ids: tuple[int, ...] = ()

    def read(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        header = 0 if self.header else None
        table = pd.read_csv(folder / self.file, sep=self.separator, header=header, na_values="?", skipinitialspace=True)
        table.columns = range(table.shape[1])
        labels = table.pop(table.columns[self.target])
        return table.drop(columns=list(self.ids)).rename(columns=str), labels


TABLES = {
    "adult": Source("adult.data"),
    "bank": Source("bank.csv", separator=";", header=True),
    "breast cancer": Source("breast-cancer-wisconsin.data", ids=(0,)),
    "car": Source("car.data"),
    "ecoli": Source("ecoli.data", separator=SPACES, ids=(0,)),
    "fish market": Source("EspeciesPescado.csv", target=0, header=True),
    "house votes": Source("house-votes-84.data", target=0),
    "ionosphere": Source("ionosphere.data"),
    "iris": Source("iris.data"),
    "mushroom": Source("agaricus-lepiota.data", target=0),
    "nursery": Source("nursery.data"),
    "optdigits": Source("optdigits.tra"),
    "seeds": Source("seeds_dataset.txt", separator=SPACES),
    "wine": Source("wine.data", target=0),
    "wine quality": Source("winequality-red.csv", separator=";", header=True),
}


def contests(table: pd.DataFrame) -> dict[str, dict[str, BaseEstimator]]:
    """For each method, ours and then scikit-learn's, behind the encoders that they need for this table."""
    numeric = table.select_dtypes("number").columns.tolist()
    categorical = [name for name in table if name not in numeric]

    def one_hot(*scaling: BaseEstimator) -> BaseEstimator:
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        return make_column_transformer((make_pipeline(SimpleImputer(), *scaling), numeric), (encoder, categorical))

    # CategoricalNB fails on a category that its fold has not seen, so it is told of them all.
    categories = [sorted(table[name].fillna("?").unique()) for name in categorical]
    ordinal = make_column_transformer(
        (make_pipeline(SimpleImputer(), KBinsDiscretizer(BINS, encode="ordinal")), numeric),
        (
            make_pipeline(SimpleImputer(strategy="constant", fill_value="?"), OrdinalEncoder(categories=categories)),
            categorical,
        ),
    )
    widths = [*[BINS] * len(numeric), *map(len, categories)]
    return {
        "Naive Bayes": {
            "mrclassify": NaiveBayes(),
            "GaussianNB": make_pipeline(one_hot(), GaussianNB()),
            "CategoricalNB": make_pipeline(ordinal, CategoricalNB(min_categories=widths)),
        },
        "k-NN": {
            "mrclassify": KNeighbors(),
            "scikit-learn, raw": make_pipeline(one_hot(), KNeighborsClassifier()),
            "scikit-learn, standardised": make_pipeline(one_hot(StandardScaler()), KNeighborsClassifier()),
        },
    }


def accuracy(model: BaseEstimator, table: pd.DataFrame, labels: pd.Series) -> float:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")  # of constant columns and narrow bins
        return float(np.mean(cross_val_predict(model, table, labels, cv=FOLDS) == labels))


def print_table(method: str, scores: pd.DataFrame, rows: dict[str, int]) -> None:
    print(f"\n## {method}\n\n| Table | Rows | {' | '.join(scores)} |\n| --- |{' ---: |' * (1 + scores.shape[1])}")
    for name, row in [*scores.iterrows(), ("Mean", scores.mean())]:
        percents = (100 * row).round(1)
        cells = (f"**{value}**" if value == percents.max() else str(value) for value in percents)
        print(f"| {name} | {f'{rows[name]:,}' if name in rows else ''} | {' | '.join(cells)} |")
    print()
    for peer in scores.columns[1:]:
        lead = (100 * scores["mrclassify"]).round(1) - (100 * scores[peer]).round(1)
        print(f"- Against {peer}: {(lead > 0).sum()} won, {(lead == 0).sum()} drawn, {(lead < 0).sum()} lost.")


def main() -> None:
    large = os.environ.get(TABLES_VARIABLE)
    parser = ArgumentParser(description="Compare accuracy with scikit-learn's on small public tables.")
    parser.add_argument("folder", nargs="?", type=Path, default=large and Path(large).resolve().with_name("small"))
    folder = parser.parse_args().folder
    present = {name: source for name, source in TABLES.items() if folder and (folder / source.file).exists()}
    if not present:
        parser.error("give a folder with some of the files that docs/accuracy.md lists")

    scores: dict[str, dict[str, dict[str, float]]] = {}
    rows = {}
    for name, source in present.items():
        table, labels = source.read(folder)
        rows[name] = len(table)
        for method, models in contests(table).items():
            scores.setdefault(method, {})[name] = {who: accuracy(model, table, labels) for who, model in models.items()}
    for method, by_table in scores.items():
        print_table(method, pd.DataFrame(by_table).T, rows)


if __name__ == "__main__":
    main()
