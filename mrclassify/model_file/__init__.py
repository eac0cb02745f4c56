"""A trained Naive Bayes model as one JSON file of raw counts. docs/model-format.md describes it."""

from mrclassify.model_file.loading import load
from mrclassify.model_file.saving import save
from mrclassify.model_file.trained import Trained

__all__ = ["Trained", "load", "save"]
