"""Weights for a sum of scores that minimise log loss, by Newton's method.

The problem is convex and all arithmetic is in float64, so the order in which BLAS adds things up moves a weight by
about 1e-13. `to_three_digits` takes that away.
"""

from typing import Self

import numpy as np

from mrclassify.block import Floats, Ints
from mrclassify.frozen import frozen

MOST_STEPS = 20
HALVINGS = 0.5 ** np.arange(16)
CURVATURE_CELLS = 2_000_000  # a step's direction needs only a rough curvature, so it comes from some of the rows
SETTLED = 1e-4  # a step that saves a smaller share of the loss is the last


@frozen
class Prior:
    """What is expected of each weight before any row is seen. All are (terms,)."""

    centres: Floats
    strengths: Floats  # a weight costs strength x (weight - centre)^2 / 2
    floors: Floats

    @classmethod
    def of(cls, terms: int, centre: float, strength: float, floor: float = 0) -> Self:
        return cls(*(np.full(terms, float(value)) for value in (centre, strength, floor)))

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.append, vars(self).values(), vars(other).values()))


def log_shares(terms: Floats, weights: Floats) -> Floats:
    """(classes, rows): the logarithms of the probabilities. terms: (terms, classes, rows)."""
    scores = np.tensordot(weights, terms, 1)
    scores -= scores.max(axis=0)
    scores -= np.log(np.exp(scores).sum(axis=0))
    return scores


def fit(terms: Floats, labels: Ints, amounts: Floats, prior: Prior, start: Floats) -> Floats:
    """Fit the weights (terms,). terms: (terms, classes, rows). amounts: (rows,), how much each row counts."""
    rows = np.arange(len(labels))

    def measure(weights: Floats) -> tuple[float, Floats]:
        logs = log_shares(terms, weights)
        price = prior.strengths @ (weights - prior.centres) ** 2 / 2
        return float(price - logs[labels, rows] @ amounts), np.exp(logs)

    counted = np.flatnonzero(amounts)
    some = counted[:: terms.size // CURVATURE_CELLS + 1]
    some_terms, some_amounts = terms.take(some, axis=2), amounts[some] * (len(counted) / max(len(some), 1))
    weights, (loss, shares) = start, measure(start)
    for _ in range(MOST_STEPS):
        errors = shares * amounts
        errors[labels, rows] -= amounts
        slopes = np.tensordot(terms, errors) + prior.strengths * (weights - prior.centres)
        curvature = _curvature(some_terms, shares[:, some], some_amounts) + np.diag(prior.strengths)
        free = (weights > prior.floors + 1e-9) | (slopes < -1e-9)
        step = np.zeros(len(weights))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], -slopes[free])
        for length in HALVINGS:
            moved = np.maximum(weights + length * step, prior.floors)
            lower, moved_shares = measure(moved)
            if lower < loss * (1 - 1e-9):
                break
        else:
            break
        saved, weights, loss, shares = loss - lower, moved, lower, moved_shares
        if saved < SETTLED * loss:
            break
    return weights


def to_three_digits(weights: Floats) -> Floats:
    """Keep three significant digits, which drops those that depend on the machine."""
    return np.array([float(f"{weight:.3g}") for weight in weights.tolist()])


def _curvature(terms: Floats, shares: Floats, amounts: np.ndarray) -> Floats:
    spreads = terms - np.einsum("tcr,cr->tr", terms, shares)[:, None]
    spreads *= np.sqrt(shares * amounts)
    spreads = spreads.reshape(len(terms), -1)
    curvature = spreads @ spreads.T
    return curvature + np.diag(1e-9 * np.diag(curvature))  # keeps it invertible beside counts in the billions
