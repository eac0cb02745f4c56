"""Make an attribute's table for each fold, from the counts of all the other folds.

in:   00000<TAB>a fold and its counts, packed
out:  00000<TAB>a fold and its table, packed
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mrclassify.bayes.excerpts import Excerpt
from mrclassify.bayes.tables import Categories, table_of
from mrclassify.bayes.tally import check_categories
from mrclassify.bayes.words import Words
from mrclassify.codec import Record
from mrclassify.mappers.nb_count import CLASSES, attribute_of
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.merging import all_but_each, merge_by_fold
from mrclassify.summaries.terms import TermCounts


def tabulate_folds(
    key: str,
    parts: Iterable[tuple[int, Any]],
    names: Sequence[str] = (),
    min_count: int = 1,
    unit: float = 1,
    tuned: bool = False,
) -> Iterator[Record]:
    """Tuning scores other folds' rows too. For it, keep every word, and emit all categories under the fold None."""
    by_fold = merge_by_fold(parts)
    summaries = list(by_fold.values())
    if isinstance(summaries[0], TermCounts):
        for fold, table in zip(by_fold, Words.of_folds(summaries, min_count, tuned), strict=True):
            yield from ((key, (fold, piece)) for piece in table.records())
    elif isinstance(summaries[0], Counts) and key != CLASSES:
        whole = Categories(Counts.merge(summaries))
        if names:
            check_categories(names[attribute_of(key)], whole.counts)
        yield from ((key, pair) for pair in zip(by_fold, Excerpt.of_folds(whole, summaries), strict=True))
        if tuned:
            yield key, (None, whole)
    else:
        for fold, others in zip(by_fold, all_but_each(summaries), strict=True):
            yield key, (fold, table_of(others, unit))


if __name__ == "__main__":
    from mrclassify.filters import SCHEMA, filtering
    from mrclassify.options import MIN_COUNT

    with filtering(__doc__, MIN_COUNT, SCHEMA) as task:
        task.write(task.reduced(tabulate_folds, min_count=task.options.min_count or 1, unit=task.unit))
