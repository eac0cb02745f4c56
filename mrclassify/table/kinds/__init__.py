"""The kinds of column. A new one is a subclass of `Attribute`, and a place in KINDS."""

from mrclassify.table.kinds.attribute import Attribute
from mrclassify.table.kinds.category import Category
from mrclassify.table.kinds.date import Date
from mrclassify.table.kinds.number import Number
from mrclassify.table.kinds.prose import Prose
from mrclassify.table.kinds.sparse import Sparse
from mrclassify.table.kinds.vector import Positions, Vector

KINDS: dict[str, type[Attribute]] = {
    kind.kind: kind for kind in (Category, Number, Date, Prose, Sparse, Vector, Positions)
}
