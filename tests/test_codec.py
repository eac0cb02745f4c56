import base64
import random
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest

from mrclassify import codec
from mrclassify.block import Block, Text
from mrclassify.errors import UserError
from mrclassify.summaries.counts import Counts
from mrclassify.summaries.histogram import Histogram

AWKWARD = ["tab\there", "two\nlines\r", '"quoted"', "é\u2028", "[1]", ""]
BLOCK = Block(np.arange(12.0).reshape(2, 6).T, (Text.of(AWKWARD),), ids=(pa.array(AWKWARD),), position=(1, 2))


def through_lines(key, value):
    lines = codec.to_lines(key, value).splitlines()  # cuts at CR too, as Hadoop does
    return [value for _, value in codec.from_lines(sorted(lines))]


def test_a_block_survives_streaming():
    (block,) = through_lines("k", BLOCK)

    assert block.numbers.tolist() == BLOCK.numbers.tolist()
    assert (block.categories[0].values, block.ids[0].to_pylist(), block.position) == (AWKWARD, AWKWARD, (1, 2))


def test_counts_travel_as_readable_lines():
    counts = Counts.of(Text.of(["yes", "yes", "no"]), Text.of(["sunny", "sunny", "rain"]))

    assert codec.to_lines("00003", counts) == b'00003\t["yes",3,"sunny"]\t2\n00003\t["no",3,"rain"]\t1\n'


@pytest.mark.parametrize(
    "summary",
    [
        Counts.of(Text.of(AWKWARD), Text.of(AWKWARD[::-1])),
        Histogram.of(Text.of(AWKWARD * 1000), np.random.default_rng(0).normal(size=6000)),
    ],
    ids=["counts", "histogram"],
)
def test_summaries_survive_streaming(summary):
    assert codec.dumps(summary.merge(through_lines("00000", summary))) == codec.dumps(summary.merge([summary]))


@pytest.mark.parametrize("outline", [b'["function","os","system"]', b'["data","subprocess","Popen",[]]'])
def test_a_record_can_name_nothing_outside_the_package(outline):
    record = np.array([1, len(outline)], "<i8").tobytes() + outline + bytes(-len(outline) % 8)

    with pytest.raises(UserError, match="not a mapper's whole output"):
        list(codec.from_lines([b"k\t" + base64.b64encode(record)]))


@pytest.mark.parametrize("dropped", [b"0.5", b"99", b"-1"])
def test_a_line_that_drops_impossible_bits_is_refused(dropped):
    with pytest.raises(UserError, match="not a mapper's whole output"):
        list(codec.from_lines([b'00001\t["a",1,0.5]\t2\t' + dropped]))


def test_damaged_lines_give_a_message_or_a_value():
    chance, refused = random.Random(0), 0
    packed, readable = codec.dumps(BLOCK), codec.to_lines("00000", Counts.of(Text.of(AWKWARD), Text.of(AWKWARD)))
    for turn in range(1500):
        data = bytearray(packed if turn % 2 else readable)
        at = chance.randrange(len(data))
        data[at : at + chance.randrange(3)] = chance.choice([b"", b"9", b"[", b'"', b"\xff", b"-"])
        refused += 1
        with suppress(UserError):
            list(codec.from_lines([b"k\t" + base64.b64encode(data)] if turn % 2 else bytes(data).splitlines()))
            refused -= 1

    assert refused > 500
