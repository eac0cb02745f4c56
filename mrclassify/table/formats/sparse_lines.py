"""What LIBSVM and sparse ARFF share: a row on each line, with only its filled positions written."""

import io
from dataclasses import KW_ONLY, replace
from typing import Any, BinaryIO, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.summaries.runs import chunks
from mrclassify.table.arrays import Mask, cut, from_numpy, to_numpy
from mrclassify.table.census import BAD_ROWS_SHOWN
from mrclassify.table.formats.base import Batches, InputFile, Probe, Request
from mrclassify.table.formats.batch import Batch
from mrclassify.table.formats.head import Peek
from mrclassify.table.formats.lines import runs
from mrclassify.wording import quoted

FEATURES = "features"  # the name of the column of sparse rows


@frozen
class SparseLinesFile(InputFile):
    title: ClassVar[str]
    example: ClassVar[str]  # of a row

    _: KW_ONLY
    encoding: str = "utf-8"

    def probed(self, peek: Peek, rows: str, kinds: dict[str, str]) -> Probe:
        if not peek.head.splittable:
            raise UserError(f"{self.name} is {self.title} in UTF-16 or with CR line ends; save it as UTF-8")

        def sample(file: Any, request: Request) -> Batches:
            return replace(file, encoding="utf-8").batches(io.BytesIO(rows.encode()), 0, request)

        return Probe(replace(self, encoding=peek.options.encoding), True, sample, kinds=kinds)

    def batches(self, handle: BinaryIO, part: int, request: Request) -> Batches:
        every = (self.rows_in(data) for data in runs(handle, request.block_bytes, self.name, self.encoding))
        for turn, lines in enumerate(own[rows] for own in every for rows in chunks(len(own), 1, request.most_rows)):
            if (bad := self.malformed(lines)).any():
                shown = lines.filter(from_numpy(bad))[:BAD_ROWS_SHOWN].to_pylist()
                faults = [f"the line {quoted(line.strip(), 200)} is not a row like {self.example}" for line in shown]
                request.bad_rows((part, turn), int(bad.sum()), faults)
                lines = lines.filter(from_numpy(~bad))
            if len(lines):
                arrays = self.parse(lines, [self.places[column] for column in request.needs])
                yield (part, turn), Batch.typed(arrays, request.needs)

    def rows_in(self, data: bytes) -> pa.Array:
        """Split some text into lines, without those that are not meant as rows."""
        raise NotImplementedError

    def malformed(self, lines: pa.Array) -> Mask:
        raise NotImplementedError

    def parse(self, lines: pa.Array, places: list[int]) -> list[Any]:
        """Read the columns at some places from well-formed lines."""
        raise NotImplementedError

    def facts(self) -> dict[str, Any]:
        return {"format": self.title.lower(), "layout": self.title}


def lines_of(data: bytes) -> pa.Array:
    return cut(data, np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1))


def matching(texts: pa.Array, pattern: str) -> Mask:
    return to_numpy(pc.match_substring_regex(texts, pattern))
