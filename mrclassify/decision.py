"""The class of interest, the probability from which it is predicted, and what each class's votes are worth."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.class_weights import ClassWeights
from mrclassify.frozen import frozen

SLACK = 1 + 2.0**-28  # a share of exactly 1/5 may come out of its sums a little under 0.2


@frozen
class Decision:
    positive: int | None = None  # a place among the sorted labels
    threshold: float | None = None  # only with a positive class
    factors: tuple[float, ...] = ()  # k-NN's class weights, for each label; Naive Bayes keeps its own in the model

    def weighing(self, weights: ClassWeights | None, labels: Sequence[str], sizes: Mapping[str, float]) -> Self:
        """sizes: the weight of each label among the rows that vote."""
        return replace(self, factors=tuple(weights.factors(labels, sizes).tolist())) if weights else self

    def winners(self, likeliest: Callable[[int | None], Ints], probability: Callable[[int], Floats]) -> Ints:
        """Choose each row's class: the positive one if it reaches the threshold, else the likeliest of the others.

        likeliest: finds each row's likeliest class (rows,), passing over the class given, if any.
        probability: finds each row's probability (rows,) of the class given.
        """
        if self.positive is None or self.threshold is None:
            return likeliest(None)
        return np.where(probability(self.positive) * SLACK >= self.threshold, self.positive, likeliest(self.positive))


LIKELIEST = Decision()
