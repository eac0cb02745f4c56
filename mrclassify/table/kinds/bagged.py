"""What text and sparse rows share: each cell is a bag of terms, in one of `Block.bags`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from mrclassify.bayes.stored import Packed, check, integers, pack, texts, unpack
from mrclassify.bayes.word_likelihood import check_counts
from mrclassify.bayes.words import Words
from mrclassify.block import Block, Text
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import narrow
from mrclassify.summaries.terms import TermCounts
from mrclassify.table.arrays import strings, uncut
from mrclassify.table.cells.words import hash_words
from mrclassify.table.kinds.attribute import Attribute


@frozen
class Bagged(Attribute):
    @staticmethod
    def summarise(block: Block, numeric_model: str, earlier: Sequence[Any]) -> list[TermCounts]:
        for bag in block.bags:
            check_counts(bag)
        return [TermCounts.of(block.known_labels, bag, block.weights) for bag in block.bags]

    def no_counts(self, numeric_model: str) -> TermCounts:
        return TermCounts.merge([])

    def dump_counts(self, summary: TermCounts, table: Words) -> dict[str, Any]:
        entry: dict[str, Any]
        if summary.extent:
            entry = {"extent": list(summary.extent), "positions": pack(summary.terms.view(np.int64))}
        elif len(summary):
            spaced = pc.binary_join_element_wise(summary.words, *strings(["", " "]))
            entry = {"words": Packed(uncut(spaced)[0][:-1].decode())}
        else:
            entry = {"words": ""}
        labels = summary.labels.sorted()
        arrays = {"sizes": summary.sizes, "owners": labels.codes, "counts": summary.counts}
        arrays |= {} if summary.fractions is None else {"fractions": summary.fractions}
        return entry | {"labels": labels.values} | {key: pack(narrow(array)) for key, array in arrays.items()}

    def load_counts(self, entry: dict[str, Any], numeric_model: str) -> tuple[TermCounts, Words]:
        sizes, owners, counts = (integers(unpack(entry[key])) for key in ("sizes", "owners", "counts"))
        fractions = integers(unpack(entry["fractions"])) if "fractions" in entry else None
        if "words" in entry:
            words = pc.split_pattern(strings([entry["words"]]), " ").values[: len(sizes)]
            terms, extent = hash_words(words), None
        else:
            first, last = map(int, entry["extent"])
            words, terms, extent = None, unpack(entry["positions"]).view(np.uint64), (first, last)
        labels = texts(entry["labels"])
        fitting = len(terms) == len(sizes) and sizes.sum(dtype=np.int64) == len(owners) == len(counts)
        check(fitting and sizes.all() and owners.max(initial=-1) < len(labels), f'the counts of "{self.name}"')
        summary = TermCounts(terms, words, extent, sizes, Text(labels, owners), counts, fractions)
        if (terms[1:] < terms[:-1]).any():  # the hash is no part of the format
            summary = summary.take(np.argsort(terms))
        return summary, Words.of(summary)
