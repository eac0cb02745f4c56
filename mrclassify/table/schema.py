"""What a model remembers of its table: enough to read other rows in the same way."""

from collections import defaultdict
from dataclasses import asdict, field, fields, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, Self

from mrclassify.bag import widest
from mrclassify.bayes.tally import Tally
from mrclassify.block import Block
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.magnitudes import Magnitudes
from mrclassify.table.cells import dates, forms
from mrclassify.table.cells.cells import CellRules
from mrclassify.table.cells.spelling import Spelling
from mrclassify.table.formats.base import STRING
from mrclassify.table.kinds import KINDS, Attribute, Category, Date, Positions, Sparse
from mrclassify.table.kinds.bagged import Bagged
from mrclassify.table.kinds.measure import Measure
from mrclassify.table.options import NGRAMS


@frozen
class Schema:
    target: str
    attributes: tuple[Attribute, ...]
    columns: tuple[str, ...] = ()  # all the training table's, in order; by default the attributes, then the target
    named: bool = True  # False if the table had no header
    ids: tuple[str, ...] = ()  # the columns given to --id
    empty: tuple[str, ...] = ()  # the columns left out for having no values
    keys: tuple[str, ...] = ()  # those left out because their values name the rows
    given: dict[str, str] = field(default_factory=dict)  # the kinds that options gave to columns
    declared: dict[str, str] = field(default_factory=dict)  # those that the files did, where the cells do not show it
    rules: CellRules = field(default_factory=CellRules)
    labels: Spelling = field(default_factory=Spelling)
    decimals: str = ""  # the decimal marks that its files used
    ticks: bool = False  # Parquet's times keep the unit that they are stored in, as in model format 1
    evidence: dict[str, dict[str, Any]] = field(default_factory=dict)  # in a model: see infer/stored.py
    row_weights: str | None = None  # the column given to --row-weights
    magnitudes: Magnitudes | None = None  # of the training rows' weights, if they had any

    @cached_property
    def features(self) -> tuple[Attribute, ...]:
        """What the learners see: the attributes, but with a number for each of a vector's positions."""
        return tuple(feature for attribute in self.attributes for feature in attribute.features)

    def _places_of(self, kind: type[Attribute]) -> tuple[int, ...]:
        return tuple(place for place, feature in enumerate(self.features) if isinstance(feature, kind))

    @cached_property
    def numeric(self) -> tuple[int, ...]:
        """The places in `features` of the columns of `Block.numbers`."""
        return self._places_of(Measure)

    @cached_property
    def categorical(self) -> tuple[int, ...]:
        """The places in `features` of `Block.categories`."""
        return self._places_of(Category)

    @cached_property
    def bags(self) -> tuple[int, ...]:
        """The places in `features` of `Block.bags`."""
        return self._places_of(Bagged)

    @cached_property
    def texts(self) -> list[tuple[int, str]]:
        """Each column of text: its place in `Block.bags`, and its name."""
        bags = map(self.features.__getitem__, self.bags)
        return [(place, bag.name) for place, bag in enumerate(bags) if bag.kind == "text"]

    @cached_property
    def dates(self) -> tuple[int, ...]:
        return self._places_of(Date)

    @cached_property
    def scaled(self) -> list[bool]:
        """Whether k-NN scales each column of `Block.numbers`."""
        return [feature.scaled for feature in self.features if isinstance(feature, Measure)]

    @cached_property
    def sparse(self) -> Sparse | Positions | None:
        """The attribute that sparse rows fill."""
        return next((each for each in self.attributes if isinstance(each, Sparse | Positions)), None)

    @cached_property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    @property
    def unit(self) -> float:
        """See `Magnitudes.unit`."""
        return self.magnitudes.unit if self.magnitudes else 1.0

    def tally(self, block: Block, numeric_model: str, earlier: Tally | None = None) -> Tally:
        """Count a block of labelled rows, for Naive Bayes. `earlier` is a tally that it will be merged with."""
        # Sparse rows get the whole table's positions, so that no fold's depend on how its rows fell into blocks.
        extents = (getattr(self.features[place], "extent", None) for place in self.bags)
        bags = (replace(bag, extent=widest([bag.extent, own])) for bag, own in zip(block.bags, extents, strict=True))
        block = replace(block, bags=tuple(bags))
        ways, known = [feature.summarise for feature in self.features], defaultdict(list)
        for way, summary in zip_longest(ways, earlier.attributes if earlier else ()):
            known[way].append(summary)
        summaries = {way: iter(way(block, numeric_model, known[way])) for way in known}
        classes = Counts.of_labels(block.known_labels, block.weights)
        return Tally(classes, tuple(next(summaries[way]) for way in ways))

    def empty_tally(self, numeric_model: str) -> Tally:
        return Tally(Counts.merge([]), tuple(feature.no_counts(numeric_model) for feature in self.features))

    def to_json(self) -> dict[str, Any]:
        data = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "rules"} | asdict(
            self.rules
        )
        data |= {"attributes": [attribute.to_json() for attribute in self.attributes], "labels": self.labels.to_json()}
        data["magnitudes"] = self.magnitudes and self.magnitudes.to_json()
        unused = [name for name in ("row_weights", "magnitudes") if data[name] is None]
        return {name: list(item) if type(item) is tuple else item for name, item in data.items() if name not in unused}

    @classmethod
    def from_json(cls, data: Any) -> Self:
        try:
            data = {"ngrams": 1} | (_from_format_1(data) if "na_is_missing" in data else data)
            given: dict[str, Any] = {name: tuple(item) if type(item) is list else item for name, item in data.items()}
            given["rules"] = CellRules(**{each.name: given.pop(each.name) for each in fields(CellRules)})
            given["attributes"] = tuple(KINDS[own.pop("kind")].from_json(own) for own in map(dict, data["attributes"]))
            given["labels"] = Spelling.from_json(given["labels"])
            given["magnitudes"] = Magnitudes.from_json(data["magnitudes"]) if "magnitudes" in data else None
            schema = cls(**given)
            schema._check()
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise UserError(f"the description of the table is damaged ({error})") from error
        return schema

    def _check(self) -> None:
        used = (self.target, *self.names, *filter(None, [self.row_weights]))
        listed = [used, self.ids, self.empty, self.keys, (*self.given.keys(), *self.declared.keys())]
        lists = [*listed, self.columns, self.rules.missing, self.rules.absent]
        if not all(type(texts) is tuple for texts in lists) or not self.attributes:
            raise ValueError("a list is expected")
        "".join(text for texts in lists for text in texts).encode()  # refuses whatever is not text
        if any(len(set(names)) < len(names) for names in (used, self.columns)):
            raise ValueError("a column is named twice")
        if self.columns and not set().union(*listed, self.evidence.keys()) <= set(self.columns):
            raise ValueError("a column is not listed")
        if not all(type(flag) is bool for flag in (self.named, self.ticks)):
            raise ValueError("true or false is expected")
        if self.decimals not in ("", ".", ",", ",.") or not set(self.rules.absent) <= forms.BARE_TOKENS.keys():
            raise ValueError("a decimal mark or a missing token is unknown")
        if not {*self.given.values(), *self.declared.values()} <= {*KINDS, STRING}:
            raise ValueError("a kind is unknown")
        if self.rules.ngrams not in NGRAMS:
            raise ValueError("its ngrams are impossible")
        dates.spellings(self.rules.date_format)


def _from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    """That format kept no evidence, so each column keeps its kind for good. Spellings come from the categories."""
    data = dict(data)
    data["absent"] = {True: ["NA"], False: []}[data.pop("na_is_missing")]
    data["attributes"] = [{key: value for key, value in own.items() if key != "true"} for own in data["attributes"]]
    data["given"] = {own["name"]: own["kind"] for own in data["attributes"]}
    return data | {"labels": {}, "ticks": True}
