"""Finding, among a table's labels, the classes that a user names."""

import unicodedata
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

from mrclassify import limits
from mrclassify.class_weights import ClassWeights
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


def class_weights_for(
    choice: Any, labels: Collection[str], option: str = "--class-weights", more_to_come: bool = False
) -> ClassWeights | None:
    """Check "balanced", or a mapping from label to weight, against the training labels.

    more_to_come: later rows may bring a label that is unknown now, so it is passed over.
    """
    if choice is None or (isinstance(choice, str) and choice == "balanced"):
        return ClassWeights() if choice else None
    if not isinstance(choice, Mapping):
        raise UserError(f"{option} must be 'balanced', a dict from label to weight, or None, not {choice!r}")
    known, given = sorted(labels), dict[str, float]()
    for name, weight in ((str(name), weight) for name, weight in choice.items()):
        if not (isinstance(weight, Real) and 0 <= float(weight) <= limits.MAGNITUDE):
            raise UserError(
                f"{option} gives {quoted(name)} the weight {weight}; use a number from 0 to {limits.MAGNITUDE:g}"
            )
        if more_to_come and not _matches(name, known):
            continue
        label = known[_place_of(name, known, option, "names")]
        if label in given:
            raise UserError(f"{option} names {quoted(label)} twice; give it one weight")
        given[label] = abs(float(weight))
    if not (more_to_come or any(given.get(label, 1) for label in known)):
        raise UserError(f"the weights in {option} are all zero; give some class a weight above 0")
    return ClassWeights(dict(sorted(given.items())))


def _matches(text: str, labels: list[str]) -> list[int]:
    """A label's own spelling comes first, as a table may hold two spellings of one value."""
    cleaned = unicodedata.normalize("NFC", text.strip())
    for spell in (str, _PLAINEST.respell):
        found = [place for place, label in enumerate(labels) if spell(label) == spell(cleaned)]
        if len(found) == 1:
            break
    return found


def _place_of(text: str, labels: list[str], option: str, verb: str = "is") -> int:
    if len(found := _matches(text, labels)) == 1:
        return found[0]
    cleaned = unicodedata.normalize("NFC", text.strip())
    alike = [labels[place] for place in found] or [label for label in labels if label.casefold() == cleaned.casefold()]
    advice = f"did you mean {' or '.join(map(quoted, alike))}?" if alike else f"choose from {listed(labels, 10)}"
    raise UserError(f"{option} {verb} {quoted(text)}, but no training row has that label; {advice}")
