"""Count how often each (label, attribute index, category) occurs.

    in:   sunny,hot,yes
    out:  00000<TAB>["yes",0,"sunny"]<TAB>2

The leading field brings all of an attribute's counts to one reducer. A vocabulary can be too large for one, so the
counts of text and sparse rows go packed, under a key for each shard of it, such as `00002-17`.
"""

from collections.abc import Iterable, Iterator

from mrclassify.bayes.tally import CategoryWatch, Tally
from mrclassify.block import Block, batches
from mrclassify.codec import Record
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.merging import Pile
from mrclassify.summaries.terms import TermCounts
from mrclassify.table.schema import Schema

CLASSES = "classes"

MOST_CELLS = 3 << 20  # beyond this, counts are sent on rather than held
BATCH_BYTES = 160 << 20
ENTRIES_PER_ROW = 10  # so many words fill a batch as much as one row does


def count(blocks: Iterable[Block], schema: Schema, numeric_model: str) -> Iterator[Record]:
    """Count each attribute by label. When cross-validating, each value is a pair: the fold, and its summary."""
    piles: dict[int | None, Pile[Tally]] = {}
    watches = {place: CategoryWatch(schema.feature_names[place]) for place in schema.categorical}
    for batch in batches(blocks, _batch_rows(schema), _weight):
        fold = batch[0].fold
        # Histograms and words have many small cells, so more may wait to be merged, unless each fold has a pile.
        piles.setdefault(fold, Pile(patience=4 if (schema.numeric or schema.bags) and fold is None else 1))
        batch[:] = [Block.join(batch)]  # frees the blocks that were joined
        tally = schema.tally(batch.pop(), numeric_model, piles[fold].merged)
        for place, summary in enumerate(tally.attributes):
            if isinstance(summary, Counts):
                watches[place].add(summary)
        if len(tally) > MOST_CELLS and not schema.bags:  # merging it here would save little, and a reducer must anyway
            yield from _keyed(tally, fold)
        else:
            piles[fold].add(tally)
        del tally  # before the next batch is read
        if sum(pile.merged_cells for pile in piles.values()) > MOST_CELLS:
            yield from _flush(piles)
    yield from _flush(piles)


def attribute_key(place: int) -> str:
    """Pad an attribute's place, so that the keys sort in the attributes' order."""
    return f"{place:05d}"


def attribute_of(key: str) -> int:
    return int(key.partition("-")[0])


def _weight(block: Block) -> int:
    return len(block) + sum(len(bag.codes) for bag in block.bags) // ENTRIES_PER_ROW


def _batch_rows(schema: Schema) -> int:
    """Choose enough rows to cover each column's fixed cost, within BATCH_BYTES."""
    wanted = max(10_000, 2_000_000 // len(schema.features) if schema.numeric else 0)
    return min(wanted, BATCH_BYTES // (8 * len(schema.features)))


def _flush(piles: dict[int | None, Pile[Tally]]) -> Iterator[Record]:
    while piles:
        fold, pile = piles.popitem()
        if pile:
            yield from _keyed(pile.total(), fold)


def _keyed(tally: Tally, fold: int | None) -> Iterator[Record]:
    return ((key, part if fold is None else (fold, part)) for key, part in _parts(tally))


def _parts(tally: Tally) -> Iterator[Record]:
    yield CLASSES, tally.classes
    for place, summary in enumerate(tally.attributes):
        if isinstance(summary, TermCounts):
            for shard, part in summary.shards():
                yield from ((f"{attribute_key(place)}-{shard:02d}", piece) for piece in part.records())
        else:
            yield attribute_key(place), summary


if __name__ == "__main__":
    from mrclassify.filters import DEALT, SCHEMA, filtering
    from mrclassify.options import NUMERIC_MODEL

    with filtering(__doc__, SCHEMA, DEALT, NUMERIC_MODEL) as task:
        task.write(count(task.blocks(), task.table.schema, task.options.numeric_model or "bins"))
