"""What the checks on flattering figures need of the training rows. It is gathered beside a stage's own work."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

from mrclassify.block import Block
from mrclassify.evaluation.copies import Fingerprints
from mrclassify.evaluation.folds import attribute_hashes
from mrclassify.evaluation.row_sample import RowSample
from mrclassify.frozen import frozen
from mrclassify.mappers.sample import sample as sample_to_tune
from mrclassify.tuning.samples import Samples

LEAST_ROWS, MOST_ROWS = 200, 20_000
CELLS = 1 << 18


@frozen
class Audit:
    sample: RowSample
    fingerprints: Fingerprints | None
    to_tune: Samples  # of no folds, unless the command tunes

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        prints = [part.fingerprints for part in parts if part.fingerprints is not None]
        sample, to_tune = RowSample.merge([p.sample for p in parts]), Samples.merge([p.to_tune for p in parts])
        return cls(sample, Fingerprints.merge(prints) if prints else None, to_tune)

    def records(self) -> Iterator[Self]:
        """Cut into pieces that are small enough to shuffle."""
        nothing = type(self)(self.sample.take(slice(0)), None, Samples({}))
        yield from (replace(nothing, sample=piece) for piece in self.sample.records())
        yield from (replace(nothing, to_tune=piece) for piece in self.to_tune.records())
        if self.fingerprints is not None:
            yield from (replace(nothing, fingerprints=piece) for piece in self.fingerprints.records())

    def __len__(self) -> int:
        return len(self.sample) + len(self.fingerprints or ()) + len(self.to_tune)


def audit(block: Block, earlier: Audit | None, fingerprinted: bool = False, tuned_folds: int = 0) -> Audit:
    """earlier: an audit that this will be merged with. fingerprinted: whether test rows will be looked up in it.

    tuned_folds: 0 not to tune, 1 to tune on a whole table, or the number of folds.
    """
    width = block.numbers.shape[1] + len(block.categories) + 32 * len(block.bags)
    sample = RowSample.of(block, min(max(CELLS // width, LEAST_ROWS), MOST_ROWS), earlier.sample if earlier else None)
    to_tune = sample_to_tune(block, earlier.to_tune if earlier else None, tuned_folds) if tuned_folds else Samples({})
    known = earlier.fingerprints if earlier else None
    prints = Fingerprints.of(attribute_hashes(block), None, earlier=known) if fingerprinted else None
    return Audit(sample, prints, to_tune)
