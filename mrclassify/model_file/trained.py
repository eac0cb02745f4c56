"""All that a model file holds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from mrclassify.bayes.model import Model
from mrclassify.bayes.tally import Tally, check_categories, check_resolution, without_rare_words
from mrclassify.class_weights import ClassWeights
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.table.kinds import Prose
from mrclassify.table.schema import Schema


@frozen
class Trained:
    """A model, with how its table was read and the tally that an update adds to."""

    schema: Schema
    numeric_model: str
    tally: Tally
    model: Model
    min_count: int = 1  # the words that fewer rows held are gone from the tally

    @classmethod
    def of(cls, schema: Schema, numeric_model: str, tallies: Sequence[Tally], alpha: float, min_count: int = 1) -> Self:
        tally, names = Tally.merge(tallies), schema.feature_names
        tally = Tally(tally.classes, tuple(without_rare_words(summary, min_count) for summary in tally.attributes))
        for name, summary in zip(names, tally.attributes, strict=True):
            check_categories(name, summary)
            check_resolution(name, summary)
        return cls(schema, numeric_model, tally, Model.of(names, tally, alpha, schema.unit), min_count)

    def weighing(self, class_weights: ClassWeights | None) -> Self:
        return replace(self, model=replace(self.model, class_weights=class_weights))

    def check_updatable(self) -> None:
        if self.model.tuning:
            raise UserError(
                "the model was tuned, and cannot be updated, as tuning afresh needs the old rows; "
                "train on all the rows at once, or update a model that was not tuned"
            )
        if self.min_count > 1 and any(isinstance(each, Prose) for each in self.schema.attributes):
            raise UserError(
                f"the model was trained with --min-count {self.min_count}, so it has lost the rare words that new rows "
                "could make common; train on all the rows at once, or update a model that kept every word"
            )
