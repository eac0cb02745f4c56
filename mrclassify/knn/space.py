"""The space in which distances are measured: all that k-NN learns from its training rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mrclassify import limits
from mrclassify.block import Floats
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.knn.quartiles import Quartiles
from mrclassify.summaries.survey import Survey


def usual_scaling(metric: str | None) -> str:
    return "none" if metric == "cosine" else "zscore"


@frozen
class Space:
    """How to fill and scale numbers before measuring. Its arrays are (numeric columns,)."""

    metric: str
    means: Floats  # replace missing numbers
    scale: Floats  # 0 for a column that adds nothing
    origin: Floats | None  # only angles depend on where it lies
    weights: Floats | None = None  # (categorical columns + bags,), at most 1, on what each adds; None if all are 1

    @classmethod
    def of(cls, survey: Survey, scaling: str | None, metric: str, quartiles: Quartiles | None = None) -> Self:
        """Build from the training rows' survey. scaling: one of SCALES, or None for the metric's default."""
        means, filled = survey.moments.means if survey.moments else np.zeros(len(survey.low)), survey.low <= survey.high
        scaling = scaling or usual_scaling(metric)
        if scaling == "none" or not survey.scaled.any():
            return cls(metric, means, filled.astype(np.float64), None)
        assert survey.moments is not None
        low, high = np.where(filled, survey.low, 0), np.where(filled, survey.high, 0)
        origin, width = (means, survey.moments.deviations) if scaling == "zscore" else (low, high - low)
        if scaling == "robust":
            if quartiles is None:
                raise UserError("--scale robust needs a sample of the rows, which the filters lack; use knn-predict")
            # The sample may have missed all of a column's values, or all but one.
            origin = means = np.where(np.isnan(quartiles.medians), means, quartiles.medians)
            width = np.where(quartiles.widths > 0, quartiles.widths, width)
            width = np.maximum(width, (high - low) / limits.MAGNITUDE)  # so that squares stay finite
        scale = np.where(low < high, 1 / np.maximum(width, np.finfo(np.float64).tiny), 0)
        scale, origin = np.where(survey.scaled, scale, filled), np.where(survey.scaled, origin, 0)
        return cls(metric, means, scale, origin if metric == "cosine" else None)

    def weighted(self, weights: Floats) -> Self:
        """Multiply what each column adds to a distance. weights: for the numbers, the categories and then the bags."""
        numbers, others = np.split(weights, [len(self.scale)])
        return replace(
            self, scale=self.scale * (numbers if self.metric == "manhattan" else np.sqrt(numbers)), weights=others
        )

    def placed(self, numbers: NDArray[np.number]) -> NDArray[np.number]:
        """Fill missing numbers and move the origin. Scaling comes later, after subtraction, which keeps digits."""
        if numbers.dtype.kind == "f" and np.isnan(numbers.min(initial=0)):
            numbers = np.where(np.isnan(numbers), self.means, numbers)
        return numbers if self.origin is None else numbers - self.origin

    def check_reach(self, names: Sequence[str], low: Floats, high: Floats) -> None:
        """Refuse queries, with these extremes, so far out that their squared distances would overflow."""
        with np.errstate(over="ignore", invalid="ignore"):
            for extremes in (low, high):
                far = (low <= high) & (np.abs(extremes - self.means) * self.scale > 4 * limits.MAGNITUDE)
                for column in np.flatnonzero(far).tolist():
                    raise UserError(
                        f'"{names[column]}" holds {extremes[column]:g}, too far from its training values to '
                        "measure; fix the cell, or use --scale none"
                    )
