"""Sparse ARFF, whose rows are like `{0 1.5, 7 yes}`. Its numeric attributes become one column of sparse rows."""

import re
from dataclasses import KW_ONLY
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrclassify.block import Ints
from mrclassify.frozen import frozen
from mrclassify.table import names
from mrclassify.table.arrays import Mask, from_numpy, strings, to_numpy, uncut
from mrclassify.table.formats.base import ABSENT, Probe
from mrclassify.table.formats.expected import Expected
from mrclassify.table.formats.head import Peek
from mrclassify.table.formats.sparse_lines import FEATURES, SparseLinesFile, lines_of, matching
from mrclassify.table.lists import NUMBER, Lists

SPACE_ESCAPE = r"((?:^|[^\\])(?:\\\\)*)(?:\\[nrt])+"  # \n and the like, which part words

_NO_ROW = r"(?i)^(?:$|%|@(?:relation|attribute|inputs?|outputs?|data)(?:\s|$))"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"""(?:{_QUOTED}|[^\s,{{}}'"](?:[^,{{}}'"]*[^\s,{{}}'"])?)"""
_ENTRY = rf"\s*\d{{1,9}}\s+{_VALUE}\s*"
_ROW = rf"^(?:\{{(?:{_ENTRY}(?:,{_ENTRY})*|\s*)\}}|{_VALUE}(?:\s*,\s*{_VALUE})*)$"  # a row may give every cell


@frozen
class Declared:
    name: str
    kind: str | None
    rest: str  # of its declaration, after the type or the opening brace

    @property
    def omitted(self) -> str:
        """What a row means by leaving it out, as a row would spell it."""
        first = re.match(rf"\s*({_VALUE})", self.rest) if self.kind == "categorical" else None
        return first[1] if first else "0" if self.kind == "numeric" else "?"


@frozen
class SparseArffFile(SparseLinesFile):
    title = "sparse ARFF"
    example = '"{0 1.5, 7 yes}" that fits the header'

    _: KW_ONLY
    width: int  # how many attributes it declares
    indices: tuple[int, ...]  # of each column among them, or ABSENT for the sparse rows
    omitted: tuple[str, ...]  # see `Declared.omitted`

    @classmethod
    def of(cls, peek: Peek, declared: list[Declared], rows: str, expected: Expected | None) -> Probe:
        every = names.distinct([each.name for each in declared])
        indices = _apart(peek, declared, every, expected)
        columns = [every[index] for index in indices]
        columns = expected.respelt(columns) if expected else columns
        kinds = {name: kind for name, at in zip(columns, indices, strict=True) if (kind := declared[at].kind)}
        omitted, legend = [declared[index].omitted for index in indices], None
        if folded := sorted(set(range(len(every))).difference(indices)):
            name = names.distinct([*columns, (expected and expected.sparse) or FEATURES])[-1]
            columns.insert(folded[0], name)
            indices.insert(folded[0], ABSENT)
            omitted.insert(folded[0], "")
            kinds[name] = "sparse"
            legend = blake2b("\n".join(every[index] for index in folded).encode(), digest_size=8).hexdigest()
        layout: Any = {"width": len(every), "indices": (*indices,), "omitted": (*omitted,), "legend": legend}
        return cls(**peek.identity, **layout, columns=(*columns,)).probed(peek, rows, kinds)

    def rows_in(self, data: bytes) -> pa.Array:
        lines = pc.ascii_trim_whitespace(lines_of(data.replace(b"\v", b" ")))  # a space to Arrow, but not to \s
        return lines.filter(from_numpy(~matching(lines, _NO_ROW)))

    def malformed(self, lines: pa.Array) -> Mask:
        bad = ~matching(lines, _ROW)
        rows = np.flatnonzero(~bad)
        owners, indices, _, is_dense = _entries(lines.filter(from_numpy(~bad)))
        keys = np.sort(owners << 32 | indices)
        bad[rows[keys[1:][keys[1:] == keys[:-1]] >> 32]] = True
        bad[rows[owners[indices >= self.width]]] = True
        bad[rows[is_dense & (np.bincount(owners, minlength=len(rows)) != self.width)]] = True
        return bad

    def parse(self, lines: pa.Array, places: list[int]) -> list[Any]:
        owners, indices, values, _ = _entries(lines)
        column_of = np.full(self.width + 1, ABSENT)
        column_of[[*self.indices]] = np.arange(len(self.indices))
        is_folded = column_of[:-1] == ABSENT
        folded = is_folded[indices]
        apart = np.flatnonzero(~folded)
        texts = _unquoted(pa.concat_arrays([strings(self.omitted), values.take(from_numpy(apart))]))
        cells = np.repeat(np.arange(len(self.indices), dtype=np.int32)[:, None], len(lines), axis=1)  # in `texts`
        cells[column_of[indices[apart]], owners[apart]] = len(self.indices) + np.arange(len(apart))

        def sparse_rows() -> Lists:
            numbers = pc.ascii_trim(values.filter(from_numpy(folded)), "'\"")
            numbers = pc.if_else(pc.match_substring_regex(numbers, f"^{NUMBER}$"), numbers, strings(["nan"])[0])
            starts = np.searchsorted(owners[folded], np.arange(len(lines) + 1))
            positions, extent = (np.cumsum(is_folded) - 1)[indices[folded]], (0, int(is_folded.sum()) - 1)
            return Lists.sparse(starts, positions, to_numpy(numbers.cast(pa.float64())), extent)

        return [sparse_rows() if self.indices[at] == ABSENT else texts.take(from_numpy(cells[at])) for at in places]


def _apart(peek: Peek, declared: list[Declared], every: list[str], expected: Expected | None) -> list[int]:
    """Choose the attributes that are columns of their own: those that are not numeric, or that something names."""
    if not expected.sparse if expected else peek.options.numeric == ("all",):
        return list(range(len(every)))
    known = [name for name in expected.orders[0] if name != expected.sparse] if expected else []
    apart = {index for index, each in enumerate(declared) if each.kind != "numeric"}
    apart.update(names.places([*known, *peek.options.named_columns], every).values())
    if not (expected or apart):  # the class is numeric too
        apart.add(next(iter(names.places(names.TARGET_NAMES, every).values()), len(every) - 1))
    return sorted(apart)


def _entries(lines: pa.Array) -> tuple[Ints, Ints, pa.Array, Mask]:
    """Split well-formed lines. Returns each entry's row, index and value, and which rows give every cell."""
    is_dense, lines, mark = ~to_numpy(pc.starts_with(lines, "{")), pc.ascii_trim(lines, "{} \t"), ","
    if re.search(b"['\"]", uncut(lines)[0]):
        lines, mark = pc.replace_substring_regex(lines, rf"({_QUOTED})?(?:,|$)|({_QUOTED})", "\\1\\2\n"), "\n"
    split = pc.split_pattern(lines, mark)
    cells = pc.ascii_trim_whitespace(split.flatten())
    filled = to_numpy(pc.binary_length(cells)) > 0
    owners, cells = to_numpy(pc.list_parent_indices(split))[filled].astype(np.int64), cells.filter(from_numpy(filled))
    if is_dense.any():
        turns = from_numpy(np.arange(len(owners)) - np.searchsorted(owners, owners)).cast(pa.string())
        numbered = pc.binary_join_element_wise(turns, cells, strings([" "])[0])
        cells = pc.if_else(from_numpy(is_dense[owners]), numbered, cells)
    pairs = pc.ascii_split_whitespace(cells, max_splits=1).flatten()
    indices, values = (pairs.take(from_numpy(np.arange(start, len(pairs), 2))) for start in (0, 1))
    return owners, to_numpy(indices.cast(pa.int64())), values, is_dense


def _unquoted(texts: pa.Array) -> pa.Array:
    bare = pc.replace_substring_regex(texts, r"""^'(.*)'$|^"(.*)"$""", r"\1\2")
    return pc.replace_substring_regex(pc.replace_substring_regex(bare, SPACE_ESCAPE, r"\1 "), r"\\(.)", r"\1")
