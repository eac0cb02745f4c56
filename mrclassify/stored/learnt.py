"""All that k-NN knows of its training rows, other than the rows themselves."""

from collections.abc import Mapping
from dataclasses import field

from mrclassify.frozen import frozen
from mrclassify.knn.plan import Plan
from mrclassify.knn.space import Space
from mrclassify.knn.vocabulary import Idf, Vocabulary
from mrclassify.summaries.counts import Counts
from mrclassify.table.schema import Schema


@frozen
class StoredSettings:
    """Named as the options are."""

    k: int
    scale: str
    metric: str
    weights: str
    class_weights: str | Mapping[str, float] | None
    tune: bool
    min_count: int
    shard_rows: int


@frozen
class StoredWords(Vocabulary):
    """A vocabulary whose weights have been worked out."""

    weights: dict[int, Idf] = field(default_factory=dict)

    def idfs(self, rows: float, fold: int | None = None) -> dict[int, Idf]:
        return self.weights


@frozen
class Learnt:
    schema: Schema  # with its evidence
    settings: StoredSettings
    classes: Counts
    largest_k: int
    categories: list[list[str] | None]  # each column's, or None where they are too many to report unseen ones
    space: Space
    words: StoredWords

    def plan(self, named: bool) -> Plan:
        labels, weight = self.classes.labels.values, self.classes.counts.sum().item()
        spaces: dict[int | None, Space] = {None: self.space}
        return Plan(self.settings.k, labels, spaces, self.settings.shard_rows, named, {None: weight}, self.words)
