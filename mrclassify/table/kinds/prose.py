"""Columns of text, each of whose cells is a bag of words."""

from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrclassify.bag import Bag, take_strings
from mrclassify.block import Ints
from mrclassify.frozen import frozen
from mrclassify.table.arrays import from_numpy, strings
from mrclassify.table.cells.cells import CellRules, Cells
from mrclassify.table.cells.words import bag_of_words
from mrclassify.table.infer.evidence import ColumnEvidence
from mrclassify.table.kinds.bagged import Bagged


@frozen
class Prose(Bagged):
    kind = "text"
    plural = "text"

    @classmethod
    def of(cls, name: str, evidence: ColumnEvidence, rules: CellRules) -> Self:
        return cls(name)

    def convert(self, cells: Cells, span: slice, codes: Ints, spelt: bool) -> Bag:
        """`span` holds this column's cells, and `codes` are each row's place in it."""
        texts: pa.Array = cells.texts[span]
        if (missing := cells.missing[span]).any():
            texts = pc.if_else(from_numpy(missing), strings([""])[0], texts)
        in_order = len(codes) == len(texts) and (np.diff(codes) == 1).all()
        return bag_of_words(texts if in_order else take_strings(texts, codes), cells.rules.ngrams > 1, spelt)
