"""Finding, among a table's labels, the class that a user names."""

import unicodedata
from collections.abc import Mapping

from mrclassify.decision import Decision
from mrclassify.errors import UserError
from mrclassify.table.cells.spelling import Spelling
from mrclassify.wording import counted, listed, quoted

_PLAINEST = Spelling(digits=0, decimals=0, true=0, false=0)  # 007, 7.0 and 7 are all 7, and true is 1


def decision_for(
    sizes: Mapping[str, float],
    positive: str | None,
    threshold: float | None,
    judging: bool = False,
    names: tuple[str, str] = ("--positive", "--threshold"),
) -> Decision:
    """Check the user's choices against the training rows of each label.

    Of two classes the rarer is positive, if none is named and a threshold or `judging` needs one.
    names: what messages call the two choices.
    """
    labels = sorted(sizes)
    if positive is not None:
        return Decision(_place_of(positive, labels, names[0]), threshold)
    if len(labels) == 2 and (judging or threshold is not None):
        return Decision(int(sizes[labels[1]] <= sizes[labels[0]]), threshold)
    if threshold is not None:
        raise UserError(
            f"with {counted(len(labels), 'class')}, {names[1]} needs {names[0]} to name one of " + listed(labels)
        )
    return Decision()


def _place_of(text: str, labels: list[str], option: str) -> int:
    """A label's own spelling comes first, as a table may hold two spellings of one value."""
    cleaned = unicodedata.normalize("NFC", text.strip())
    for spell in (str, _PLAINEST.respell):
        found = [place for place, label in enumerate(labels) if spell(label) == spell(cleaned)]
        if len(found) == 1:
            return found[0]
    alike = [labels[place] for place in found] or [label for label in labels if label.casefold() == cleaned.casefold()]
    advice = f"did you mean {' or '.join(map(quoted, alike))}?" if alike else f"choose from {listed(labels, 10)}"
    raise UserError(f"{option} is {quoted(text)}, but no training row has that label; {advice}")
