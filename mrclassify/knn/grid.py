"""How a join is divided into tasks: each shard of training rows meets each group of queries."""

from dataclasses import dataclass
from math import ceil
from typing import Self

GROUP_BYTES = 128 << 20
LEAST_QUERIES = 250  # fewer are not worth a copy of the rows
PIECES_EACH = 16  # so many pieces to a shard or a group even out their sizes


@dataclass(frozen=True)
class JoinGrid:
    shards: int
    groups: int
    row_piece: int  # the most rows, and queries, that are sent to one task at a time
    query_piece: int
    folds: int = 1

    @classmethod
    def of(cls, rows: int, shard_rows: int, queries: int, query_bytes: int, workers: int, folds: int = 1) -> Self:
        """Choose the fewest shards that fit in memory: searching twice the rows takes far less than twice the time."""
        shards = ceil(rows / shard_rows)
        groups = max(
            ceil(queries * query_bytes / GROUP_BYTES), min(ceil(workers / shards), queries // LEAST_QUERIES), 1
        )
        while workers < shards * groups < 4 * workers and shards * groups % workers:  # would leave workers idle
            shards, groups = (shards + 1, groups) if shards > groups else (shards, groups + 1)
        if groups > folds:
            groups = ceil(groups / folds) * folds
        row_piece = ceil(rows / shards / PIECES_EACH) if shards > 1 else rows
        query_piece = ceil(queries / groups / PIECES_EACH) if groups > folds else queries
        return cls(shards, groups, row_piece, query_piece, folds)

    def groups_for(self, fold: int | None) -> range:
        """Choose a fold's groups: as few as possible, because each must index the other folds' rows again."""
        if fold is None:
            return range(self.groups)
        return range(fold % self.groups, self.groups, self.folds)
