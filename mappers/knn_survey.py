"""Survey a table: its rows, its classes, and the range and moments of each numeric column.

in:   5.1,3.5,setosa
out:  survey<TAB>a fold (or none) and its survey, packed
"""

from collections.abc import Iterable, Iterator

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.summaries.merging import merge_by_fold
from mrclassify.summaries.survey import Survey


def survey(blocks: Iterable[Block], moments: bool = True) -> Iterator[Record]:
    for pair in merge_by_fold((block.fold, Survey.of(block, moments)) for block in blocks).items():
        yield "survey", pair


if __name__ == "__main__":
    from mrclassify.filters import DEALT, SCHEMA, filtering

    with filtering(__doc__, SCHEMA, DEALT) as task:
        task.write(survey(task.blocks()))
