"""Which fold each row is in. It depends on the row's values alone, never on where the row was read."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mrclassify.block import Block, Ints
from mrclassify.summaries.hashing import Hashes, mixed, text_hashes
from mrclassify.summaries.runs import changes, chunks


def row_hashes(block: Block) -> Hashes:
    """Hash each row's attributes and label. The result is (rows,)."""
    return attribute_hashes(block) + text_hashes(block.known_labels)


def attribute_hashes(block: Block) -> Hashes:
    hashes = np.zeros(len(block), np.uint64)
    for place, column in enumerate(block.categories, 1):
        hashes += text_hashes(column, place)
    for place, bag in enumerate(block.bags, 1):
        entries = mixed(bag.terms + np.uint64(place)).take(bag.codes)
        entries = entries if bag.values is None else mixed(entries ^ bag.values.view(np.uint64))
        hashes += mixed(np.diff(np.append(np.uint64(0), np.cumsum(entries)).take(bag.starts)))
    width = block.numbers.shape[1]
    salts = mixed(np.arange(1, width + 1, dtype=np.uint64))
    for chunk in chunks(len(block) if width else 0, width):
        numbers = np.add(block.numbers[chunk], 0.0, dtype=np.float64)  # -0.0 becomes 0.0
        np.fmin(numbers, np.inf, out=numbers)  # NaN, which has many bit patterns, becomes inf
        hashes[chunk] += mixed(numbers.view(np.uint64) ^ salts).sum(axis=1)
    return hashes


def dealing_hashes(block: Block) -> Hashes:
    """Hash rows so that those with one hash can stand in for each other. A fractional weight is part of its row."""
    hashes = row_hashes(block)
    if block.weights is not None and block.copies is None:
        hashes += mixed(block.weights.view(np.uint64).copy())
    return hashes


def number_copies(hashes: Hashes, counts: Ints | None = None) -> tuple[Ints, Ints]:
    """Number the copies of each row from 0, and count them. A row stands for `counts` copies, and gets its first's.

    The arguments and both results are (rows,).
    """
    order = np.argsort(hashes)
    starts = np.flatnonzero(changes(hashes[order]))
    sizes = np.diff(starts, append=len(hashes))
    turns, totals = np.empty((2, len(hashes)), np.intp)
    before = np.arange(len(hashes) + 1) if counts is None else np.append(0, np.cumsum(counts[order]))
    turns[order] = before[:-1] - np.repeat(before[starts], sizes)
    totals[order] = np.repeat(before[starts + sizes] - before[starts], sizes)
    return turns, totals


def folds_of(hashes: Hashes, turns: Ints | int, folds: int) -> Ints:
    """Assign folds. Copies of a row go to the folds in turn, or a table of few distinct rows would score badly."""
    return ((hashes % folds).astype(np.intp) + turns) % folds


def dealt_round(rows: Block, firsts: Ints, folds: int) -> Iterator[tuple[int, Block]]:
    """Yield the rows of each fold that has any. firsts: (rows,), the fold of each row's first copy."""
    if rows.copies is None:
        yield from rows.split_by(firsts)
        return
    rounds, left = np.divmod(rows.copies, folds)
    for fold in range(folds):
        if len(part := rows.reweighed(rounds + ((fold - firsts) % folds < left))):
            yield fold, replace(part, position=(*rows.position, fold))
