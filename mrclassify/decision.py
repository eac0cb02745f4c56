"""The class of interest, and the probability from which it is predicted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mrclassify.block import Floats, Ints

SLACK = 1 + 2.0**-28  # a share of exactly 1/5 may come out of its sums a little under 0.2


@dataclass(frozen=True)
class Decision:
    positive: int | None = None  # a place among the sorted labels
    threshold: float | None = None  # only with a positive class

    def winners(self, likeliest: Callable[[int | None], Ints], probability: Callable[[int], Floats]) -> Ints:
        """Choose each row's class: the positive one if it reaches the threshold, else the likeliest of the others.

        likeliest: finds each row's likeliest class (rows,), passing over the class given, if any.
        probability: finds each row's probability (rows,) of the class given.
        """
        if self.positive is None or self.threshold is None:
            return likeliest(None)
        return np.where(probability(self.positive) * SLACK >= self.threshold, self.positive, likeliest(self.positive))


LIKELIEST = Decision()
