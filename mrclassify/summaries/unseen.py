"""The cells, among rows to score, whose category training never saw."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from typing import Self

from mrclassify.frozen import frozen
from mrclassify.summaries.counts import Counts

UNSEEN = "unseen"  # their key in the shuffle
EXAMPLES = 20


@frozen
class Unseen:
    """Counts and examples of unseen categories, by place among the categorical attributes."""

    cells: dict[int, int]
    examples: dict[int, list[str]]  # the first few in sorted order

    @classmethod
    def of(cls, place: int, found: Counts, known: Container[str]) -> Self:
        """Pick out the categories that are not known. found: one column's `Counts.of_categories`."""
        pairs = zip(found.categories.codes.tolist(), found.counts.tolist(), strict=True)
        new = {name: count for code, count in pairs if (name := found.categories.values[code]) not in known}
        return cls({place: sum(new.values())}, {place: sorted(new)[:EXAMPLES]}) if new else cls({}, {})

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        cells: Counter[int] = Counter()
        examples = defaultdict(set)
        for part in parts:
            cells.update(part.cells)
            for place, names in part.examples.items():
                examples[place].update(names)
        return cls(dict(sorted(cells.items())), {place: sorted(examples[place])[:EXAMPLES] for place in sorted(cells)})

    def __len__(self) -> int:
        return len(self.cells)
