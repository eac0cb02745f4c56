"""Make an attribute's table for each fold, from the counts of all the other folds.

in:   00000<TAB>a fold and its counts, packed
out:  00000<TAB>each fold's table, packed
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mrclassify.bayes.tables import table_of
from mrclassify.bayes.tally import check_categories
from mrclassify.codec import Record
from mrclassify.mappers.nb_count import CLASSES
from mrclassify.summaries.merging import merge_by_fold


def tabulate_folds(key: str, parts: Iterable[tuple[int, Any]], names: Sequence[str] = ()) -> Iterator[Record]:
    summaries, tables = merge_by_fold(parts), {}
    for fold, own in summaries.items():
        others = type(own).merge([summary for other, summary in summaries.items() if other != fold])
        if names and key != CLASSES:
            check_categories(names[int(key)], others)
        tables[fold] = table_of(others)
    yield key, tables


if __name__ == "__main__":
    from mrclassify.filters import filtering

    with filtering(__doc__) as task:
        task.write(task.reduced(tabulate_folds))
