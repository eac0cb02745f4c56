"""Survey a table: its rows, its classes, the range and moments of each numeric column, and the words of its text.

in:   5.1,3.5,setosa
out:  survey<TAB>a fold (or none) and its survey, packed
      words-00000-17<TAB>how many rows hold each word in one shard of a column's vocabulary, packed
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from mrclassify.block import Block
from mrclassify.codec import Record
from mrclassify.knn.vocabulary import count_words, keyed_pieces
from mrclassify.summaries.merging import Pile
from mrclassify.summaries.survey import Survey
from mrclassify.summaries.terms import TermCounts
from mrclassify.table.schema import Schema

MOST_CELLS = 3 << 20  # beyond this, counts of words are sent on rather than held


def survey(blocks: Iterable[Block], schema: Schema | None, moments: bool = True) -> Iterator[Record]:
    """schema: that of training rows. Queries have none, and need no moments or words."""
    surveys: dict[int | None, Pile[Survey]] = defaultdict(Pile)
    words: dict[tuple[int, str], Pile[TermCounts]] = defaultdict(Pile)
    for block in blocks:
        surveys[block.fold].add(Survey.of(block, moments and schema is not None, schema.scaled if schema else None))
        for place, name in schema.texts if schema else ():
            words[place, name].add(count_words(block.bags[place], block.fold, block.weights))
        if sum(pile.merged_cells for pile in words.values()) > MOST_CELLS:
            yield from _flush(words)
    yield from (("survey", (fold, pile.total())) for fold, pile in surveys.items())
    yield from _flush(words)


def _flush(words: dict[tuple[int, str], Pile[TermCounts]]) -> Iterator[Record]:
    while words:
        column, pile = words.popitem()
        yield from keyed_pieces(*column, pile.total())


if __name__ == "__main__":
    from mrclassify.filters import DEALT, SCHEMA, filtering

    with filtering(__doc__, SCHEMA, DEALT) as task:
        task.write(survey(task.blocks(), task.table.schema))
