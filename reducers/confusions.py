"""Add up the judges' counts.

    in:   confusions<TAB>the counts for each setting, packed
    out:  [0,"yes","no"]<TAB>3

That is: under the first setting, three rows labelled yes were taken for no. With --measures it prints
each setting's measures in place of its counts, as in [0,"auc"]<TAB>0.93.
"""

import json
from collections.abc import Iterable, Iterator

from mrclassify.codec import Record
from mrclassify.evaluation.judged import Judged
from mrclassify.evaluation.measures import MEASURES
from mrclassify.evaluation.scores import Scorecard
from mrclassify.summaries.merging import merge_all


def add_up(key: str, parts: Iterable[Judged]) -> Iterator[Record]:
    yield key, merge_all(parts)


def _counts(judged: Judged) -> Iterator[bytes]:
    for setting, cells in enumerate(outcome.confusion for outcome in judged.outcomes):
        for actual, predicted, count in zip(cells.labels.codes, cells.categories.codes, cells.counts, strict=True):
            yield _line([setting, cells.labels.values[actual], cells.categories.values[predicted]], count)


def _measures(judged: Judged) -> Iterator[bytes]:
    for setting, outcome in enumerate(judged.outcomes):
        result = Scorecard.of(setting, outcome, judged.ranked)
        yield from (_line([setting, measure.key], result.figure(measure)) for measure in MEASURES.values())


def _line(key: list[object], value: float) -> bytes:
    return f"{json.dumps(key, separators=(',', ':'))}\t{value}\n".encode()


if __name__ == "__main__":
    from mrclassify.filters import filtering
    from mrclassify.options import option

    with filtering(__doc__, option("--measures", action="store_true", help="print the measures")) as task:
        for _, total in task.reduced(add_up):
            task.stdout.writelines((_measures if task.options.measures else _counts)(total))
