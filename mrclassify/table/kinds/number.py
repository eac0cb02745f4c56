"""Columns of numbers."""

from typing import Self

import numpy as np

from mrclassify import limits
from mrclassify.block import Floats
from mrclassify.frozen import frozen
from mrclassify.table.cells import forms, units
from mrclassify.table.cells.cells import CellRules, Cells
from mrclassify.table.formats.base import InputFile
from mrclassify.table.formats.batch import Need
from mrclassify.table.infer.evidence import ColumnEvidence
from mrclassify.table.kinds.measure import Measure


@frozen
class Number(Measure):
    kind = "numeric"
    plural = "numbers"
    fitting = forms.NUMBERS

    unit: str | None = None  # that its numbers were written with, such as $, % or kg
    binary: bool | None = None  # it held only 0 and 1, so false and true may stand for them

    def __post_init__(self) -> None:
        if not isinstance(self.unit, str | None):
            raise ValueError("a unit is not text")

    @classmethod
    def of(cls, name: str, evidence: ColumnEvidence, rules: CellRules) -> Self:
        # A few cells like 12kg among plain ones are slips, but a currency is often left off.
        usual = sum(evidence.units.values()) * 2 > evidence.count(forms.NUMBERS)
        unit = next((unit for unit in evidence.units if usual or units.is_money(unit)), None)
        return cls(name, unit, evidence.is_binary or None)

    @property
    def described(self) -> str:
        return f"numbers in {self.unit}" if self.unit else "numbers"

    def need(self, evidence: ColumnEvidence) -> Need:
        return Need.TEXT if self.unit else Need.FRACTIONS if evidence.is_marked else Need.WHOLE

    def reading(self, evidence: ColumnEvidence) -> object:
        return self.name, self.unit, bool(self.binary and evidence.count([forms.BOOLEAN]))

    def departure(self, earlier: Self) -> str | None:
        same = self.unit == earlier.unit or (earlier.unit is None and units.fits(self.unit or "", None))
        return None if same else f"is now read in {self.unit or 'no unit'}, and was in {earlier.unit or 'no unit'}"

    def convert(self, cells: Cells, span: slice) -> Floats:
        values, found = cells.numbers[span], cells.forms[span]
        if not self.binary:
            values = np.where(found == forms.BOOLEAN, np.nan, values)
        if self.unit or any(cells.units):
            fits = np.array([units.fits(unit, self.unit) for unit in cells.units])
            values = np.where(fits[cells.shapes.codes[span]], values, np.nan)
        if self.unit in units.SECONDS:
            values = np.where(found == forms.DURATION, cells.seconds[0, span] / units.SECONDS[self.unit], values)
        return values

    def strays(self, evidence: ColumnEvidence) -> tuple[int, list[str]]:
        count, examples = super().strays(evidence)
        own = evidence.units | {"": evidence.count(forms.NUMBERS) - sum(evidence.units.values())}
        unfit = [unit for unit, cells in own.items() if cells and not units.fits(unit, self.unit)]
        return count + sum(map(own.__getitem__, unfit)), examples + [unit or "a bare number" for unit in unfit]

    def ambiguity(self, form: int, file: InputFile) -> str | None:
        if form not in forms.UNREADABLE[file.decimal]:
            return None
        if file.decimal:
            return f"which does not fit --decimal {file.decimal}"
        if form in (forms.POINT, forms.COMMA):
            ways = file.ways_out(("write them all one way",), ("read a column as categories", "--categorical"))
            return f"but some numbers have a decimal point and others a decimal comma; {ways}"
        ways = file.ways_out(("name the decimal mark", "--decimal", ". or --decimal ,"), ("remove the grouping marks",))
        return f"whose mark may be decimal or may group thousands; {ways}"

    def fault(self, form: int) -> str:
        if form == forms.HUGE:
            return f"but numbers must lie within {limits.MAGNITUDE:g} of zero"
        return f"but the column is read in {self.unit}" if self.unit else super().fault(form)
