"""Columns of dates, times and durations, which are read as seconds."""

from dataclasses import replace
from typing import Self

import numpy as np

from mrclassify.block import Floats
from mrclassify.frozen import frozen
from mrclassify.table.cells import dates, forms, units
from mrclassify.table.cells.cells import CellRules, Cells
from mrclassify.table.formats.base import InputFile
from mrclassify.table.formats.batch import Need
from mrclassify.table.infer.evidence import ColumnEvidence
from mrclassify.table.kinds.measure import Measure


@frozen
class Date(Measure):
    kind = "date"
    plural = "dates"
    fitting = forms.DATES

    day_first: bool | None = None  # whether 01/02/2026 is in February, where the table showed it

    def __post_init__(self) -> None:
        if not isinstance(self.day_first, bool | None):
            raise ValueError("an order of day and month is unknown")

    @classmethod
    def of(cls, name: str, evidence: ColumnEvidence, rules: CellRules) -> Self:
        return cls(name).rescored(evidence, rules)

    def rescored(self, evidence: ColumnEvidence, rules: CellRules) -> Self:
        by_day, by_month = evidence.count([forms.DAY_FIRST]), evidence.count([forms.MONTH_FIRST])
        shown, asked = by_day > 0 if by_day or by_month else self.day_first, dates.asked_order(rules.date_format)
        return replace(self, day_first=shown if asked is None else asked)

    def need(self, evidence: ColumnEvidence) -> Need:
        return Need.SECONDS

    def departure(self, earlier: Self) -> str | None:
        same = earlier.day_first in (None, self.day_first)
        return (
            None if same else f"now has dates with the {'day' if self.day_first else 'month'} first, unlike the model's"
        )

    def convert(self, cells: Cells, span: slice) -> Floats:
        if self.day_first is None:
            values = np.where(cells.forms[span] == forms.EITHER_WAY, np.nan, np.fmax(*cells.seconds[:, span]))
        else:
            values = cells.seconds[int(self.day_first), span]
        if any(cells.units):  # 5 days
            seconds = np.array([units.SECONDS.get(unit, np.nan) for unit in cells.units])
            values = np.fmax(values, cells.numbers[span] * seconds[cells.shapes.codes[span]])
        return values

    def strays(self, evidence: ColumnEvidence) -> tuple[int, list[str]]:
        count, examples = super().strays(evidence)
        return count - sum(cells for unit, cells in evidence.units.items() if unit in units.SECONDS), examples

    def ambiguity(self, form: int, file: InputFile) -> str | None:
        ways = file.ways_out(("name the order", "--date-format", "dmy or mdy"), ("write the dates as 2026-01-31",))
        if form == forms.EITHER_WAY:
            return f"whose day and month could be either way round; {ways}"
        if form in (forms.DAY_FIRST, forms.MONTH_FIRST):
            return f"but its dates are read {'day' if self.day_first else 'month'} first; {ways}"
        return None
