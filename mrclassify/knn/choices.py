"""The settings that users choose among. They stand apart, so that listing the options imports no search."""

METRICS = ("euclidean", "manhattan", "cosine")
SCALES = ("zscore", "minmax", "robust", "none")
WEIGHTS = ("uniform", "distance")
