"""An evaluation as a picture: accuracy against the setting, beside the confusion matrix."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import numpy as np

from mrclassify.errors import UserError
from mrclassify.evaluation.scores import Evaluation, Scorecard
from mrclassify.report.layout import number, percent, reading_order, short
from mrclassify.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The formats, each with the metadata that would differ from run to run.
FORMATS: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
FONT = "DejaVu Sans"
BLUE, ORANGE, GREY = "#1f66ad", "#d9730d", "#666666"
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
LABEL_WIDTH = 20


def check_plot(path: str | PurePath) -> None:
    """Refuse, before any work is done, a plot that could not be drawn."""
    if _format(path) not in FORMATS:
        raise UserError(f"--plot {path}: the name must end in .png, .svg or .pdf")
    if find_spec("matplotlib") is None:
        raise UserError('--plot needs matplotlib; get it with: pip install "mrclassify[plots]"')


def plot(evaluation: Evaluation, path: str | PurePath) -> bytes:
    """The picture, in the format that the path's suffix names."""
    side = 4.6 + 0.14 * min(len(evaluation.best.labels), MOST_CLASSES)
    with canvas(5.6 + side, side, "".join([evaluation.majority, *evaluation.best.labels])) as figure:
        halves = figure.add_gridspec(1, 2, width_ratios=(5.6, side))
        _draw_sweep(figure.add_subfigure(halves[0]).subplots(), evaluation)
        _draw_matrix(figure.add_subfigure(halves[1]).subplots(), evaluation)
        return rendered(figure, path)


@contextmanager
def canvas(width: float, height: float, text: str = "") -> Iterator[Figure]:
    """A figure of so many inches, in our style whatever the user's matplotlibrc says, with fonts for `text`."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", STYLE, {"font.family": _fonts_for(text)}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield Figure((width, height))


def _fonts_for(text: str) -> list[str]:
    """Matplotlib's own font, then installed ones for any characters that it lacks."""
    from matplotlib.font_manager import fontManager, get_font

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
    low, high = np.transpose(intervals)
    (curve,) = axes.plot(places, accuracy, marker="o" if len(places) <= MOST_MARKERS else "", markersize=4, **line)
    if len(places) > 1:
        axes.fill_between(places, low, high, color=curve.get_color(), alpha=0.14, linewidth=0)
    else:
        axes.vlines(places, low, high, color=curve.get_color(), alpha=0.25, linewidth=12)
    axes.yaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):g}%")
    axes.set_ylabel("accuracy, with its 95% interval")
    axes.grid(axis="y")
    axes.set_axisbelow(True)


def _draw_sweep(axes: Axes, evaluation: Evaluation) -> None:
    best, parameter = evaluation.best, evaluation.parameter
    by_setting = {result.setting: result for result in evaluation.results}
    settings = sorted(by_setting)
    results = [by_setting[setting] for setting in settings]
    places = _lay_out(axes, settings)
    intervals = [result.interval for result in results]
    draw_accuracy(axes, places, [result.accuracy for result in results], intervals, color=BLUE)
    choice = f"{'best: ' * (len(settings) > 1)}{percent(best.accuracy)} with {parameter} = {number(best.setting)}"
    axes.plot(places[settings.index(best.setting)], best.accuracy, "o", color=ORANGE, markersize=8, label=choice)

    # A baseline far below would flatten the curve, so then it is named but left off the scale.
    low, high, baseline = np.min(intervals), np.max(intervals), evaluation.baseline
    in_view = len(settings) == 1 or baseline > low - 2 * (high - low)
    name = f'baseline: {percent(baseline)}, always "{short(evaluation.majority, LABEL_WIDTH)}"'
    axes.axhline(baseline, color=GREY, linestyle="--", linewidth=1, label=name + " (off the scale)" * (not in_view))
    if in_view:
        low, high = min(low, baseline), max(high, baseline)
    margin = 0.06 * (high - low)
    axes.set_ylim(max(low - margin, -margin / 4), min(high + margin, 1 + margin / 4))
    axes.set_xlabel(parameter)
    axes.set_title(f"Accuracy on {counted(best.rows, 'row')}: {short(evaluation.method, 40)}")
    axes.figure.legend(loc="outside lower center")


def _lay_out(axes: Axes, settings: Sequence[float]) -> Sequence[float]:
    """Where each setting lies. Uneven ones, such as 0, 0.1, 1, 10, are evenly spaced and each is named."""
    from matplotlib.ticker import MaxNLocator

    steps = np.diff(settings)
    if len(settings) > MOST_TICKS and np.allclose(steps, steps[0], atol=0):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=(1, 2, 5, 10)))
        return settings
    places, step = range(len(settings)), -(-len(settings) // MOST_TICKS)
    axes.set_xticks(places[::step], [f"{setting:g}" for setting in settings[::step]])
    axes.set_xlim(-0.5, len(settings) - 0.5)
    return places


def _draw_matrix(axes: Axes, evaluation: Evaluation) -> None:
    from matplotlib.colors import PowerNorm
    from matplotlib.ticker import PercentFormatter

    best = evaluation.best
    classes = reading_order(best.labels, _most_confused(best))
    counts, names = best.matrix(classes), [short(best.labels[place], LABEL_WIDTH) for place in classes]
    shares = counts / np.maximum(best.sizes[classes, None], 1)
    edges = np.arange(len(classes) + 1) - 0.5
    # The square root keeps a rare confusion from fading to white.
    mesh = axes.pcolormesh(
        edges, edges, np.ma.masked_equal(shares, 0), cmap="Blues", norm=PowerNorm(0.5, 0, 1), edgecolors="#eeeeee"
    )
    mesh.set_linewidth(0.4)
    digits = len(str(counts.max()))
    size = min(11, (330 + 10 * len(classes)) / len(classes) / max(digits, 2))
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.4 else "black"
        axes.text(column, row, counts[row, column], color=colour, size=size, ha="center", va="center", in_layout=False)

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
