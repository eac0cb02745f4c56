"""A Naive Bayes model's tables: a digest for people, and all of them as CSV."""

import math
from collections.abc import Sequence

import numpy as np

from mrclassify.bayes.model import Model
from mrclassify.bayes.tables import Bins, Categories, Conditional, Gaussians, format_dates
from mrclassify.bayes.words import Words
from mrclassify.block import Floats
from mrclassify.model_file import Trained
from mrclassify.report.information import information
from mrclassify.report.layout import PAGE_WIDTH, number, page, percent, reading_order, short, table, width
from mrclassify.report.model_csv import model_csv
from mrclassify.report.tuning import tuning_text
from mrclassify.report.words import telling_words
from mrclassify.wording import amount, counted

__all__ = ["model_csv", "model_text"]

MOST_CLASSES = 30  # in the list of priors
CLASSES_ACROSS = 10
MOST_LISTS = 200  # of classes' telling words
MOST_ATTRIBUTES = 40
GIVEAWAY = 0.92  # of the class's bits; with two even classes, that is 99% right
MOST_CATEGORIES = 20
LABEL_WIDTH = 24
CATEGORY_WIDTH = 24  # at the least
ROOM = PAGE_WIDTH - len("    10,000,000")  # for categories and classes, after the margin and the count of rows


def model_text(trained: Trained) -> str:
    model = trained.model
    bits = np.round([information(model, place, trained.schema.unit) for place in range(len(model.tables))], 9)
    telling = np.argsort(-bits, kind="stable").tolist()
    across = _classes_across(model)
    rest = len(telling) - MOST_ATTRIBUTES
    return page(
        _headline(trained),
        _priors(model),
        tuning_text(trained, _largest_classes(model, MOST_CLASSES)),
        _legend(model, across) if telling else "",
        _giveaways(trained, bits),
        *(_attribute(trained, place, bits[place], across) for place in telling[:MOST_ATTRIBUTES]),
        f"Left out: {counted(rest, 'less telling attribute')}; --csv has them all." if rest > 0 else "",
    )


def _headline(trained: Trained) -> str:
    model = trained.model
    kinds = [_kind(conditional) for conditional in model.tables]
    attributes = ", ".join(f"{kinds.count(kind):,} {kind}" for kind in sorted(set(kinds), key=str.lower))
    return (
        f"Target      {short(trained.schema.target)}, with {counted(len(model.labels), 'class')}\n"
        f"Trained on  {counted(model.classes.counts.sum(), 'row')}{_by_weight(trained)}\n"
        f"Attributes  {attributes or 'none'}\n"
        f"Smoothing   alpha = {number(model.alpha)}"
    )


def _by_weight(trained: Trained) -> str:
    magnitudes, column = trained.schema.magnitudes, trained.schema.row_weights
    source = f'"{short(column)}"' if column else "the weights"
    return f", adding up {source} over {counted(magnitudes.count, 'row')}" if magnitudes else ""


def _kind(conditional: Conditional) -> str:
    if isinstance(conditional, Words):
        return "sparse" if conditional.counts.extent else "text"
    return {Categories: "categorical", Bins: "numeric in bins", Gaussians: "Gaussian"}[type(conditional)]


def _largest_classes(model: Model, count: int) -> list[int]:
    return reading_order(model.labels, np.argsort(-model.classes.counts, kind="stable")[:count].tolist())


def _priors(model: Model) -> str:
    labels, shown = model.labels, _largest_classes(model, MOST_CLASSES)
    rows: list[tuple[str, ...]] = [
        (short(labels[at]), amount(model.classes.counts[at]), percent(model.weighted_priors[at])) for at in shown
    ]
    title = "Priors" if len(shown) == len(labels) else f"Priors of the {len(shown)} largest classes"
    header = ["class", "rows", "prior"]
    if model.class_weights and (given := model.class_weights.given) is not None:
        rows = [(*row[:2], number(given.get(labels[at], 1)), row[2]) for at, row in zip(shown, rows, strict=True)]
        header.insert(2, "weight")
    elif model.class_weights:
        title += ", balanced"
    return f"{title}\n{table(header, rows)}"


def _classes_across(model: Model) -> list[int]:
    """As many of the largest classes as fit beside the categories."""
    for count in range(CLASSES_ACROSS, 1, -1):
        classes = _largest_classes(model, count)
        if _width_of(model, classes) <= ROOM - CATEGORY_WIDTH:
            break
    return classes


def _width_of(model: Model, classes: Sequence[int]) -> int:
    return sum(max(width(short(model.labels[place], LABEL_WIDTH)), len("100.0%")) + 2 for place in classes)


def _entropy(model: Model) -> float:
    return abs(math.fsum(model.priors * np.log2(model.priors)))


def _giveaways(trained: Trained, bits: Floats) -> str:
    model = trained.model
    places = np.flatnonzero(bits > GIVEAWAY * _entropy(model)).tolist() if len(trained.schema.attributes) > 1 else []
    # A text's bits are only a ceiling, and a vector's position cannot be left out.
    names = [model.names[place] for place in places if not isinstance(model.tables[place], Words)]
    if not (names := [name for name in names if name in trained.schema.names]):
        return ""
    more = f" So do {len(names) - 1:,} more." if len(names) > 1 else ""
    return (
        f'Warning: "{short(names[0])}" alone gives the label away.{more}\n'
        "If it is not known until the label is, train again and name it in --ignore."
    )


def _legend(model: Model, across: Sequence[int]) -> str:
    worth = f"Knowing the class outright is worth {_entropy(model):.3f} bits."
    lines = [
        f"Attributes, the most telling first. {worth}",
        "Each attribute's bits leave out what chance alone would give.",
    ]
    if any(isinstance(conditional, Categories) for conditional in model.tables):
        lines.append("A percentage is P(category | class), after smoothing.")
    if any(isinstance(conditional, Bins) for conditional in model.tables):
        lines.append("The bin a..b holds the values above a, up to and including b.")
    if len(across) < len(model.labels) and not all(isinstance(conditional, Words) for conditional in model.tables):
        lines.append(f"Only the {len(across)} largest of {len(model.labels):,} classes are shown; --csv has them all.")
    return "\n".join(lines)


def _attribute(trained: Trained, place: int, bits: float, across: Sequence[int]) -> str:
    model, dated = trained.model, place in trained.schema.dates
    conditional = model.tables[place]
    title = f"{short(model.names[place], 60)}: {bits:.3f} bits"
    if model.tuning:
        title += f", weight {model.tuning.weights[place]:g}"
    if isinstance(conditional, Gaussians):
        return title + _curves(conditional, model, across, dated)
    if isinstance(conditional, Words):
        return title + telling_words(conditional, model, _largest_classes(model, MOST_LISTS))
    return title + _categories(conditional, model, across, dated)


def _curves(conditional: Gaussians, model: Model, across: Sequence[int], dated: bool) -> str:
    curves = conditional.curves(model.labels)
    if curves is None:
        return "; it does not vary, so it is not used"
    means, deviations = curves
    decimals = 2 - math.floor(math.log10(deviations.max()))  # three digits of the widest curve
    format_number = (f"{{:,.{max(decimals, 0)}f}}" if abs(decimals) < 10 else "{:.6g}").format
    shown = format_dates(means) if dated else list(map(format_number, means))
    rows = [(short(model.labels[at]), shown[at], format_number(deviations[at])) for at in across]
    return "\n" + table(("class", "mean", "deviation, seconds" if dated else "deviation"), rows)


def _categories(conditional: Categories, model: Model, across: Sequence[int], dated: bool) -> str:
    names, cells = conditional.names, conditional.counts
    if not names:
        return "; every cell is missing, so it is not used"
    totals = np.bincount(cells.categories.codes, cells.counts, len(names))
    commonest = np.argsort(-totals, kind="stable")[:MOST_CATEGORIES].tolist()
    if isinstance(conditional, Bins):
        kind, kinds, shown = "bin", "bins", sorted(commonest)
        titles = [(conditional.date_names if dated else names)[place] for place in shown]
    else:
        kind, kinds, shown = "category", "categories", reading_order(names, commonest)
        titles = [short(names[place], ROOM - _width_of(model, across)) for place in shown]
    labels = [model.labels[place] for place in across]
    rising = np.sort(across)
    columns = np.vstack([shares[:, shown] for _, _, shares in conditional.rows(model.labels, model.alpha, rising)])
    shares = columns[np.searchsorted(rising, across)].T.tolist()
    rows = [
        (title, amount(totals[place]), *map(percent, row))
        for title, place, row in zip(titles, shown, shares, strict=True)
    ]
    cut = f"; the {len(shown)} commonest of {len(names):,} {kinds} (--csv has them all)" * (len(shown) < len(names))
    return f"{cut}\n{table((kind, 'rows', *(short(label, LABEL_WIDTH) for label in labels)), rows)}"
