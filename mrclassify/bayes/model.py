"""A Naive Bayes model, and scoring rows with it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from mrclassify.bayes.likelihood import Likelihood, likelihood_of
from mrclassify.bayes.pairs import Pair, Tuning, pair_cells
from mrclassify.bayes.tables import Bins, Categories, Conditional, Gaussians, table_of
from mrclassify.bayes.tally import Tally
from mrclassify.block import Block, Floats, Ints
from mrclassify.class_weights import ClassWeights
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.runs import CACHED_CELLS, chunks, columns_of
from mrclassify.summaries.unseen import Unseen

DENSE_CELLS = 1 << 24  # in all the tables of logarithms; beyond their share of it, tables stay sparse
FEW_CLASSES = 24
TIED = 1e-13  # scores this close, for their size, differ by rounding alone


@frozen
class Model:
    names: tuple[str, ...]  # of the attributes
    classes: Counts  # in canonical form
    tables: tuple[Conditional, ...]
    alpha: float
    tuning: Tuning | None = None
    class_weights: ClassWeights | None = None

    @classmethod
    def of(cls, names: Sequence[str], tally: Tally, alpha: float, unit: float = 1) -> Self:
        return cls(tuple(names), tally.classes, tuple(table_of(each, unit) for each in tally.attributes), alpha)

    @property
    def labels(self) -> list[str]:
        """The labels, sorted. Every axis of classes is in this order."""
        return self.classes.labels.values

    @cached_property
    def priors(self) -> Floats:
        """Each class's share of the training rows."""
        return self.classes.counts / self.classes.counts.sum()

    @cached_property
    def weighted_priors(self) -> Floats:
        """The priors that scores start from."""
        if self.class_weights is None:
            return self.priors
        sizes = self.classes.counts * self.class_weights.factors(self.labels, self.classes.by_label)
        return sizes / sizes.sum()

    @cached_property
    def blank_scores(self) -> Floats:
        """(classes,): the score of a row with no cells."""
        with np.errstate(divide="ignore"):
            return np.log(self.weighted_priors) + (self.tuning.biases if self.tuning else 0)

    @cached_property
    def likelihoods(self) -> list[Likelihood]:
        max_cells = DENSE_CELLS // max(len(self.tables), 1)
        pairs = zip(self.names, self.tables, strict=True)
        return [likelihood_of(name, table, self.labels, self.alpha, max_cells) for name, table in pairs]

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return self.tuning.pairs if self.tuning else ()

    @cached_property
    def terms(self) -> list[tuple[int, float, Likelihood | Pair]]:
        """The attributes and then the pairs that add to a score, each with its place among the cells and its weight."""
        weights = self.tuning.weights.tolist() if self.tuning else [1.0] * len(self.tables)
        sources: list[Likelihood | Pair] = [*self.likelihoods, *self.pairs]
        return [(place, weights[place], source) for place, source in enumerate(sources) if weights[place]]

    def columns(self, block: Block) -> list[Any]:
        """List a block's columns in the order of the attributes."""
        numbers = columns_of(block.numbers)
        columns: dict[str, Iterator[Any]] = {
            "categories": iter(block.categories),
            "numbers": iter(numbers),
            "bags": iter(block.bags),
        }
        return [next(columns[likelihood.source]) for likelihood in self.likelihoods]

    def read(self, block: Block) -> list[np.ndarray]:
        """Convert the cells (rows,) of each attribute, and then of each pair. They do not depend on alpha."""
        columns = self.columns(block)
        cells = [likelihood.read(column) for likelihood, column in zip(self.likelihoods, columns, strict=True)]
        return cells + pair_cells(self.pairs, columns)

    @cached_property
    def vocabularies(self) -> dict[int, dict[str, int]]:
        """The known categories of each categorical attribute, by its place among all."""
        tables = enumerate(self.tables)
        return {at: table.numbers for at, table in tables if isinstance(table, Categories) and type(table) is not Bins}

    def unseen(self, block: Block, cells: Sequence[np.ndarray]) -> Unseen:
        parts = []
        for place, (attribute, known) in enumerate(self.vocabularies.items()):
            if cells[attribute].max() == len(known):
                new = block.categories[place].take(np.flatnonzero(cells[attribute] == len(known)))
                parts.append(Unseen.of(place, Counts.of_categories(new), known))
        return Unseen.merge(parts)

    def scores(self, cells: Sequence[np.ndarray], rows: int) -> Floats:
        """Score rows, as (rows, classes): the logarithm of prior x likelihood, minus each row's greatest."""
        classes = len(self.labels)
        # Arithmetic across a few classes is far quicker when each class's scores lie together.
        scores = np.empty((rows, classes), order="F" if classes <= FEW_CLASSES else "C")
        priors = self.blank_scores
        # Words are quickest all at once, as each is then looked up only once.
        has_bags = any(likelihood.source == "bags" for likelihood in self.likelihoods)
        # Adding is quickest in the memory order of the terms.
        mostly_curves = 2 * sum(isinstance(table, Gaussians) for table in self.tables) > len(self.tables)
        for chunk in chunks(rows, 1, rows if has_bags else max(CACHED_CELLS // classes, 64)):
            total = np.full((chunk.stop - chunk.start, classes), priors, order="F" if mostly_curves else "C")
            for place, weight, source in self.terms:
                logs = source.logs(cells[place][chunk])
                total += logs if weight == 1 else weight * logs
            scores[chunk] = total
        best = scores.max(axis=1, keepdims=True)
        if (ruled_out := np.isneginf(best[:, 0])).any():
            scores[ruled_out], best[ruled_out] = priors, priors.max()
        scores -= best
        np.copyto(scores, 0, where=scores >= -TIED * (np.abs(best) + 10))
        return scores

    def winners(self, scores: Floats) -> Ints:
        """Choose each row's class. A tie goes to the larger class, then to the label that sorts first."""
        worst_first = np.argsort(-self.classes.counts, kind="stable")[::-1]
        ranks = np.argsort(worst_first).astype(np.int16)
        return worst_first.take(((scores == 0) * ranks).max(axis=1))

    def pieces(self, block: Block) -> Iterator[Block]:
        """Cut a block so that its scores stay small, however many classes there are."""
        return block.pieces(64 * CACHED_CELLS // len(self.labels))


def shares_of(scores: Floats) -> Floats:
    """Convert scores (rows, classes) to probabilities."""
    shares = np.exp(scores)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares
