"""Reading one split of one file into blocks, by the launcher's plan."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from mrclassify import limits
from mrclassify.block import Block
from mrclassify.errors import UserError
from mrclassify.table.arrays import from_numpy, strings
from mrclassify.table.cells import forms
from mrclassify.table.census import Census, Position
from mrclassify.table.convert import Conversion
from mrclassify.table.formats.base import ABSENT, Batches, Request
from mrclassify.table.formats.batch import Batch, Need, UnreadableColumn
from mrclassify.table.formats.lines import UnreadableText
from mrclassify.table.read_plan import ReadPlan
from mrclassify.wording import quoted

BLOCK_BYTES = 2 << 20
MOST_BLOCK_BYTES = 16 << 20
# Each column, and each of its categories, costs a little in every block. So a table with many takes larger blocks.
BYTES_PER_COLUMN = 4 << 10
BYTES_PER_CATEGORY = 400
MOST_BLOCK_CELLS = 8 << 20

FRACTION = re.compile(r"-?[0-9]+\.[0-9]+")


class TableReader:
    """Faults in the rows end the reading and go in `census`, for `settle` to raise."""

    def __init__(self, plan: ReadPlan, file_number: int) -> None:
        self.plan, self.number, self.file = plan, file_number, plan.files[file_number]
        self.census = Census()
        self._categories = 0  # in the last block
        own = {column: need for column, need in plan.needs.items() if self.file.places[column] != ABSENT}
        self._constant = {at: self.file.partitions.get(plan.columns[at], "") for at in plan.needs if at not in own}
        rules = plan.schema.rules
        # A bare token must be seen in training until it is known to be missing, as it changes other columns.
        bare = [
            tokens for name, (_, tokens) in forms.BARE_TOKENS.items() if name in rules.absent or not plan.learnt_from
        ]
        self.request = Request(
            own or {self.file.places.index(max(self.file.places)): Need.ID},  # some column must count the rows
            [*forms.MISSING_TOKENS, *forms.NO_NUMBER_TOKENS, *rules.missing, *(t for tokens in bare for t in tokens)],
            self._note,
            self._note_bad_rows,
            lambda: self._note(Census(doubted=(file_number,))),
            self._block_bytes,
            MOST_BLOCK_CELLS // max(len(plan.schema.features), len(own)) or 1,
            gappy=bool(rules.missing or plan.evidence.counts[np.ix_(plan.numeric, forms.GAPS)].any()),
            ticks=plan.schema.ticks,
        )

    def blocks(self, handle: Any, part: Any) -> Iterator[Block]:
        """Read a stream of whole lines that lay from about the offset `part` on, or else some row groups of a file."""
        return self.convert(self.file.batches(handle, part, self.request), part if isinstance(part, int) else 0)

    def convert(self, batches: Batches, start: int = 0) -> Iterator[Block]:
        position: Position = (self.number, start)
        try:
            for place, batch in batches:
                position = (self.number, *place)
                block, census = Conversion(self.plan, self.number, self._completed(batch), position).block()
                self._note(census)
                self._categories = sum(len(column.values) for column in block.categories)
                if len(self.census.labels) > limits.CLASSES:
                    self._note(Census(fault=(position, too_many_classes(self.plan))))
                if fault := self._fault_in_weights():
                    self._note(Census(fault=(position, f"{self.file.name}: the weights {fault}")))
                if len(block):
                    yield block
        except UnreadableText as error:
            self._record(Census(fault=(position, str(error))))
        except UnreadableColumn as error:
            name, ways = (
                self.plan.columns[error.args[0]],
                self.file.ways_out(("drop it",), ("leave it out", "--ignore")),
            )
            if name == self.plan.schema.target:
                ways = self.file.ways_out(("give one label a row",), ("choose the column of classes", "--target"))
            raise UserError(f"{self.file.name}: {quoted(name)} holds lists, records or raw bytes; {ways}") from error
        except _Stop:
            pass

    def _fault_in_weights(self) -> str | None:
        """Find what cannot wait for a launcher: sums that would overflow, or any fault if there is no launcher."""
        own, plan = self.census.magnitudes, self.plan
        if own and plan.final and plan.step == 1 and not own.whole:
            return "have fractions, but those that were inspected had none; inspect rows that show one"
        return own.fault(plan.step) if own and (plan.final or own.bound > 2 * limits.WEIGHT) else None

    def _block_bytes(self) -> int:
        wanted = BYTES_PER_COLUMN * len(self.file.columns) + BYTES_PER_CATEGORY * self._categories
        return min(max(wanted, BLOCK_BYTES), MOST_BLOCK_BYTES)

    def _completed(self, batch: Batch) -> Batch:
        """Add the columns that the file's folders give, and blanks for those that it lacks."""
        for column, cell in self._constant.items():
            rows = len(batch.numbers)
            if self.plan.needs[column] not in (Need.ID, Need.TEXT) and FRACTION.fullmatch(cell):
                # The file's decimal mark has no say in a folder's name.
                numbers = np.column_stack([batch.numbers, np.full(rows, float(cell))])
                batch = replace(batch, parsed={**batch.parsed, column: forms.WHOLE}, numbers=numbers)
            else:
                constant = pa.DictionaryArray.from_arrays(from_numpy(np.zeros(rows, np.int32)), strings([cell]))
                batch = replace(batch, texts={**batch.texts, column: constant})
        return batch

    def _note_bad_rows(self, place: Position, count: int, faults: list[str]) -> None:
        # They sort before the rows of their block.
        rows = [((self.number, *place, turn - len(faults)), f"{self.file.name}: {f}") for turn, f in enumerate(faults)]
        if rows and self.plan.options.bad_rows == "fail":
            self._note(Census(fault=(rows[0][0], f"{rows[0][1]}; fix it, or skip such rows with --bad-rows skip")))
        self._note(Census(bad=count, bad_rows=tuple(rows)))

    def _note(self, census: Census) -> None:
        self._record(census)
        if self.census.fault or self.census.doubted:
            raise _Stop

    def _record(self, census: Census) -> None:
        self.census = Census.merge([self.census, census])
        if self.plan.final and (fault := self.census.fault or self.census.unread):
            raise UserError(fault[1])


class _Stop(Exception):
    """Ends the reading of a split whose census holds the reason."""


def too_many_classes(plan: ReadPlan) -> str:
    file, target = plan.files[0], quoted(plan.schema.target)
    ways = file.ways_out(("merge the rare ones",), ("choose the column of classes", "--target"))
    return f"{file.name}: the target {target} has more than {limits.CLASSES:,} classes; {ways}"
