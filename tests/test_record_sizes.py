"""Hadoop holds each record whole, several times over, so large summaries must travel in pieces."""

import numpy as np

from mrclassify import codec
from mrclassify.bayes.model import Model
from mrclassify.bayes.pairs import Pair, PairCounts, Side
from mrclassify.bayes.tally import Tally
from mrclassify.block import RECORD_BYTES, Block, Text
from mrclassify.evaluation.judged import JUDGED, Judged
from mrclassify.jobs.nb_train import NBCount
from mrclassify.mappers.audit import Audit, audit
from mrclassify.mappers.nb_judge import judge
from mrclassify.mappers.nb_pairs import count_pairs
from mrclassify.runtime.stage import Held, Stage
from mrclassify.runtime.steps import run_reducer
from mrclassify.runtime.task import WATCHED
from mrclassify.table.kinds import Number
from mrclassify.table.schema import Schema


def table(rows, columns, classes=2):
    random, names = np.random.default_rng(0), [f"x{column}" for column in range(columns)]
    labels = Text([f"c{label:03d}" for label in range(classes)], np.arange(rows) % classes)
    schema = Schema("y", tuple(map(Number, names)), (*names, "y"), True)
    return schema, Block(random.normal(size=(rows, columns)), labels=labels)


def are_small(records):
    return max(len(codec.dumps(record)) for record in records) < 2.5 * RECORD_BYTES  # a piece may hold two kinds


def test_the_audit_of_a_wide_table_is_sent_in_pieces_that_merge_back():
    _, block = table(300, 4000)
    total = Audit.merge([audit(block, None, fingerprinted=True, tuned_folds=1)])

    pieces = list(total.records())

    assert are_small(pieces)
    assert codec.dumps(Audit.merge(pieces[::-1])) == codec.dumps(total)


def test_a_reducer_sends_the_launcher_one_sample_for_all_the_mappers():
    schema, block = table(300, 2)
    audits = [(WATCHED, audit(piece, None)) for piece in block.pieces(30)]

    ((key, total),) = run_reducer(Stage(NBCount(schema, "bins"), Held("")), 0, audits)

    assert key == WATCHED
    assert total.sample.hashes.tolist() == audit(block, None).sample.hashes.tolist()


def test_a_judge_of_many_alphas_sends_pieces_that_account_for_every_row():
    schema, block = table(50_000, 1)
    model = Model.of(schema.names, Tally.merge([schema.tally(block, "gaussian")]), 1.0)

    pieces = [value for key, value in judge([block], {None: model}, range(1, 11)) if key == JUDGED]

    total = Judged.merge(pieces)
    assert are_small(pieces)
    assert [outcome.confusion.counts.sum() for outcome in total.outcomes] == [50_000] * 10
    assert total.copies.counts[:, 0].sum() == 50_000


def test_the_pairs_of_many_classes_are_sent_one_by_one():
    schema, block = table(1000, 9, classes=100)
    sides = [Side(place, cuts=tuple(np.linspace(-2, 2, 31).tolist())) for place in range(9)]
    blank = PairCounts(block.labels.values, tuple(Pair.blank(sides[0], side, 100) for side in sides[1:]))

    pairs = [pair for _, pair in count_pairs([block], schema, [(None, blank)])]

    assert are_small(pairs)
    assert [pair.counts.sum() for pair in pairs] == [1000] * 8
