"""The commands as Python functions: paths and keywords in, values out.

Each runs its command's own parser and `launch`, so the two cannot disagree. A mistake raises UserError, and a warning
is a DataWarning. Nothing heavy is imported here.
"""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from numbers import Number
from typing import Any, Literal, Unpack

lazy import pyarrow as pa

from mrclassify import process
from mrclassify.errors import UserError
from mrclassify.keywords import Column, FilePath, Keywords, Paths, listing_keywords
from mrclassify.nb_model import NaiveBayesModel

type ArrowTable = pa.Table  # so that reading a signature does not import PyArrow
NumericModel = Literal["bins", "gaussian"]
Scale = Literal["zscore", "minmax", "robust", "none"]
Metric = Literal["euclidean", "manhattan", "cosine"]
Weights = Literal["uniform", "distance"]
Label = str | float | bool
ClassWeights = Literal["balanced"] | Mapping[Any, float] | str
Measure = Literal["accuracy", "balanced_accuracy", "macro_f1", "auc", "average_precision", "log_loss"]
Route = Literal["ship", "join"]


@listing_keywords
def nb_train(
    train: Paths,
    *,
    alpha: float | None = None,
    numeric_model: NumericModel | None = None,
    min_count: int | None = None,
    class_weights: ClassWeights | None = None,
    tune: bool = False,
    update: NaiveBayesModel | FilePath | None = None,
    output: FilePath | None = None,
    **keywords: Unpack[Keywords],
) -> NaiveBayesModel:
    """Train a Naive Bayes model on a labelled table, and save it too if `output` names a file.

    `alpha` is 1 and `numeric_model` is "bins", unless they are given or come from the model to `update`.
    """
    return NaiveBayesModel(**_run("nb_train", "NBTrain", "train", locals()))


@listing_keywords
def nb_predict(
    rows: Paths,
    *,
    model: NaiveBayesModel | FilePath,
    proba: bool = False,
    explain: bool = False,
    positive: Label | None = None,
    threshold: float | None = None,
    output: FilePath | None = None,
    output_format: str | None = None,
    **keywords: Unpack[Keywords],
) -> ArrowTable | None:
    """Score rows with a Naive Bayes model. Returns an Arrow table, or None if the predictions go to `output`."""
    return _run("nb_predict", "NBPredict", "rows", locals(), preload=["pyarrow"])


@listing_keywords
def nb_evaluate(
    train: Paths,
    *,
    alpha: float | Iterable[float] = 1.0,
    numeric_model: NumericModel | None = None,
    min_count: int | None = None,
    class_weights: ClassWeights | None = None,
    tune: bool = False,
    test: Paths | None = None,
    folds: int | None = None,
    group: Column | None = None,
    positive: Label | None = None,
    threshold: float | None = None,
    by: Measure = "accuracy",
    fail_under: float | None = None,
    plot: FilePath | None = None,
    output: FilePath | None = None,
    **keywords: Unpack[Keywords],
) -> dict[str, Any]:
    """Measure Naive Bayes under each alpha, on 10 folds or a `test` table. Returns the dict that --json prints."""
    return _run("nb_evaluate", "NBEvaluate", "train", locals())


@listing_keywords
def knn_train(
    train: Paths,
    *,
    output: FilePath,
    k: int | None = None,
    scale: Scale | None = None,
    metric: Metric | None = None,
    weights: Weights | None = None,
    tune: bool = False,
    min_count: int | None = None,
    class_weights: ClassWeights | None = None,
    shard_rows: int | None = None,
    **keywords: Unpack[Keywords],
) -> str:
    """Store a labelled table in the new folder `output`. Returns its name, for `knn_predict` to take as `model`."""
    if not (isinstance(output, str | os.PathLike) and os.fspath(output)):
        raise UserError(f"output cannot be {output!r}; name a new folder")
    output = os.fspath(output).removesuffix("/") + "/"  # a Path drops the slash
    _run("knn_train", "KNNTrain", "train", locals())
    return output


@listing_keywords
def knn_predict(
    train: Paths,
    *,
    queries: Paths | None = None,
    model: FilePath | None = None,
    k: int | None = None,
    scale: Scale | None = None,
    metric: Metric | None = None,
    weights: Weights | None = None,
    tune: bool = False,
    min_count: int | None = None,
    class_weights: ClassWeights | None = None,
    proba: bool = False,
    explain: bool = False,
    neighbours: FilePath | None = None,
    positive: Label | None = None,
    threshold: float | None = None,
    route: Route | None = None,
    shard_rows: int | None = None,
    output: FilePath | None = None,
    output_format: str | None = None,
    **keywords: Unpack[Keywords],
) -> ArrowTable | None:
    """Score `queries` by their k nearest training rows. Returns an Arrow table, or None if they go to `output`.

    With `model`, a folder from `knn_train`, the first argument is the rows to score.
    `neighbours` names a file for a table of each query's neighbours.
    """
    if not isinstance(model, str | os.PathLike | None):
        raise UserError(f"model takes the path of a folder from knn_train, not {type(model).__name__}")
    return _run("knn_predict", "KNNPredict", "train", locals(), preload=["pyarrow"])


@listing_keywords
def knn_evaluate(
    train: Paths,
    *,
    k: int | Iterable[int] | None = None,
    scale: Scale | None = None,
    metric: Metric | None = None,
    weights: Weights | None = None,
    tune: bool = False,
    min_count: int | None = None,
    class_weights: ClassWeights | None = None,
    test: Paths | None = None,
    folds: int | None = None,
    group: Column | None = None,
    leave_one_out: bool = False,
    positive: Label | None = None,
    threshold: float | None = None,
    by: Measure = "accuracy",
    fail_under: float | None = None,
    plot: FilePath | None = None,
    route: Route | None = None,
    shard_rows: int | None = None,
    output: FilePath | None = None,
    **keywords: Unpack[Keywords],
) -> dict[str, Any]:
    """Measure k-NN with each k (1 to 25), on 10 folds or as told. Returns the dict that --json prints."""
    return _run("knn_evaluate", "KNNEvaluate", "train", locals())


@listing_keywords
def inspect(train: Paths, *, output: FilePath | None = None, **keywords: Unpack[Keywords]) -> dict[str, Any]:
    """Show, from a sample, how a table will be read. Returns the dict that --json prints."""
    return _run("inspect_table", "Inspect", "train", locals())


def _run(module: str, command: str, table: str, arguments: dict[str, Any], preload: Sequence[str] = ()) -> Any:
    """Run a command with a function's arguments, of which `table` names the positional one."""
    keywords = {name: value for name, value in arguments.items() if name != "keywords"} | arguments["keywords"]
    if keywords.get("output_format") and not keywords.get("output"):
        raise UserError("output_format needs an output; without one, the function returns an Arrow table")
    if keywords.get("output") in ("", "-"):
        raise UserError(f"output cannot be {keywords['output']!r}; name a file, or leave it out to get the result")
    stdin = b""
    for name, value in keywords.items():
        if name in ("model", "update") and isinstance(value, NaiveBayesModel):
            keywords[name], stdin = "-", value.json
        elif name in ("model", "update") and not isinstance(value, str | os.PathLike | None):
            raise UserError(f"{name} takes a NaiveBayesModel or the path of one, not {type(value).__name__}")
        elif name == table or (name in ("queries", "test") and value is not None):
            keywords[name] = _paths(name, value)
        else:
            keywords[name] = _plain(name, value)
    request = [keywords.pop(table), keywords, stdin]
    return process.call(f"mrclassify.jobs.{module}", f"{command}.run_function", request, preload, depth=2)


def _paths(name: str, value: Any) -> list[str]:
    if isinstance(value, io.IOBase):  # which iterates, but over lines
        raise UserError(f"{name} takes paths, not an open file")
    paths = list(value) if isinstance(value, list | tuple | Set | Iterator) else [value]
    if not paths:
        raise UserError(f"{name} names no files")
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise UserError(
                f"{name} takes paths, not {type(path).__name__}; for a table in memory, use mrclassify.estimators"
            )
    # A name that starts with a dash would be taken for an option, or for standard input.
    return [f"./{path}" if path.startswith("-") else path for path in _plain(name, paths)]


def _plain(name: str, value: Any) -> Any:
    """Convert a keyword's value to built-in types, which need none of the caller's modules."""
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays, and pandas' column names
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str | bytes | os.PathLike):
        return str.__str__(os.fsdecode(value))
    if isinstance(value, Number):
        return value if type(value) in (int, float) else str(value)
    if isinstance(value, Mapping):
        return {_plain(name, key): _plain(name, item) for key, item in value.items()}
    if isinstance(value, Iterable):
        items = [_plain(name, item) for item in value]
        return sorted(items, key=str) if isinstance(value, Set) else items
    raise UserError(f"{name} cannot be a {type(value).__name__}")
