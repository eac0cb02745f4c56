"""Gathering evidence from one batch. All its columns are examined at once, which keeps wide tables quick."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mrclassify.block import MISSING, Ints
from mrclassify.summaries.runs import changes, chunks, spans
from mrclassify.table.arrays import Mask, from_numpy
from mrclassify.table.cells import forms
from mrclassify.table.cells.cells import Cells, to_list
from mrclassify.table.infer import distinct
from mrclassify.table.infer.evidence import (
    DOUBLES,
    EXACT,
    FEW,
    FRACTION,
    SEEN,
    SPACES,
    STUCK,
    STYLES,
    TELLING,
    Evidence,
)
from mrclassify.table.lists import Lists, bracketed

EXAMPLE_LENGTH = 100


def from_cells(
    cells: Cells, owners: Ints, weights: Ints, file: int, known: Evidence, sketched: Collection[int]
) -> Evidence:
    """owners, weights: (cells,), each cell's column and rows. `known` has examples that need not be sent again."""
    evidence = Evidence.none(len(known.counts), file)
    used = np.flatnonzero(weights)
    if not len(used):
        return evidence
    owners, weights, found, numbers = owners[used], weights[used], cells.forms[used], cells.numbers[used]
    starts = np.flatnonzero(changes(owners))
    columns, habits = owners[starts], evidence.habits[file]

    np.add.at(evidence.counts.ravel(), owners * evidence.counts.shape[1] + found, weights)
    evidence.counts[columns, SPACES] = np.add.reduceat(cells.spaces[used] * weights, starts)
    habits[:, SEEN] = evidence.counts[:, TELLING] > 0
    is_number = cells.among(forms.NUMBERS)[used]
    if cells.styles is not None:
        habits[columns, STYLES] = np.maximum.reduceat(cells.styles[used], starts)
        habits[columns, FRACTION] = np.logical_or.reduceat(is_number & (numbers != np.rint(numbers)), starts)
        evidence.ranges[columns] = np.fmax(np.fmax.reduceat(np.stack([-numbers, numbers], axis=1), starts), -np.inf)
    if any(cells.units):
        _count_units(evidence, cells, owners[is_number], cells.shapes.codes[used][is_number], weights[is_number])
    for column in np.unique(owners[opens := bracketed(cells.texts)[used]]).tolist():
        own = opens & (owners == column)
        _count_lengths(evidence, column, Lists.parse(cells.texts.take(from_numpy(used[own])), ~own[own]), weights[own])
    evidence.examples.update(_examples(cells, used, owners * len(forms.ALL) + found, known))
    if not any(map(sketched.__contains__, columns.tolist())):
        return evidence
    hashes, by_value = distinct.hash_texts(cells.texts)[used], np.abs(numbers) < EXACT
    by_value &= ~np.array(list(map(bool, cells.units)))[cells.shapes.codes[used]]
    hashes[by_value] = distinct.hash_numbers(numbers[by_value])
    filled = ~cells.gaps[used] & np.isin(owners, [*sketched], kind="table")
    return replace(evidence, sketch=distinct.sketch(owners[filled], hashes[filled]))


def from_numbers(
    numbers: NDArray, parsed: Mapping[int, int], file: int, width: int, sketched: Collection[int]
) -> Evidence:
    """numbers: (rows, columns), as a format parsed them. parsed: the form that each column's cells count as."""
    evidence, columns, found = Evidence.none(width, file), [*parsed], [*parsed.values()]
    if not numbers.size:
        return evidence
    filled, low, high = np.full(len(columns), len(numbers)), numbers.min(axis=0), numbers.max(axis=0)
    if (gappy := np.isnan(low)).any():
        cells = numbers[:, gappy]
        filled[gappy] -= np.isnan(cells).sum(axis=0)
        low[gappy], high[gappy] = np.fmin.reduce(cells), np.fmax.reduce(cells)
    evidence.counts[columns, found], evidence.counts[columns, forms.MISSING] = filled, len(numbers) - filled
    evidence.ranges[columns] = np.fmax(np.stack([-low.astype(np.float64), high], axis=1), -np.inf)
    if numbers.dtype.kind == "f":
        # Most columns that have fractions show one in their first few rows.
        fractions = (np.floor(numbers[:8]) < numbers[:8]).any(axis=0)
        rest = numbers[:, ~fractions]
        fractions[~fractions] = (np.floor(rest) < rest).any(axis=0)
        evidence.habits[file][columns, FRACTION] = fractions
    watched, sketches = np.flatnonzero(list(map(sketched.__contains__, columns))), []
    for few in chunks(len(watched), len(numbers)):
        cells = numbers[:, watched[few]]
        owners = np.broadcast_to(np.take(columns, watched[few]), cells.shape)
        sketches.append(distinct.sketch(owners[cells == cells], distinct.hash_numbers(cells[cells == cells])))
    return replace(evidence, sketch=distinct.merge(sketches))


def from_lists(columns: Mapping[int, Lists], kept: Mask | None, width: int) -> Evidence:
    evidence = Evidence.none(width)
    for column, lists in columns.items():
        rows = np.ones(len(lists), bool) if kept is None else kept
        evidence.counts[column, [forms.LIST, forms.MISSING]] = np.bincount(lists.lengths[rows] == MISSING, minlength=2)
        if lists.extent:
            evidence.extents[column] = lists.extent
        else:
            _count_lengths(evidence, column, lists, rows)
    return evidence


def _count_lengths(evidence: Evidence, column: int, lists: Lists, weights: Ints | Mask) -> None:
    filled = (weights > 0) & (lists.lengths > 0)
    lengths, places = np.unique(np.where(lists.unusable, 0, lists.lengths)[filled], return_inverse=True)
    counts = np.bincount(places, weights[filled]).astype(int)
    evidence.lengths[column] = dict(zip(lengths.tolist(), counts.tolist(), strict=True))
    evidence.counts[column, DOUBLES] = lists.needs_doubles(filled & ~lists.unusable)


def weights_of(cells: Cells, columns: Mapping[int, tuple[slice, Ints]], kept: NDArray | None, all_used: bool) -> Ints:
    """(cells,): how many of the kept rows hold each cell, for these columns' spans and codes.

    Counting rows is slow, so a column whose cells are all alike gets only the right total, which is all that matters.
    """
    weights = np.zeros(len(cells), np.int64)
    traits = (cells.spaces.astype(np.int64) << 8 | cells.forms) << 24 | cells.shapes.codes * any(cells.units)
    turns = np.cumsum(changes(traits) | bracketed(cells.texts))
    for span, codes in columns.values():
        if all_used and kept is None and turns[span.start] == turns[span.stop - 1]:
            weights[span] = 1
            weights[span.start] += len(codes) - (span.stop - span.start)
        else:
            weights[span] = np.bincount(codes if kept is None else codes[kept], minlength=span.stop - span.start)
    return weights


def _count_units(evidence: Evidence, cells: Cells, owners: Ints, shapes: Ints, weights: Ints) -> None:
    pairs, places = np.unique(owners * len(cells.units) + shapes, return_inverse=True)
    for pair, count in zip(pairs.tolist(), np.bincount(places, weights).astype(int).tolist(), strict=True):
        column, shape = divmod(pair, len(cells.units))
        if (amount := cells.amounts[shape]) and amount.unit:
            evidence.units[column, amount.unit] = evidence.units.get((column, amount.unit), 0) + count
            evidence.counts[column, STUCK] += count * amount.stuck


def _examples(cells: Cells, used: Ints, groups: Ints, known: Evidence) -> dict[tuple[int, int], list[str]]:
    """groups: (used,), each cell's column and form."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(changes(groups[order]))
    keys = [divmod(group, len(forms.ALL)) for group in groups[order[starts]].tolist()]
    # Cells that differ only in their spaces are one example, so take some to spare.
    sizes = np.diff(starts, append=len(order)).clip(max=4 * FEW) * [len(known.examples.get(k, ())) <= FEW for k in keys]
    texts = to_list(cells.texts.take(from_numpy(used[order[spans(starts, sizes)]])))
    examples = {}
    for key, (start, stop) in zip(keys, pairwise([0, *np.cumsum(sizes).tolist()]), strict=True):
        if new := set(texts[start:stop]).difference(known.examples.get(key, ())):
            examples[key] = [cell if len(cell) <= EXAMPLE_LENGTH else _clipped(cell) for cell in sorted(new)[: FEW + 1]]
    return examples


def _clipped(cell: str) -> str:
    return f"{cell[: EXAMPLE_LENGTH // 2]}...{cell[-EXAMPLE_LENGTH // 2 :]}"
