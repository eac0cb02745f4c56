"""Exact k-nearest neighbours as an estimator."""

from collections.abc import Iterator
from dataclasses import fields, replace
from functools import cached_property
from itertools import chain
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

from mrclassify import limits
from mrclassify.block import Block, Floats, Ints
from mrclassify.decision import LIKELIEST, Decision
from mrclassify.errors import UserError
from mrclassify.estimators.base import Classifier, check_choice, check_min_count, check_switch
from mrclassify.estimators.reading import Choice, Rows
from mrclassify.evaluation.row_sample import RowSample
from mrclassify.frozen import frozen
from mrclassify.knn.choices import METRICS, SCALES, WEIGHTS
from mrclassify.knn.distance import lengths
from mrclassify.knn.plan import unspelt
from mrclassify.knn.searcher import Searcher
from mrclassify.knn.space import Space, usual_scaling
from mrclassify.knn.vocabulary import Idf, Vocabulary, count_words, keyed_pieces
from mrclassify.knn.vote import polls, vote
from mrclassify.report.tuning import Chosen
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.neighbours import NamedRows, Neighbours, places_of
from mrclassify.summaries.survey import Survey
from mrclassify.table.arrays import from_numpy
from mrclassify.table.formats.frame import as_numbers
from mrclassify.table.schema import Schema
from mrclassify.tuning.knn import PLAIN_K, Given, KnnTuner, Settings

NEIGHBOURS_AT_ONCE = 1 << 22
ROWS_AT_ONCE = 1 << 18
FLOAT32_SAMPLE = 256
NARROW = 16  # NumPy is slow to run down columns, if rows are shorter than this and lie together


class KNeighbors(Classifier):
    """Exact k-nearest neighbours on numbers, categories, text and gaps, with the answers of `mrclassify knn-predict`.

    Parameters
    ----------
    n_neighbors : int or None
        k, which is 5 by default. Rows as far as the k-th nearest share the votes that are left.
    scale : {"auto", "zscore", "minmax", "robust", "none"}
        How numeric columns are put on one scale. "auto" is "zscore", except that it is "none" for cosine.
    weights : {"uniform", "distance"} or None
        Uniform by default.
    metric : {"euclidean", "manhattan", "cosine"} or None
        Euclidean by default. Two different categories add 1. Two texts add 1 - cos. Cosine takes no categories.
    tune : bool
        Learn a weight for each column, and choose those of the four above that were not given; `tuning_` says how.
    categorical, numeric, text : "all", a list of column names or positions from 0, or a boolean mask
        These overrule the guess at each column's kind.
    ngrams : {1, 2}
        2 counts pairs of words in text too.
    min_count : int
        Words that fewer training rows hold are dropped.
    class_weight : "balanced", a dict from label to weight, or None
        What the votes are multiplied by.
    pos_label, threshold : a label and a float, or None
        With a threshold, `predict` gives pos_label (by default the rarer of two) from that share of the vote up.
    n_jobs : int or None
        Threads for the search; -1 is one for each core.

    Examples
    --------
    >>> rows = [[1.0, "red"], [1.2, "red"], [None, "blue"], [8.0, "blue"]]
    >>> KNeighbors(1).fit(rows, ["cherry", "cherry", "plum", "whale"]).predict([[3.0, "blue"]]).tolist()
    ['plum']
    """

    _memory: _Memory

    def __init__(
        self,
        n_neighbors: int | None = None,
        scale: str = "auto",
        weights: str | None = None,
        metric: str | None = None,
        *,
        tune: bool = False,
        categorical: Choice = None,
        numeric: Choice = None,
        text: Choice = None,
        ngrams: int = 1,
        min_count: int = 1,
        class_weight: Any = None,
        pos_label: Any = None,
        threshold: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.scale = scale
        self.weights = weights
        self.metric = metric
        self.tune = tune
        self.categorical = categorical
        self.numeric = numeric
        self.text = text
        self.ngrams = ngrams
        self.min_count = min_count
        self.class_weight = class_weight
        self.pos_label = pos_label
        self.threshold = threshold
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep the rows. An array of numbers is not copied, so leave it unchanged afterwards.

        A row whose `sample_weight` is 3 counts as three rows, and so fills three of the k places.
        """
        check_choice("scale", self.scale, ("auto", *SCALES))
        check_choice("metric", metric := METRICS[0] if self.metric is None else self.metric, METRICS)
        check_switch("tune", self.tune)
        self._k_and_weights()
        check_min_count(self.min_count)
        given = self._labelled(X, y, sample_weight)
        schema, rows = self._training_rows(given)
        classes, rows = given.labels.classes(schema), replace(rows, block=unspelt(rows.block))
        if all(schema.scaled) and not _is_raw_float32(rows.block.numbers):
            rows = _widened(rows)
        if self.metric == "cosine" and rows.block.categories:
            name = schema.feature_names[schema.categorical[0]]
            raise UserError(f'cosine takes numeric columns only, and "{name}" is not; drop it, or name it in numeric=')
        self._decision(sizes := _classes(rows.block).by_label)
        self._sizes, self._weights_of_classes = sizes, self._class_weights(sizes)
        scaling = None if self.scale == "auto" else self.scale
        idfs = _idfs(rows.block, schema, int(self.min_count))
        threads = effective_n_jobs(self.n_jobs)
        chosen = self._choose(schema, rows.block, idfs, scaling) if self.tune or scaling == "robust" else None
        metric = chosen.space.metric if chosen else metric
        self._memory = _Memory(rows, sorted(classes.by_name), scaling, metric, threads, schema.scaled, idfs, chosen)
        self.n_samples_fit_ = len(rows.block)
        self._places = len(rows.block) if rows.block.weights is None else int(places_of(rows.block.weights).sum())
        self._positions = given.positions
        if len(rows.block) < given.frame.rows:
            self._positions = (
                given.rows_read(schema) if given.positions is None else given.positions[given.rows_read(schema)]
            )
        self._name_features(given.frame.names)
        return self._adopt(schema, classes)

    def _choose(self, schema: Schema, block: Block, idfs: dict[int, Idf], scaling: str | None) -> Settings:
        """Learn what needs a sample of the rows."""
        given = Given(None if self.n_neighbors is None else [int(self.n_neighbors)], scaling, self.metric, self.weights)
        survey = replace(_survey(block, True, schema.scaled), classes=_classes(block))
        tuner = KnnTuner(schema, survey, RowSample.of_pieces(block.pieces(ROWS_AT_ONCE)), idfs, given)
        return tuner.tuned() if self.tune else tuner.plain()

    @property
    def tuning_(self) -> dict[str, Any] | None:
        """What tuning chose: `k`, `scale`, `metric`, `weights` and the `attributes`' weights. None without it."""
        self._fitted_schema()
        chosen = self._memory.chosen
        return Chosen.of_settings(chosen).figures if chosen and chosen.rows else None

    def predict(self, X: Any) -> np.ndarray:
        k, weights = self._k_and_weights()
        found = self._neighbours(X, k)
        voting = [k], weights, self._memory.metric, self._weighing(self._decision(self._sizes))
        winners = [poll.winners for part in found for _, (poll,) in polls(part, *voting)]
        return self._classes.chosen(self._memory.labels, np.concatenate(winners))

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes): each class's share of the vote."""
        k, weights = self._k_and_weights()
        found = self._neighbours(X, k)
        labels, metric, decision = self._memory.labels, self._memory.metric, self._weighing(LIKELIEST)
        votes = (vote(part, k, len(labels), weights, metric, decision) for part in found)
        return np.concatenate([self._classes.arranged(labels, *each) for each in votes])

    def _weighing(self, decision: Decision) -> Decision:
        return decision.weighing(self._weights_of_classes, self._memory.labels, self._sizes)

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Ints | tuple[Floats, Ints]:
        """distances and positions in the training rows: (rows, k) each, in order of distance, label and position."""
        k, _ = self._k_and_weights(n_neighbors)
        found = NamedRows.join([part.named for part in self._neighbours(X, k, named=True) if part.named])
        positions = found.ids.codes.reshape(-1, k)
        positions = positions if self._positions is None else self._positions[positions]
        return (
            (lengths(found.distances, self._memory.metric).reshape(-1, k), positions) if return_distance else positions
        )

    def _neighbours(self, X: Any, k: int, named: bool = False) -> Iterator[Neighbours]:
        queries, memory = self._rows_to_score(X), self._memory
        if k > self._places:
            raise UserError(f"n_neighbors is {k}, but there are only {self._places} training rows")
        searcher = memory.naming_searcher if named else memory.searcher
        block = memory.placed(queries, [self._schema.feature_names[place] for place in self._schema.numeric])
        pieces = block.pieces(NEIGHBOURS_AT_ONCE // int(k))
        return chain.from_iterable(searcher.in_parts(piece, int(k)) for piece in pieces)

    def _k_and_weights(self, k: int | None = None) -> tuple[int, str]:
        """Settle k and the weights of the votes: as given, or else as tuned, or else the usual ones."""
        chosen = self._memory.chosen if self.tune and self.__sklearn_is_fitted__() else None
        k = next(each for each in (k, self.n_neighbors, chosen.k if chosen else PLAIN_K) if each is not None)
        weights = (chosen.weights if chosen else WEIGHTS[0]) if self.weights is None else self.weights
        check_choice("weights", weights, WEIGHTS)
        if not isinstance(k, Integral) or not 1 <= k <= limits.K:
            raise UserError(f"n_neighbors must be a whole number from 1 to {limits.K:,}, not {k!r}")
        return int(k), weights


@frozen
class _Memory:
    """The training rows. All else is derived when first needed, and is left out of a pickle."""

    rows: Rows
    labels: list[str]
    scaling: str | None
    metric: str
    threads: int
    scaled: list[bool]  # for each numeric column
    idfs: dict[int, Idf]
    chosen: Settings | None = None  # what was learnt from a sample, if anything

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def space(self) -> Space:
        if self.chosen:
            return self.chosen.space
        return Space.of(_survey(self.rows.block, True, self.scaled), self.scaling, self.metric)

    @property
    def _unscaled(self) -> bool:
        return not self.chosen and (not any(self.scaled) or (self.scaling or usual_scaling(self.metric)) == "none")

    def placed(self, queries: Rows, names: list[str]) -> Block:
        if self.rows.block.numbers.dtype != np.float32 and all(self.scaled):  # a vector's values are exact
            queries = _widened(queries)
        if not self._unscaled:
            survey = _survey(queries.block, moments=False)
            self.space.check_reach(names, survey.low, survey.high)
        return self._placed(queries)

    def _placed(self, rows: Rows) -> Block:
        if self._unscaled and rows.complete:  # so no means are needed, which can cost as much as the search
            return rows.block
        return replace(rows.block, numbers=self.space.placed(rows.block.numbers))

    @cached_property
    def searcher(self) -> Searcher:
        return self._searcher(self._placed(self.rows))

    @cached_property
    def naming_searcher(self) -> Searcher:
        ids = from_numpy(np.arange(len(self.rows.block)))
        return self._searcher(replace(self._placed(self.rows), ids=(ids,)))

    def _searcher(self, block: Block) -> Searcher:
        columns = block.numbers.shape[1]
        scale = np.ones(columns) if self._unscaled and self.rows.complete else self.space.scale
        space = _Placed(self.metric, np.zeros(columns), scale, None, self.chosen.space.weights if self.chosen else None)
        return Searcher(block, self.labels, space, self.threads, self.idfs)


def _classes(rows: Block) -> Counts:
    return Counts.merge([Counts.of_labels(rows.known_labels, rows.weights)])


def _idfs(rows: Block, schema: Schema, min_count: int) -> dict[int, Idf]:
    columns = (
        keyed_pieces(place, name, count_words(rows.bags[place], None, rows.weights)) for place, name in schema.texts
    )
    return Vocabulary.gather(chain.from_iterable(columns), min_count).idfs(rows.amounts.sum().item())


def _is_raw_float32(numbers: NDArray[np.number]) -> bool:
    """Whether these are float32 that nobody typed as short decimals, such as 0.1. Pixels and embeddings stay narrow."""
    if numbers.dtype != np.float32:
        return False
    sample = numbers.flat[np.linspace(0, numbers.size - 1, FLOAT32_SAMPLE).astype(np.intp)]
    fractions = sample[np.abs(sample - np.rint(sample)) > 0]
    return sum(np.float32(f"{value:.6g}") == value for value in fractions) <= len(fractions) / 2


def _widened(rows: Rows) -> Rows:
    return replace(rows, block=replace(rows.block, numbers=as_numbers(rows.block.numbers)))


def _survey(block: Block, moments: bool, scaled: list[bool] | None = None) -> Survey:
    numbers = block.numbers
    numbers = np.asfortranarray(numbers) if numbers.shape[1] < NARROW else numbers
    return Survey.of(Block(numbers, weights=block.weights), moments, scaled)


class _Placed(Space):
    """The space of rows that need no more placing, which saves looking through them for gaps."""

    def placed(self, numbers: NDArray[np.number]) -> NDArray[np.number]:
        return numbers
