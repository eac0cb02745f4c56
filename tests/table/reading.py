"""Reading a table as a runner does, but into plain Python rows."""

import io
import math
from dataclasses import dataclass
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from random import Random

from mrclassify import codec
from mrclassify.block import Block
from mrclassify.storage.local import Disk
from mrclassify.storage.source import decompressed
from mrclassify.table.census import Census
from mrclassify.table.describe import warnings
from mrclassify.table.infer.settle import settle
from mrclassify.table.options import TableOptions
from mrclassify.table.planning import plan_scoring, plan_training, without_doubts
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.reader import TableReader

MOST_PASSES = 6


@dataclass
class Reading:
    table: ReadPlan
    census: Census
    blocks: list[Block]
    passes: int

    @property
    def kinds(self):
        return {attribute.name: attribute.kind for attribute in self.table.schema.attributes}

    @property
    def warnings(self):
        return "\n".join(warnings(self.table, self.census))

    @property
    def rows(self):
        """Each row's attributes and then its label, with None for a missing cell."""
        schema, rows = self.table.schema, []
        for block in self.blocks:
            numbers = [[None if math.isnan(x) else x for x in column] for column in block.numbers.T.tolist()]
            columns = dict(zip(schema.numeric, numbers, strict=True))
            columns |= dict(zip(schema.categorical, map(spelt, block.categories), strict=True))
            labels = [spelt(block.labels)] if block.labels else []
            rows += zip(*(columns[place] for place in sorted(columns)), *labels, strict=True)
        return rows

    @property
    def ids(self):
        return [row for block in self.blocks for row in zip(*(ids.to_pylist() for ids in block.ids), strict=True)]


def spelt(text):
    assert len(set(text.values)) == len(text.values)
    return [None if code < 0 else text.values[code] for code in text.codes.tolist()]


class Desk:
    """A folder to write files in, and to read them from."""

    def __init__(self, folder):
        self.folder, self.numbers = Path(folder), count()

    def sources(self, *files):
        """Each file is a path, or its text or bytes."""
        paths = [file if isinstance(file, Path) else self.write(file) for file in files]
        return [source for path in paths for source in Disk().sources(str(path))]

    def path(self, suffix=".csv"):
        return self.folder / f"t{next(self.numbers)}{suffix}"

    def write(self, content, suffix=".csv"):
        path = self.path(suffix)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def train(self, *files, cuts=0, seed=0, **hints):
        return self.read(plan_training(self.sources(*files), TableOptions(**hints)), cuts, seed)

    def score(self, training, *files, labelled=False, echo=False, cuts=0, **hints):
        schema = (training if isinstance(training, Reading) else self.train(training)).table.schema
        return self.read(plan_scoring(self.sources(*files), schema, TableOptions(**hints), labelled, echo), cuts)

    def read(self, table, cuts=0, seed=0):
        for passes in range(1, MOST_PASSES + 1):
            table = without_doubts(table, partial(open, mode="rb"), lambda _: self.path(""))
            shipped = codec.loads(codec.dumps(table))
            splits = [split for n in range(len(table.files)) for split in _splits(shipped, n, cuts, Random(seed))]
            census = Census.merge([codec.loads(codec.dumps(census)) for _, census in reversed(splits)])
            table = settle(table, census)
            if table.settled:
                return Reading(table, census, [block for blocks, _ in splits for block in blocks], passes)
        raise AssertionError("the plan never settled")


def _splits(table, number, cuts, random):
    file = table.files[number]
    if not file.by_lines:
        for group in range(len(file.row_groups)):
            reader = TableReader(table, number)
            yield list(reader.blocks(file.uri, range(group, group + 1))), reader.census
        return
    with open(file.uri, "rb") as raw:
        data = decompressed(raw, file.uri).read()
    starts = {data.find(b"\n", random.randrange(len(data))) + 1 for _ in range(cuts)}
    for start, stop in pairwise(sorted({0, *starts, len(data)})):
        reader = TableReader(table, number)
        yield list(reader.blocks(io.BytesIO(data[start:stop]), start)), reader.census
