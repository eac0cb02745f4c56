"""Recognising the columns that name the rows rather than describe them."""

import re

from mrclassify.table import names
from mrclassify.table.cells import forms
from mrclassify.table.infer import distinct
from mrclassify.table.infer.evidence import SPACES, UNLABELLED, ColumnEvidence

NEARLY_ALL = 0.9
FEWEST_NAMED, FEWEST_NUMBERED, FEWEST_CATEGORIES = 3, 20, 100  # the rows that it takes to show each sort of key

_COUNTER = re.compile(
    r"(.* )?(id|uuid|guid)|index|idx|key|no|#|level \d|unnamed: \d+( \d+)*"
    r"|(row|record|line|serial|sl|sr|s|obs|case|sample|seq) ?(id|index|number|num|no|nr)|row|serial"
)


def is_row_label(name: str, column: int, named: bool) -> bool:
    """Whether a name alone shows it: `id`, or the blank that R and pandas put above their row labels."""
    return names.folded(name) in ("id", "unnamed: 0") or (
        column == 0 and named and name in (names.by_position(0), "...1")
    )


def is_counter_name(name: str) -> bool:
    return bool(_COUNTER.fullmatch(names.words(name)))


def is_text(evidence: ColumnEvidence) -> bool:
    """Whether its cells average three words or more."""
    return evidence.count([SPACES]) >= 2 * evidence.count(forms.VALUES) > 0


def may_count_rows(name: str, evidence: ColumnEvidence) -> bool:
    """Whether a column of numbers is a key, should its values prove to differ."""
    if evidence.fractions or evidence.units:
        return False
    rows, span = evidence.count(forms.NUMBERS), evidence.high - evidence.low + 1
    holes = min(evidence.count([UNLABELLED]), rows // 4)  # where rows were skipped
    return (
        evidence.low >= 0 and rows <= span and evidence.high <= rows + holes and span <= rows + holes
    ) or is_counter_name(name)


def reason(name: str, evidence: ColumnEvidence, is_category: bool, alone: bool) -> str | None:
    """Say why a column of categories or of numbers is a key, if it is. `alone`: there is no other attribute."""
    rows = evidence.count(forms.VALUES)
    if rows < FEWEST_NAMED or not (is_category or may_count_rows(name, evidence)):
        return None
    named = is_counter_name(name)
    if not named and rows < (FEWEST_CATEGORIES if is_category else FEWEST_NUMBERED):
        return None
    if distinct.estimate(evidence.registers) < NEARLY_ALL * rows:
        return None
    if named:
        return "it is named as a counter, and its values differ"
    if is_category:
        return None if is_text(evidence) else "nearly all its values differ"
    return None if alone else "it numbers the rows"
