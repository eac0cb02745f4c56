"""What a pass over a table found, besides its rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

from mrclassify import limits
from mrclassify.table.evidence import Evidence

BAD_ROWS_SHOWN = 3

Remark = tuple[tuple[int, ...], str]  # a place that sorts into input order, and a message


@dataclass(frozen=True)
class Census:
    rows: int = 0  # that reached blocks
    labels: dict[str, int] = field(default_factory=dict)
    missing: int = 0  # cells of attributes
    empty: int = 0  # of `rows`, those to score in which no cell is filled
    unlabelled: int = 0  # rows skipped for that
    headers: int = 0  # copies of the header, skipped among the rows
    bad: int = 0  # rows skipped under --bad-rows skip
    bad_rows: tuple[Remark, ...] = ()  # the first few
    # A task that began inside a quoted cell sees faults that are not there. So it only stops and reports
    # the first, and the launcher raises it once it knows that no task met an open quote.
    fault: Remark | None = None
    open_quotes: tuple[int, ...] = ()  # the files with a line that ends inside quotes
    marks: tuple[tuple[int, int], ...] = ()  # (file, form), for the forms.MARKED in numeric columns
    evidence: Evidence = field(default_factory=lambda: Evidence.none(0), compare=False)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        labels: Counter[str] = Counter()
        for part in parts:
            labels.update(part.labels)
        return cls(
            rows=sum(part.rows for part in parts),
            labels=dict(islice(sorted(labels.items()), limits.CLASSES + 1)),
            missing=sum(part.missing for part in parts),
            empty=sum(part.empty for part in parts),
            unlabelled=sum(part.unlabelled for part in parts),
            headers=sum(part.headers for part in parts),
            bad=sum(part.bad for part in parts),
            bad_rows=tuple(sorted(row for part in parts for row in part.bad_rows)[:BAD_ROWS_SHOWN]),
            fault=min((part.fault for part in parts if part.fault), default=None),
            open_quotes=tuple(sorted({file for part in parts for file in part.open_quotes})),
            marks=tuple(sorted({mark for part in parts for mark in part.marks})),
            evidence=Evidence.merge([part.evidence for part in parts]),
        )
