"""scikit-learn estimators over the same code as the jobs. docs/estimators.md describes them."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError("the estimators need scikit-learn; run: pip install scikit-learn")

from mrclassify.estimators.k_neighbors import KNeighbors
from mrclassify.estimators.naive_bayes import NaiveBayes

__all__ = ["KNeighbors", "NaiveBayes"]
