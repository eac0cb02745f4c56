"""An evaluation as a report for people."""

import math

import numpy as np

from mrclassify.evaluation.measures import ACCURACY, MEASURES, Measure
from mrclassify.evaluation.scores import Evaluation, Scorecard
from mrclassify.report.layout import fits, number, page, percent, reading_order, short, table
from mrclassify.wording import amount, counted

MOST_SETTINGS = 50
MOST_CLASSES = 30  # beyond so many, only the worst are listed
WORST = 15
FEW_COPIES = 0.01  # a smaller share of the rows is not mentioned


def evaluation_text(evaluation: Evaluation) -> str:
    best = evaluation.best
    sections = _headline(evaluation), _measures(evaluation), _sweep(evaluation), _classes(best)
    return page(*sections, _matrix(best) or _mistakes(best), _thresholds(evaluation))


def figure_text(result: Scorecard, measure: Measure) -> str:
    figure = result.figure(measure)
    if measure.is_percent:
        return percent(figure, _places(result) if measure is ACCURACY else 1)
    return "-" if math.isnan(figure) else f"{figure:.{_places(result) + 2}f}"


def _headline(evaluation: Evaluation) -> str:
    best, places, tried = evaluation.best, _places(evaluation.best), len(evaluation.results)
    figures = [percent(share, places) for share in (best.accuracy, evaluation.baseline)]
    accuracy, baseline = (figure.rjust(max(map(len, figures))) for figure in figures)
    choice = f"{evaluation.parameter} = {number(best.setting)}" + (f", the best of {tried:,}" if tried > 1 else "")
    choice += f" by {evaluation.by.name}" if tried > 1 and evaluation.by is not ACCURACY else ""
    choice += evaluation.remark + threshold_remark(evaluation)
    tally = f"{amount(best.correct)} of {counted(best.rows, 'row')}" + ", by weight" * bool(evaluation.weights)
    return (
        f"Accuracy  {accuracy}  95% interval {_interval(best)}; {tally}\n"
        f'Baseline  {baseline}  always answering "{short(evaluation.majority)}", the commonest training label\n'
        f"{_copies(evaluation)}"
        f"Setting   {choice}\n"
        f"Method    {evaluation.method}"
    )


def threshold_remark(evaluation: Evaluation) -> str:
    if (threshold := evaluation.judged.decision.threshold) is None:
        return ""
    return f'; "{short(evaluation.positive or "")}" is predicted from probability {number(threshold)}'


def _copies(evaluation: Evaluation) -> str:
    copies = evaluation.copies
    if copies is None or copies.fresh >= copies.rows * (1 - FEW_COPIES):
        return ""
    return f"Copies    {describe_copies(evaluation)}\n"


def describe_copies(evaluation: Evaluation) -> str:
    assert evaluation.copies is not None
    (correct, fresh), examined = evaluation.fresh, evaluation.copies.rows
    about = "about " * (examined < evaluation.best.rows)
    text = f"{about}{percent(1 - fresh / examined)} of the rows judged have an exact copy in training"
    return (
        f"{text}; accuracy without them is {about}{percent(correct / fresh, _places(evaluation.best))}"
        if fresh
        else text
    )


def _measures(evaluation: Evaluation) -> str:
    ranked = "mean over the classes" if evaluation.positive is None else f'for "{short(evaluation.positive)}"'
    notes = {
        "balanced-accuracy": "the mean of the classes' recall",
        "auc": f"{ranked}; guessing gives 0.5",
        "average-precision": f"{ranked}; guessing gives the share of the class",
        "log-loss": "lower is better",
    }
    rows = [(MEASURES[key].name, figure_text(evaluation.best, MEASURES[key]), note) for key, note in notes.items()]
    return f"Other measures\n{table(('measure', 'value', ''), rows, left=(0, 2))}"


def _thresholds(evaluation: Evaluation) -> str:
    chances = evaluation.best.outcome.chances
    if chances is None:
        return ""
    rows = [
        (number(threshold), amount(count), percent(precision), percent(recall))
        for threshold, count, precision, recall in zip(
            *(part.tolist() for part in chances.at_thresholds()), strict=True
        )
    ]
    title = f'Thresholds: predicting "{short(evaluation.positive or "")}" from each probability, as --threshold does'
    return f"{title}\n{table(('threshold', 'rows', 'precision', 'recall'), rows, left=())}"


def _places(result: Scorecard) -> int:
    """Decimals of a percentage: more rows can tell closer settings apart."""
    return 1 + (result.observations > 1_000) + (result.observations > 100_000)


def _interval(result: Scorecard) -> str:
    return " to ".join(percent(end, _places(result)) for end in result.interval)


def _sweep(evaluation: Evaluation) -> str:
    results, best = evaluation.results, evaluation.best
    if len(results) == 1:
        return ""
    others = [measure for measure in MEASURES.values() if measure is not ACCURACY]
    step = -(-len(results) // MOST_SETTINGS)
    rows = [
        (
            number(result.setting),
            amount(result.correct),
            percent(result.accuracy, _places(result)),
            _interval(result),
            *(figure_text(result, measure) for measure in others),
            "<- best" if result is best else "",
        )
        for place, result in enumerate(results)
        if place % step == 0 or result is best
    ]
    cut = f": {len(rows)} of the {len(results):,} tried; --json has them all" if step > 1 else ""
    header = evaluation.parameter, "correct", "accuracy", "95% interval", *(measure.heading for measure in others), ""
    return f"Accuracy by {evaluation.parameter}{cut}\n{table(header, rows, left=())}"


def _classes(result: Scorecard) -> str:
    labels = result.labels
    title, shown = "Classes", reading_order(labels)
    if len(labels) > MOST_CLASSES:
        title = f"The {WORST} worst of {len(labels):,} classes, by F1; --json has them all"
        shown = np.lexsort((-result.sizes, result.f1))[:WORST].tolist()
    figures = result.precision, result.recall, result.f1
    rows = [
        (short(labels[place]), amount(result.sizes[place]), *(percent(shares[place]) for shares in figures))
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
    cells = [[amount(count) if count else "." for count in row] for row in result.matrix(order).tolist()]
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
            amount(count),
            percent(count / result.sizes[actual]),
        )
        for actual, called, count in zip(
            *(part[cells[:WORST]] for part in (result.actual, result.predicted, result.counts)), strict=True
        )
    ]
    title = f"The {WORST} commonest of {len(cells):,} confusions" if len(cells) > WORST else "Confusions"
    grid = table(("actual", "predicted", "rows", "of the class"), rows, left=(0, 1))
    return f"{title}; --json has the whole matrix\n{grid}"
