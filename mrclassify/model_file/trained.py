"""All that a model file holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from mrclassify.bayes.model import Model
from mrclassify.bayes.tally import Tally, check_categories, check_resolution
from mrclassify.table.schema import Schema


@dataclass(frozen=True)
class Trained:
    """A model, with how its table was read and the tally that an update adds to."""

    schema: Schema
    numeric_model: str
    tally: Tally
    model: Model

    @classmethod
    def of(cls, schema: Schema, numeric_model: str, tallies: Sequence[Tally], alpha: float) -> Self:
        tally, names = Tally.merge(tallies), schema.names
        for name, summary in zip(names, tally.attributes, strict=True):
            check_categories(name, summary)
            check_resolution(name, summary)
        return cls(schema, numeric_model, tally, Model.of(names, tally, alpha))
