"""What a judge keeps of its predictions, under each of the settings tried. Every figure is derived from this."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, zip_longest
from typing import Self

from mrclassify.block import RECORD_BYTES
from mrclassify.decision import Decision
from mrclassify.evaluation.chances import Chances
from mrclassify.evaluation.copies import Copies, Fingerprints
from mrclassify.evaluation.ranking import Ranking
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.magnitudes import FINEST_BITS

JUDGED = "confusions"  # its key in the shuffle
RECORD_CELLS = RECORD_BYTES // 16

# Losses are summed as whole numbers, so that their order cannot matter.
LOSS_BITS = 30  # kept after the point, for each row
LOSS_UNIT = 1 << (LOSS_BITS + FINEST_BITS)  # what stands for a loss of 1, once rows are weighted


@frozen
class Outcome:
    """Some rows' predictions under one setting."""

    confusion: Counts  # labels are actual and categories predicted
    loss: int  # the sum of -ln(the probability of the actual label)
    ranking: Ranking  # for the positive class alone, or else for every class
    chances: Chances | None = None  # if there is a positive class

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        chances = [part.chances for part in parts if part.chances]
        return cls(
            Counts.merge([part.confusion for part in parts]),
            sum(part.loss for part in parts),
            Ranking.merge([part.ranking for part in parts]),
            Chances.merge(chances) if chances else None,
        )

    def __len__(self) -> int:
        return len(self.confusion) + len(self.ranking)


@frozen
class Judged:
    labels: list[str]  # training's, sorted
    decision: Decision
    outcomes: tuple[Outcome, ...]  # one for each setting
    copies: Copies | Fingerprints | None = None  # k-NN sees which rows have copies; Naive Bayes must look them up

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        parts = [part for part in parts if part.outcomes]
        if not parts:
            return cls([], Decision(), ())
        outcomes = map(Outcome.merge, zip(*(part.outcomes for part in parts), strict=True))
        copies: list = [part.copies for part in parts if part.copies is not None]
        return cls(parts[0].labels, parts[0].decision, tuple(outcomes), copies[0].merge(copies) if copies else None)

    def records(self) -> Iterator[Self]:
        """Cut into pieces that are small enough to shuffle, and merge back into this."""
        pieces = [cells // RECORD_CELLS for cells in accumulate(map(len, self.outcomes[:-1]), initial=0)]
        nothing = Outcome.merge([])
        of_copies: list = [] if self.copies is None else list(self.copies.records())
        for piece, copies in zip_longest(sorted(set(pieces)), of_copies):
            outcomes = tuple(each if at == piece else nothing for at, each in zip(pieces, self.outcomes, strict=True))
            yield replace(self, outcomes=outcomes, copies=copies)

    @property
    def ranked(self) -> list[str]:
        """The classes in each outcome's ranking."""
        return self.labels if self.decision.positive is None else [self.labels[self.decision.positive]]

    def __len__(self) -> int:
        return sum(map(len, self.outcomes)) + len(self.copies or ())
