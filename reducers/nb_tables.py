"""Turn an attribute's counts into its conditional probability table.

    in:   00000<TAB>["yes",0,"sunny"]<TAB>2
    out:  ["yes",0,"sunny"]<TAB>2<TAB>0.25

As a filter it also prints `["yes"]<TAB>rows<TAB>prior` for each class and, for a Gaussian attribute,
`["yes",3]<TAB>cells<TAB>mean<TAB>deviation`. A word gets only its count, as its probability depends on every shard.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from mrclassify.bayes.tables import Conditional, Gaussians, Summary, table_of
from mrclassify.bayes.tally import check_categories, without_rare_words
from mrclassify.bayes.words import Words
from mrclassify.codec import Record
from mrclassify.mappers.nb_count import CLASSES, attribute_of
from mrclassify.summaries.merging import merge_all


def tabulate(
    key: str, parts: Iterable[Summary], names: Sequence[str] = (), min_count: int = 1, unit: float = 1
) -> Iterator[Record]:
    """Merge an attribute's counts and build its table. The model keeps the merged counts for updates."""
    summary = without_rare_words(merge_all(parts), min_count)
    if names and key != CLASSES:
        check_categories(names[attribute_of(key)], summary)
    table = table_of(summary, unit)
    if isinstance(table, Words):  # which holds its own counts
        yield from ((key, (None, piece)) for piece in table.records())
    else:
        yield key, (summary, table)


def table_cells(key: str, table: Conditional, alpha: float) -> Iterator[tuple[tuple[Any, ...], tuple[Any, ...]]]:
    """List a table's cells as plain values: (label, attribute index, category) with (count, probability)."""
    if isinstance(table, Gaussians):
        labels, moments = table.moments.labels, table.moments.moments
        figures = np.array([moments.counts, moments.means, moments.deviations], object).T.tolist()
        yield from (((label, int(key)), tuple(own)) for label, own in zip(labels, figures, strict=True))
        return
    labels = table.counts.labels.values
    for few, counts, shares in table.rows(labels, alpha, np.arange(len(labels))):
        cells = product([labels[place] for place in few], table.names)
        for (label, name), count, share in zip(cells, counts.ravel().tolist(), shares.ravel().tolist(), strict=True):
            if key == CLASSES:
                yield (label,), (count, count / table.counts.counts.sum().item())
            else:
                yield (label, int(key), name), (count, share)


def _word_cells(key: str, table: Words) -> Iterator[tuple[tuple[Any, ...], tuple[Any, ...]]]:
    cells = table.counts
    amounts = cells.counts if cells.fractions is None else cells.amounts
    for label, place, count in zip(cells.labels.codes.tolist(), cells.places.tolist(), amounts.tolist(), strict=True):
        yield (cells.labels.values[label], attribute_of(key), table.name(place)), (count,)


def _readable(key: str, table: Conditional, alpha: float) -> Iterator[bytes]:
    for cell, numbers in _word_cells(key, table) if isinstance(table, Words) else table_cells(key, table, alpha):
        yield "\t".join([json.dumps(cell, separators=(",", ":")), *map(str, numbers)]).encode() + b"\n"


if __name__ == "__main__":
    from mrclassify.filters import SCHEMA, filtering
    from mrclassify.options import ALPHA, MIN_COUNT

    with filtering(__doc__, ALPHA, MIN_COUNT, SCHEMA) as task:
        for key, (_, table) in task.reduced(tabulate, min_count=task.options.min_count or 1, unit=task.unit):
            task.stdout.writelines(_readable(key, table, 1.0 if task.options.alpha is None else task.options.alpha))
