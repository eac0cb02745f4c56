"""How large a table's row weights are, and the step to which they are rounded.

Every weight is rounded to a multiple of one power of two, the step, and all of them total at most 2**53 steps. So
float64 adds any of them without rounding, in any order: it is fixed point, in a type that says its own unit.
Whole weights have the step 1 and an integer type, and so are just counts.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from mrclassify import limits
from mrclassify.block import Amounts, Floats
from mrclassify.frozen import frozen

FINEST_BITS = 62  # no step is below 2**-FINEST_BITS
USUAL_BITS = 28  # the usual step is about so many bits below a typical weight
COARSEST_BITS = 12  # and at least so many below 1
FAINT_BITS, FAINT_SHARE = 12, 1 / 1000  # a finer step is taken if so many of the weights would keep so few bits

BAD_WEIGHT = f"but a weight must be 0, or a number from {limits.LEAST_WEIGHT:g} to {limits.WEIGHT:g}"


def are_bad(weights: Floats) -> np.ndarray:
    return ~((weights >= limits.LEAST_WEIGHT) & (weights <= limits.WEIGHT) | (weights == 0))


def rounded(weights: Floats, step: float) -> Amounts:
    """Round weights, none of them 0, to the nearest multiple of the step that is not 0."""
    steps = np.maximum(np.rint(weights / step), 1)
    return steps.astype(np.int64) if step == 1 else steps * step


@frozen
class Magnitudes:
    rows: dict[int, int]  # by the exponent of the least power of two that is not below the weight
    whole: bool = True

    @classmethod
    def of(cls, weights: Floats) -> Self:
        """Summarise weights, none of them 0 or bad."""
        exponents = np.frexp(np.nextafter(weights, 0))[1]
        counts = enumerate(np.bincount(exponents + FINEST_BITS).tolist(), -FINEST_BITS)
        return cls({exponent: rows for exponent, rows in counts if rows}, bool((np.rint(weights) == weights).all()))

    @classmethod
    def of_ones(cls, rows: int) -> Self:
        return cls({0: rows} if rows else {})

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        rows = sum((Counter(part.rows) for part in parts), Counter[int]())
        return cls(dict(sorted(rows.items())), all(part.whole for part in parts))

    @property
    def count(self) -> int:
        return sum(self.rows.values())

    def _sum(self, power: int) -> float:
        return math.fsum(rows * 2.0 ** (power * exponent) for exponent, rows in self.rows.items())

    @property
    def bound(self) -> float:
        """At least the total weight, and less than twice that."""
        return self._sum(1)

    @property
    def effective_rows(self) -> float:
        """About how many rows of equal weight would estimate a mean as precisely (Kish's effective sample size)."""
        return self._sum(1) ** 2 / self._sum(2)

    @property
    def unit(self) -> float:
        """The weight that stands for one observation. Fractional weights add up to about `effective_rows` of them."""
        # The exponents overstate the weights, so round down, unless the power above is nearly reached.
        return 1.0 if self.whole else 2.0 ** math.floor(math.log2(9 / 8 * self.bound / self.effective_rows))

    @cached_property
    def step(self) -> float:
        """It moves in long strides, so that a sample usually predicts it and an update usually keeps it."""
        if self.whole:
            return 1.0
        typical = sum(exponent * rows for exponent, rows in self.rows.items()) // self.count
        usual = min((typical + 4) // 8 * 8 - USUAL_BITS, -COARSEST_BITS)
        finest = max(-(-math.frexp(self.bound)[1] // 4) * 4 - 53, -FINEST_BITS)
        faint = sum(rows for exponent, rows in self.rows.items() if exponent <= usual + FAINT_BITS)
        too_coarse = min(self.rows) <= usual or faint > FAINT_SHARE * self.count
        return 2.0 ** (finest if too_coarse else max(usual, finest))

    def fault(self, step: float) -> str | None:
        """Say why these weights cannot be added exactly in this step, if they cannot."""
        if self.bound > 2 * limits.WEIGHT:
            return f"total more than {limits.WEIGHT:g}, which is the limit; divide them all by one number"
        if not self.whole and (step >= 1 or 2.0 ** min(self.rows) < step or self.bound > 2**53 * step):
            return (
                f"are too fine to add up exactly: beside a total near {self.bound:.0e} they are counted in steps of "
                f"{step:.0e}; round them to that, and the smallest to 0"
            )
        return None

    def to_json(self) -> dict[str, Any]:
        return {"whole": self.whole, "rows": {str(exponent): rows for exponent, rows in self.rows.items()}}

    @classmethod
    def from_json(cls, data: Any) -> Self:
        rows = {int(exponent): int(count) for exponent, count in data["rows"].items()}
        if min(rows.values()) < 1 or max(map(abs, rows)) > FINEST_BITS:
            raise ValueError("its weights are impossible")
        return cls(dict(sorted(rows.items())), bool(data["whole"]))
