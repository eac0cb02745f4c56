"""Naive Bayes and exact k-nearest neighbours as MapReduce jobs. docs/python.md describes these functions."""

from mrclassify.api import inspect, knn_evaluate, knn_predict, knn_train, nb_evaluate, nb_predict, nb_train
from mrclassify.errors import DataWarning, LowAccuracyError, UserError
from mrclassify.nb_model import NaiveBayesModel

__version__ = "0.2.0"
__all__ = [
    "DataWarning",
    "LowAccuracyError",
    "NaiveBayesModel",
    "UserError",
    "inspect",
    "knn_evaluate",
    "knn_predict",
    "knn_train",
    "nb_evaluate",
    "nb_predict",
    "nb_train",
]
