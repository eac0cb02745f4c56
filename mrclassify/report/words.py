"""What nb-show says of a column of text or of sparse rows."""

from collections.abc import Sequence

import numpy as np

from mrclassify.bayes.model import Model
from mrclassify.bayes.words import Words
from mrclassify.block import Floats, numbered
from mrclassify.report.layout import PAGE_WIDTH, short, table, width

MOST_WORDS = 10
WORD_WIDTH = 24


def word_information(words: Words, model: Model, unit: float = 1) -> float:
    """Estimate the bits in all the rows' words, as if each told something new, up to all that there is to know.

    Each word is judged by the other rows that hold it, so that a rare word earns nothing by chance.
    """
    if not len(cells := words.counts):
        return 0
    amounts, (overall, shares) = cells.amounts, _expected(words)
    own, prior = np.minimum(amounts, unit), len(model.labels) * unit
    bits = amounts @ np.log2((amounts - own + prior * shares) / (overall - own + prior) / shares)
    return min(float(bits), -float(model.classes.counts @ np.log2(model.priors)))


def telling_words(words: Words, model: Model, classes: Sequence[int]) -> str:
    """List the words that each class has most in excess of its share, by Poisson deviance."""
    cells, noun = words.counts, "positions" if words.counts.extent else "words"
    if not len(cells):
        return f"; it has no {noun}, so it is not used"
    amounts, expected = cells.amounts, np.multiply(*_expected(words))
    excess = np.where(amounts > expected, amounts * np.log(amounts / expected) - amounts + expected, 0)
    excess = (excess / min(amounts.max(), 1)).round(9)
    owners, places = cells.labels.recode(numbered(model.labels)), cells.places
    titles = [short(model.labels[at], 2 * WORD_WIDTH) for at in classes]
    room, rows = PAGE_WIDTH - max(map(width, titles)) - len("      "), []
    for title, label in zip(titles, classes, strict=True):
        own = np.flatnonzero((owners == label) & (excess > 0))
        best = own[np.argsort(-excess[own], kind="stable")[:MOST_WORDS]]
        shown = [short(words.name(place), WORD_WIDTH) for place in places[best].tolist()]
        while width(", ".join(shown)) > room:
            shown.pop()
        rows.append((title, ", ".join(shown)))
    some = f"; the {len(classes)} largest classes" * (len(classes) < len(model.labels))
    return f"; {words.width:,} {noun}{some}\n{table(('class', f'most telling {noun}'), rows, left=(0, 1))}"


def _expected(words: Words) -> tuple[Floats, Floats]:
    """For each cell, its term's total and its label's share of all the counts."""
    cells, amounts = words.counts, words.counts.amounts
    shares = np.bincount(cells.labels.codes, amounts) / amounts.sum()
    return np.repeat(np.add.reduceat(amounts, cells.starts), cells.sizes), shares[cells.labels.codes]
