"""Naive Bayes and exact k-nearest neighbours as MapReduce jobs."""

__version__ = "0.1.0"
