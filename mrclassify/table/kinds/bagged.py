"""What text and sparse rows share: each cell is a bag of terms, in one of `Block.bags`."""

from dataclasses import dataclass

from mrclassify.table.kinds.attribute import Attribute


@dataclass(frozen=True)
class Bagged(Attribute):
    pass
