"""The classic k-NN experiment: wine, leave-one-out, k = 1 to 10, on raw and on standardised columns.

    python data/wine_experiment.py wine.png

Raw, the distance is nearly all proline, whose values are by far the largest.
"""

import json
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from mrclassify.errors import UserError
from mrclassify.report.plot import BLUE, GREY, ORANGE, canvas, check_plot, draw_accuracy, rendered

WINE = Path(__file__).with_name("wine.csv")
CURVES = {"standardised": ("zscore", BLUE), "raw": ("none", ORANGE)}


def evaluate(scale: str) -> dict[str, Any]:
    options = ["--target", "class", "--leave-one-out", "-k", "1-10", "--scale", scale, "--json", "-q"]
    return json.loads(subprocess.check_output([sys.executable, "-m", "mrclassify", "knn-evaluate", WINE, *options]))


def main() -> None:
    parser = ArgumentParser(description="Plot k-NN's accuracy on wine, raw against standardised.")
    parser.add_argument("picture", type=Path, help="the file to write: .png, .svg or .pdf")
    path = parser.parse_args().picture
    try:
        check_plot(path)
    except UserError as error:
        parser.error(str(error))

    with canvas(7.5, 4.2) as figure:
        axes = figure.subplots()
        for name, (scale, colour) in CURVES.items():
            report = evaluate(scale)
            ks, accuracy, intervals = ([row[key] for row in report["results"]] for key in ("k", "accuracy", "interval"))
            draw_accuracy(axes, ks, accuracy, intervals, color=colour)
            best = f"{report['best']['accuracy']:.1%} with k = {report['best']['k']}"
            axes.text(ks[-1] + 0.25, accuracy[-1], f"{name}\n{best}", color=colour, va="center")
            print(f"{name:>12}: {best}")
        baseline = report["baseline"]["accuracy"]
        axes.hlines(baseline, ks[0], ks[-1], color=GREY, linestyle="--", linewidth=1)
        axes.text(ks[-1] + 0.25, baseline, f"commonest class\n{baseline:.1%}", color=GREY, va="center")
        axes.set(xticks=ks, xlim=(0.8, ks[-1] + 0.15), xlabel="k", ylim=(baseline - 0.05, 1))
        axes.set_title(f"k-NN on {report['rows']} wines, leave-one-out: scaling matters more than k")
        path.write_bytes(rendered(figure, path))
    print(f"Wrote {path}")


if __name__ == "__main__":
    main()
