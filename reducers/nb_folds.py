"""Make an attribute's table for each fold, from the counts of all the other folds.

in:   00000<TAB>a fold and its counts, packed
out:  00000<TAB>a fold and its table, packed
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mrclassify.bayes.tables import table_of
from mrclassify.bayes.tally import check_categories
from mrclassify.bayes.words import Words
from mrclassify.codec import Record
from mrclassify.mappers.nb_count import CLASSES, attribute_of
from mrclassify.summaries.merging import merge_by_fold
from mrclassify.summaries.terms import TermCounts


def tabulate_folds(
    key: str, parts: Iterable[tuple[int, Any]], names: Sequence[str] = (), min_count: int = 1, unit: float = 1
) -> Iterator[Record]:
    summaries = merge_by_fold(parts)
    if isinstance(next(iter(summaries.values())), TermCounts):
        for fold, table in zip(summaries, Words.of_folds([*summaries.values()], min_count), strict=True):
            yield from ((key, (fold, piece)) for piece in table.records())
        return
    for fold, own in summaries.items():
        others = type(own).merge([summary for other, summary in summaries.items() if other != fold])
        if names and key != CLASSES:
            check_categories(names[attribute_of(key)], others)
        yield key, (fold, table_of(others, unit))


if __name__ == "__main__":
    from mrclassify.filters import SCHEMA, filtering
    from mrclassify.options import MIN_COUNT

    with filtering(__doc__, MIN_COUNT, SCHEMA) as task:
        task.write(task.reduced(tabulate_folds, min_count=task.options.min_count or 1, unit=task.unit))
