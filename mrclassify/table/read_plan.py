"""The plan for reading a table, as the launcher ships it to tasks."""

from dataclasses import field
from functools import cached_property

from mrclassify.block import numbered
from mrclassify.frozen import frozen
from mrclassify.table.cells import forms
from mrclassify.table.formats.base import InputFile
from mrclassify.table.formats.batch import Need
from mrclassify.table.infer.evidence import ColumnEvidence, Evidence
from mrclassify.table.kinds.measure import Measure
from mrclassify.table.kinds.number import Number
from mrclassify.table.options import TableOptions
from mrclassify.table.schema import Schema


@frozen
class Verdict:
    role: str  # one of KINDS; "target", "id", "group", "weights"; or "ignored", "row label", "key", "empty", "spare"
    reason: str
    doubtful: bool = False  # the user may well have meant otherwise
    inferred: bool = False  # from its cells


@frozen
class ReadPlan:
    schema: Schema
    files: tuple[InputFile, ...]
    id_names: tuple[str, ...]  # the columns of `Block.ids`
    columns: tuple[str, ...]  # spelt as in the schema
    options: TableOptions
    purpose: str  # "training", "update", "test" or "scoring"
    group: str | None = None
    given: dict[str, Verdict] | None = None  # the roles that are fixed; None if no column's kind is open to evidence
    declared: dict[str, str] = field(default_factory=dict)  # the kinds that the files declare
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # on each column, where `given` is not None
    spare: tuple[str, ...] = ()  # unnamed last columns that were empty in the sample: trailing separators
    counters: tuple[int, ...] = ()  # columns of whole numbers that may be keys, so that their values are sketched
    evidence: Evidence = field(default_factory=Evidence.none, compare=False)  # so far
    earlier: Evidence = field(default_factory=Evidence.none, compare=False)  # of the model that these rows update
    updates: Schema | None = None  # that model's
    weighted: bool = False  # it has the schema's column of weights, and the weights count
    step: float = 1.0  # that they are rounded to
    spelt: bool = True  # whether text that is learnt from keeps the spellings of its words, or only their hashes
    revisions: int = 0
    settled: bool = False  # the whole table has confirmed it
    final: bool = False  # no launcher will settle it, so its reader raises faults

    @property
    def labelled(self) -> bool:
        return self.purpose != "scoring"

    @property
    def learnt_from(self) -> bool:
        return self.purpose in ("training", "update")

    @cached_property
    def places(self) -> dict[str, int]:
        """Each column's place in `columns`."""
        return numbered(self.columns)

    @cached_property
    def numeric(self) -> list[int]:
        """The columns of numbers and of dates."""
        return [self.places[each.name] for each in self.schema.attributes if isinstance(each, Measure)]

    @cached_property
    def weight_column(self) -> int | None:
        return self.places[self.schema.row_weights] if self.weighted and self.schema.row_weights else None

    @cached_property
    def marked(self) -> list[int]:
        """The columns that a decimal mark bears on: the numeric ones, and the weights."""
        return self.numeric if self.weight_column is None else [*self.numeric, self.weight_column]

    @property
    def legend(self) -> str | None:
        """See `InputFile.legend`. The model's, or else the first file's."""
        owner = self.files[0] if self.purpose == "training" else (self.updates or self.schema).sparse
        return (owner and owner.legend) or None

    def evidence_on(self, name: str) -> ColumnEvidence:
        return self.evidence.columns[self.places[name]]

    @cached_property
    def needs(self) -> dict[int, Need]:
        """The columns to read, with the attributes first. Those left out on evidence are watched for more."""
        schema = self.schema
        needs = {attribute.name: attribute.need(self.evidence_on(attribute.name)) for attribute in schema.attributes}
        if self.given is not None:
            for name in (*schema.empty, *self.spare):
                needs.setdefault(name, Need.ANY)
            for name in schema.keys:
                needs.setdefault(name, Need.WHOLE)
            needs.update(dict.fromkeys(needs.keys() & self.sketched_as_text, Need.TEXT))
        if self.weight_column is not None:
            name = self.columns[self.weight_column]
            needs[name] = Number(name).need(self.evidence_on(name))
        if self.labelled:
            needs[schema.target] = Need.TEXT
        if self.group:
            needs[self.group] = Need.TEXT
        for name in self.id_names:
            if needs.get(name) != Need.LISTS:
                needs[name] = Need.TEXT if name in needs else Need.ID
        return {self.places[name]: need for name, need in needs.items()}

    @cached_property
    def watched(self) -> set[int]:
        """The columns that are keys, or that may number the rows. Rows to score need not have them."""
        if self.given is None:
            return set()
        return {*self.counters, *map(self.places.__getitem__, self.schema.keys)}

    @property
    def sketched_as_text(self) -> set[str]:
        """Those of them whose cells floats cannot stand for."""
        others, columns = [forms.WORD, forms.PADDED, *forms.DATES], self.evidence.columns
        return {self.columns[at] for at in self.watched if columns[at].is_long or columns[at].count(others)}

    @cached_property
    def sketched(self) -> set[int]:
        """The columns whose distinct values are counted."""
        if self.given is None:
            return set()
        return self.watched | {column for column, need in self.needs.items() if need in (Need.TEXT, Need.ANY)}
