"""The options of the commands and the filters, each defined once."""

import math
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from functools import partial
from typing import Any

from mrclassify import limits
from mrclassify.bayes.tally import NUMERIC_MODELS
from mrclassify.knn.choices import METRICS, SCALES
from mrclassify.knn.choices import WEIGHTS as WEIGHTINGS
from mrclassify.table.options import add_options, comma_list

Option = Callable[[Any], object]  # adds itself to a parser


def option(*switches: str, **settings: Any) -> Option:
    return lambda parser: parser.add_argument(*switches, **settings)


def whole(text: str, least: int = 1, most: float = math.inf) -> int:
    if not (text.strip().isdecimal() and len(text) < 20 and least <= int(text) <= most):
        span = f"from {least} to {most:,}" if most < math.inf else f"of {least} or more"
        raise ArgumentTypeError(f"{text!r} is not a whole number {span}")
    return int(text)


def number(text: str, most: float) -> float:
    try:
        if 0 <= float(text) <= most:
            return abs(float(text))
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number from 0 to {most:g}")


_alpha = partial(number, most=limits.MAGNITUDE)
_k = partial(whole, most=limits.K)


def _alphas(text: str) -> list[float]:
    return list(map(_alpha, text.split(",")))


def _class_weights(text: str) -> str | dict[str, float]:
    if text.strip() == "balanced":
        return "balanced"
    weights = {}
    for item in comma_list(text) or [text]:
        label, sign, weight = item.rpartition("=")
        if not sign:
            raise ArgumentTypeError(f"{item!r} is not LABEL=WEIGHT; give balanced, or a list such as no=1,yes=5")
        if label.strip() in weights:
            raise ArgumentTypeError(f"{label.strip()!r} is named twice; give it one weight")
        weights[label.strip()] = number(weight, most=limits.MAGNITUDE)
    return weights


def _ks(text: str) -> list[int]:
    ks: list[int] = []
    for part in text.split(","):
        span = re.fullmatch(r"(.+)-(.+)", part)
        first, last = map(_k, span.groups() if span else (part, part))
        if first > last:
            raise ArgumentTypeError(f"{part!r} runs backwards; try {last}-{first}")
        ks += range(first, last + 1)
    return ks


TABLE: Option = add_options

MODEL = option("--model", metavar="FILE", help="a model from nb-train")
ALPHA = option("--alpha", type=_alpha, metavar="A", help="smoothing, added to every count (default: 1)")
ALPHAS = option("--alpha", type=_alphas, default=[1.0], metavar="A,B", help="the smoothings to try (default: 1)")
NUMERIC_MODEL = option("--numeric-model", choices=NUMERIC_MODELS, help="how to model numbers (default: bins)")
MIN_COUNT = option("--min-count", type=whole, metavar="N", help="drop the words that fewer training rows hold")
TUNE = option("--tune", action="store_true", help="learn better settings from the training rows, and say which")
CLASS_WEIGHTS = option(
    "--class-weights", type=_class_weights, metavar="WEIGHTS", help="balanced, or a list such as no=1,yes=5"
)

QUERIES = option("--queries", action="extend", nargs="+", metavar="ROWS", help="the rows to score")
K = option("-k", type=_k, default=5, help="how many neighbours vote (default: 5)")
KS = option("-k", type=_ks, metavar="KS", help="the values to try, such as 1,3,5 (default: 1-25)")
SCALE = option("--scale", choices=SCALES, help="how to scale numbers (default: zscore; none for cosine)")
METRIC = option("--metric", choices=METRICS, default="euclidean", help="the distance (default: euclidean)")
WEIGHTS = option("--weights", choices=WEIGHTINGS, default="uniform", help="each vote's weight (default: uniform)")


def leave_open(parser: Any) -> None:
    """Have None stand for the defaults that --tune may replace, so that it can tell them from what was given."""
    parser.set_defaults(k=None, metric=None, weights=None)


PROBA = option("--proba", action="store_true", help="add each class's probability")
EXPLAIN = option("--explain", action="store_true", help="add the reasons for each prediction")

DECIDING = (
    option("--positive", metavar="LABEL", help="the class of interest (default: the rarer of two)"),
    option(
        "--threshold", type=partial(number, most=1), metavar="P", help="predict that class from this probability up"
    ),
)

FOLDS = option(
    "--folds", type=partial(whole, least=2, most=limits.FOLDS), metavar="N", help="cross-validate (default: 10)"
)
LEAVE_ONE_OUT = option("--leave-one-out", action="store_true", help="judge each row by all the others")
