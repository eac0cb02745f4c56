"""A Naive Bayes model, and scoring rows with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mrclassify.bayes.evidence import Evidence, evidence_of
from mrclassify.bayes.tables import Categories, Conditional, table_of
from mrclassify.bayes.tally import Tally
from mrclassify.block import Block, Floats, Ints
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.unseen import Unseen

CACHED_SCORES = 1 << 15  # two arrays of so many stay in the processor's cache
DENSE_CELLS = 1 << 24  # in all the tables of logarithms; beyond their share of it, tables stay sparse
FEW_CLASSES = 24
TIED = 1e-13  # scores this close, for their size, differ by rounding alone


@dataclass(frozen=True)
class Model:
    names: tuple[str, ...]  # of the attributes
    classes: Counts  # in canonical form
    tables: tuple[Conditional, ...]
    alpha: float

    @classmethod
    def of(cls, names: Sequence[str], tally: Tally, alpha: float) -> Self:
        return cls(tuple(names), tally.classes, tuple(map(table_of, tally.attributes)), alpha)

    @property
    def labels(self) -> list[str]:
        """Sorted. Every axis of classes is in this order."""
        return self.classes.labels.values

    @cached_property
    def priors(self) -> Floats:
        return self.classes.counts / self.classes.counts.sum()

    @cached_property
    def evidence(self) -> list[Evidence]:
        room = DENSE_CELLS // max(len(self.tables), 1)
        pairs = zip(self.names, self.tables, strict=True)
        return [evidence_of(name, table, self.labels, self.alpha, room) for name, table in pairs]

    def read(self, block: Block) -> list[np.ndarray]:
        """Each attribute's cells (rows,), as its evidence takes them. They do not depend on alpha."""
        kinds = iter(block.categories), iter(np.asfortranarray(block.numbers).T)
        return [evidence.read(next(kinds[evidence.numeric])) for evidence in self.evidence]

    @cached_property
    def vocabularies(self) -> dict[int, dict[str, int]]:
        """The known categories of each categorical attribute, by its place among all."""
        return {place: table.numbers for place, table in enumerate(self.tables) if type(table) is Categories}

    def unseen(self, block: Block, cells: Sequence[np.ndarray]) -> Unseen:
        parts = []
        for place, (attribute, known) in enumerate(self.vocabularies.items()):
            if cells[attribute].max() == len(known):
                new = block.categories[place].take(np.flatnonzero(cells[attribute] == len(known)))
                parts.append(Unseen.of(place, Counts.of_categories(new), known))
        return Unseen.merge(parts)

    def scores(self, cells: Sequence[np.ndarray], rows: int) -> Floats:
        """(rows, classes): the logarithm of prior x likelihood, less each row's greatest."""
        classes = len(self.labels)
        # Arithmetic across a few classes is far quicker when each class's scores lie together.
        scores = np.empty((rows, classes), order="F" if classes <= FEW_CLASSES else "C")
        priors = np.log(self.priors)
        for chunk in _chunks(rows, max(CACHED_SCORES // classes, 64)):
            total = np.tile(priors, (chunk.stop - chunk.start, 1))
            for evidence, column in zip(self.evidence, cells, strict=True):
                total += evidence.logs(column[chunk])
            scores[chunk] = total
        best = scores.max(axis=1, keepdims=True)
        if (ruled_out := np.isneginf(best[:, 0])).any():
            scores[ruled_out], best[ruled_out] = priors, priors.max()
        scores -= best
        np.copyto(scores, 0, where=scores >= -TIED * (np.abs(best) + 10))
        return scores

    def winners(self, scores: Floats) -> Ints:
        """(rows,). A tie goes to the larger class, then to the label that sorts first."""
        worst_first = np.argsort(-self.classes.counts, kind="stable")[::-1]
        ranks = np.argsort(worst_first).astype(np.int16)
        return worst_first.take(((scores == 0) * ranks).max(axis=1))

    def pieces(self, block: Block) -> Iterator[Block]:
        """Cut a block so that its scores stay small, however many classes there are."""
        return block.pieces(64 * CACHED_SCORES // len(self.labels))


def shares_of(scores: Floats) -> Floats:
    """(rows, classes): probabilities."""
    shares = np.exp(scores)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _chunks(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))
