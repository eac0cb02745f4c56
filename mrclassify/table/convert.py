"""A batch to a block, and to the census of it. Text and Parquet meet here."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mrclassify import limits
from mrclassify.block import Block, Floats, Ints, Text
from mrclassify.table import forms, units
from mrclassify.table.arrays import DISTINCT, Mask, cut, from_numpy, strings, to_numpy
from mrclassify.table.batches import Batch
from mrclassify.table.cells import Cells, as_text, listed, trimmed
from mrclassify.table.census import BAD_ROWS_SHOWN, Census
from mrclassify.table.evidence import EXAMPLE_LENGTH, FEW, Evidence
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import BOOLEANS, Attribute
from mrclassify.wording import quoted


class Conversion:
    """One batch on its way to a block."""

    def __init__(self, table: ReadPlan, file: int, batch: Batch) -> None:
        self.table, self.file, self.batch, self.rows = table, file, batch, len(batch.numbers)
        texts = {column: array for column, array in batch.texts.items() if column in table.examined}
        self.evidence = Evidence.none(len(table.columns))
        self.codes: dict[int, Ints] = {}
        distinct = [strings([])]
        for column, array in texts.items():
            if array.null_count:
                array = array.dictionary_decode().dictionary_encode(null_encoding="encode")
            self.codes[column] = to_numpy(array.indices)
            distinct.append(array.dictionary)
        # All columns' cells are examined at once, which keeps wide tables and small files quick.
        self.cells = Cells.of(pa.concat_arrays(distinct), table.schema, batch.na_is_quoted)
        ends = np.cumsum(list(map(len, distinct))).tolist()
        self.spans = {column: slice(*span) for column, span in zip(texts, pairwise(ends), strict=True)}
        na_is_missing = table.schema.na_is_missing or table.files[file].layout.quotes_text
        self.missing = self.cells.among([forms.MISSING, forms.BARE_NA] if na_is_missing else [forms.MISSING])
        self.numeric = table.numeric

    def block(self, position: tuple[int, ...]) -> tuple[Block, Census]:
        table, schema = self.table, self.table.schema
        labels = self._text(schema.target) if table.labelled else None
        kept = labels.codes >= 0 if labels else np.ones(self.rows, bool)
        numbers, unread = self._numbers(kept)
        self._examine(kept)
        block = Block(
            numbers=numbers,
            categories=tuple(self._category(schema.attributes[place]) for place in schema.categorical),
            labels=labels,
            groups=self._text(table.group) if table.group else None,
            ids=tuple(map(self._as_typed, table.id_names)),
            position=position,
        )
        census = Census(marks=self._marks(), evidence=self.evidence)
        if not kept.all():
            census = replace(census, unlabelled=int((~kept & ~self.batch.blank()).sum()))
        if unread is not None and (table.hints.bad_rows == "skip" or table.final):
            bad = np.flatnonzero(unread.any(axis=1) & kept)
            faults = [((*position, row), self._fault(row, unread[row])) for row in bad[:BAD_ROWS_SHOWN].tolist()]
            census = replace(census, bad=len(bad), bad_rows=tuple(faults))
            kept[bad] = False
        if not table.labelled:
            block = replace(block, empty=self._empty(block))
        block = block if kept.all() else block.take(np.flatnonzero(kept))
        return block, self._counted(block, census)

    def _category(self, attribute: Attribute) -> Text:
        return self._text(attribute.name, None if self.table.learnt_from else attribute.true)

    def _text(self, name: str, true: str | None = None) -> Text:
        """Programs respell booleans as they save a table, so rows to score take the training table's `true`."""
        column = self.table.numbers[name]
        texts = self.cells.texts[self.spans[column]]
        for word in (true, BOOLEANS[true]) if true else ():
            texts = pc.replace_substring_regex(texts, f"(?i)^{word}$", word)
        return as_text(texts, self.codes[column], self.missing[self.spans[column]])

    def _as_typed(self, name: str) -> pa.Array:
        texts = self.batch.texts.get(self.table.numbers[name])
        if texts is None:  # this file lacks a column that is only echoed
            return cut(b"", np.zeros(self.rows + 1, np.int32))
        return trimmed(texts.dictionary_decode() if texts.type == DISTINCT else texts)

    def _numbers(self, kept: Mask) -> tuple[NDArray[np.number], Mask | None]:
        """Both (rows, numeric attributes): the values, and which cells are neither numbers nor missing, if any."""
        numbers, tokens = self.batch.numbers, _numbers_among(self.table.schema.missing)
        all_converted = len(self.batch.converted) == len(self.numeric)
        if all_converted and not tokens and (narrow := _narrowed(numbers)) is not None:
            self.evidence.counts[self.numeric, forms.WHOLE] = kept.sum()
            return narrow, None
        values = np.empty((len(self.numeric), self.rows))
        unread = np.zeros(values.shape, bool)
        converted = [place for place, column in enumerate(self.numeric) if column not in self.spans]
        values[converted] = numbers.T
        for place, column in enumerate(self.numeric):
            if column in self.spans:
                distinct, unreadable = self._distinct_values(place, column)
                distinct.take(self.codes[column], out=values[place])
                unread[place] = unreadable[self.codes[column]] if unreadable.any() else False
        # Like -999.0 read as text, a number that equals a token is missing, yet evidence of a numeric column.
        equal = np.flatnonzero(np.isin(values, tokens) if tokens else [])
        values.put(equal, 0)
        values += 0.0  # -0.0 becomes the 0 that a column of integers would give
        filled = self._filled(values, unread, kept)[converted]
        self.evidence.counts[self.batch.converted, forms.WHOLE] = filled
        self.evidence.counts[self.batch.converted, forms.MISSING] += kept.sum() - filled
        values.put(equal, np.nan)
        return values.T, unread.T if unread.any() else None

    @cached_property
    def _spelt_numbers(self) -> Floats:
        wanted = np.zeros(len(self.cells.forms), bool)
        for column in self.spans.keys() & self.numeric:
            wanted[self.spans[column]] = True
        values = self.cells.numbers(wanted, self.table.files[self.file].decimal)
        huge = np.abs(values) > limits.MAGNITUDE
        self.cells.forms[huge], values[huge] = forms.HUGE, np.nan
        return values

    def _distinct_values(self, place: int, column: int) -> tuple[Floats, Mask]:
        attribute, span = self.table.schema.attributes[self.table.schema.numeric[place]], self.spans[column]
        values = self.cells.dates(span, attribute.day_first) if attribute.kind == "date" else self._spelt_numbers[span]
        gaps = self._gaps[span]
        if attribute.kind == "numeric" and (attribute.unit or self.cells.amounts):
            values = np.where(self.cells.unfit(span, attribute.unit), np.nan, values)
        return np.where(gaps, np.nan, values), np.isnan(values) & ~gaps

    @cached_property
    def _gaps(self) -> Mask:
        return self.cells.among(forms.GAPS)

    def _filled(self, values: Floats, unread: Mask, kept: Mask) -> Ints:
        """How many cells of each column are usable. Those too large to use are noted, and blanked out."""
        if values.min(initial=0) >= -limits.MAGNITUDE and values.max(initial=0) <= limits.MAGNITUDE:
            return np.full(len(values), kept.sum())
        huge = (np.abs(values) > limits.MAGNITUDE) & kept
        for place in np.flatnonzero(huge.any(axis=1)).tolist():
            column, found = self.numeric[place], values[place, huge[place]]
            self.evidence.counts[column, [forms.HUGE, forms.MISSING]] = len(found), -len(found)
            self.evidence.examples[column, forms.HUGE] = {str(found[0]): self.file}
        unread |= huge
        values[huge] = np.nan
        filled: Ints = np.count_nonzero(kept & ~np.isnan(values), axis=1)
        return filled

    def _examine(self, kept: Mask) -> None:
        """Count the forms in each column of text, and keep some examples of each."""
        every_row = bool(kept.all())
        # The dictionaries of a Parquet file hold the cells of other batches too.
        all_used = every_row and self.table.files[self.file].format == "text"
        for column, span in self.spans.items():
            found = self.cells.forms[span]
            if self.cells.amounts or column in self.table.units:
                self._examine_units(column, span, kept)
            if all_used and found.tobytes().count(found[0]) == len(found):
                self.evidence.counts[column, found[0]] = self.rows
                self._keep_examples(column, int(found[0]), span)
                continue
            weights = np.bincount(self.codes[column] if every_row else self.codes[column][kept], minlength=len(found))
            counts = self.evidence.counts[column, : forms.UNIT] = np.bincount(found, weights, len(forms.ALL))
            for form in np.flatnonzero(counts).tolist():
                self._keep_examples(column, form, span.start + np.flatnonzero((found == form) & (weights > 0)))

    def _examine_units(self, column: int, span: slice, kept: Mask) -> None:
        """Count the numbers that have a unit, and keep a cell for each unit, or for the lack of one."""
        dress = self.cells.dress[span]
        if dress.max(initial=-1) < 0 and column not in self.table.units:
            return
        weights = np.bincount(self.codes[column][kept], minlength=len(dress))
        places = np.flatnonzero(np.isin(self.cells.forms[span], forms.NUMBERS) & (weights > 0))
        own = np.array([*(amount.unit for amount in self.cells.amounts), ""])
        distinct, codes = np.unique(own, return_inverse=True)
        codes = codes[dress[places]]
        self.evidence.counts[column, forms.UNIT] = weights[places][distinct[codes] != ""].sum()
        firsts = places[np.unique(codes, return_index=True)[1][: FEW + 1]]
        known = set(map(units.of, self.table.evidence.cells(column, [forms.UNIT])))
        cells = listed(self.cells.texts.take(from_numpy(span.start + firsts)))
        if new := {cell: self.file for cell in cells if units.of(cell) not in known}:
            self.evidence.examples[column, forms.UNIT] = new

    def _keep_examples(self, column: int, form: int, places: Ints | slice) -> None:
        known = self.table.evidence.examples.get((column, form), {})
        if len(known) > FEW:
            return
        texts = self.cells.texts
        # Cells that differ only in their spaces are one example, so take some to spare.
        texts = texts[places][: 4 * FEW] if isinstance(places, slice) else texts.take(from_numpy(places[: 4 * FEW]))
        if cells := sorted(set(listed(texts)) - known.keys())[: FEW + 1]:
            self.evidence.examples[column, form] = {cell[:EXAMPLE_LENGTH]: self.file for cell in cells}

    def _marks(self) -> tuple[tuple[int, int], ...]:
        counts = self.evidence.counts[self.numeric].sum(axis=0)
        return tuple((self.file, form) for form in forms.MARKED if counts[form])

    def _fault(self, row: int, unread: Mask) -> str:
        column = self.numeric[int(unread.argmax())]
        if column not in self.spans:
            cell = str(self.batch.numbers[row, self.batch.converted.index(column)])
        else:
            cell = self.cells.texts[self.spans[column].start + int(self.codes[column][row])].as_py()
        return f"{self.table.files[self.file].name}: {quoted(self.table.columns[column])} holds {quoted(cell)}"

    def _empty(self, block: Block) -> Mask:
        first = block.categories[0].codes < 0 if block.categories else np.isnan(block.numbers[:, 0])
        unknown = first.any() and np.isnan(block.numbers[first]).all(axis=1).any()
        return self.batch.blank() if unknown else np.zeros(self.rows, bool)

    def _counted(self, block: Block, census: Census) -> Census:
        empty = 0 if block.empty is None else int(block.empty.sum())
        missing = int(np.isnan(block.numbers).sum()) if block.numbers.dtype.kind == "f" else 0
        if self.missing.any():
            missing += sum(int(np.count_nonzero(column.codes < 0)) for column in block.categories)
        labels = {}
        if block.labels:
            counts = np.bincount(block.labels.codes, minlength=len(block.labels.values)).tolist()
            labels = {label: count for label, count in zip(block.labels.values, counts, strict=True) if count}
        missing -= empty * len(self.table.schema.attributes)
        return replace(census, rows=len(block), labels=labels, missing=missing, empty=empty)


def _narrowed(numbers: NDArray[np.number]) -> NDArray[np.number] | None:
    """Integers in the narrowest type that a block allows, if there is one."""
    if numbers.dtype.kind == "f":
        return None
    low, high = int(numbers.min()), int(numbers.max())
    for dtype in ("uint8", "int16", "int32"):
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            return numbers.astype(dtype, copy=False)
    return None


def _numbers_among(tokens: tuple[str, ...]) -> list[float]:
    """--missing -999 covers -999.0 too."""
    plain = (token.replace(",", ".") for token in tokens)
    return [float(token) for token in plain if re.fullmatch(r"(?ai)[-+]?(\d+\.?\d*(e[-+]?\d+)?|inf(inity)?)", token)]
