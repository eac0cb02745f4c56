"""Inferring a column's kind from its cells."""

from mrclassify.table.cells import forms, units
from mrclassify.table.cells.cells import CellRules
from mrclassify.table.cells.spelling import DIGITS, bounds
from mrclassify.table.infer.evidence import FEW, STUCK, ColumnEvidence
from mrclassify.table.kinds import Category, Date, Number
from mrclassify.table.kinds.measure import Measure
from mrclassify.table.read_plan import Verdict
from mrclassify.wording import quoted

FEW_WORDS = 3  # distinct, or a tenth of the cells: so few among many numbers are slips, not categories


def measure_of(evidence: ColumnEvidence) -> type[Measure]:
    """Choose between numbers and dates. Cells that could be either are dates only if all are."""
    either = evidence.count([forms.COMPACT])
    dates, numbers = (evidence.count(kind.fitting) - either for kind in (Date, Number))
    if evidence.count([forms.DURATION]):  # beside which 5 days is one too
        numbers -= sum(count for unit, count in evidence.units.items() if unit in units.SECONDS)
    return Date if dates > numbers or (either and not numbers) else Number


def holds_lists(evidence: ColumnEvidence) -> bool:
    """Whether it has lists, or mostly cells like [1, 2] that are more than a few categories."""
    if evidence.count([forms.LIST]):
        return True
    values, different = evidence.count(forms.VALUES), len(evidence.examples([forms.WORD]))
    return 2 * sum(evidence.lengths.values()) > values and (different > FEW or 2 * different > values)


def by_cells(evidence: ColumnEvidence, rules: CellRules) -> Verdict:
    measure = measure_of(evidence).of("", evidence, rules)
    values, many = evidence.count(forms.VALUES), len(evidence.examples(forms.VALUES)) > FEW
    strays, examples = measure.strays(evidence)
    if strays == values or not evidence.count([*measure.fitting, forms.HUGE]):
        return Verdict(Category.kind, "words")
    if isinstance(measure, Number) and (codes := _as_codes(evidence, many)):
        return codes
    if not strays:
        return Verdict(measure.kind, measure.described, doubtful=isinstance(measure, Number) and evidence.is_long)
    example = quoted(min(examples, default=""))
    if many and (strays * 10 <= values or len(examples) <= FEW_WORDS):
        return Verdict(measure.kind, f"{measure.plural}, but for a few cells such as {example}")
    only_booleans = strays == evidence.count([forms.BOOLEAN]) and evidence.is_binary
    doubtful = (strays * 2 <= values or bool(evidence.units)) and not only_booleans
    return Verdict(Category.kind, f"{measure.plural} mixed with cells such as {example}", doubtful)


def _as_codes(evidence: ColumnEvidence, many: bool) -> Verdict | None:
    """Recognise whole numbers that are no amounts."""
    numbers, stuck, padded = (evidence.count(each) for each in (forms.NUMBERS, [STUCK], [forms.PADDED]))
    if stuck * 2 > numbers and stuck == sum(evidence.units.values()):
        return Verdict(Category.kind, f"numbers with the letter {quoted(next(iter(evidence.units)))} on them", True)
    if evidence.is_long and not many:
        return Verdict(Category.kind, "a few whole numbers that are too long to be amounts")
    if not padded or evidence.is_marked or evidence.fractions:
        return None
    least, most = bounds(evidence.styles)
    width = int(least[:, DIGITS].max())
    shared = most[:, DIGITS].min() == width and 0 <= evidence.low <= evidence.high < 10**width
    common = padded * 10 >= numbers
    if (shared and (width > 2 or common or not many)) or (common and padded > 1):
        example = quoted(min(evidence.examples([forms.PADDED]), default=""))
        return Verdict(Category.kind, f"leading zeros, as in {example}", doubtful=not shared)
    return None
