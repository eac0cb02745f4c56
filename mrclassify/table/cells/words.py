"""Splitting cells of text into bags of words, with no Python for each word. letters.py says what a word is made of.

A word goes by a 64-bit hash of its bytes. No two words of up to eight bytes share one.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mrclassify.bag import JOINER, Bag
from mrclassify.block import Ints
from mrclassify.summaries.hashing import LOW_BYTES, Hashes, eights, hash_spans, mixed
from mrclassify.summaries.runs import changes, spans, starts_of
from mrclassify.table.arrays import cut, from_numpy, strings, to_numpy, uncut
from mrclassify.table.cells.letters import FOLD_ASCII, fold_beyond_ascii

Bytes = NDArray[np.uint8]


def bag_of_words(texts: pa.Array, pairs: bool = False, spelt: bool = True) -> Bag:
    """Find each cell's distinct words and, with `pairs`, its pairs of neighbouring words."""
    characters = np.frombuffer(_lines(texts), np.uint8)
    in_word = characters > ord(" ")
    edges = np.flatnonzero(in_word[1:] != in_word[:-1])
    starts: Ints = edges[::2] + 1
    lengths: Ints = edges[1::2] - edges[::2]
    sizes = np.diff(np.searchsorted(starts, np.flatnonzero(characters == ord("\n"))))
    rows: Ints = np.repeat(np.arange(len(texts), dtype=np.uint32), sizes)
    if pairs:
        characters, starts, lengths, rows = _with_pairs(characters, in_word, lengths, rows)

    encoded = from_numpy(_keys(characters, starts, lengths)).dictionary_encode()
    terms, found = mixed(to_numpy(encoded.dictionary).copy()), to_numpy(encoded.indices).astype(np.intp)
    order = np.argsort(terms)
    row_starts, codes = _distinct_in_rows(rows, found, order, len(texts))
    words = None
    if spelt:
        examples = np.empty(len(terms), np.intp)
        examples[found] = np.arange(len(found))
        starts, lengths = starts.take(examples[order]), lengths.take(examples[order])
        words = cut(characters.take(spans(starts, lengths)), np.append(0, np.cumsum(lengths)))
    return Bag(terms.take(order), row_starts, codes, words=words)


def hash_words(words: pa.Array) -> Hashes:
    """Find the terms that `bag_of_words` gives to words so spelt."""
    data, offsets = uncut(words)
    return mixed(_keys(np.frombuffer(data, np.uint8), offsets[:-1].astype(np.intp), np.diff(offsets).astype(np.intp)))


def _lines(texts: pa.Array) -> bytes:
    """Fold the cells into lines of words between spaces, after one empty line."""
    data, offsets = uncut(texts)
    folded = pa.concat_arrays([strings([""]), cut(data.translate(FOLD_ASCII), offsets)])
    data, _ = uncut(pc.binary_join_element_wise(folded, *strings(["", "\n"])))
    return data if data.isascii() else fold_beyond_ascii(data)


def _with_pairs(
    characters: Bytes, in_word: NDArray[np.bool_], lengths: Ints, rows: Ints
) -> tuple[Bytes, Ints, Ints, Ints]:
    """Put one joiner after each word, so that a pair is a span of bytes as a word is."""
    joined, starts = characters[1:][in_word[1:] | in_word[:-1]], starts_of(lengths + 1)
    joined[starts + lengths] = ord(JOINER)
    firsts = np.flatnonzero(rows[1:] == rows[:-1])
    both = lengths[firsts] + 1 + lengths[firsts + 1]
    return joined, np.append(starts, starts[firsts]), np.append(lengths, both), np.append(rows, rows[firsts])


def _keys(characters: Bytes, starts: Ints, lengths: Ints) -> Hashes:
    """Load a short word's bytes as one integer, and hash a longer one's."""
    loads = eights(characters)
    keys = loads[starts]
    keys &= LOW_BYTES.take(lengths, mode="clip")
    long = np.flatnonzero(lengths > 8)
    starts, lengths = starts.take(long) + 8, lengths.take(long) - 8
    hashes = mixed(keys.take(long)) + (loads[starts] & LOW_BYTES.take(lengths, mode="clip"))
    longer = np.flatnonzero(lengths > 8)
    hashes[longer] = mixed(hashes[longer]) + hash_spans(loads, starts[longer] + 8, lengths[longer] - 8)
    keys[long] = hashes
    return keys


def _distinct_in_rows(rows: Ints, found: Ints, order: Ints, count: int) -> tuple[Ints, Ints]:
    """Sort each row's words, and drop the repeats. found: each word's number. order: the numbers, by rising term."""
    bits = len(order).bit_length()
    dtype: Any = np.uint32 if bits + count.bit_length() <= 32 else np.uint64  # which sorts half as fast
    ranks = np.empty(len(order), dtype)
    ranks[order] = np.arange(len(order))
    keys = np.left_shift(rows, bits, dtype=dtype)
    keys |= ranks.take(found)
    keys.sort()
    keys = np.compress(changes(keys), keys)
    starts = np.searchsorted(keys, np.arange(count + 1, dtype=dtype) << bits)
    return starts, (keys & ((1 << bits) - 1)).astype(np.int32)
