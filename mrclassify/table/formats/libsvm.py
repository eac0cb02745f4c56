"""The files of LIBSVM and SVMlight: a label, and then `position:value` for each position that is not 0."""

import re
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrclassify.frozen import frozen
from mrclassify.table.arrays import Mask, from_numpy, strings, to_numpy, uncut
from mrclassify.table.formats.base import Probe
from mrclassify.table.formats.expected import Expected
from mrclassify.table.formats.head import Peek
from mrclassify.table.formats.lines import UnreadableText
from mrclassify.table.formats.sparse_lines import FEATURES, SparseLinesFile, lines_of, matching
from mrclassify.table.lists import NUMBER, Lists
from mrclassify.wording import quoted

TOP_LINES = 100  # that show the format

_SUFFIX = r"(?i)\.(libsvm|svm|svml|svmlight)(\.\w+)?$"
_LABEL = r"[^\x00- :,]+"
_ENTRY = rf"\d+:{NUMBER}"
_ROW = rf"^[ \t]*(?:(?:{_LABEL}|{_ENTRY})(?:[ \t]+{_ENTRY})*[ \t]*)?\n$"
_MULTI_LABEL = rf"^[ \t]*{_LABEL}(?:, ?{_LABEL})+(?:[ \t]+{_ENTRY})+[ \t]*\n$"
_ONLY_TIMES = rf"^[ \t]*(?:{_LABEL})?(?:[ \t]*\d\d?:[0-5]\d)*[ \t]*\n$"
_LARGEST = str(2**64 - 1)


@frozen
class LibsvmFile(SparseLinesFile):
    states_target = True
    title = "LIBSVM"
    example = '"1 3:0.5 12:2"'

    _: KW_ONLY
    legend: str = ""
    labelled: bool = True  # if not, a blank line is a row with no entries

    @classmethod
    def probe(cls, peek: Peek, expected: Expected | None) -> Probe | None:
        text, options = peek.head.text, peek.options
        meant = bool(re.search(_SUFFIX, peek.source.name) or (expected and expected.sparse))
        if options.delimiter or options.header or not (meant or ":" in text):
            return None
        columns = ((expected and expected.target) or "label", (expected and expected.sparse) or FEATURES)
        top = cls(**peek.identity, columns=columns).rows_in(text.encode())[:TOP_LINES]
        if text.isspace() or not (_looks_right(top, meant, expected is None) if len(top) else meant):
            return None
        file = cls(**peek.identity, columns=columns, labelled=not matching(top, rf"^[ \t]*{_ENTRY}").all())
        return file.probed(peek, text, {columns[1]: "sparse"})

    def rows_in(self, data: bytes) -> pa.Array:
        lines = lines_of(data)
        if b"#" in data:
            lines = pc.replace_substring_regex(lines.filter(from_numpy(~matching(lines, r"^[ \t]*#"))), "#.*", "")
        if b"q" in data:
            lines = pc.replace_substring_regex(lines, r"(?:^|[ \t])qid:\S+", "", max_replacements=1)
        blank = pc.ascii_is_space(lines)
        return lines.filter(pc.invert(blank)) if self.labelled and blank.true_count else lines

    def malformed(self, lines: pa.Array) -> Mask:
        bad = ~matching(lines, _ROW)
        if bad.any() and (several := matching(lines, _MULTI_LABEL)).any():
            raise UnreadableText(
                f"{self.name} is multi-label LIBSVM, as in {quoted(lines[int(several.argmax())].as_py().strip(), 40)}; "
                "give each row one label"
            )
        return bad

    def parse(self, lines: pa.Array, places: list[int]) -> list[Any]:
        data, _ = uncut(lines)
        characters = np.frombuffer(data, np.uint8)
        # Each mark ends a token, which may be empty. With the marks deleted, the tokens lie end to end.
        marks = np.flatnonzero((characters <= ord(" ")) | (characters == ord(":")))
        offsets = np.zeros(len(marks) + 1, np.int32)
        np.subtract(marks, np.arange(len(marks)), out=offsets[1:], casting="unsafe")
        enders, buffers = characters.take(marks), [pa.py_buffer(offsets), pa.py_buffer(data.translate(None, b" \t\n:"))]
        is_position = enders == ord(":")
        is_value = np.append(False, is_position[:-1])
        tokens, entries = pa.Array.from_buffers(pa.string(), len(marks), [None, *buffers]), np.flatnonzero(is_position)

        def cast(wanted: Mask, kind: pa.DataType) -> np.ndarray:
            """The other tokens are made null, which spares copying these."""
            valid = pa.py_buffer(np.packbits(wanted, bitorder="little"))
            return to_numpy(pa.Array.from_buffers(pa.string(), len(marks), [valid, *buffers]).cast(kind), gaps=False)

        values = cast(is_value, pa.float64()).take(entries + 1)
        try:
            positions = cast(is_position, pa.uint64()).take(entries)
        except pa.ArrowInvalid as error:
            raise UnreadableText(f"{self.name} has a position above {_LARGEST}; hash them to 64 bits") from error
        ends = np.flatnonzero(enders == ord("\n"))
        extent = int(positions.min(initial=1)), int(positions.max(initial=0))
        rows = Lists.sparse(np.append(0, np.searchsorted(entries, ends)), positions, values, extent)

        bare, labels = np.flatnonzero(~(is_position | is_value) & (offsets[1:] > offsets[:-1])), np.zeros_like(ends)
        labels[np.searchsorted(ends, bare)] = np.arange(1, len(bare) + 1)
        texts = pa.concat_arrays([strings([""]), tokens.take(from_numpy(bare))]).take(from_numpy(labels))
        encoded = texts.dictionary_encode()
        unsigned = pc.replace_substring_regex(encoded.dictionary, r"^\+(\d)", r"\1")  # +1 is 1
        columns = [pa.DictionaryArray.from_arrays(encoded.indices, unsigned), rows]
        return [columns[place] for place in places]


def _looks_right(lines: pa.Array, meant: bool, may_train: bool) -> bool:
    """Tell LIBSVM from a table of times or scores. `meant`: its name or the model speaks for it."""
    fits = matching(lines, _ROW) | matching(lines, _MULTI_LABEL)
    if meant:
        return bool(fits.all() or (fits & matching(lines, _ENTRY)).any())
    telling = matching(lines, rf"{_ENTRY}[ \t]+{_ENTRY}")
    if may_train and fits[0]:
        telling |= matching(lines, rf"^[ \t]*{NUMBER}[ \t]+{_ENTRY}")
    return bool(fits.mean() > 0.5 and (fits & telling & ~matching(lines, _ONLY_TIMES)).any())
