"""The neighbours found for some queries, as a search sends them to the vote."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from mrclassify.block import Block, Ints
from mrclassify.frozen import frozen
from mrclassify.summaries.neighbours import Neighbours


@frozen
class Found:
    neighbours: Neighbours
    queries: Block | None = None  # their ids and labels, which only one shard sends
    blank: Ints | None = None  # (queries,), sent with them: how far each is from itself

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        neighbours = Neighbours.merge([part.neighbours for part in parts])
        return next(
            (replace(part, neighbours=neighbours) for part in parts if part.queries is not None), cls(neighbours)
        )

    def __len__(self) -> int:
        return len(self.neighbours.labels)

    def rows(self, key: str, shipped: Block | None) -> Block:
        """Get the queries. In a table sent to every task, the key is the number of their first row."""
        if shipped is None:
            assert self.queries is not None
            return self.queries
        return shipped.without_attributes().take(slice(int(key), int(key) + len(self.neighbours)))
