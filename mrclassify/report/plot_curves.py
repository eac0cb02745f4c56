"""The two panels about the positive class: precision against recall, and how far its probabilities can be trusted."""

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.ticker import PercentFormatter

from mrclassify.evaluation.measures import MEASURES
from mrclassify.evaluation.scores import Evaluation
from mrclassify.report.evaluation import figure_text
from mrclassify.report.layout import number, percent, short

BLUE, ORANGE, GREY = "#1f66ad", "#d9730d", "#666666"
LABEL_WIDTH = 20
APART = 0.09  # a threshold is marked only if it lies so far from the last one marked


def draw_precision_recall(axes: Axes, evaluation: Evaluation) -> None:
    best, curves = evaluation.best, evaluation.best.curves()
    assert best.outcome.chances
    # As steps, so that the area under the curve is the average precision.
    area = f"average precision {figure_text(best, MEASURES['average-precision'])}"
    recall, precision = np.append(0, curves.recall), np.append(curves.precision[0], curves.precision)
    axes.plot(recall, precision, drawstyle="steps-pre", color=BLUE, label=area)
    share = curves.positives[0] / best.rows
    axes.axhline(share, color=GREY, linestyle="--", linewidth=1, label=f"guessing: {percent(share)}")

    marked: list[tuple[float, float]] = []
    thresholds, _, precision, recall = best.outcome.chances.at_thresholds()
    for place in np.argsort(np.abs(thresholds - 0.5), kind="stable"):
        point = recall[place], precision[place]
        if np.isfinite(point).all() and all(np.hypot(*np.subtract(point, other)) > APART for other in marked):
            marked.append(point)
            axes.annotate(number(float(thresholds[place])), point, (4, 4), textcoords="offset points", size=9)
    if marked:
        axes.plot(*np.transpose(marked), "o", color=ORANGE, markersize=5, label="thresholds")
    _finish(axes, "recall", "precision", f'Finding "{short(evaluation.positive or "", LABEL_WIDTH)}"')


def draw_reliability(axes: Axes, evaluation: Evaluation) -> None:
    best, name = evaluation.best, short(evaluation.positive or "", LABEL_WIDTH)
    assert best.outcome.chances
    rows, predicted, hits = best.outcome.chances.reliability()
    low, high = np.transpose(list(map(best.interval_of, hits.tolist(), rows.tolist())))
    axes.plot((0, 1), (0, 1), color=GREY, linestyle="--", linewidth=1, label="honest probabilities")
    axes.vlines(predicted, low, high, color=BLUE, alpha=0.25, linewidth=4)
    axes.plot(predicted, hits / rows, "o-", color=BLUE, markersize=4, label="each tenth, with its 95% interval")
    title = f"Reliability: log loss {figure_text(best, MEASURES['log-loss'])}"
    _finish(axes, f'probability given to "{name}"', f'share that were "{name}"', title)


def _finish(axes: Axes, across: str, up: str, title: str) -> None:
    axes.set(xlim=(-0.02, 1.05), ylim=(-0.02, 1.07), xlabel=across, ylabel=up, title=title)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    axes.set_axisbelow(True)
    axes.figure.legend(loc="outside lower center", ncols=(len(axes.get_legend_handles_labels()[1]) + 1) // 2)
