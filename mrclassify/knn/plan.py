"""The settings that all tasks of one search share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

from mrclassify.block import Block
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.knn.searcher import Searcher
from mrclassify.knn.space import Space
from mrclassify.knn.vocabulary import Vocabulary
from mrclassify.summaries.survey import Survey

SHARD_BYTES = 500 << 20  # with its index and its working copies
ENTRY_BYTES = 40  # what an entry of a bag takes in the index
PIECE_NEIGHBOURS = 100_000
PIECE_SHARES = 1 << 21


@frozen
class Plan:
    k: int
    labels: list[str]  # sorted
    spaces: dict[int | None, Space]  # for each fold, from the others' rows; None stands for no folds
    shard_rows: int  # the most that one task indexes at once
    named: bool  # whether neighbours carry their ids
    rows: dict[int | None, float]  # for each fold, the weight of the others' rows
    vocabulary: Vocabulary

    @classmethod
    def of(
        cls,
        surveys: Mapping[int | None, Survey],
        k: int,
        spaces: dict[int | None, Space],
        named: bool = False,
        shard_rows: int | None = None,
        vocabulary: Vocabulary | None = None,
    ) -> Self:
        whole = Survey.merge(list(surveys.values()))
        shard_rows = shard_rows or rows_that_fit(whole, named)
        rows = {fold: whole.weight - (0 if fold is None else part.weight) for fold, part in surveys.items()}
        return cls(k, whole.classes.labels.values, spaces, shard_rows, named, rows, vocabulary or Vocabulary())

    @property
    def metric(self) -> str:
        return next(iter(self.spaces.values())).metric

    @property
    def piece_rows(self) -> int:
        """How many queries' neighbours are sent and voted on together."""
        return max(min(PIECE_NEIGHBOURS // self.k, PIECE_SHARES // len(self.labels)), 1)

    def as_rows(self, block: Block) -> Block:
        """Drop the parts of a training block that a search does not need."""
        return replace(unspelt(block), ids=block.ids if self.named else (), groups=None)

    def as_queries(self, block: Block) -> Block:
        """Mark a block as queries, and shrink it for the shuffle. Labelled queries are judged, and need no ids."""
        return replace(unspelt(block), is_query=True, ids=() if block.labels else block.ids).narrowed()

    def searcher(self, rows: Sequence[Block], fold: int | None = None) -> Searcher:
        idfs = self.vocabulary.idfs(self.rows[fold], fold)
        return Searcher(Block.join(rows), self.labels, self.spaces[fold], idfs=idfs)


def rows_that_fit(survey: Survey, named: bool) -> int:
    """How many of these rows one task can index."""
    row_cost = 3 * survey.row_bytes + 4 * len(survey.low) + ENTRY_BYTES * survey.entries + 100 + 150 * named
    return max(SHARD_BYTES // row_cost, 1)


def unspelt(block: Block) -> Block:
    """Drop the spellings of a block's words. The search knows them by their hashes."""
    return replace(block, bags=tuple(bag.unspelt() for bag in block.bags))


def check_k(k: int, rows: int, what: str = "training rows") -> None:
    if k > rows:
        raise UserError(f"k is {k}, but there are only {rows} {what}; try a smaller -k")


def training_part(surveys: Mapping[int | None, Survey], fold: int | None) -> Survey:
    """Merge the surveys of the rows from which one fold's neighbours come."""
    return Survey.merge([survey for other, survey in surveys.items() if fold is None or other != fold])
