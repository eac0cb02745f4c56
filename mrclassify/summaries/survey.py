"""What k-NN must know of a table before it searches: its size, its classes and how its numbers spread."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Block, Floats
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.moments import Moments
from mrclassify.summaries.neighbours import places_of
from mrclassify.summaries.unseen import Unseen

MOST_CATEGORIES = 10_000


@frozen
class Survey:
    """A summary of some rows. An empty column spans +inf to -inf."""

    rows: int
    row_bytes: int  # in the largest block; only ever used to size tasks
    classes: Counts  # the rows of each label; empty for rows to score
    categories: tuple[Counts | None, ...]  # each column's, or None where they are too many; none within folds
    low: Floats  # (columns,)
    high: Floats  # (columns,)
    moments: Moments | None  # (columns,); None where no mean or deviation is wanted
    scaled: NDArray[np.bool_]  # (columns,): false for a vector's positions
    entries: int  # of bags, in an average row of the fullest block; only ever used to size tasks
    places: int  # among the k nearest, that all the rows could fill
    gaps: bool  # whether any number is missing

    @classmethod
    def of(cls, block: Block, moments: bool = True, scaled: Sequence[bool] | None = None) -> Self:
        # fmin and fmax skip missing cells, where min and max would return NaN.
        low = np.fmin(np.fmin.reduce(block.numbers), np.inf, dtype=np.float64)
        high = np.fmax(np.fmax.reduce(block.numbers), -np.inf, dtype=np.float64)
        classes = Counts.of_labels(block.labels, block.weights) if block.labels else Counts.merge([])
        return cls(
            len(block),
            -(-block.nbytes // len(block)),
            classes,
            tuple(_merge_if_few([Counts.of_categories(column)]) for column in block.categories if block.fold is None),
            low,
            high,
            Moments.of(block.numbers, block.weights) if moments else None,
            np.ones(len(low), bool) if scaled is None else np.array(scaled, bool),
            -(-sum(len(bag.codes) for bag in block.bags) // len(block)),
            len(block) if block.weights is None else int(places_of(block.weights).sum()),
            bool(np.isnan(block.numbers.min(initial=0))),
        )

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Merge surveys. A merge of nothing has no rows and no columns."""
        parts = [part for part in parts if part.rows]
        if not parts:
            return cls(
                0, 0, Counts.merge([]), (), np.empty(0), np.empty(0), Moments.merge([]), np.empty(0, bool), 0, 0, False
            )
        return cls(
            sum(part.rows for part in parts),
            max(part.row_bytes for part in parts),
            Counts.merge([part.classes for part in parts]),
            tuple(map(_merge_if_few, zip(*(part.categories for part in parts), strict=True))),
            np.minimum.reduce([part.low for part in parts]),
            np.maximum.reduce([part.high for part in parts]),
            parts[0].moments and Moments.merge([part.moments for part in parts if part.moments]),
            parts[0].scaled,
            max(part.entries for part in parts),
            sum(part.places for part in parts),
            any(part.gaps for part in parts),
        )

    @property
    def weight(self) -> float:
        """Of all the labelled rows."""
        return self.classes.counts.sum().item()

    def __len__(self) -> int:
        return len(self.classes) + sum(map(len, filter(None, self.categories))) + len(self.low)

    @property
    def known_categories(self) -> list[list[str] | None]:
        return [counts.categories.values if counts else None for counts in self.categories]

    def unseen_in(self, categories: Sequence[list[str] | None]) -> Unseen:
        pairs = enumerate(zip(self.categories, categories, strict=True))
        return Unseen.merge([Unseen.of(place, own, set(known)) for place, (own, known) in pairs if own and known])


def _merge_if_few(parts: Sequence[Counts | None]) -> Counts | None:
    listed = [part for part in parts if part is not None and len(part) <= MOST_CATEGORIES]
    if len(listed) < len(parts):
        return None
    merged = Counts.merge(listed)
    return merged if len(merged) <= MOST_CATEGORIES else None
