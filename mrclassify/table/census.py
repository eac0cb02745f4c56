"""What a pass over a table found, besides its rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import field
from itertools import islice
from typing import Any, Self

from mrclassify import limits
from mrclassify.frozen import frozen
from mrclassify.summaries.magnitudes import Magnitudes
from mrclassify.table.infer.evidence import Evidence

BAD_ROWS_SHOWN = 3

Position = tuple[int, ...]  # sorts into input order
Remark = tuple[Position, str]


@frozen
class Census:
    rows: int = 0  # that reached blocks
    missing: int = 0  # cells of attributes
    empty: int = 0  # of `rows`, those to score in which no cell is filled
    unlabelled: int = 0  # rows skipped for having no label
    headers: int = 0  # copies of the header, skipped among the rows
    bad: int = 0  # rows skipped under --bad-rows skip
    weightless: int = 0  # rows skipped for having the weight 0
    labels: dict[str, int] = field(default_factory=dict)  # the rows of each
    weights: dict[str, float] = field(default_factory=dict)  # the weight of each label, if rows have weights
    magnitudes: Magnitudes | None = None  # of those weights
    absent_labels: dict[str, int] = field(default_factory=dict)  # of the unlabelled rows, those that say NA or NULL
    totals: dict[int, Remark] = field(default_factory=dict)  # each file's last label, or "" unless its row says Total
    bad_rows: tuple[Remark, ...] = ()  # the first few
    # A task that began inside a quoted cell sees faults that are not there. So it only stops and reports the first,
    # and the launcher raises it once no file is in doubt.
    fault: Remark | None = None
    doubted: tuple[int, ...] = ()  # the files that must be examined whole
    unread: Remark | None = None  # the first cell that the plan could not read; a revised plan may
    evidence: Evidence = field(default_factory=Evidence.none, compare=False)

    @property
    def classes(self) -> Mapping[str, float]:
        """The size of each class, by weight."""
        return {label: int(size) if size.is_integer() else size for label, size in self.weights.items()} or self.labels

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        def each(name: str) -> list[Any]:
            return [getattr(part, name) for part in parts if getattr(part, name)]

        def added(name: str) -> dict[str, Any]:
            total: Counter[str] = Counter()
            for counts in each(name):
                total.update(counts)
            return dict(islice(sorted(total.items()), limits.CLASSES + 1))

        counts = ("rows", "missing", "empty", "unlabelled", "headers", "bad", "weightless")
        sums: Any = {name: sum(each(name)) for name in counts}
        return cls(
            **sums,
            labels=added("labels"),
            weights=added("weights"),
            magnitudes=Magnitudes.merge(each("magnitudes")) if each("magnitudes") else None,
            absent_labels=added("absent_labels"),
            totals=dict(sorted(item for last in each("totals") for item in last.items())),
            bad_rows=tuple(sorted(row for rows in each("bad_rows") for row in rows)[:BAD_ROWS_SHOWN]),
            fault=min(each("fault"), default=None),
            doubted=tuple(sorted({file for files in each("doubted") for file in files})),
            unread=min(each("unread"), default=None),
            evidence=Evidence.merge(each("evidence")),
        )
