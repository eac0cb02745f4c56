"""An evaluation as a picture: a measure against the setting, the confusion matrix, and the positive class's curves."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import PurePath
from typing import Any

import numpy as np
lazy from matplotlib import style
lazy from matplotlib.axes import Axes
lazy from matplotlib.colors import PowerNorm
lazy from matplotlib.figure import Figure
lazy from matplotlib.font_manager import fontManager, get_font
lazy from matplotlib.ticker import MaxNLocator, PercentFormatter

from mrclassify.errors import UserError
from mrclassify.evaluation.measures import ACCURACY
from mrclassify.evaluation.scores import Evaluation, Scorecard
from mrclassify.report.evaluation import figure_text, threshold_remark
from mrclassify.report.layout import number, percent, reading_order, short
from mrclassify.report.plot_curves import BLUE, GREY, LABEL_WIDTH, ORANGE, draw_precision_recall, draw_reliability
from mrclassify.wording import amount, counted

# The formats, each with the metadata that would differ from run to run.
FORMATS: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
FONT = "DejaVu Sans"
STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "figure.constrained_layout.h_pad": 0.1,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.w_pad": 0.1,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.fonttype": "none",  # so that the viewer's fonts can supply any script
    "svg.hashsalt": "mrclassify",  # ids are random otherwise
    "text.parse_math": False,  # a label may hold dollar signs
}
MOST_CLASSES = 30  # beyond so many, only the most confused are drawn
MOST_MARKERS = 30
MOST_TICKS = 12
PANEL = 4.8  # inches


def check_plot(path: str | PurePath) -> None:
    """Refuse, before any work is done, a plot that could not be drawn."""
    if _format(path) not in FORMATS:
        raise UserError(f"--plot {path}: the name must end in .png, .svg or .pdf")
    if find_spec("matplotlib") is None:
        raise UserError("--plot needs matplotlib; run: pip install matplotlib")


def plot(evaluation: Evaluation, path: str | PurePath) -> bytes:
    """The picture, in the format that the path's suffix names."""
    side = 4.2 + 0.15 * min(len(evaluation.best.labels), MOST_CLASSES)
    top = [(_draw_sweep, 5.6)] * (len(set(evaluation.settings)) > 1) + [(_draw_matrix, side + 0.6)]
    curves = [(draw_precision_recall, PANEL), (draw_reliability, PANEL)] * (evaluation.positive is not None)
    if len(top) == 1 and len(evaluation.best.labels) <= MOST_TICKS:
        top, curves = top + curves, []
    rows, heights = ([top, curves], [side, PANEL]) if curves else ([top], [side])
    width = max(sum(inches for _, inches in row) for row in rows)
    with canvas(
        width, sum(heights) + 0.6, "".join([evaluation.majority, *evaluation.judged.labels, *evaluation.best.labels])
    ) as figure:
        figure.suptitle(_title(evaluation), x=0.1 / width, ha="left", size=11)
        strips = figure.add_gridspec(len(rows), height_ratios=heights)
        for place, row in enumerate(rows):
            widths = [inches for _, inches in row]
            cells = figure.add_subfigure(strips[place]).subfigures(1, len(row), squeeze=False, width_ratios=widths)
            for (draw, _), cell in zip(row, cells.flat, strict=True):
                draw(cell.subplots(), evaluation)
        return rendered(figure, path)


def _title(evaluation: Evaluation) -> str:
    best, baseline = evaluation.best, percent(evaluation.baseline)
    accuracy = f"Accuracy {percent(best.accuracy)} ({' to '.join(map(percent, best.interval))}); baseline {baseline}"
    rows = counted(best.rows, "row") + " by weight" * bool(evaluation.weights)
    return f"{accuracy}\n{rows}, judged by {short(evaluation.method, 36)}{threshold_remark(evaluation)}"


@contextmanager
def canvas(width: float, height: float, text: str = "") -> Iterator[Figure]:
    """A figure of so many inches, in our style whatever the user's matplotlibrc says, with fonts for `text`."""
    with style.context(["default", STYLE, {"font.family": _fonts_for(text)}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield Figure((width, height))


def _fonts_for(text: str) -> list[str]:
    """Matplotlib's own font, then installed ones for any characters that it lacks."""
    upright = (font for font in fontManager.ttflist if font.style == "normal" and font.weight == 400)
    # The Last Resort font claims every character, and draws each as a box.
    fonts = sorted((font.name != FONT, font.name, font.fname) for font in upright if "Last Resort" not in font.name)
    chosen, lacking = [FONT], {ord(letter) for letter in text if not letter.isascii() and letter.isprintable()}
    for _, name, file in fonts:
        with suppress(OSError, RuntimeError):  # a font may have gone since Matplotlib listed it
            if lacking and (covered := lacking & get_font(file).get_charmap().keys()):
                chosen.append(name)
                lacking -= covered
    return list(dict.fromkeys([*chosen, "sans-serif"]))


def rendered(figure: Figure, path: str | PurePath) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=_format(path), metadata=FORMATS[_format(path)])
    return picture.getvalue()


def _format(path: str | PurePath) -> str:
    return PurePath(path).suffix.lower().removeprefix(".")


def draw_accuracy(
    axes: Axes, places: Sequence[float], accuracy: Sequence[float], intervals: Sequence[Sequence[float]], **line: Any
) -> None:
    """A curve in its band of intervals, on an axis of percentages."""
    colour = _draw_line(axes, places, accuracy, True, **line)
    axes.fill_between(places, *np.transpose(intervals), color=colour, alpha=0.14, linewidth=0)
    axes.set_ylabel("accuracy, with its 95% interval")


def _draw_line(axes: Axes, places: Sequence[float], figures: Sequence[float], in_percent: bool, **line: Any) -> Any:
    """Returns its colour."""
    (curve,) = axes.plot(places, figures, marker="o" if len(places) <= MOST_MARKERS else "", markersize=4, **line)
    if in_percent:
        axes.yaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):g}%")
    axes.grid(axis="y")
    axes.set_axisbelow(True)
    return curve.get_color()


def _draw_sweep(axes: Axes, evaluation: Evaluation) -> None:
    best, parameter, by = evaluation.best, evaluation.parameter, evaluation.by
    by_setting = {result.setting: result for result in evaluation.results}
    settings = sorted(by_setting)
    results = [by_setting[setting] for setting in settings]
    places = _lay_out(axes, settings)
    figures = [result.figure(by) for result in results]
    if by is ACCURACY:
        intervals = [result.interval for result in results]
        draw_accuracy(axes, places, figures, intervals, color=BLUE)
        _draw_baseline(axes, evaluation, np.min(intervals), np.max(intervals))
    else:
        _draw_line(axes, places, figures, by.is_percent, color=BLUE)
        axes.set_ylabel(by.name + ", lower is better" * by.is_loss)
    choice = f"best: {figure_text(best, by)} with {parameter} = {number(best.setting)}"
    axes.plot(places[settings.index(best.setting)], best.figure(by), "o", color=ORANGE, markersize=8, label=choice)
    axes.set(xlabel=parameter, title=f"{by.name[0].upper()}{by.name[1:]} by {parameter}")
    axes.figure.legend(loc="outside lower center")


def _draw_baseline(axes: Axes, evaluation: Evaluation, low: float, high: float) -> None:
    """A baseline far below would flatten the curve, so then it is named but left off the scale."""
    baseline = evaluation.baseline
    in_view = baseline > low - 2 * (high - low)
    name = f'baseline: {percent(baseline)}, always "{short(evaluation.majority, LABEL_WIDTH)}"'
    axes.axhline(baseline, color=GREY, linestyle="--", linewidth=1, label=name + " (off the scale)" * (not in_view))
    if in_view:
        low, high = min(low, baseline), max(high, baseline)
    margin = 0.06 * (high - low)
    axes.set_ylim(max(low - margin, -margin / 4), min(high + margin, 1 + margin / 4))


def _lay_out(axes: Axes, settings: Sequence[float]) -> Sequence[float]:
    """Where each setting lies. Uneven ones, such as 0, 0.1, 1, 10, are evenly spaced and each is named."""
    steps = np.diff(settings)
    if len(settings) > MOST_TICKS and np.allclose(steps, steps[0], atol=0):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=(1, 2, 5, 10)))
        return settings
    places, step = range(len(settings)), -(-len(settings) // MOST_TICKS)
    axes.set_xticks(places[::step], [f"{setting:g}" for setting in settings[::step]])
    axes.set_xlim(-0.5, len(settings) - 0.5)
    return places


def _draw_matrix(axes: Axes, evaluation: Evaluation) -> None:
    best = evaluation.best
    classes = reading_order(best.labels, _most_confused(best))
    counts, names = best.matrix(classes), [short(best.labels[place], LABEL_WIDTH) for place in classes]
    shares = counts / np.where(best.sizes, best.sizes, 1)[classes, None]
    edges = np.arange(len(classes) + 1) - 0.5
    # The square root keeps a rare confusion from fading to white.
    mesh = axes.pcolormesh(
        edges, edges, np.ma.masked_equal(shares, 0), cmap="Blues", norm=PowerNorm(0.5, 0, 1), edgecolors="#eeeeee"
    )
    mesh.set_linewidth(0.4)
    digits = max(len(amount(count)) for count in counts.flat)
    size = min(11, (330 + 10 * len(classes)) / len(classes) / max(digits, 2))
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.4 else "black"
        axes.text(
            column, row, amount(counts[row, column]), color=colour, size=size, ha="center", va="center", in_layout=False
        )

    slanted: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    crowded = max(map(len, names)) * len(names) > 36 + 1.5 * len(names)
    axes.set_xticks(range(len(names)), names, **(slanted if crowded else {}))
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(length=0, labelsize=10 if len(names) <= MOST_TICKS else 8)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()
    title = f"Confusions with {evaluation.parameter} = {number(best.setting)}"
    if len(classes) < len(best.labels):
        title += f": the {len(classes)} most confused of {len(best.labels):,} classes"
    axes.set(xlabel="predicted", ylabel="actual", title=title)
    ticks = (0, 0.05, 0.25, 0.5, 1)
    bar = axes.figure.colorbar(mesh, ticks=ticks, format=PercentFormatter(1), aspect=35, pad=0.02)
    bar.set_label("share of the actual class")
    bar.ax.spines[:].set_visible(False)


def _most_confused(result: Scorecard) -> list[int]:
    """Both sides of the commonest mistakes, then the largest classes."""
    cells = result.commonest_mistakes()
    sides = np.column_stack([result.actual[cells], result.predicted[cells]]).ravel()
    return list(dict.fromkeys([*sides.tolist(), *np.argsort(-result.sizes, kind="stable").tolist()]))[:MOST_CLASSES]
