"""What each class's prior, or each vote for it, is multiplied by."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from mrclassify.block import Floats
from mrclassify.frozen import frozen

Choice = Literal["balanced"] | Mapping[str, float]  # as a user gives it, and as a model file holds it


@frozen
class ClassWeights:
    given: dict[str, float] | None = None  # by label, and 1 for the rest; None balances the classes

    def factors(self, labels: Sequence[str], sizes: Mapping[str, float]) -> Floats:
        """(labels,), the greatest being 1. sizes: the training rows of each label, of which a fold may lack some."""
        if self.given is None:
            factors = np.array([1 / sizes[label] if label in sizes else 0 for label in labels])
        else:
            factors = np.array([self.given.get(label, 1) * (label in sizes) for label in labels], np.float64)
        return factors / factors.max() if factors.any() else np.ones(len(labels))

    @property
    def choice(self) -> Choice:
        return "balanced" if self.given is None else self.given
