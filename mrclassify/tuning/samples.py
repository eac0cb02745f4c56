"""The samples that tuning learns from: one of a whole table, or one of each fold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

from mrclassify.evaluation.row_sample import MOST_ROWS, RowSample
from mrclassify.frozen import frozen


@frozen
class Samples:
    folds: dict[int | None, RowSample]  # None stands for no folds

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        folds = dict.fromkeys(fold for part in parts for fold in part.folds)
        return cls({at: RowSample.merge([part.folds[at] for part in parts if at in part.folds]) for at in folds})

    def records(self) -> Iterator[Self]:
        """Cut into pieces that are small enough to shuffle."""
        return (type(self)({fold: piece}) for fold, sample in self.folds.items() for piece in sample.records())

    def training(self, fold: int | None) -> RowSample:
        """Sample the rows that a fold is trained on, which are those of the other folds."""
        others = [sample for other, sample in self.folds.items() if fold is None or other != fold]
        return RowSample.merge([replace(sample, size=MOST_ROWS) for sample in others])

    def __len__(self) -> int:
        return sum(map(len, self.folds.values()))


def rows_per_fold(folds: int) -> int:
    """Twice a fold's share, so that the other folds' samples hold the sample of all their rows."""
    return min(2 * MOST_ROWS // max(folds - 1, 1), MOST_ROWS)
