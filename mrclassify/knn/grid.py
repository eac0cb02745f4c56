"""How a join is divided into tasks: each shard of training rows meets each group of queries."""

from math import ceil
from typing import Self

from mrclassify.frozen import frozen

GROUP_BYTES = 128 << 20
LEAST_QUERIES = 250  # fewer are not worth a copy of the rows
PIECES_EACH = 16  # so many pieces to a shard or a group even out their sizes


@frozen
class JoinGrid:
    shards: int
    groups: int
    row_piece: int  # the most rows, and queries, that are sent to one task at a time
    query_piece: int
    folds: int = 1

    @classmethod
    def of(cls, rows: int, queries: int, query_bytes: int, workers: int, folds: int = 1) -> Self:
        """Divide a join of one shard. The commands cut a larger table into regions; only the filters use more here."""
        groups = max(ceil(queries * query_bytes / GROUP_BYTES), min(workers, queries // LEAST_QUERIES), 1)
        while workers < groups < 4 * workers and groups % workers:  # would leave workers idle
            groups += 1
        if groups > folds:
            groups = ceil(groups / folds) * folds
        query_piece = ceil(queries / groups / PIECES_EACH) if groups > folds else queries
        return cls(1, groups, rows, query_piece, folds)

    def groups_for(self, fold: int | None) -> range:
        """Choose a fold's groups: as few as possible, because each must index the other folds' rows again."""
        if fold is None:
            return range(self.groups)
        return range(fold % self.groups, self.groups, self.folds)
