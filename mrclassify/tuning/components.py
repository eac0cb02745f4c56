"""Weights for the parts of a distance that bring each row's own class near.

This is neighbourhood components analysis (Goldberger, Roweis, Hinton and Salakhutdinov, 2004), with one weight for
each attribute. A query picks one of its neighbours, with odds of exp(-distance), and should pick its own class.
The problem is not convex, so nothing here goes through BLAS, whose rounding may depend on its threads.
"""

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import Floats

STEPS = 30
STEP = 0.2  # about how far the logarithm of a weight moves in one
SPREAD = 2.0  # and how far it is expected to end from the first guess
HOPELESS = 0.05  # added to each query's chance, so that one with a wrong label cannot pull hard
CONTRAST = 3.0  # at first, how much further the last neighbour usually is than the first
LARGEST_PART = 1e30


def refined(parts: Floats, are_same: NDArray[np.bool_], weights: Floats, guess: Floats) -> Floats:
    """Improve the weights (attributes,) by a fixed number of Adam's steps.

    parts: (queries, neighbours, attributes), what each adds to a distance at weight 1. are_same: (queries, neighbours).
    """
    parts = np.minimum(parts, LARGEST_PART)
    contrasts = np.ptp(np.einsum("qna,a->qn", parts, weights), axis=1)
    if not contrasts.any():
        return weights
    # The last number multiplies all the weights. It sets the odds, and has no bearing on who is nearest.
    logs = np.log(np.append(weights, CONTRAST / np.median(contrasts[contrasts > 0]).clip(1 / LARGEST_PART)))
    drift, size = np.zeros((2, len(logs)))
    for step in range(1, STEPS + 1):
        scaled = np.exp(logs[:-1] + logs[-1])
        distances = np.einsum("qna,a->qn", parts, scaled)
        picks = np.exp(distances.min(axis=1, keepdims=True) - distances)
        picks /= picks.sum(axis=1, keepdims=True)
        right = (picks * are_same).sum(axis=1, keepdims=True)
        pulls = picks * (are_same - right) / (right + HOPELESS)
        slopes = np.einsum("qna,qn->a", parts, pulls * (distances < 1e6)) * scaled  # a wild query's is rounding error
        slopes = np.append(slopes + (logs[:-1] - np.log(guess)) / SPREAD**2, slopes.sum())
        drift, size = 0.7 * drift + 0.3 * slopes, 0.9 * size + 0.1 * slopes**2
        logs -= STEP * drift / (1 - 0.7**step) / (np.sqrt(size / (1 - 0.9**step)) + 1e-3)
    return np.exp(logs[:-1])
