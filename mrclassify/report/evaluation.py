"""An evaluation as a report for people."""

import math

import numpy as np

from mrclassify.evaluation.scores import Evaluation, Scorecard
from mrclassify.report.layout import fits, number, page, percent, reading_order, short, table
from mrclassify.wording import counted

MOST_SETTINGS = 50
MOST_CLASSES = 30  # beyond so many, only the worst are listed
WORST = 15


def evaluation_text(evaluation: Evaluation) -> str:
    best = evaluation.best
    return page(_headline(evaluation), _sweep(evaluation), _classes(best), _matrix(best) or _mistakes(best))


def _headline(evaluation: Evaluation) -> str:
    best, places, tried = evaluation.best, _places(evaluation.best), len(evaluation.results)
    figures = [percent(share, places) for share in (best.accuracy, evaluation.baseline)]
    accuracy, baseline = (figure.rjust(max(map(len, figures))) for figure in figures)
    choice = f"{evaluation.parameter} = {number(best.setting)}" + (f", the best of {tried:,}" if tried > 1 else "")
    return (
        f"Accuracy  {accuracy}  95% interval {_interval(best)}; {best.correct:,} of {counted(best.rows, 'row')}\n"
        f'Baseline  {baseline}  always answering "{short(evaluation.majority)}", the commonest training label\n'
        f"Setting   {choice}\n"
        f"Method    {evaluation.method}"
    )


def _places(result: Scorecard) -> int:
    """Decimals of a percentage: more rows can tell closer settings apart."""
    return 1 + (result.rows > 1_000) + (result.rows > 100_000)


def _interval(result: Scorecard) -> str:
    return " to ".join(percent(end, _places(result)) for end in result.interval)


def _sweep(evaluation: Evaluation) -> str:
    results, best = evaluation.results, evaluation.best
    if len(results) == 1:
        return ""
    step = -(-len(results) // MOST_SETTINGS)
    rows = [
        (
            number(result.setting),
            f"{result.correct:,}",
            percent(result.accuracy, _places(result)),
            _interval(result),
            percent(result.macro_f1),
            "<- best" if result is best else "",
        )
        for place, result in enumerate(results)
        if place % step == 0 or result is best
    ]
    cut = f": {len(rows)} of the {len(results):,} tried; --json has them all" if step > 1 else ""
    header = evaluation.parameter, "correct", "accuracy", "95% interval", "macro F1", ""
    return f"Accuracy by {evaluation.parameter}{cut}\n{table(header, rows, left=())}"


def _classes(result: Scorecard) -> str:
    labels = result.labels
    title, shown = "Classes", reading_order(labels)
    if len(labels) > MOST_CLASSES:
        title = f"The {WORST} worst of {len(labels):,} classes, by F1; --json has them all"
        shown = np.lexsort((-result.sizes, result.f1))[:WORST].tolist()
    figures = result.precision, result.recall, result.f1
    rows = [
        (short(labels[place]), f"{result.sizes[place]:,}", *(percent(shares[place]) for shares in figures))
        for place in shown
    ]
    # As in macro F1, a class with no precision or no recall counts as 0.
    means = (percent(math.fsum(np.nan_to_num(shares)) / len(labels)) for shares in figures)
    return f"{title}\n{table(('class', 'rows', 'precision', 'recall', 'F1'), [*rows, ('(mean of all)', '', *means)])}"


def _matrix(result: Scorecard) -> str | None:
    """The whole matrix, if there is a way to fit it on the page."""
    if len(result.labels) > MOST_CLASSES:
        return None
    order = reading_order(result.labels)
    names = [short(result.labels[place]) for place in order]
    cells = [[f"{count:,}" if count else "." for count in row] for row in result.matrix(order).tolist()]
    numbers = [f"#{place + 1}" for place in range(len(names))]
    with_numbers = [f"{tag:<{len(numbers[-1])}} {name}" for tag, name in zip(numbers, names, strict=True)]
    for across, down, gap in ((names, names, 2), (names, names, 1), (numbers, with_numbers, 1)):
        grid = table(("", *across), [(name, *row) for name, row in zip(down, cells, strict=True)], gap=gap)
        if fits(grid):
            return f"Confusion matrix: actual down, predicted across\n{grid}"
    return None


def _mistakes(result: Scorecard) -> str:
    cells = result.commonest_mistakes()
    if not len(cells):
        return "No class was mistaken for another."
    rows = [
        (
            short(result.labels[actual]),
            short(result.labels[called]),
            f"{count:,}",
            percent(count / result.sizes[actual]),
        )
        for actual, called, count in zip(
            *(part[cells[:WORST]] for part in (result.actual, result.predicted, result.counts)), strict=True
        )
    ]
    title = f"The {WORST} commonest of {len(cells):,} confusions" if len(cells) > WORST else "Confusions"
    grid = table(("actual", "predicted", "rows", "of the class"), rows, left=(0, 1))
    return f"{title}; --json has the whole matrix\n{grid}"
