"""What every kind of column does."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, ClassVar, Self

from mrclassify.bayes.tables import Conditional, Summary
from mrclassify.block import Block
from mrclassify.frozen import frozen
from mrclassify.table.cells.cells import CellRules
from mrclassify.table.formats.batch import Need
from mrclassify.table.infer.evidence import ColumnEvidence


@frozen
class Attribute:
    """A column to learn from, with all that is needed to read other rows of it in the same way."""

    kind: ClassVar[str]
    plural: ClassVar[str]  # as messages name its values

    name: str

    @classmethod
    def of(cls, name: str, evidence: ColumnEvidence, rules: CellRules) -> Self:
        """Work out a column's details, once its kind is decided."""
        raise NotImplementedError

    @property
    def features(self) -> tuple[Attribute, ...]:
        """What the learners see of it, each with a place in a block."""
        return (self,)

    def rescored(self, evidence: ColumnEvidence, rules: CellRules) -> Self:
        """Adapt to what rows to score show."""
        return self

    def need(self, evidence: ColumnEvidence) -> Need:
        return Need.TEXT

    def reading(self, evidence: ColumnEvidence) -> object:
        """Sum up the details that affect the cells seen. While this stays the same, no pass is repeated."""
        return self

    def departure(self, earlier: Self) -> str | None:
        """Say how these details would read an earlier model's rows otherwise than it did, if they would."""
        return None

    @staticmethod
    def summarise(block: Block, numeric_model: str, earlier: Sequence[Any]) -> Sequence[Summary]:
        """Count, for Naive Bayes, each of a block's columns whose kind shares this method.

        `earlier` has what each will be merged with, or None. That may save time, and changes no result.
        """
        raise NotImplementedError

    def no_counts(self, numeric_model: str) -> Summary:
        raise NotImplementedError

    def dump_counts(self, summary: Any, table: Any) -> dict[str, Any]:
        """Make its entry in a model file."""
        raise NotImplementedError

    def load_counts(self, entry: dict[str, Any], numeric_model: str) -> tuple[Summary, Conditional]:
        raise NotImplementedError

    def to_json(self) -> dict[str, Any]:
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        return {"name": self.name, "kind": self.kind} | {key: value for key, value in own.items() if value is not None}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(**data)
