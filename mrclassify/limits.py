"""Sizes past which input is refused. Each is well above real use; docs/limits.md gives the ways out."""

LINE_BYTES = 16 << 20
COLUMNS = 20_000
CLASSES = 10_000
CATEGORIES = 1_000_000  # in one column of a Naive Bayes model
WORDS = 20_000_000  # different ones in one column of text, or filled positions of sparse rows
K = 10_000
FOLDS = 100
MAGNITUDE = 1e150  # squares, summed over every column, stay finite
