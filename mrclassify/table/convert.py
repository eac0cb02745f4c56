"""A batch to a block, and to the census of it. Every format meets the kinds here."""

from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify import limits
from mrclassify.bag import Bag
from mrclassify.block import MISSING, Block, Floats, Text
from mrclassify.errors import UserError
from mrclassify.summaries.magnitudes import BAD_WEIGHT, Magnitudes, are_bad, rounded
from mrclassify.table.arrays import DISTINCT, Mask, from_numpy, narrowed, strings, to_numpy
from mrclassify.table.bad_cells import BadCells
from mrclassify.table.cells import forms
from mrclassify.table.cells.cells import Cells, trimmed
from mrclassify.table.cells.spelling import Spelling
from mrclassify.table.census import BAD_ROWS_SHOWN, Census, Position
from mrclassify.table.formats.batch import Batch, Need, UnreadableColumn
from mrclassify.table.infer import gather
from mrclassify.table.infer.evidence import UNLABELLED, Evidence
from mrclassify.table.kinds import Attribute, Category, Number, Prose, Sparse, Vector
from mrclassify.table.kinds.measure import Measure
from mrclassify.table.lists import Lists
from mrclassify.table.read_plan import ReadPlan
from mrclassify.wording import quoted

TOTALS = {"Total", "TOTAL", "Totals", "Grand Total", "Grand total"}
GROUPS = Spelling(decimals=0, true=0, false=0)


class Conversion:
    """One batch on its way to a block."""

    def __init__(self, plan: ReadPlan, number: int, batch: Batch, position: Position) -> None:
        self.plan, self.number, self.file, self.batch, self.position = plan, number, plan.files[number], batch, position
        for column in batch.lists:
            if (
                plan.needs.get(column) not in (None, Need.ID, Need.ANY, Need.LISTS)
                and plan.columns[column] not in plan.schema.empty
            ):
                raise UnreadableColumn(column)
        texts = {column: array for column, array in batch.texts.items() if plan.needs.get(column, Need.ID) != Need.ID}
        distinct = [strings([]), *(array.dictionary for array in texts.values())]
        self.cells = Cells(pa.concat_arrays(distinct), plan.schema.rules, self.file.decimal, batch.literal)
        spans = (slice(*span) for span in pairwise(accumulate(map(len, distinct))))
        self.columns = {
            column: (span, to_numpy(texts[column].indices)) for column, span in zip(texts, spans, strict=True)
        }
        self.measures = [each for each in plan.schema.attributes if isinstance(each, Measure)]
        self.lists = {each: self._lists(each) for each in plan.schema.attributes if isinstance(each, Sparse | Vector)}
        missing = plan.schema.rules.missing_numbers
        self.parsed = np.where(np.isin(batch.numbers, missing), np.nan, batch.numbers) if missing else batch.numbers

    def block(self) -> tuple[Block, Census]:
        plan, schema, rows = self.plan, self.plan.schema, len(self.parsed)
        labels = self._text(Category(schema.target, schema.labels)) if plan.labelled else None
        kept = labels.codes >= 0 if labels else np.ones(rows, bool)
        census = Census() if kept.all() else self._unlabelled(kept)
        weights = None if plan.weight_column is None else self._weights(plan.weight_column)
        if weights is not None:
            census = replace(census, weightless=int(np.count_nonzero(kept & (weights == 0))))
            kept &= weights != 0
        evidence = self._evidence(None if kept.all() else kept)
        evidence.counts[:, UNLABELLED] = census.unlabelled
        numbers, unread = self._numbers(evidence)
        faults = {attribute: attribute.faults(lists) for attribute, lists in self.lists.items()}
        faulty = {attribute: np.any([*found.values()], axis=0) for attribute, found in faults.items()}
        listed = {each.name: each.convert(lists, faulty[each]) for each, lists in self.lists.items()}
        block = Block(
            numbers=self._with_vectors(numbers, listed),
            categories=tuple(self._text(cast(Category, schema.features[place])) for place in schema.categorical),
            bags=tuple(self._bag(schema.features[place], listed) for place in schema.bags),
            labels=labels,
            groups=self._text(Category(plan.group, GROUPS)) if plan.group else None,
            ids=tuple(self._as_typed(plan.places[name]) for name in plan.id_names),
            position=self.position,
        )
        if unread or any(map(np.any, faulty.values())):
            census = Census.merge([census, self._bad_cells.census(unread, faults, kept)])
        if weights is not None:
            block, weighed = self._weighed(block, weights, kept)
            census = Census.merge([census, weighed])
        if not plan.labelled:
            block = replace(block, empty=self._empty(block))
        block = block if kept.all() else block.take(np.flatnonzero(kept))
        return block, self._counted(block, kept, replace(census, evidence=evidence))

    @property
    def _bad_cells(self) -> BadCells:
        return BadCells(self.plan, self.file, self.batch, self.position, self.cells, self.columns, self.measures)

    def _weights(self, column: int) -> Floats:
        """(rows,): NaN for a cell that is missing or is no number."""
        if column in self.batch.parsed:
            return self.parsed[:, [*self.batch.parsed].index(column)].astype(np.float64)
        span, codes = self.columns[column]
        return np.where(self.cells.gaps[span], np.nan, Number("").convert(self.cells, span)).take(codes)

    def _weighed(self, block: Block, weights: Floats, kept: Mask) -> tuple[Block, Census]:
        """Give a block its weights. Under --bad-rows skip, the rows with a bad one leave `kept`."""
        column, bad, census = Number(self.plan.schema.row_weights or ""), are_bad(weights) & kept, Census()
        if bad.any():
            rows = np.flatnonzero(bad)[:BAD_ROWS_SHOWN].tolist()
            if self.plan.options.bad_rows == "skip":
                kept &= ~bad
                remarks = tuple(self._bad_cells.remark(column, row, BAD_WEIGHT) for row in rows)
                census = Census(bad=int(bad.sum()), bad_rows=remarks)
            else:
                ways = self.file.ways_out(("fix the cell",), ("skip its row", "--bad-rows", "skip"))
                census = Census(unread=self._bad_cells.remark(column, rows[0], f"{BAD_WEIGHT}; {ways}"))
        if (good := kept & ~bad).any():
            census = replace(census, magnitudes=Magnitudes.of(weights[good]))
        return replace(block, weights=rounded(np.where(good, weights, 1), self.plan.step)), census

    def _text(self, attribute: Category) -> Text:
        if self.plan.places[attribute.name] in self.batch.lists:  # a stand-in, until the plan is revised
            return Text([], np.full(len(self.parsed), MISSING))
        return attribute.convert(self.cells, *self.columns[self.plan.places[attribute.name]])

    def _bag(self, attribute: Attribute, listed: dict[str, Any]) -> Bag:
        if not isinstance(attribute, Prose):
            return listed[attribute.name]
        spelt = self.plan.learnt_from and self.plan.spelt
        return attribute.convert(self.cells, *self.columns[self.plan.places[attribute.name]], spelt)

    def _lists(self, attribute: Sparse | Vector) -> Lists:
        column = self.plan.places[attribute.name]
        if (lists := self.batch.lists.get(column)) is None:
            span, codes = self.columns[column]
            lists = Lists.parse(self.cells.texts[span], self.cells.gaps[span]).take(codes)
        if not attribute.takes(lists):
            raise UserError(
                f"{self.file.name}: {quoted(attribute.name)} does not hold {attribute.plural}, as it does in training; "
                "give every file in one form"
            )
        return lists

    def _with_vectors(self, numbers: NDArray[np.number], listed: dict[str, Any]) -> NDArray[np.number]:
        """Put the vectors' positions among the other numbers, in the schema's order."""
        if not any(isinstance(attribute, Vector) for attribute in self.lists):
            return numbers
        others = iter(numbers.T)
        wanted = (each for each in self.plan.schema.attributes if isinstance(each, Measure | Vector))
        parts = [listed[each.name] if each.name in listed else next(others).astype(float)[:, None] for each in wanted]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _as_typed(self, column: int) -> pa.Array:
        if column in self.batch.lists:
            return self.batch.lists[column].spelt()
        texts = self.batch.texts[column]
        return trimmed(texts.dictionary_decode() if texts.type == DISTINCT else texts)

    def _unlabelled(self, kept: Mask) -> Census:
        span, codes = self.columns[self.plan.places[self.plan.schema.target]]
        found = np.bincount(self.cells.forms[span][codes[~kept]], minlength=len(forms.ALL)).tolist()
        absent = {token: found[form] for token, (form, _) in forms.BARE_TOKENS.items() if found[form]}
        return Census(
            unlabelled=int((~kept & ~self.batch.blank()).sum() if self.batch.blank else sum(found)),
            absent_labels=absent,
        )

    def _evidence(self, kept: Mask | None) -> Evidence:
        """Rows with no label have no say, and neither have the categories of a table that is not learnt from."""
        plan, batch = self.plan, self.batch
        columns = (
            self.columns
            if plan.learnt_from and not plan.settled
            else {at: self.columns[at] for at in self.columns.keys() & plan.marked}
        )
        numbers = self.parsed if kept is None else self.parsed[kept]
        parts = [gather.from_numbers(numbers, batch.parsed, self.number, len(plan.columns), plan.sketched)]
        if batch.lists:
            parts.append(gather.from_lists(batch.lists, kept, len(plan.columns)))
        if columns:
            owners = np.repeat([*self.columns], [span.stop - span.start for span, _ in self.columns.values()])
            weights = gather.weights_of(self.cells, columns, kept, batch.all_used)
            parts.append(gather.from_cells(self.cells, owners, weights, self.number, plan.evidence, plan.sketched))
        return Evidence.merge(parts)

    def _numbers(self, evidence: Evidence) -> tuple[NDArray[np.number], dict[int, Mask]]:
        """Returns the values (rows, numeric attributes), and the rows that cannot be read in each column with any."""
        numeric, parsed = self.plan.numeric, [*self.batch.parsed]
        huge = np.flatnonzero(evidence.ranges[numeric].max(axis=1) > limits.MAGNITUDE).tolist()
        if parsed == numeric and not huge:
            return narrowed(self.parsed), {}
        values, unread = np.empty((len(numeric), len(self.parsed))), {}
        places = dict(zip(parsed, self.parsed.T, strict=True))
        for place, (column, attribute) in enumerate(zip(numeric, self.measures, strict=True)):
            if column in places:
                values[place] = places[column]
                continue
            span, codes = self.columns[column]
            distinct, gaps = attribute.convert(self.cells, span), self.cells.gaps[span]
            np.where(gaps, np.nan, distinct).take(codes, out=values[place])
            if (faulty := np.isnan(distinct) & ~gaps).any():
                unread[place] = faulty[codes]
        for place in huge:
            unread[place] = np.abs(values[place]) > limits.MAGNITUDE
            values[place, unread[place]] = np.nan
        return values.T, unread

    def _empty(self, block: Block) -> Mask:
        if block.bags:
            first = block.bags[0].sizes == 0
        else:
            first = block.categories[0].codes < 0 if block.categories else np.isnan(block.numbers[:, 0])
        unknown = first.any() and np.isnan(block.numbers[first]).all(axis=1).any()
        return self.batch.blank() if unknown and self.batch.blank else np.zeros(len(block), bool)

    def _says_total(self, row: int) -> bool:
        places = np.array([span.start + codes[row] for span, codes in self.columns.values()])
        return not TOTALS.isdisjoint(self.cells.texts.take(from_numpy(places)).to_pylist())

    def _counted(self, block: Block, kept: Mask, census: Census) -> Census:
        attributes, empty = self.plan.schema.attributes, 0 if block.empty is None else int(block.empty.sum())
        missing = np.count_nonzero(np.isnan(block.numbers)) if block.numbers.dtype == np.float64 else 0
        for each, lists in self.lists.items():  # a vector is one cell
            counted = len(each.features) if isinstance(each, Vector) and block.numbers.dtype == np.float64 else 0
            missing += np.count_nonzero(lists.lengths[kept] == MISSING) * (1 - counted)
        if self.cells.missing.any():
            missing += sum(int(np.count_nonzero(column.codes < 0)) for column in block.categories)
            texts = (self.columns[self.plan.places[each.name]] for each in attributes if isinstance(each, Prose))
            missing += sum(int(np.count_nonzero(self.cells.missing[span][codes])) for span, codes in texts)
        if block.labels and len(block):
            values, codes = block.labels.values, block.labels.codes
            labels = {values[code]: count for code, count in enumerate(np.bincount(codes).tolist()) if count}
            total = values[codes[-1]] if self._says_total(int(np.flatnonzero(kept)[-1])) else ""
            census = replace(census, labels=labels, totals={self.number: (self.position, total)})
            if block.weights is not None:
                sizes = np.bincount(codes, block.weights).tolist()
                census = replace(census, weights={values[code]: size for code, size in enumerate(sizes) if size})
        return replace(census, rows=len(block), missing=int(missing) - empty * len(attributes), empty=empty)
