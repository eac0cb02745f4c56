"""The plan for reading a table, as the launcher ships it to tasks."""

from dataclasses import dataclass, field
from functools import cached_property

from mrclassify.block import numbered
from mrclassify.table.cells import forms
from mrclassify.table.formats.base import InputFile
from mrclassify.table.formats.batch import Need
from mrclassify.table.infer.evidence import ColumnEvidence, Evidence
from mrclassify.table.options import TableOptions
from mrclassify.table.schema import Schema


@dataclass(frozen=True)
class Verdict:
    role: str  # one of KINDS; "target", "id" or "group"; or, left out, "ignored", "row label", "key", "empty", "spare"
    reason: str
    inferred: bool = False  # from its cells
    doubtful: bool = False  # the user may well have meant otherwise


@dataclass(frozen=True)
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
        """The columns of `Block.numbers`."""
        return [self.places[self.schema.attributes[place].name] for place in self.schema.numeric]

    def evidence_on(self, name: str) -> ColumnEvidence:
        return self.evidence.columns[self.places[name]]

    @cached_property
    def needs(self) -> dict[int, Need]:
        """The columns to read, with the attributes first. Those left out on evidence are watched for more."""
        schema = self.schema
        needs = {attribute.name: attribute.need(self.evidence_on(attribute.name)) for attribute in schema.attributes}
        if self.given is not None:
            needs |= {name: Need.ANY for name in (*schema.empty, *self.spare) if name not in needs}
            needs |= {name: Need.WHOLE for name in schema.keys if name not in needs}
            needs |= {name: Need.TEXT for name in self.sketched_as_text if name in needs}
        needs |= dict.fromkeys(filter(None, [schema.target * self.labelled, self.group]), Need.TEXT)
        needs |= {name: Need.TEXT if name in needs else Need.ID for name in self.id_names}
        return {self.places[name]: need for name, need in needs.items()}

    @property
    def sketched_as_text(self) -> list[str]:
        """The keys and counters whose cells floats cannot stand for."""
        watched = {
            name: self.evidence_on(name) for name in (*self.schema.keys, *(self.columns[at] for at in self.counters))
        }
        others = [forms.WORD, forms.PADDED, *forms.DATES]
        return [name for name, own in watched.items() if own.is_long or own.count(others)]

    @cached_property
    def sketched(self) -> set[int]:
        """The columns whose distinct values are counted."""
        unknown = (column for column, need in self.needs.items() if need in (Need.TEXT, Need.ANY))
        return (
            set() if self.given is None else {*self.counters, *unknown, *map(self.places.__getitem__, self.schema.keys)}
        )
