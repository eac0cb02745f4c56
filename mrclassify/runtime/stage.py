"""What a launcher asks a runner to do, and what it gets back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from mrclassify.codec import Record
from mrclassify.runtime.local.spool import Spool
from mrclassify.table.census import Census
from mrclassify.table.read_plan import ReadPlan

# A function from mappers/ or reducers/, or a `partial` of one with keyword arguments.
Mapper = Callable[..., Iterator[Record]]  # (blocks)
Reducer = Callable[..., Iterator[Record]]  # (key, values)


@dataclass(frozen=True)
class Held:
    """Blocks that one stage left, where the runner keeps its data, for later stages to read."""

    folder: str


@dataclass(frozen=True)
class Stage:
    """One MapReduce job. Each reducer is a step, and the first step has the mapper."""

    title: str
    rows: ReadPlan | Held
    mapper: Mapper
    reducers: tuple[Reducer, ...] = ()
    queries: ReadPlan | None = None  # more input, whose blocks reach the mapper marked `is_query`
    shipped: ReadPlan | None = None  # a small table that every task gets whole, as the argument `queries`
    keys: int | None = None  # how many keys the first reducer will see, where they are few and each is much work
    read_again: bool = False  # a hint that a later stage reads the same table
    as_text: bool = False  # set by the runner: the last tasks write lines of predictions, not records

    @property
    def tables(self) -> list[ReadPlan]:
        """The tables that mappers read."""
        return [table for table in (self.rows, self.queries) if isinstance(table, ReadPlan)]


@dataclass(frozen=True)
class Result:
    """A stage's output, on the launcher's disk."""

    census: Census  # of `Stage.rows`
    spool: Spool

    def __iter__(self) -> Iterator[Record]:
        """The records in order of key."""
        return self.spool.sorted().records()

    def values(self, key: str) -> Iterator[Any]:
        return (value for _, value in self.spool.where(lambda other: other == key).records())
