"""Tuning k-NN: try a few spaces on the sample, each with many ks and both kinds of vote."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property

import numpy as np

from mrclassify.block import Block, Floats, Ints, numbered
from mrclassify.evaluation.row_sample import RowSample
from mrclassify.frozen import frozen
from mrclassify.knn.choices import WEIGHTS
from mrclassify.knn.quartiles import Quartiles
from mrclassify.knn.searcher import Searcher
from mrclassify.knn.space import Space, usual_scaling
from mrclassify.knn.vocabulary import Idf
from mrclassify.knn.vote import polls
from mrclassify.summaries.neighbours import Neighbours
from mrclassify.summaries.survey import Survey
from mrclassify.table.schema import Schema
from mrclassify.tuning.observations import as_observed
from mrclassify.tuning.weighing import MOST_REFINED, Attributes, Weigher, normalised

PLAIN_K = 5
KS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50)
QUERIES = 3000
SEARCHED_CELLS = 400_000  # in the rows that they are compared with, unless that leaves fewer rows than queries
MOST_COPIES = 50  # of one row: more would change no vote
FEWEST_ROWS = 20  # distinct ones, to learn weights from
FOLDS = 2
MARGIN = 2.0  # in standard errors, by which the plain settings must lose to the best of so many


@frozen
class Given:
    """What the user asked for. Tuning chooses only what is None, and one of the ks."""

    ks: Sequence[int] | None = None
    scale: str | None = None
    metric: str | None = None
    weights: str | None = None


@frozen
class Settings:
    """All that decides how a query is answered."""

    k: int
    scale: str
    weights: str
    space: Space
    attributes: dict[str, float] = field(default_factory=dict)  # their weights, if they have any
    rows: int = 0  # that tuning learnt from


class KnnTuner:
    def __init__(
        self, schema: Schema, survey: Survey, sample: RowSample | None, idfs: Mapping[int, Idf], given: Given
    ) -> None:
        """survey, sample: of the training rows. The plain settings need a sample only for the robust scale."""
        self._schema, self._survey, self._sample, self._idfs, self._given = schema, survey, sample, idfs, given

    def plain(self) -> Settings:
        metric = self._given.metric or "euclidean"
        return self._unweighted(self._given.scale or usual_scaling(metric), metric)

    def tuned(self) -> Settings:
        """Choose the settings of least loss on rows that had no part in their weights, if they beat the plain ones."""
        assert self._sample is not None
        plain = replace(self.plain(), rows=int(self._sample.copies.sum()))
        ks = sorted(k for k in set(self._given.ks or KS) if k < len(self._rows))
        plain = plain if self._given.ks else replace(plain, k=min(plain.k, self._survey.places))
        if plain.k not in ks or not self._attributes.names:
            return plain
        losses = [
            (loss, replace(settings, k=k, weights=weights, rows=plain.rows))
            for settings, neighbours in self._trials(ks[-1])
            for weights in ([self._given.weights] if self._given.weights else WEIGHTS)
            for k, loss in zip(ks, self._losses(neighbours, ks, weights, settings.space.metric), strict=True)
        ]
        usual, _ = losses[ks.index(plain.k)]
        as_right = [(loss, settings) for loss, settings in losses if loss[0].sum() <= usual[0].sum() + 1e-6]
        least, best = min(as_right, key=lambda pair: round(pair[0].sum(), 6))
        gains = (usual - least).sum(axis=0)
        return best if gains.sum() > MARGIN * np.sqrt(np.square(gains).sum()) + 1e-6 else plain

    def _trials(self, k: int) -> Iterator[tuple[Settings, Neighbours]]:
        """Yield each space to try, the plain one first, with the queries' neighbours in it."""
        schema, given, plain = self._schema, self._given, self.plain()
        metrics = [plain.space.metric]
        if not given.metric and (schema.numeric or schema.sparse) and len(schema.numeric) <= MOST_REFINED:
            metrics.append("manhattan")
        if not given.metric and not schema.categorical and (schema.bags or not all(schema.scaled)):
            metrics.append("cosine")
        scales = [plain.scale] if given.scale or not any(schema.scaled) else [plain.scale, "zscore", "none", "robust"]
        can_weigh = len(self._attributes.names) > 1 and self._origins[-1] + 1 >= FEWEST_ROWS
        weighed = [metric for metric in metrics if can_weigh and metric != "cosine"]
        unweighted = [(scale, metrics[0]) for scale in scales]
        unweighted += [(scales[-1], metric) for metric in metrics if metric not in weighed]
        for scale, metric in dict.fromkeys(unweighted):
            settings = self._unweighted(scale, metric)
            yield settings, self._neighbours(settings.space, np.concatenate(self._queries), k)
        yield from (self._weighted(self._unweighted(scales[-1], metric), k) for metric in weighed)

    def _unweighted(self, scale: str, metric: str) -> Settings:
        space = Space.of(self._survey, scale, metric, self._quartiles if scale == "robust" else None)
        return Settings(min(self._given.ks or [PLAIN_K]), scale, self._given.weights or WEIGHTS[0], space)

    def _weighted(self, base: Settings, k: int) -> tuple[Settings, Neighbours]:
        """Learn weights without each fold of the queries, and search for that fold. The result has their mean."""
        learnt, found, attributes = [], [], self._attributes
        for held in self._queries:
            shown = np.flatnonzero(~np.isin(self._origins, self._origins[held]))
            asked = np.flatnonzero(np.isin(shown, np.concatenate(self._queries)))
            weigher = Weigher(self._rows.take(shown), attributes, base.space, self._idfs, bool(self._given.scale))
            learnt.append(weigher.weights(asked))
            found.append(self._neighbours(base.space.weighted(normalised(learnt[-1])[attributes.owners]), held, k))
        weights = normalised(np.exp(np.log(learnt).mean(axis=0)))
        named = dict(zip(attributes.names, weights.tolist(), strict=True))
        return replace(base, space=base.space.weighted(weights[attributes.owners]), attributes=named), Neighbours.join(
            found
        )

    def _neighbours(self, space: Space, queries: Ints, k: int) -> Neighbours:
        """Find the nearest of the sample's other rows."""
        searcher, asked = Searcher(self._rows, self._labels, space, idfs=self._idfs), self._rows.take(queries)
        return searcher.nearest(asked, k + 1).without_own_row(
            self._codes[queries], searcher.blank(asked), asked.weights
        )

    def _losses(self, neighbours: Neighbours, ks: list[int], weights: str, metric: str) -> Floats:
        """(ks, 2, queries): 1 for a mistake; and the Brier score of the vote's shares, which is far less noisy."""
        losses, labels = np.empty((len(ks), 2, len(neighbours))), self._codes[np.concatenate(self._queries)]
        for queries, each_k in polls(neighbours, ks, weights, metric):
            actual = labels[queries]
            for loss, poll in zip(losses, each_k, strict=True):
                shares = poll.votes / np.bincount(poll.owners, poll.votes)[poll.owners]
                brier = 1 + np.bincount(poll.owners, shares * (shares - 2 * (poll.labels == actual[poll.owners])))
                loss[:, queries] = poll.winners != actual, brier
        amounts = self._rows.amounts[np.concatenate(self._queries)]
        return losses * (amounts / amounts.mean())

    @cached_property
    def _quartiles(self) -> Quartiles:
        assert self._sample is not None
        return Quartiles.of(self._sample.rows.numbers, self._sample.amounts, self._survey.scaled)

    @cached_property
    def _attributes(self) -> Attributes:
        return Attributes.of(self._schema)

    @cached_property
    def _observed(self) -> RowSample:
        assert self._sample is not None
        return as_observed(self._sample)

    @cached_property
    def _origins(self) -> Ints:
        """(rows,): the sample's row that each row to be searched is a copy of."""
        rows, copies = self._observed.rows, self._observed.copies
        most = max(SEARCHED_CELLS // max(rows.numbers.shape[1] + len(rows.categories), 1), QUERIES)
        return np.arange(len(rows)).repeat(np.minimum(copies, MOST_COPIES))[: min(most, self._observed.size)]

    @cached_property
    def _rows(self) -> Block:
        rows, copies = self._observed.rows, self._observed.copies
        return (rows if rows.weights is None else replace(rows, weights=rows.weights / copies)).take(self._origins)

    @cached_property
    def _queries(self) -> list[Ints]:
        """Some rows, in folds. Copies of a row share a fold."""
        some = np.arange(0, len(self._origins), -(-len(self._origins) // QUERIES))
        folds = np.unique(self._origins[some], return_inverse=True)[1] % FOLDS
        return [some[folds == fold] for fold in range(FOLDS)]

    @property
    def _labels(self) -> list[str]:
        return self._survey.classes.labels.values

    @cached_property
    def _codes(self) -> Ints:
        return self._rows.known_labels.recode(numbered(self._labels))
