"""How many training rows hold each word, and the weights that follow from that."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import field
from itertools import chain, groupby
from operator import itemgetter
from typing import Self

import numpy as np

from mrclassify.bag import Bag, Terms, find_terms
from mrclassify.block import Amounts, Floats, Text
from mrclassify.frozen import frozen
from mrclassify.summaries.merging import merge_all
from mrclassify.summaries.terms import TermCounts, check_words

WORDS = "words-"  # begins the key of each shard of a vocabulary

Piece = tuple[int, str, TermCounts]  # a column's place among the bags, its name, and some of its counts


def count_words(text: Bag, fold: int | None = None, weights: Amounts | None = None) -> TermCounts:
    """Count the rows that hold each word. Their fold stands in for their label."""
    return TermCounts.of(Text([str(fold)], np.zeros(len(text), np.int8)), text.unspelt(), weights)


def keyed_pieces(place: int, name: str, counts: TermCounts) -> Iterator[tuple[str, Piece]]:
    """Cut a column's counts into records. Their keys sort as the words do."""
    for shard, part in counts.shards():
        yield from ((f"{WORDS}{place:05d}-{shard:02d}", (place, name, piece)) for piece in part.records())


def merge_shard(pieces: Iterable[Piece], min_count: int) -> Piece:
    """Merge all the pieces under one key, and drop the rare words."""
    place, name, first = next(rest := iter(pieces))
    return place, name, merge_all(chain([first], map(itemgetter(2), rest))).common(min_count)


@frozen
class Idf:
    """The weight of each word that the training rows hold."""

    terms: Terms
    weights: Floats

    def weighed(self, text: Bag) -> Bag:
        """Give each known word its weight, and drop the rest."""
        places = find_terms(self.terms, text.terms)
        weights = np.zeros(len(places))
        weights[places >= 0] = self.weights[places[places >= 0]]
        values = weights.take(text.codes)
        if weights.all():
            return Bag(text.terms, text.starts, text.codes, values)
        kept = np.flatnonzero(values)
        return Bag(text.terms, np.searchsorted(kept, text.starts), text.codes.take(kept), values.take(kept))


@frozen
class Vocabulary:
    """The words of each column of text, counted by fold. Every fold's weights come from this one copy."""

    shards: dict[int, list[TermCounts]] = field(default_factory=dict)  # by place among the bags; in order of word
    min_count: int = 1

    @classmethod
    def gather(cls, records: Iterable[tuple[str, Piece]], min_count: int) -> Self:
        """Build from records in order of key. Refuse as soon as a column has too many words."""
        shards: dict[int, list[TermCounts]] = defaultdict(list)
        for key, own in groupby(records, itemgetter(0)):
            if key.startswith(WORDS):
                place, name, shard = merge_shard(map(itemgetter(1), own), min_count)
                shards[place].append(shard)
                check_words(name, sum(len(part.terms) for part in shards[place]))
        return cls(dict(shards), min_count)

    def idfs(self, rows: float, fold: int | None = None) -> dict[int, Idf]:
        """Weigh each column's words by the training rows, of which there are so many outside the fold."""
        idfs = {}
        for place, shards in self.shards.items():
            terms, holders = map(np.concatenate, zip(*(self._holders(shard, fold) for shard in shards), strict=True))
            extra = holders.min(initial=1)  # the imaginary row that holds every word must not outweigh real ones
            idfs[place] = Idf(terms, np.log((extra + rows) / (extra + holders)) + 1)
        return idfs

    def _holders(self, counts: TermCounts, fold: int | None) -> tuple[Terms, Amounts]:
        outside = np.array([fold is None or label != str(fold) for label in counts.labels.values], np.int64)
        holders = np.bincount(counts.places, counts.amounts * outside.take(counts.labels.codes), len(counts.terms))
        kept = np.flatnonzero(holders >= self.min_count if self.min_count > 1 else holders)
        return counts.terms[kept], holders[kept]
