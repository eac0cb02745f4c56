"""What --tune gains on public tables, beside the plain methods and gradient boosting.

python -m benchmarks.tuning [tables] [shuffled] [bank] [letter]

MRCLASSIFY_TABLES names the folder of large tables, and `small` lies beside it. docs/tuning.md lists their files.
"""

import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import KFold

from benchmarks import datasets
from benchmarks.accuracy import TABLES
from benchmarks.stopwatch import print_row
from mrclassify.estimators import KNeighbors, NaiveBayes

MOST_ROWS = 35_000
JUDGED_ROWS = 3000  # folds of ten are judged until they hold so many
SHUFFLED_ROWS = 1000
# Without the penalty, boosting diverges on the tiny classes of nursery and KDD 99, and is too easy to beat.
BOOSTING = HistGradientBoostingClassifier(l2_regularization=1, early_stopping=False, random_state=0)
METHODS = {"Naive Bayes": NaiveBayes, "k-NN": KNeighbors}


def all_tables() -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    small = Path(os.environ[datasets.TABLES_VARIABLE]).resolve().with_name("small")
    yield from ((name, *source.read(small)) for name, source in TABLES.items() if (small / source.file).exists())
    for path in datasets.table_paths():
        table = pd.read_csv(path)
        table = table.sample(min(len(table), MOST_ROWS), random_state=0, ignore_index=True)
        labels = table.pop(datasets.target_of(table))
        yield path.name.partition(".")[0], table, labels


def judged(model: BaseEstimator, table: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """Cross-validate. Each row judged gets whether it was `right`, its `loss`, and a column for each class."""
    if model is BOOSTING:
        table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    parts: list[pd.DataFrame] = []
    for train, test in KFold(10, shuffle=True, random_state=0).split(table):
        fitted, actual = clone(model).fit(table.iloc[train], labels.iloc[train]), labels.iloc[test].to_numpy()
        shares = fitted.predict_proba(table.iloc[test])
        own = (shares * (fitted.classes_ == actual[:, None])).sum(axis=1)
        right = fitted.classes_[shares.argmax(axis=1)] == actual
        parts.append(pd.DataFrame(shares, test, fitted.classes_).assign(right=right, loss=-np.log(own.clip(1e-15))))
        if sum(map(len, parts)) >= JUDGED_ROWS:
            break
    return pd.concat(parts)


def tables() -> None:
    models = {"Boosting": BOOSTING}
    models |= {f"{name}{', tuned' * tune}": make(tune=tune) for name, make in METHODS.items() for tune in (False, True)}
    headings = [*models, "Log loss", "Log loss, tuned"]
    print_row("Table", "Rows", *headings)
    print_row("---", *["---:"] * (1 + len(headings)))

    def show(name: str, rows: str, figures: list[float]) -> None:
        print_row(name, rows, *(f"{each:.1f}" for each in figures[:-2]), *(f"{each:.2f}" for each in figures[-2:]))

    lines = {}
    for name, table, labels in all_tables():
        results = {who: judged(model, table, labels) for who, model in models.items()}
        lines[name] = [100 * result.right.mean() for result in results.values()]
        lines[name] += [results[who].loss.mean() for who in ("Naive Bayes", "Naive Bayes, tuned")]
        show(name, f"{len(table):,}", lines[name])
    scores = pd.DataFrame(lines, headings).T
    show("Mean", "", scores.mean().tolist())
    print()
    for method in METHODS:
        gains, gaps = scores[f"{method}, tuned"] - scores[method], scores["Boosting"] - scores[method]
        print(
            f"- {method} closes {gains.mean() / gaps.mean():.0%} of its gap to boosting (target: 60%), or "
            f"{np.minimum(gains, gaps.clip(0)).mean() / gaps.clip(0).mean():.0%} if no lead over boosting counts. "
            f"Its worst change is {gains.min():+.1f} points, on {gains.idxmin()} (target: -1)."
        )
    print(f"- Log loss falls to {scores.iloc[:, -1].mean() / scores.iloc[:, -2].mean():.0%} of plain (target: 60%).")


def shuffled() -> None:
    leads: dict[str, dict[str, float]] = {method: {} for method in METHODS}
    for name, table, labels in all_tables():
        table, labels = table[:SHUFFLED_ROWS], labels.sample(frac=1, random_state=0, ignore_index=True)[:SHUFFLED_ROWS]
        for method, make in METHODS.items():
            baseline = labels.value_counts(normalize=True).max()
            leads[method][name] = 100 * (judged(make(tune=True), table, labels).right.mean() - baseline)
    for method, lead in pd.DataFrame(leads).items():
        print(f"- With shuffled labels, tuned {method} is {lead.median():+.1f} points from the baseline on the median")
        print(f"  table, {lead.max():+.1f} at most ({lead.idxmax()}) and {lead.min():+.1f} at least ({lead.idxmin()}).")


def bank() -> None:
    table, labels = next((table, labels) for name, table, labels in all_tables() if name == "bank")
    for tune in (False, True):
        result = judged(NaiveBayes(tune=tune), table, labels)
        top = result.nlargest(len(result) // 10, "yes")
        actual = (labels[top.index] == "yes").mean()
        print(
            f"- Bank's top tenth, tune={tune}: {top.yes.mean():.1%} predicted, {actual:.1%} actual (target: 5 points)."
        )


def letter() -> None:
    table, labels = next((table, labels) for name, table, labels in all_tables() if name == "letter")
    noisy = table.join(pd.DataFrame(np.random.default_rng(0).normal(size=table.shape)).add_prefix("noise"))
    wild = table.astype(float)
    wild.iloc[0, ::2] = 99_999
    for name, spoilt in {"beside 16 columns of noise": noisy, "with one wild row": wild}.items():
        plain, tuned = (judged(KNeighbors(tune=tune), spoilt, labels).right.mean() for tune in (False, True))
        print(f"- k-NN on letter {name}: {plain:.1%} plain, {tuned:.1%} tuned (target: 94%).")


if __name__ == "__main__":
    if not datasets.table_paths():
        sys.exit(f"set {datasets.TABLES_VARIABLE} to a folder with some of the large tables that docs/tuning.md lists")
    warnings.simplefilter("ignore")  # of how the tables were read
    for case in (tables, shuffled, bank, letter):
        if case.__name__ in sys.argv or len(sys.argv) == 1:
            case()
