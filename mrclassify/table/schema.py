"""What a model remembers of its table: enough to read other rows in the same way."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

from mrclassify.errors import UserError
from mrclassify.table import dates

KINDS = ("categorical", "numeric", "date")
BOOLEANS = {"true": "false", "True": "False", "TRUE": "FALSE"}  # of Parquet and Hive; pandas; R and Excel


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str
    day_first: bool | None = None  # whether 01/02/2026 is in February, where the table showed it
    unit: str | None = None  # that its numbers were written with, such as $, % or kg
    true: str | None = None  # one of BOOLEANS, if its only values were spelt in that way


@dataclass(frozen=True)
class Schema:
    target: str
    attributes: tuple[Attribute, ...]
    columns: tuple[str, ...] = ()  # all the training table's, in order; by default the attributes, then the target
    named: bool = True  # False if the table had no header
    ids: tuple[str, ...] = ()  # the columns given to --id
    empty: tuple[str, ...] = ()  # the columns left out for having no values
    missing: tuple[str, ...] = ()  # the tokens given to --missing
    na_is_missing: bool = False  # among categories and labels too
    date_format: str | None = None

    @cached_property
    def numeric(self) -> tuple[int, ...]:
        """The places in `attributes` of the columns of `Block.numbers`."""
        return tuple(place for place, attribute in enumerate(self.attributes) if attribute.kind != "categorical")

    @cached_property
    def categorical(self) -> tuple[int, ...]:
        """The places in `attributes` of `Block.categories`."""
        return tuple(place for place, attribute in enumerate(self.attributes) if attribute.kind == "categorical")

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    def to_json(self) -> dict[str, Any]:
        data = {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}
        attributes = [{key: value for key, value in item.items() if value is not None} for item in data["attributes"]]
        return data | {"attributes": attributes}

    @classmethod
    def from_json(cls, data: Any) -> Self:
        try:
            given: dict[str, Any] = {name: tuple(item) if type(item) is list else item for name, item in data.items()}
            given["attributes"] = tuple(Attribute(**item) for item in given["attributes"])
            schema = cls(**given)
            schema._check()
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise UserError(f"the description of the table is damaged ({error})") from error
        return schema

    def _check(self) -> None:
        used = [self.target, *self.names]
        lists = [tuple(used), self.columns, self.ids, self.empty, self.missing]
        if not all(type(texts) is tuple for texts in lists):
            raise ValueError("a list is expected")
        "".join(text for texts in lists for text in texts).encode()  # refuses whatever is not text
        if any(len(set(names)) < len(names) for names in (used, self.columns)):
            raise ValueError("a column is named twice")
        if self.columns and not {*used, *self.ids, *self.empty} <= set(self.columns):
            raise ValueError("a column is not listed")
        flags = [self.named, self.na_is_missing, *(a.day_first for a in self.attributes if a.day_first is not None)]
        if not all(type(flag) is bool for flag in flags):
            raise ValueError("true or false is expected")
        if not all(type(a.unit) in (str, type(None)) and a.true in (None, *BOOLEANS) for a in self.attributes):
            raise ValueError("a unit or a spelling of true is unknown")
        if not self.attributes or not all(attribute.kind in KINDS for attribute in self.attributes):
            raise ValueError("there are no attributes, or one is of an unknown kind")
        dates.spellings(self.date_format)
