"""Recognising the columns that name the rows rather than describe them."""

import re

from mrclassify.table import names
from mrclassify.table.cells import forms
from mrclassify.table.infer import distinct
from mrclassify.table.infer.evidence import SPACES, UNLABELLED, ColumnEvidence

NEARLY_ALL = 0.9
COARSELY_ALL = 0.78  # the same, allowing for the error of a model's sketch
FEWEST_NAMED, FEWEST_NUMBERED, FEWEST_CATEGORIES = 3, 20, 100  # the rows that it takes to show each sort of key

# As `names.words` spells them. The first may start again in each file.
_ROW_COUNTER = r"index|idx|#|(index )?level \d|unnamed: \d+( \d+)*|row ?(names?|index|number|num|no|nr)?"
_THINGS = "record|line|serial|sl|sr|s|obs|case|sample|seq|customer|client|user|passenger|patient|employee|order|invoice"
_COUNTER = re.compile(
    rf"{_ROW_COUNTER}|(.* )?(id|uuid|guid)|rowid|key|pk|serial|({_THINGS}) ?(id|index|number|num|no|nr)"
)
_MAYBE_COUNTER = re.compile(r"(id|\bno|\bnr|\bnum|number)$")  # so is `paid`


def is_row_label(name: str, column: int, named: bool) -> bool:
    """Whether a name alone shows it: `id`, or the blank that R and pandas put above their row labels."""
    return names.folded(name) in ("id", "unnamed: 0") or (
        column == 0 and named and name in (names.by_position(0), "...1")
    )


def is_counter_name(name: str) -> bool:
    return bool(_COUNTER.fullmatch(names.words(name)))


def is_wordy(evidence: ColumnEvidence) -> bool:
    """Whether its cells average three words or more."""
    return evidence.count([SPACES]) >= 2 * evidence.count(forms.VALUES) > 0


def is_text(evidence: ColumnEvidence) -> bool:
    """Whether it is wordy, and over half its cells differ."""
    return is_wordy(evidence) and 2 * round(distinct.estimate(evidence.registers)) > evidence.count(forms.VALUES)


def is_repeated_text(evidence: ColumnEvidence) -> bool:
    """Whether a column that is not text may be, for having many wordy values."""
    return is_wordy(evidence) and distinct.estimate(evidence.registers) >= FEWEST_CATEGORIES


def may_count_rows(name: str, evidence: ColumnEvidence) -> bool:
    """Whether a column of numbers is a key, should its values prove to differ."""
    if evidence.fractions or evidence.units:
        return False
    rows, span = evidence.count(forms.NUMBERS), evidence.high - evidence.low + 1
    holes = min(evidence.count([UNLABELLED]), rows // 4)  # where rows were skipped
    starts_low = evidence.low >= 0 and evidence.high <= rows + holes
    consecutive = rows <= span <= rows + holes and (starts_low or bool(_MAYBE_COUNTER.search(names.words(name))))
    return consecutive or is_counter_name(name)


def _nearly_all_differ(evidence: ColumnEvidence, rows: float) -> bool:
    if evidence.column in evidence.table.coarse:
        return distinct.estimate(distinct.coarsened(evidence.registers)) >= COARSELY_ALL * rows
    return distinct.estimate(evidence.registers) >= NEARLY_ALL * rows


def reason(name: str, evidence: ColumnEvidence, is_category: bool, alone: bool, files: float) -> str | None:
    """Say why a column of categories or of numbers is a key, if it is.

    `alone`: there is no other attribute. `files`: how many times a row counter may have started.
    """
    rows = evidence.count(forms.VALUES)
    if rows < FEWEST_NAMED or not (is_category or may_count_rows(name, evidence)):
        return None
    named = is_counter_name(name)
    if not named and rows < (FEWEST_CATEGORIES if is_category else FEWEST_NUMBERED):
        return None
    restarts = files if not is_category and re.fullmatch(_ROW_COUNTER, names.words(name)) else 1
    if not _nearly_all_differ(evidence, rows / restarts):
        return None
    if named:
        return "it is named as a counter, and its values differ"
    if is_category:
        return None if is_wordy(evidence) else "nearly all its values differ"
    return None if alone else "it numbers the rows"
