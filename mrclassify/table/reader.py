"""Reading one split of one file into blocks, by the launcher's plan."""

from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

from mrclassify import limits
from mrclassify.block import Block
from mrclassify.errors import UserError
from mrclassify.table.batches import Batch, Parser, Way
from mrclassify.table.census import BAD_ROWS_SHOWN, Census
from mrclassify.table.convert import Conversion
from mrclassify.table.lines import UnreadableText, below_top, runs, without_headers
from mrclassify.table.parse import Lines
from mrclassify.table.read_plan import ReadPlan
from mrclassify.wording import quoted

BLOCK_BYTES = 2 << 20
MOST_BLOCK_BYTES = 16 << 20
# Each column, and each of its categories, costs a little in every block. So a table with many takes larger blocks.
BYTES_PER_COLUMN = 4 << 10
BYTES_PER_CATEGORY = 400
RETRY_BLOCKS = 8  # how often a file that needed a slower way tries the fastest again

Position = tuple[int, ...]


class TableReader:
    """Faults in the rows end the reading and go in `census`, for `settle` to raise."""

    def __init__(self, table: ReadPlan, file_number: int) -> None:
        self.table, self.number, self.file = table, file_number, table.files[file_number]
        self.census = Census()
        self.parser = Parser(table, self.file)
        self.categories = 0  # in the last block

    def _block_size(self) -> int:
        wanted = BYTES_PER_COLUMN * self.file.layout.width + BYTES_PER_CATEGORY * self.categories
        return min(max(wanted, BLOCK_BYTES), MOST_BLOCK_BYTES)

    def blocks(self, stream: BinaryIO, start: int) -> Iterator[Block]:
        """The rows in whole lines of text, which lay from about `start` on in their file."""
        file, count = self.file, 0
        try:
            for data in below_top(runs(stream, self._block_size, file.name, file.encoding), file.layout, start):
                if count % RETRY_BLOCKS == 0:
                    self.parser.way = Way.PLAIN
                if batch := self._parsed(data, (self.number, start, count)):
                    yield from self._block(batch, (self.number, start, count))
                count += 1
                if self.census.fault or self.census.open_quotes:
                    break
        except UnreadableText as error:
            self._note(Census(fault=((self.number, start, count), str(error))))

    def row_groups(self, file: BinaryIO | str, groups: range, cells: int | None = None) -> Iterator[Block]:
        """The rows in some row groups of a Parquet file, in blocks of about so many cells."""
        for count, (group, batch) in enumerate(self.parser.row_groups(file, groups, cells or self._block_size() // 2)):
            yield from self._block(batch, (self.number, group, count))
            if self.census.fault:
                break

    def _parsed(self, data: bytes, position: Position) -> Batch | None:
        """None if there are no rows in these lines, or if the file must be rewritten first."""
        data, headers = without_headers(data, self.file.layout)
        if headers:
            self._note(Census(headers=headers))
        if not data:
            return None
        lines = Lines(data, self.file.layout).aligned()
        if batch := self.parser.attempt(lines):
            return batch
        if lines.unclosed.any() and self.file.lines != "rewritten" and not self.table.final:
            self._note(Census(open_quotes=(self.number,)))
            return None
        tidy, bad, faults = lines.tidied(BAD_ROWS_SHOWN)
        remarks = [((*position, n - len(faults)), f"{self.file.name}: {fault}") for n, fault in enumerate(faults)]
        self._note(Census(bad=bad, bad_rows=tuple(remarks)))
        return self.parser.insist(tidy) if tidy.data else None

    def _block(self, batch: Batch, position: Position) -> Iterator[Block]:
        block, census = Conversion(self.table, self.number, batch).block(position)
        self._note(census)
        self.categories = sum(len(column.values) for column in block.categories)
        if len(self.census.labels) > limits.CLASSES:
            self._note(Census(fault=(position, too_many_classes(self.table))))
        if len(block) and not self.census.fault:
            yield block

    def _note(self, census: Census) -> None:
        if census.bad and self.table.hints.bad_rows == "fail":
            place, fault = census.bad_rows[0]
            census = replace(census, fault=(place, f"{fault}; mend it, or leave such rows out with --bad-rows skip"))
        self.census = Census.merge([self.census, census])
        if self.census.fault and self.table.final:
            raise UserError(self.census.fault[1])


def too_many_classes(table: ReadPlan) -> str:
    return (
        f"{table.files[0].name}: the target {quoted(table.schema.target)} has more than {limits.CLASSES:,} classes; "
        "name the column of classes with --target, or merge the rare ones"
    )
