"""Columns of vectors, from Parquet, JSON Lines and CSV."""

import json
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from mrclassify.errors import UserError

VECTORS = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)
LABELS = ["A", "B", "C"] * 10
SPARK = pa.struct(
    {"type": pa.int8(), "size": pa.int32(), "indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64())}
)


def as_parquet(desk, column, **others):
    path = desk.path(".parquet")
    parquet.write_table(pa.table({**others, "v": column, "y": LABELS[: len(column)]}), path, row_group_size=7)
    return path


def as_json(cells):
    return "".join(f'{{"v": {cell}, "y": "{label}"}}\n' for cell, label in zip(cells, LABELS, strict=False))


def printed(vector):
    return f"[{', '.join(map(str, vector))}]"


def matrix(reading):
    return np.concatenate([block.numbers for block in reading.blocks])


WRITERS = {
    "list": lambda desk: as_parquet(desk, pa.array(list(VECTORS))),
    "large list": lambda desk: as_parquet(desk, pa.array(list(VECTORS), pa.large_list(pa.float32()))),
    "fixed list": lambda desk: as_parquet(desk, pa.array(list(VECTORS), pa.list_(pa.float32(), 4))),
    "tensor": lambda desk: as_parquet(desk, pa.FixedShapeTensorArray.from_numpy_ndarray(VECTORS)),
    "doubles": lambda desk: as_parquet(desk, pa.array(VECTORS.tolist())),
    "spark": lambda desk: as_parquet(desk, pa.array([{"type": 1, "values": v} for v in VECTORS.tolist()], SPARK)),
    "json, exact": lambda desk: as_json(VECTORS.tolist()),
    "json, printed": lambda desk: as_json(map(printed, VECTORS)),
    "json, with blank lines": lambda desk: as_json(map(printed, VECTORS)).replace("\n", "\n\n"),
    "csv": lambda desk: pd.DataFrame({"v": VECTORS.tolist(), "y": LABELS}).to_csv(index=False),
    "csv of scalars": lambda desk: pd.DataFrame({"v": list(map(list, VECTORS)), "y": LABELS}).to_csv(index=False),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_the_same_vectors_are_the_same_float32_in_any_format(desk, write):
    found, reference = desk.train(write(desk), cuts=3), desk.train(WRITERS["list"](desk))
    assert found.table.schema.attributes == reference.table.schema.attributes and found.passes == 1
    assert found.table.schema.feature_names == ["v[0]", "v[1]", "v[2]", "v[3]"] and not any(found.table.schema.scaled)
    for numbers in (matrix(found), matrix(desk.score(reference, write(desk)))):
        assert numbers.dtype == np.float32 and np.array_equal(numbers, VECTORS)


def test_one_value_that_is_no_float32_keeps_the_whole_column_in_float64(desk, small_sample):
    found = desk.train(as_json([[0.1, 2]] * 30) * 20 + as_json([[0.1, 16777217]]), cuts=3)
    assert found.rows[0] == (0.1, 2, "A") and found.rows[-1] == (0.1, 16777217, "A")
    assert desk.score(found, as_parquet(desk, pa.array([np.float32([0.1, 3])]))).rows == [(0.1, 3)]


def test_vectors_keep_their_place_among_other_columns_and_a_null_is_one_missing_cell(desk):
    columns = {"a": [0.1, 2.0], "u": [[1, 2], [3, 4]], "b": ["x", "z"], "c": [7, 5]}
    found = desk.train(as_parquet(desk, pa.array([None, [-0.0, 0.5]]), **columns))
    assert found.rows == [(0.1, 1, 2, "x", 7, None, None, "A"), (2, 3, 4, "z", 5, 0, 0.5, "B")]
    assert found.census.missing == 1 and not np.signbit(matrix(found)[1]).any()
    assert desk.train(as_json(["[1, 2]", "null"])).census.missing == 1


def test_sparks_sparse_vectors_are_filled_with_zeros(desk):
    cells = [{"type": 0, "size": 3, "indices": [2], "values": [5]}, {"type": 1, "values": [1, 2, 3]}, None]
    cells += [{"type": 0, "size": 3, "indices": [], "values": []}]
    found = desk.train(as_parquet(desk, pa.array(cells, SPARK)))
    assert [row[:3] for row in found.rows] == [(0, 0, 5), (1, 2, 3), (None,) * 3, (0, 0, 0)]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("typed", [False, True])
def test_bad_vectors_are_the_same_rows_in_any_order_and_split(desk, small_sample, seed, typed):
    good = [[row, 1, 2] for row in range(12)]
    bad = [[1, 2]] * 8 + [[1, 2, 3, 4], [], [None, 2, 3], [1, float("nan"), 3], [float("inf"), 2, 3]]
    cells = Random(seed).sample(good + bad, 25)
    file = as_parquet(desk, pa.array(cells)) if typed else as_json(map(json.dumps, cells))

    found = desk.train(file, bad_rows="skip", cuts=seed)

    assert sorted(matrix(found).tolist()) == good and found.census.bad == len(bad)
    with pytest.raises(UserError, match=r'"v" holds "\[.*--bad-rows skip'):
        desk.train(file)


def test_a_vector_of_another_length_is_told_both(desk):
    with pytest.raises(UserError, match=r'"v" holds "\[1, 2\]", which has 2 numbers where .* have 3'):
        desk.score(as_json(["[1, 2, 3]"]), '{"v": [1, 2]}\n')


@pytest.mark.parametrize("cell", ['["a", "b"]', "[[1], [2]]", "[true]", '{"a": 1}'])
def test_other_lists_and_records_are_refused(desk, cell):
    for file in (as_json([cell] * 2), as_parquet(desk, pa.array([json.loads(cell)] * 2))):
        with pytest.raises(UserError, match=r'"v" holds lists.*--ignore'):
            desk.train(file)


def test_a_vector_is_no_target_and_may_not_have_too_many_positions(desk):
    with pytest.raises(UserError, match="--target"):
        desk.train('{"y": "A", "v": [1, 2]}\n')
    with pytest.raises(UserError, match="20,000"):
        desk.train(as_json([[0] * 20_001]))


def test_sparks_vectors_of_hashed_words_are_sparse_rows(desk):
    cells = [None] * 7 + [{"type": 0, "size": 2**30, "indices": [2, 7], "values": [5, 1]}]
    found = desk.train(as_parquet(desk, pa.array(cells, SPARK)))
    assert found.table.schema.sparse.extent == (0, 2**30 - 1) and found.census.missing == 7
    assert [block.bags[0].terms.tolist() for block in found.blocks] == [[], [2, 7]]


def test_numpys_printed_arrays_are_read_unless_they_are_abridged(desk):
    def saved(width):
        return pd.DataFrame({"v": list(np.arange(3.0 * width).reshape(3, -1) / 4), "y": LABELS[:3]}).to_csv(index=False)

    assert matrix(desk.train(saved(40))).ravel().tolist() == [n / 4 for n in range(120)]
    with pytest.raises(UserError, match=r'"v" holds "\['):
        desk.train(saved(2000))


def test_a_few_repeated_ranges_in_brackets_stay_categories(desk):
    assert desk.train("v,y\n" + '"[0, 10]",A\n"[10, 20]",B\n' * 5).kinds == {"v": "categorical"}


def test_numeric_scales_a_vectors_positions(desk):
    assert desk.train(as_json(["[1, 2]", "[3, 4]"]), numeric=("v",)).table.schema.scaled == [True, True]
