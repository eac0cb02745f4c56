"""The sample of rows that tuning learns from. It is gathered beside a stage's own work."""

from mrclassify.block import Block
from mrclassify.evaluation.row_sample import RowSample
from mrclassify.tuning.samples import Samples, rows_per_fold


def sample(block: Block, earlier: Samples | None, folds: int = 1) -> Samples:
    """earlier: the samples that this will be merged with."""
    known = None if earlier is None else earlier.folds.get(block.fold)
    return Samples({block.fold: RowSample.of(block, rows_per_fold(folds), known)})
