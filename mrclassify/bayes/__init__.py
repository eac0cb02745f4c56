"""Naive Bayes: from counts to probability tables, and from tables to scores."""
