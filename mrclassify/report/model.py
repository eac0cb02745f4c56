"""A Naive Bayes model's tables: a digest for people, and all of them as CSV."""

import math
from collections.abc import Sequence

import numpy as np

from mrclassify.bayes.model import Model
from mrclassify.bayes.tables import Bins, Categories, Conditional, Gaussians
from mrclassify.model_file import Trained
from mrclassify.report.information import information
from mrclassify.report.layout import PAGE_WIDTH, counted, number, page, percent, reading_order, short, table
from mrclassify.report.model_csv import class_rows, model_csv

__all__ = ["model_csv", "model_text"]

MOST_CLASSES = 30  # in the list of priors
CLASSES_ACROSS = 10
MOST_ATTRIBUTES = 40
MOST_CATEGORIES = 20
CELL_WIDTH = len("100.0%")
LABEL_WIDTH = 24
CATEGORY_WIDTH = 44


def model_text(trained: Trained) -> str:
    model = trained.model
    bits = np.round([information(model, place) for place in range(len(model.tables))], 9)
    telling = np.argsort(-bits, kind="stable").tolist()
    across = _classes_across(model)
    rest = len(telling) - MOST_ATTRIBUTES
    return page(
        _headline(trained),
        _priors(model),
        _legend(model, across) if telling else "",
        *(_attribute(model, place, bits[place], across) for place in telling[:MOST_ATTRIBUTES]),
        f"Left out: {counted(rest, 'less telling attribute')}; --csv has them all." if rest > 0 else "",
    )


def _headline(trained: Trained) -> str:
    model = trained.model
    kinds = [_kind(conditional) for conditional in model.tables]
    attributes = ", ".join(f"{kinds.count(kind):,} {kind}" for kind in sorted(set(kinds), key=str.lower))
    return (
        f"Target      {short(trained.schema.target)}, with {counted(len(model.labels), 'class', 'classes')}\n"
        f"Trained on  {counted(int(model.classes.counts.sum()), 'row')}\n"
        f"Attributes  {attributes or 'none'}\n"
        f"Smoothing   alpha = {number(model.alpha)}"
    )


def _kind(conditional: Conditional) -> str:
    return {Categories: "categorical", Bins: "numeric in bins", Gaussians: "Gaussian"}[type(conditional)]


def _largest_classes(model: Model, count: int) -> list[int]:
    return reading_order(model.labels, np.argsort(-model.classes.counts, kind="stable")[:count].tolist())


def _priors(model: Model) -> str:
    labels, shown = model.labels, _largest_classes(model, MOST_CLASSES)
    rows = [(short(labels[at]), f"{model.classes.counts[at]:,}", percent(model.priors[at])) for at in shown]
    title = "Priors" if len(shown) == len(labels) else f"Priors of the {len(shown)} largest classes"
    return f"{title}\n{table(('class', 'rows', 'prior'), rows)}"


def _classes_across(model: Model) -> list[int]:
    """As many of the largest classes as fit beside the categories."""
    for count in range(CLASSES_ACROSS, 1, -1):
        classes = _largest_classes(model, count)
        widths = (max(len(short(model.labels[place], LABEL_WIDTH)), CELL_WIDTH) + 2 for place in classes)
        if sum(widths) <= PAGE_WIDTH - LABEL_WIDTH - CELL_WIDTH - 10:
            break
    return classes


def _legend(model: Model, across: Sequence[int]) -> str:
    entropy = abs(math.fsum(model.priors * np.log2(model.priors)))
    lines = [f"Attributes, the most telling first. Knowing the class outright is worth {entropy:.3f} bits."]
    if any(isinstance(conditional, Categories) for conditional in model.tables):
        lines.append("A percentage is P(category | class), after smoothing.")
    if any(isinstance(conditional, Bins) for conditional in model.tables):
        lines.append("The bin a..b holds the values above a, up to and including b.")
    if len(across) < len(model.labels):
        lines.append(f"Only the {len(across)} largest of {len(model.labels):,} classes are shown; --csv has them all.")
    return "\n".join(lines)


def _attribute(model: Model, place: int, bits: float, across: Sequence[int]) -> str:
    conditional = model.tables[place]
    title = f"{short(model.names[place], 60)}: {bits:.3f} bits"
    if isinstance(conditional, Gaussians):
        return title + _curves(conditional, model, across)
    return title + _categories(conditional, model, across)


def _curves(conditional: Gaussians, model: Model, across: Sequence[int]) -> str:
    curves = conditional.curves(model.labels)
    if curves is None:
        return "; it does not vary, so it is not used"
    means, deviations = curves
    # Enough digits to tell the means apart, which for timestamps is many.
    digits = 4 + max(math.ceil(math.log10(max(np.abs(means).max() / deviations.max(), 1))), 0)
    rows = [(short(model.labels[at]), f"{means[at]:.{min(digits, 17)}g}", f"{deviations[at]:.4g}") for at in across]
    return "\n" + table(("class", "mean", "deviation"), rows)


def _categories(conditional: Categories, model: Model, across: Sequence[int]) -> str:
    names, cells = conditional.names, conditional.counts
    if not names:
        return "; every cell is missing, so it is not used"
    totals = np.bincount(cells.categories.codes, cells.counts, len(names)).astype(np.int64)
    commonest = np.argsort(-totals, kind="stable")[:MOST_CATEGORIES].tolist()
    binned = isinstance(conditional, Bins)
    shown = sorted(commonest) if binned else reading_order(names, commonest)
    labels = [model.labels[place] for place in across]
    rising = np.sort(across)
    columns = np.vstack([shares[:, shown] for _, _, shares in class_rows(conditional, model, rising)])
    shares = columns[np.searchsorted(rising, across)].T.tolist()
    rows = [
        (short(names[place], CATEGORY_WIDTH), f"{totals[place]:,}", *map(percent, row))
        for place, row in zip(shown, shares, strict=True)
    ]
    kind, kinds = ("bin", "bins") if binned else ("category", "categories")
    cut = f"; the {len(shown)} commonest of {len(names):,} {kinds} (--csv has them all)" * (len(shown) < len(names))
    return f"{cut}\n{table((kind, 'rows', *(short(label, LABEL_WIDTH) for label in labels)), rows)}"
