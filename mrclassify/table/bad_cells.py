"""Counting the cells of a batch that cannot be read, and saying what is wrong with the first few."""

import shlex
from collections.abc import Mapping
from typing import Any

import numpy as np

from mrclassify.block import Ints
from mrclassify.frozen import frozen
from mrclassify.table.arrays import Mask
from mrclassify.table.cells import forms
from mrclassify.table.cells.cells import Cells
from mrclassify.table.census import BAD_ROWS_SHOWN, Census, Position, Remark
from mrclassify.table.formats.base import InputFile
from mrclassify.table.formats.batch import Batch
from mrclassify.table.kinds import Attribute, Date
from mrclassify.table.kinds.measure import Measure
from mrclassify.table.read_plan import ReadPlan
from mrclassify.wording import quoted


@frozen
class BadCells:
    plan: ReadPlan
    file: InputFile
    batch: Batch
    position: Position
    cells: Cells
    columns: dict[int, tuple[slice, Ints]]  # each column's span of `cells`, and each row's place in that
    measures: list[Measure]

    def census(self, unread: dict[int, Mask], in_lists: Mapping[Any, dict[str, Mask]], kept: Mask) -> Census:
        """Describe the cells that cannot be read. Under --bad-rows skip, their rows leave `kept`."""
        bad, unreadable = np.zeros_like(kept), []
        for place, mask in unread.items():
            column, attribute, rows = self.plan.numeric[place], self.measures[place], np.flatnonzero(mask & kept)
            span, codes = self.columns.get(column, (None, None))
            found = np.full(len(rows), forms.HUGE) if codes is None else self.cells.forms[span][codes[rows]]
            for form in np.unique(found).tolist():
                ambiguity, own = attribute.ambiguity(form, self.file), rows[found == form]
                skipped = self.plan.options.bad_rows == "skip" and not ambiguity
                bad[own] |= skipped
                unreadable += [(skipped, row, place, form) for row in own[:BAD_ROWS_SHOWN].tolist()]
        # Wording is slow and every column may have faults, so word only those that can be shown.
        stop = min((row for skipped, row, *_ in unreadable if not skipped), default=None)
        remarks = [
            (skipped, self._unread_remark(place, row, form, skipped))
            for skipped, row, place, form in unreadable
            if skipped or row == stop
        ]
        skipped = self.plan.options.bad_rows == "skip"
        for attribute, masks in in_lists.items():
            for fault, mask in masks.items():
                bad |= mask & kept & skipped
                first = np.flatnonzero(mask & kept)[:BAD_ROWS_SHOWN].tolist()
                remarks += [(skipped, self._list_remark(attribute, row, fault, skipped)) for row in first]
        kept &= ~bad
        shown = dict(sorted(remark for skipped, remark in remarks if skipped))  # one for each row
        stopping = min((remark for skipped, remark in remarks if not skipped), default=None)
        return Census(bad=int(bad.sum()), bad_rows=tuple(shown.items()), unread=stopping)

    def _unread_remark(self, place: int, row: int, form: int, skipped: bool) -> Remark:
        attribute = self.measures[place]
        ways = "" if skipped else f"; {self._ways_out(attribute, self._cell(self.plan.numeric[place], row))}"
        return self.remark(attribute, row, attribute.ambiguity(form, self.file) or attribute.fault(form) + ways)

    def _list_remark(self, attribute: Attribute, row: int, fault: str, skipped: bool) -> Remark:
        leave_out = [("leave the column out", "--ignore")] if self.plan.purpose == "training" else []
        ways = self.file.ways_out(("fix it",), ("skip its row", "--bad-rows", "skip"), *leave_out)
        return self.remark(attribute, row, fault if skipped else f"{fault}; {ways}")

    def remark(self, attribute: Attribute, row: int, fault: str) -> Remark:
        cell = self._cell(self.plan.places[attribute.name], row)
        return (*self.position, row), f"{self.file.name}: {quoted(attribute.name)} holds {quoted(cell)}, {fault}"

    def _cell(self, column: int, row: int) -> str:
        if column in self.batch.lists:
            return self.batch.lists[column][row : row + 1].spelt()[0].as_py()
        if column in self.batch.parsed:
            number = self.batch.numbers[row, [*self.batch.parsed].index(column)]
            return "" if np.isnan(number) else str(number).removesuffix(".0")
        span, codes = self.columns[column]
        return self.cells.texts[span.start + int(codes[row])].as_py()

    def _ways_out(self, attribute: Measure, cell: str) -> str:
        ways = [
            ("fix the cell",),
            ("treat it as missing", "--missing", shlex.quote(cell)),
            ("skip its row", "--bad-rows", "skip"),
        ]
        if isinstance(attribute, Date):
            ways.append(("name the format", "--date-format"))
        if self.plan.purpose == "training":
            ways.append(("read the column as categories", "--categorical"))
        return self.file.ways_out(*ways)
