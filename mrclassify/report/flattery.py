"""Warnings about figures that flatter. Each names its cause and the way out."""

import shlex
from collections.abc import Iterator

import numpy as np

from mrclassify.block import Block
from mrclassify.evaluation.measures import ACCURACY
from mrclassify.evaluation.row_sample import RowSample
from mrclassify.evaluation.scores import TEST_TABLE, Evaluation
from mrclassify.evaluation.suspects import mistakes_by_category, mistakes_by_number
from mrclassify.report.evaluation import describe_copies
from mrclassify.report.layout import number, percent
from mrclassify.table.describe import MOST_OF_A_KIND
from mrclassify.table.schema import Schema
from mrclassify.wording import listed, quoted

LEAST_ROWS, LEAST_JUDGED = 10, 30  # of the rows that show a fault, and of all; on fewer it may be chance
LEAST_CLASS_ROWS = 20  # tables of many classes often have a few that are too small to learn
GIVEAWAY = 0.02  # a column's mistakes, as a share of those from always giving the commonest label
NOTABLE = 0.02  # as a difference in accuracy
MORE_MISTAKES = 1.5  # as a ratio, for accuracies too near 100% to differ notably


def flattery(evaluation: Evaluation, schema: Schema, sample: RowSample, rows: float, is_tuned: bool) -> list[str]:
    """sample, rows: a sample of the training rows, and how many there are in all."""
    return [
        *_giveaways(schema, sample),
        *_copies(evaluation, sample.rows, rows),
        *_never_predicted(evaluation),
        *_below_baseline(evaluation, is_tuned),
    ]


def _giveaways(schema: Schema, sample: RowSample) -> Iterator[str]:
    rows = sample.rows
    labels = rows.known_labels.sorted().codes
    weights = np.bincount(labels, sample.copies)
    if len(schema.attributes) < 2 or weights.sum() - weights.max() < LEAST_ROWS:
        return
    pairs = zip(schema.categorical, rows.categories, strict=True)
    mistakes = {place: mistakes_by_category(column.codes, labels) for place, column in pairs}
    for column in np.flatnonzero(schema.scaled).tolist():  # a vector's positions are no columns of the table
        mistakes[schema.numeric[column]] = mistakes_by_number(rows.numbers[:, column], labels)
    allowed = GIVEAWAY * (len(labels) - np.bincount(labels).max())
    if names := [schema.feature_names[place] for place in sorted(mistakes) if mistakes[place] <= allowed]:
        shown = names[:MOST_OF_A_KIND]
        subject, it = (f"each of {listed(names, len(shown))}", "them") if len(names) > 1 else (quoted(names[0]), "it")
        yield (
            f"{subject} alone gives the label away; if it is not known until the label is, "
            f"leave {it} out with --ignore {shlex.quote(','.join(shown))}"
        )


def _copies(evaluation: Evaluation, sample: Block, training_rows: float) -> Iterator[str]:
    copies = evaluation.copies
    if (
        copies is None
        or (copies.rows - copies.fresh) * evaluation.best.worth < LEAST_ROWS
        or _must_repeat(sample, training_rows)
    ):
        return
    correct, fresh = evaluation.fresh
    low, high = evaluation.best.interval_of(correct, fresh) if fresh else (0, 1)
    accuracy = evaluation.best.accuracy
    flattered = high < accuracy - NOTABLE
    if 2 * fresh < copies.rows:  # then the few others need not prove the harm
        worse = fresh * evaluation.best.worth < LEAST_JUDGED or correct < (accuracy - NOTABLE) * fresh
        flattered = (worse and low < accuracy - NOTABLE) or 1 - high > MORE_MISTAKES * (1 - accuracy)
    if flattered:
        way = "drop the duplicates, or keep them in one fold with --group"
        if evaluation.weights and evaluation.weights.whole:
            way = "keep each row in one fold by giving its id to --group, as whole weights count as copies"
        way = "drop them from the test table" if evaluation.method == TEST_TABLE else way
        yield f"{describe_copies(evaluation)}; unless new rows will repeat old ones as often, {way}"


def _must_repeat(sample: Block, rows: float) -> bool:
    """Whether the columns have so few values that a table of this many rows has copies by chance."""
    columns = [*(column.codes for column in sample.categories), *sample.numbers.T]
    combinations = 1
    for column in columns:
        if (combinations := combinations * len(np.unique(column))) > 2 * rows:
            return False
    return not sample.bags


def _never_predicted(evaluation: Evaluation) -> Iterator[str]:
    best, known = evaluation.best, set(evaluation.judged.labels)
    least = np.where([label == evaluation.positive for label in best.labels], 1, LEAST_CLASS_ROWS)
    missed = np.flatnonzero(
        (best.predictions == 0) & (best.sizes * best.worth >= least) & (best.observations >= LEAST_JUDGED)
    )
    largest_first = (best.labels[place] for place in missed[np.argsort(-best.sizes[missed], kind="stable")])
    if not (names := [name for name in largest_first if name in known]):
        return
    share = best.sizes[best.labels.index(names[0])] / best.rows
    way = f"lower the bar, as with --positive {shlex.quote(names[0])} --threshold {min(share, 0.3):.1g}"
    if evaluation.judged.decision.threshold is not None:
        way = "try another --threshold"
    if evaluation.by is ACCURACY:
        by = "with --by balanced-accuracy"
        way = (
            f"choose {evaluation.parameter} {by}, or {way}" if len(evaluation.results) > 1 else f"{way}, and judge {by}"
        )
    yield f"with {_setting(evaluation)}, no row is predicted as {listed(names, MOST_OF_A_KIND)}; {way}"


def _below_baseline(evaluation: Evaluation, is_tuned: bool) -> Iterator[str]:
    best, baseline = evaluation.best, evaluation.baseline
    # Whoever asks for another measure or a threshold gives up accuracy on purpose.
    wanted = evaluation.by is ACCURACY and evaluation.judged.decision.threshold is None
    if wanted and best.observations >= LEAST_JUDGED and baseline > min(best.accuracy + NOTABLE, best.interval[1]):
        way = "look for more telling columns" if is_tuned else "try --tune"
        yield (
            f"with {_setting(evaluation)}, accuracy is {percent(best.accuracy, 2)}, below the baseline of "
            f"{percent(baseline, 2)} from always answering {quoted(evaluation.majority)}; {way}, or if the rarer "
            "classes matter more, judge with --by balanced-accuracy"
        )


def _setting(evaluation: Evaluation) -> str:
    return f"{evaluation.parameter} = {number(evaluation.best.setting)}"
