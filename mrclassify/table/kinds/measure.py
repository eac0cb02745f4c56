"""What numbers and dates share: each cell is one float, in a column of `Block.numbers`."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from mrclassify.bayes import stored
from mrclassify.bayes.tables import Conditional, Gaussians, Summary
from mrclassify.block import Block, Floats
from mrclassify.frozen import frozen
from mrclassify.summaries.histogram import Histogram
from mrclassify.summaries.moments import ClassMoments
from mrclassify.summaries.runs import columns_of
from mrclassify.table.cells import forms
from mrclassify.table.cells.cells import Cells
from mrclassify.table.formats.base import InputFile
from mrclassify.table.infer.evidence import ColumnEvidence
from mrclassify.table.kinds.attribute import Attribute


@frozen
class Measure(Attribute):
    fitting: ClassVar[list[int]]  # of the cells that are evidence for this kind
    scaled: ClassVar[bool] = True  # whether k-NN puts it on one scale with the other columns

    @property
    def described(self) -> str:
        return self.plural

    def convert(self, cells: Cells, span: slice) -> Floats:
        """Parse this column's cells. NaN is a gap, or else a cell that cannot be read."""
        raise NotImplementedError

    def strays(self, evidence: ColumnEvidence) -> tuple[int, list[str]]:
        """Count the cells that have no place in this column, and give examples."""
        others = [form for form in forms.VALUES if form not in (*self.fitting, forms.HUGE)]
        return evidence.count(others), evidence.examples(others)

    def ambiguity(self, form: int, file: InputFile) -> str | None:
        """Explain an unread cell of this form, if the fault is the column's or the file's and so cannot be skipped."""
        raise NotImplementedError

    def fault(self, form: int) -> str:
        """Explain any other unread cell."""
        return f"which is not a {self.plural[:-1]}"

    @staticmethod
    def summarise(block: Block, numeric_model: str, earlier: Sequence[Any]) -> Sequence[Summary]:
        if numeric_model == "gaussian":
            return ClassMoments.of_columns(block.known_labels, block.numbers, block.weights)
        count = partial(Histogram.of, block.known_labels, weights=block.weights)
        return list(map(count, columns_of(block.numbers), earlier))

    def no_counts(self, numeric_model: str) -> Summary:
        return ClassMoments.merge([]) if numeric_model == "gaussian" else Histogram.merge([])

    def dump_counts(self, summary: Any, table: Any) -> dict[str, Any]:
        is_gaussian = isinstance(table, Gaussians)
        return stored.moments_to_json(table.moments) if is_gaussian else stored.bins_to_json(summary, table)

    def load_counts(self, entry: dict[str, Any], numeric_model: str) -> tuple[Summary, Conditional]:
        if numeric_model == "bins":
            return stored.bins_from_json(entry)
        moments = stored.moments_from_json(entry)
        return moments, Gaussians(moments)
