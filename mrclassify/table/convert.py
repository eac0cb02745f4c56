"""Arrow columns to a block, and to the census of it. Text and Parquet meet here."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrclassify import limits
from mrclassify.block import Block, Floats, Ints, Text
from mrclassify.table import forms
from mrclassify.table.arrays import from_numpy, strings, to_numpy
from mrclassify.table.cells import Cells, listed, trimmed
from mrclassify.table.census import BAD_ROWS_SHOWN, Census
from mrclassify.table.evidence import EXAMPLE_LENGTH, FEW, Evidence
from mrclassify.table.table import Table
from mrclassify.table.wording import quoted

Mask = NDArray[np.bool_]


class Conversion:
    """One batch of rows on its way to a block. Columns go by their places in `table.columns`.

    `numbers` are the columns that Arrow has read as such, and `texts` the others, dictionary-encoded. In
    `texts` a null stands for a bare NA. `blank` finds the rows with no cell filled; it is slow.
    """

    def __init__(
        self,
        table: Table,
        file: int,
        numbers: Mapping[int, pa.Array],
        texts: Mapping[int, pa.DictionaryArray],
        na_is_quoted: bool,
        blank: Callable[[], Mask],
    ) -> None:
        self.table, self.file, self.numbers, self.blank = table, file, numbers, blank
        self.rows = len(next(iter({**numbers, **texts}.values())))
        self.evidence = Evidence.none(len(table.columns))
        self.codes: dict[int, Ints] = {}
        distinct = [strings([])]
        for column, array in texts.items():
            if array.null_count:
                array = array.dictionary_decode().dictionary_encode(null_encoding="encode")
            self.codes[column] = to_numpy(array.indices)
            distinct.append(array.dictionary)
        # All columns' cells are examined at once, which keeps wide tables and small files quick.
        self.cells = Cells.of(pa.concat_arrays(distinct), table.schema, na_is_quoted)
        ends = np.cumsum(list(map(len, distinct))).tolist()
        self.spans = {column: slice(*span) for column, span in zip(texts, pairwise(ends), strict=True)}
        na_is_missing = table.schema.na_is_missing or table.files[file].layout.quotes_text
        self.missing = self.cells.among([forms.MISSING, forms.BARE_NA] if na_is_missing else [forms.MISSING])
        self.numeric = [table.numbers[table.schema.attributes[place].name] for place in table.schema.numeric]

    def block(self, ids: list[pa.Array], position: tuple[int, ...]) -> tuple[Block, Census]:
        table, schema = self.table, self.table.schema
        labels = self._text(schema.target) if table.labelled else None
        kept = labels.codes >= 0 if labels else np.ones(self.rows, bool)
        numbers, unread = self._numbers(kept)
        self._examine(kept)
        block = Block(
            numbers=numbers,
            categories=tuple(self._text(schema.attributes[place].name) for place in schema.categorical),
            labels=labels,
            groups=self._text(table.group) if table.group else None,
            ids=tuple(map(trimmed, ids)),
            position=position,
        )
        census = Census(marks=self._marks(), evidence=self.evidence)
        if not kept.all():
            census = replace(census, unlabelled=int((~kept & ~self.blank()).sum()))
        if unread is not None and (table.hints.bad_rows == "skip" or table.final):
            bad = np.flatnonzero(unread.any(axis=1) & kept)
            faults = [((*position, row), self._fault(row, unread[row])) for row in bad[:BAD_ROWS_SHOWN].tolist()]
            census = replace(census, bad=len(bad), bad_rows=tuple(faults))
            kept[bad] = False
        if not table.labelled:
            block = replace(block, empty=self._empty(block))
        block = block if kept.all() else block.take(np.flatnonzero(kept))
        return block, self._counted(block, census)

    def _text(self, name: str) -> Text:
        column = self.table.numbers[name]
        return self.cells[self.spans[column]].text(self.codes[column], self.missing[self.spans[column]])

    def _numbers(self, kept: Mask) -> tuple[NDArray[np.number], Mask | None]:
        """Both (rows, numeric attributes): the values, and which cells are neither numbers nor missing, if any."""
        arrays = list(self.numbers.values())
        tokens = _numbers_among(self.table.schema.missing)
        if arrays and len(arrays) == len(self.numeric) and not tokens and (whole := _whole(arrays)) is not None:
            self.evidence.counts[self.numeric, forms.WHOLE] = kept.sum()
            return whole, None
        values = np.empty((len(self.numeric), self.rows))
        unread = np.zeros(values.shape, bool)
        for place, column in enumerate(self.numeric):
            if column in self.numbers:
                values[place] = to_numpy(self.numbers[column])
            else:
                distinct, unreadable = self._distinct_values(place, column)
                distinct.take(self.codes[column], out=values[place])
                unread[place] = unreadable[self.codes[column]] if unreadable.any() else False
        if tokens:
            values[np.isin(values, tokens)] = np.nan
        values += 0.0  # -0.0 becomes the 0 that a column of integers would give
        self._examine_numbers(values, unread, kept)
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
        values = self.cells[span].dates(attribute.day_first) if attribute.kind == "date" else self._spelt_numbers[span]
        gaps = self._gaps[span]
        return np.where(gaps, np.nan, values), np.isnan(values) & ~gaps

    @cached_property
    def _gaps(self) -> Mask:
        return self.cells.among(forms.GAPS)

    def _examine_numbers(self, values: Floats, unread: Mask, kept: Mask) -> None:
        """Count the cells that Arrow read as numbers, and blank out those too large to use."""
        counts = self.evidence.counts
        usable = np.abs(values) <= limits.MAGNITUDE
        filled = np.count_nonzero(usable & kept, axis=1) if not usable.all() else np.full(len(values), kept.sum())
        converted = [place for place, column in enumerate(self.numeric) if column in self.numbers]
        columns = [self.numeric[place] for place in converted]
        counts[columns, forms.WHOLE], counts[columns, forms.MISSING] = filled[converted], kept.sum() - filled[converted]
        if usable.all():
            return
        huge = np.abs(values) > limits.MAGNITUDE
        for place in np.flatnonzero((huge & kept).any(axis=1)).tolist():
            column, found = self.numeric[place], values[place, huge[place] & kept]
            counts[column, [forms.HUGE, forms.MISSING]] += len(found), -len(found)
            self.evidence.examples[column, forms.HUGE] = {str(found[0]): self.file}
        unread |= huge
        values[huge] = np.nan

    def _examine(self, kept: Mask) -> None:
        """Count the forms in each column of text, and keep some examples of each."""
        every_row = bool(kept.all())
        # The dictionaries of a Parquet file hold the cells of other batches too.
        all_used = every_row and self.table.files[self.file].format == "text"
        picked: list[tuple[int, int, Ints]] = []
        for column, span in self.spans.items():
            found, places = self.cells.forms[span], np.arange(span.start, span.stop)
            if all_used and found.min() == found.max():
                self.evidence.counts[column, found[0]] = self.rows
                picked.append((column, int(found[0]), places[: 4 * FEW]))
                continue
            weights = np.bincount(self.codes[column] if every_row else self.codes[column][kept], minlength=len(found))
            counts = self.evidence.counts[column] = np.bincount(found, weights, len(forms.ALL))
            for form in np.flatnonzero(counts).tolist():
                picked.append((column, form, places[(found == form) & (weights > 0)][: 4 * FEW]))
        if picked:
            texts = listed(self.cells.texts.take(from_numpy(np.concatenate([places for _, _, places in picked]))))
            end = 0
            for column, form, places in picked:
                cells, end = sorted(set(texts[end : end + len(places)]))[: FEW + 1], end + len(places)
                self.evidence.examples[column, form] = {cell[:EXAMPLE_LENGTH]: self.file for cell in cells}

    def _marks(self) -> tuple[tuple[int, int], ...]:
        counts = self.evidence.counts[self.numeric].sum(axis=0)
        return tuple((self.file, form) for form in forms.MARKED if counts[form])

    def _fault(self, row: int, unread: Mask) -> str:
        column = self.numeric[int(unread.argmax())]
        if column in self.numbers:
            cell = str(self.numbers[column][row].as_py())
        else:
            cell = self.cells.texts[self.spans[column].start + int(self.codes[column][row])].as_py()
        return f"{self.table.files[self.file].name}: {quoted(self.table.columns[column])} holds {quoted(cell)}"

    def _empty(self, block: Block) -> Mask:
        first = block.categories[0].codes < 0 if block.categories else np.isnan(block.numbers[:, 0])
        unknown = first.any() and np.isnan(block.numbers[first]).all(axis=1).any()
        return self.blank() if unknown else np.zeros(self.rows, bool)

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


def _whole(columns: list[pa.Array]) -> NDArray[np.integer] | None:
    """(rows, columns) in a narrow type, if they are all small integers of one type, with none missing."""
    kind = columns[0].type
    if not pa.types.is_integer(kind) or any(column.null_count or column.type != kind for column in columns):
        return None
    values = to_numpy(pa.concat_arrays(columns)).reshape(len(columns), -1)
    low, high = values.min(), values.max()
    fitting = (
        dtype for dtype in (np.uint8, np.int16, np.int32) if np.iinfo(dtype).min <= low <= high <= np.iinfo(dtype).max
    )
    return next((values.astype(dtype).T for dtype in fitting), None)


def _numbers_among(tokens: tuple[str, ...]) -> list[float]:
    """--missing -999 covers -999.0 too."""
    plain = [token.replace(",", ".") for token in tokens]
    return [
        float(token)
        for token in plain
        if token.removeprefix("-").replace(".", "", 1).isdecimal() or token.lower().lstrip("+-") in ("inf", "infinity")
    ]
