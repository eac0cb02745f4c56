"""How often each actual label got each prediction, under each of the settings tried."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from mrclassify.block import Ints, Text
from mrclassify.summaries.counts import Counts

CONFUSIONS = "confusions"  # their key in the shuffle


@dataclass(frozen=True)
class Confusions:
    settings: tuple[Counts, ...]  # in each, labels are actual and categories predicted

    @classmethod
    def of(cls, actual: Text, labels: list[str], winners: Iterable[Ints]) -> Self:
        """Count predictions. winners: for each setting, (rows,) places in `labels`."""
        return cls(tuple(Counts.of(actual, Text(labels, predicted)) for predicted in winners))

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        return cls(tuple(map(Counts.merge, zip(*(part.settings for part in parts if part.settings), strict=True))))

    def __len__(self) -> int:
        return sum(map(len, self.settings))
