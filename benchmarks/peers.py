"""The other ways to do our commands' work, each as a whole process: `python -m benchmarks.peers NAME ARGUMENTS`.

Each imports only what it needs, and may use every core.
"""

import json
import pickle
import sys
from pathlib import Path
from typing import Any

TARGET = "label"


def imports() -> None:
    import pandas
    import sklearn.naive_bayes
    import sklearn.neighbors

    assert pandas and sklearn


def arrow_parse(path: str) -> None:
    """No rival, but the floor: Arrow parses the file on every core, and nothing is done with it."""
    import pyarrow.csv

    pyarrow.csv.read_csv(path, convert_options=pyarrow.csv.ConvertOptions(auto_dict_encode=True))


def duckdb_counts(path: str, out: str, how: str) -> None:
    import duckdb

    duckdb.execute("set preserve_insertion_order = false")
    table = duckdb.read_csv(path, all_varchar=True)
    columns = [name for name in table.columns if name != TARGET]
    if how == "sets":
        sets = ", ".join(f"({TARGET}, {name})" for name in columns)
        query = f"select {TARGET}, coalesce({', '.join(columns)}), count(*) from rows group by grouping sets ({sets})"
    else:
        query = f"select {TARGET}, value, count(*) from (unpivot rows on {', '.join(columns)}) group by all"
    Path(out).write_text(json.dumps(table.query("rows", query).fetchall()))


def _frame(path: str, engine: str = "pyarrow") -> Any:
    import pandas as pd

    if path.endswith(".parquet"):
        frame = pd.read_parquet(path)
        return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    paths = sorted(Path(path).iterdir()) if Path(path).is_dir() else [path]
    top = pd.read_csv(paths[0], nrows=100)
    words = dict.fromkeys(top.select_dtypes(exclude="number"), "category")
    if top.shape[1] - len(words) > 1000:
        engine = "c"  # about three times as fast on so many columns of numbers
    if len(paths) > 1:
        return pd.concat([pd.read_csv(part, engine=engine) for part in paths]).astype(words)
    return pd.read_csv(path, engine=engine, dtype=words or None)


def _split(frame: Any, known: dict[str, Any]) -> tuple[Any, Any]:
    """The category codes and the numbers. An unseen category gets the code after the known ones."""
    import numpy as np

    codes = [frame[name].cat.set_categories(values).cat.codes.to_numpy() for name, values in known.items()]
    codes = [np.where(column < 0, len(values), column) for column, values in zip(codes, known.values(), strict=True)]
    numbers = frame.drop(columns=[*known, TARGET], errors="ignore")
    return np.array(codes).T if codes else None, numbers.to_numpy() if numbers.shape[1] else None


def _known(frame: Any) -> dict[str, Any]:
    return {name: frame[name].cat.categories for name in frame.select_dtypes("category") if name != TARGET}


def _nb_fit(frame: Any, alpha: float = 1) -> tuple[Any, ...]:
    from sklearn.naive_bayes import CategoricalNB, GaussianNB

    labels, known = frame[TARGET].astype("category").cat, _known(frame)
    categorical = CategoricalNB(alpha=alpha, min_categories=[len(values) + 1 for values in known.values()])
    models = categorical, GaussianNB(var_smoothing=1e-15)  # the default swamps columns of small numbers beside large
    parts = zip(models, _split(frame, known), strict=True)
    return labels.categories, known, [None if part is None else model.fit(part, labels.codes) for model, part in parts]


def _nb_shares(fitted: tuple[Any, ...], frame: Any) -> Any:
    import numpy as np
    from scipy.special import softmax

    _, known, models = fitted
    parts = zip(models, _split(frame, known), strict=True)
    scores = sum(model.predict_joint_log_proba(part) for model, part in parts if model)
    return softmax(scores - np.log(models[1].class_prior_) if all(models) else scores, axis=1)


def _write(out: str, classes: Any, shares: Any, proba: bool) -> None:
    import pandas as pd

    columns = {"prediction": pd.Categorical.from_codes(shares.argmax(axis=1), classes), "probability": shares.max(1)}
    pd.DataFrame(columns | (dict(zip(classes, shares.T, strict=True)) if proba else {})).round(6).to_csv(
        out, index=False
    )


def nb_train(path: str, out: str, engine: str = "pyarrow") -> None:
    Path(out).write_bytes(pickle.dumps(_nb_fit(_frame(path, engine))))


def nb_predict(path: str, model: str, out: str, engine: str = "pyarrow", proba: str = "") -> None:
    fitted = pickle.loads(Path(model).read_bytes())
    _write(out, fitted[0], _nb_shares(fitted, _frame(path, engine)), bool(proba))


def nb_evaluate(path: str, test: str = "") -> None:
    from sklearn.model_selection import KFold

    frame = _frame(path)
    folds = ((frame.iloc[train], frame.iloc[rest]) for train, rest in KFold(10, shuffle=True).split(frame))
    for training, testing in [(frame, _frame(test))] if test else folds:
        fitted = _nb_fit(training)
        print((fitted[0][_nb_shares(fitted, testing).argmax(axis=1)] == testing[TARGET].to_numpy()).mean())


def _points(frame: Any, known: dict[str, Any]) -> Any:
    """Numbers, beside one-hot columns in which two different categories add 1."""
    import numpy as np

    codes, numbers = _split(frame, known)
    parts = [] if numbers is None else [numbers.astype(np.float32 if numbers.dtype.kind == "i" else np.float64)]
    for place, values in enumerate(known.values()):
        parts.append((np.eye(len(values) + 1, dtype=np.float32) * np.float32(0.5**0.5))[codes[:, place]])
    return parts[0] if len(parts) == 1 else np.hstack(parts)


def knn_predict(rows: str, queries: str, out: str, k: str, metric: str, scale: str, algorithm: str = "auto") -> None:
    from sklearn.neighbors import KNeighborsClassifier

    training, asked = _frame(rows), _frame(queries)
    known, labels = _known(training), training.pop(TARGET).astype("category").cat
    if scale == "zscore":
        numbers = training.select_dtypes("number")
        mean, deviation = numbers.mean(), numbers.std(ddof=0).replace(0, 1)
        training, asked = (
            frame[list(known)].join((frame[numbers.columns] - mean) / deviation) for frame in (training, asked)
        )
    model = KNeighborsClassifier(int(k), metric=metric, algorithm=algorithm, n_jobs=-1)
    model.fit(_points(training, known), labels.codes)
    _write(out, labels.categories, model.predict_proba(_points(asked, known)), proba=False)


def polars_faiss(rows: str, queries: str, out: str) -> None:
    import faiss
    import numpy as np
    import polars as pl

    def read(path: str) -> Any:
        with open(path) as file:
            return pl.read_csv(path, schema=dict.fromkeys(file.readline().strip().split(","), pl.UInt8))

    training = read(rows)
    labels = training.drop_in_place(TARGET).to_numpy()
    _, nearest = faiss.knn(*(frame.to_numpy(order="c").astype(np.float32) for frame in (read(queries), training)), 5)
    _write_votes(labels, nearest, out)


def polars_faiss_vectors(rows: str, queries: str, out: str) -> None:
    import faiss
    import polars as pl

    training = pl.read_parquet(rows)
    _, nearest = faiss.knn(pl.read_parquet(queries)["vector"].to_numpy(), training["vector"].to_numpy(), 5)
    _write_votes(training[TARGET].to_numpy(), nearest, out)


def _write_votes(labels: Any, nearest: Any, out: str) -> None:
    import numpy as np
    import polars as pl

    votes = (labels[nearest][:, :, None] == np.arange(labels.max() + 1)).sum(axis=1)
    pl.DataFrame({"prediction": votes.argmax(axis=1), "probability": votes.max(axis=1) / 5}).write_csv(out)


def knn_grid(path: str, target: str, most: str, algorithm: str = "auto") -> None:
    import pandas as pd
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    frame = pd.read_csv(path)
    labels = pd.factorize(frame.pop(target))[0]
    steps = Pipeline([("scale", StandardScaler()), ("knn", KNeighborsClassifier(algorithm=algorithm))])
    grid, folds = {"knn__n_neighbors": range(1, int(most) + 1)}, KFold(10, shuffle=True, random_state=0)
    print(GridSearchCV(steps, grid, cv=folds, n_jobs=-1, refit=False).fit(frame.to_numpy(float), labels).best_score_)


def knn_leave_one_out(path: str) -> None:
    from scipy.stats import mode
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import scale

    frame = _frame(path)
    labels = frame.pop(TARGET).cat.codes.to_numpy()
    nearest = NearestNeighbors(n_neighbors=5, n_jobs=-1).fit(scale(frame)).kneighbors(return_distance=False)
    print((mode(labels[nearest], axis=1).mode == labels).mean())


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
