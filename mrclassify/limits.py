"""Sizes past which input is refused. Each is well above real use; docs/limits.md gives the ways out."""

LINE_BYTES = 16 << 20
COLUMNS = 20_000
CLASSES = 10_000
CATEGORIES = 1_000_000  # in one column of a Naive Bayes model
WORDS = 20_000_000  # different ones in one column of text, or filled positions of sparse rows
K = 10_000
FOLDS = 100
WEIGHT = 1e15  # of all a table's rows together; float64 counts exactly that far
TERM_TOTAL = 1e18  # of all the counts in one column of text or sparse rows
LEAST_WEIGHT = 1e-15  # of a row, unless it is 0
MAGNITUDE = 1e150  # squares, summed over every column, stay finite
