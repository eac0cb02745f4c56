"""Columns of categories."""

from collections.abc import Sequence
from dataclasses import field
from itertools import compress
from typing import Any, Self

import numpy as np

from mrclassify.bayes import stored
from mrclassify.bayes.tables import Categories
from mrclassify.block import MISSING, Block, Ints, Text, look_up, numbered
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import Counts
from mrclassify.table.cells.cells import CellRules, Cells, to_list
from mrclassify.table.cells.spelling import Spelling
from mrclassify.table.infer.evidence import ColumnEvidence
from mrclassify.table.kinds.attribute import Attribute


@frozen
class Category(Attribute):
    kind = "categorical"
    plural = "categories"

    spelling: Spelling = field(default_factory=Spelling)

    @classmethod
    def of(cls, name: str, evidence: ColumnEvidence, rules: CellRules, as_typed: bool = False) -> Self:
        return cls(name, Spelling.of(evidence.styles, as_typed))

    def reading(self, evidence: ColumnEvidence) -> object:
        return self.name, self.spelling.changes(evidence.styles)

    def departure(self, earlier: Self) -> str | None:
        pairs = zip(earlier.spelling, self.spelling, strict=True)
        mixed = any(before is not None and after is None for before, after in pairs)
        return "now has one value spelt in two ways, which the model took for one" if mixed else None

    def convert(self, cells: Cells, span: slice, codes: Ints) -> Text:
        """`span` holds this column's cells, and `codes` are each row's place in it."""
        values, missing = to_list(cells.texts[span]), cells.missing[span]
        if cells.styles is not None and (any(self.spelling) or (self.spelling and cells.are_styled)):
            for place in np.flatnonzero(self.spelling.misfits(cells.styles[span]).any(axis=1)).tolist():
                values[place] = self.spelling.respell(values[place])
        if not missing.any() and len(set(values)) == len(values):
            return Text(values, codes)
        kept = list(dict.fromkeys(compress(values, (~missing).tolist())))
        return Text(kept, np.where(missing, MISSING, look_up(values, numbered(kept), MISSING)).astype(np.int32)[codes])

    @staticmethod
    def summarise(block: Block, numeric_model: str, earlier: Sequence[Any]) -> list[Counts]:
        return [Counts.of(block.known_labels, column, block.weights) for column in block.categories]

    def no_counts(self, numeric_model: str) -> Counts:
        return Counts.merge([])

    def dump_counts(self, summary: Counts, table: Categories) -> dict[str, Any]:
        return stored.counts_to_json(table.counts)

    def load_counts(self, entry: dict[str, Any], numeric_model: str) -> tuple[Counts, Categories]:
        counts = stored.counts_from_json(entry)
        return counts, Categories(counts)

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "kind": self.kind} | self.spelling.to_json()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(data["name"], Spelling.from_json({key: value for key, value in data.items() if key != "name"}))
