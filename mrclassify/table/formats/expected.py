"""Finding known columns in a file: by name if it has a header, and else by its width."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Self

from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.table import names
from mrclassify.wording import counted, listed


@frozen
class Expected:
    """The columns that a file should have."""

    orders: list[Sequence[str]]  # that they may come in without a header; the first has them all
    required: Sequence[str]
    named: bool  # whether the names came from a header
    target: str = ""
    sparse: str = ""  # the column that may be given as sparse rows
    only_text: bool = False  # one column of text is all that is required, so each line may be a cell

    def without(self, given: Collection[str]) -> Self:
        """Leave out the columns that a file's folders give."""
        orders: list[Sequence[str]] = [[name for name in order if name not in given] for order in self.orders]
        required = [name for name in self.required if name not in given]
        return replace(self, orders=[*self.orders, *orders], required=required)

    def respelt(self, header: Sequence[str]) -> list[str]:
        """Name each of a header's columns, with the expected spelling where there is one."""
        own = names.distinct(header)
        for name, place in names.places(self.orders[0], own).items():
            own[place] = name
        return own

    def in_header(self, header: Sequence[str], file: str) -> list[str]:
        own = self.respelt(header)
        if self.named or {*self.required} <= {*own}:
            return own
        filled = max((place + 1 for place, cell in enumerate(header) if cell), default=0)
        return self.by_width(len(own), len(own) - filled, file)

    def by_width(self, width: int, spare: int, file: str) -> list[str]:
        """Name each column of a file without a header, whose last `spare` seem empty."""
        by_width = {len(order): order for order in reversed(self.orders)}
        fitting = [by_width[size] for size in range(width, width - spare - 1, -1) if size in by_width]
        if not fitting:
            sizes = " or ".join(map(str, sorted(by_width)))
            raise UserError(
                f"{file} has {counted(width, 'column')} and no header that names {listed(self.required)}; "
                f"add that header, or give {sizes} columns in the training order"
            )
        if any(list(order) != list(fitting[0][: len(order)]) for order in fitting):
            raise UserError(f"{file} has no header, and its last column is empty or a trailing separator; add a header")
        return names.distinct([*fitting[0], *[""] * (width - len(fitting[0]))])
