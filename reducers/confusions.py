"""Add up the judges' counts.

    in:   confusions<TAB>the counts for each setting, packed
    out:  [0,"yes","no"]<TAB>3

That is: under the first setting, three rows labelled yes were taken for no.
"""

import json
from collections.abc import Iterable, Iterator

from mrclassify.codec import Record
from mrclassify.evaluation.confusions import Confusions
from mrclassify.summaries.merging import merge_all


def add_up(key: str, parts: Iterable[Confusions]) -> Iterator[Record]:
    yield key, merge_all(parts)


def _readable(confusions: Confusions) -> Iterator[bytes]:
    for setting, cells in enumerate(confusions.settings):
        for actual, predicted, count in zip(cells.labels.codes, cells.categories.codes, cells.counts, strict=True):
            cell = [setting, cells.labels.values[actual], cells.categories.values[predicted]]
            yield f"{json.dumps(cell, separators=(',', ':'))}\t{count}\n".encode()


if __name__ == "__main__":
    from mrclassify.filters import filtering

    with filtering(__doc__) as task:
        for _, total in task.reduced(add_up):
            task.stdout.writelines(_readable(total))
