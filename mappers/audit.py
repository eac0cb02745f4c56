"""What the checks on flattering figures need of the training rows. It is gathered beside a stage's own work."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from mrclassify.block import Block
from mrclassify.evaluation.copies import Fingerprints
from mrclassify.evaluation.folds import attribute_hashes
from mrclassify.evaluation.row_sample import RowSample

LEAST_ROWS, MOST_ROWS = 200, 20_000
CELLS = 1 << 18


@dataclass(frozen=True)
class Audit:
    sample: RowSample
    fingerprints: Fingerprints | None

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        prints = [part.fingerprints for part in parts if part.fingerprints is not None]
        return cls(RowSample.merge([part.sample for part in parts]), Fingerprints.merge(prints) if prints else None)

    def __len__(self) -> int:
        return len(self.sample) + len(self.fingerprints or ())


def audit(block: Block, earlier: Audit | None, fingerprinted: bool = False) -> Audit:
    """earlier: an audit that this will be merged with. fingerprinted: whether test rows will be looked up in it."""
    width = block.numbers.shape[1] + len(block.categories) + 32 * len(block.bags)
    sample = RowSample.of(block, min(max(CELLS // width, LEAST_ROWS), MOST_ROWS), earlier.sample if earlier else None)
    if not fingerprinted:
        return Audit(sample, None)
    return Audit(sample, Fingerprints.of(attribute_hashes(block), None, (), earlier.fingerprints if earlier else None))
