"""A fold's excerpt scores as the whole table of the other folds does."""

import numpy as np
import pytest

from mrclassify.bayes.excerpts import Excerpt
from mrclassify.bayes.likelihood import likelihood_of
from mrclassify.bayes.tables import Categories
from mrclassify.block import Text
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.merging import all_but_each

LABELS = ["a", "b", "c"]
FOLDS, ROWS = 30, 12


def logs(table, column, alpha):
    likelihood = likelihood_of("x", table, LABELS, alpha, 1000)
    return likelihood.logs(likelihood.read(column)).tolist()


@pytest.mark.parametrize("alpha", [0, 0.3])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("width", [3, 400])
def test_an_excerpt_scores_as_the_other_folds_do_and_is_no_wider_than_its_fold(width, weighted, alpha):
    chance, names = np.random.default_rng(width), [f"shop {number}" for number in range(width)]
    columns = [Text(names, np.full(ROWS, -1) if at == 1 else chance.integers(-1, width, ROWS)) for at in range(FOLDS)]
    folds = []
    for place, column in enumerate(columns):
        labels = Text(LABELS, chance.integers(2 if place else 3, size=ROWS))  # only the first fold has "c"
        weights = chance.integers(1, 9, ROWS) / 4 if weighted and place % 2 else None
        folds.append(Counts.merge([Counts.of(labels, column, weights)]))
    whole = Categories(Counts.merge(folds))

    for place, (excerpt, merged) in enumerate(zip(Excerpt.of_folds(whole, folds), all_but_each(folds), strict=True)):
        others, training = Categories(Counts.merge(folds[:place] + folds[place + 1 :])), columns[place - 1]
        assert len(excerpt.names) <= ROWS
        assert logs(excerpt, columns[place], alpha) == logs(others, columns[place], alpha)
        assert logs(excerpt.covering(training, whole), training, alpha) == logs(others, training, alpha)
        assert logs(Categories(merged), training, alpha) == logs(others, training, alpha)
