"""The exact distances."""

import numpy as np

from mrclassify.block import Floats


def lengths(distances: Floats, metric: str) -> Floats:
    """Distances as users know them: the search keeps Euclidean ones squared."""
    return np.sqrt(distances) if metric == "euclidean" else distances
