"""All that Naive Bayes keeps of its training rows."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from mrclassify import limits
from mrclassify.bayes.crowding import crowded_cells
from mrclassify.bayes.tables import Summary
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.histogram import Histogram
from mrclassify.summaries.merging import merge_all
from mrclassify.summaries.runs import changes
from mrclassify.summaries.terms import TermCounts, check_words

NUMERIC_MODELS = ("bins", "gaussian")


@frozen
class Tally:
    classes: Counts  # the rows of each label
    attributes: tuple[Summary, ...]

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Merge into the canonical form that `Model.of` needs. A merge of nothing has no attributes."""
        attributes = zip(*(part.attributes for part in parts if part.attributes), strict=True)
        return cls(Counts.merge([part.classes for part in parts]), tuple(map(merge_all, attributes)))

    def relabelled(self, mapping: Mapping[str, str]) -> Self:
        """Rename labels, one to one. Those not in `mapping` stay. The result is in canonical form."""
        return type(self)(self.classes.relabelled(mapping), tuple(part.relabelled(mapping) for part in self.attributes))

    def __len__(self) -> int:
        """About how many cells it holds."""
        return sum(map(len, self.attributes), len(self.classes))


class CategoryWatch:
    """Refuses a column as soon as its rows pass the limit on categories, long before their counts are merged.

    It keeps hashes, which are far quicker to count than strings. Two that collide only leave the refusal to
    `check_categories`.
    """

    def __init__(self, name: str) -> None:
        self._name, self._hashes = name, [np.empty(0, np.int64)]
        self._waiting = 0

    def add(self, counts: Counts) -> None:
        names, used = counts.categories.values, np.flatnonzero(np.bincount(counts.categories.codes))
        self._hashes.append(np.fromiter(map(hash, names), np.int64, len(names))[used])
        self._waiting += len(used)
        known = len(self._hashes[0])
        if self._waiting > min(known, max(limits.CATEGORIES - known, known // 8)):
            every = np.sort(np.concatenate(self._hashes))
            self._hashes, self._waiting = [every[changes(every)]], 0
            _check_count(self._name, len(self._hashes[0]))


def check_categories(name: str, summary: Summary) -> None:
    if isinstance(summary, Counts):
        _check_count(name, len(summary.categories.values))
    elif isinstance(summary, TermCounts):
        check_words(name, len(summary.terms), bool(summary.extent))


def without_rare_words(summary: Summary, min_count: int) -> Summary:
    return summary.common(min_count) if isinstance(summary, TermCounts) else summary


def _check_count(name: str, categories: int) -> None:
    if categories > limits.CATEGORIES:
        raise UserError(
            f'"{name}" has more than {limits.CATEGORIES:,} categories, which is the limit; '
            f"if it only identifies rows, leave it out with --ignore {name}, and if it is text, give --text {name}"
        )


def check_resolution(name: str, summary: Summary) -> None:
    """Refuse an update of a format 1 model if retraining might cut elsewhere. Only crowded cells need a sample."""
    if isinstance(summary, Histogram) and summary.lacks_sample and len(crowded_cells(summary)):
        raise UserError(
            f'the model was first trained by mrclassify 0.1, which rounded "{name}" too coarsely for an update to '
            "give the same bins as retraining; train again on all the rows"
        )
