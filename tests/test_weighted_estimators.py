"""`sample_weight` and `class_weight`, and the summaries beneath them."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB

from mrclassify import codec
from mrclassify.bayes.tables import table_of
from mrclassify.block import Text
from mrclassify.errors import UserError
from mrclassify.estimators import KNeighbors, NaiveBayes
from mrclassify.summaries.histogram import Histogram
from mrclassify.summaries.magnitudes import Magnitudes, rounded
from mrclassify.summaries.moments import POINT, Moments
from tests.commands import write
from tests.test_weights import HEADER, READ, rows_of, write_weighted

BOTH = pytest.mark.parametrize("make", [NaiveBayes, KNeighbors])
SCALES = pytest.mark.parametrize("scale", [1e-8, 1, 5e4])


def table(kind, rows=200):
    chance = np.random.default_rng(0)
    y = chance.integers(3, size=rows)
    numbers = chance.normal(y[:, None], 2, (rows, 6))
    if kind == "mixed":
        frame = pd.DataFrame(rows_of(rows, 0), columns=HEADER)
        return frame.drop(columns="y"), frame["y"].to_numpy()
    if kind == "sparse":
        return sparse.csr_array(np.maximum(numbers - 2, 0)), y
    if kind == "vectors":
        return pd.DataFrame({"v": list(numbers)}), y
    return (np.abs(numbers).astype(int) % 4 if kind == "codes" else numbers), y


def take(X, rows):
    return getattr(X, "iloc", X)[rows]


def fractional(rows, scale):
    return np.random.default_rng(1).lognormal(size=rows) * scale


@BOTH
@pytest.mark.parametrize("kind", ["numbers", "mixed", "sparse", "vectors"])
def test_whole_weights_are_repeated_rows(make, kind):
    (X, y), weights = table(kind), np.random.default_rng(1).integers(5, size=200)
    rows, given = np.arange(200).repeat(weights), {"text": ["note"]} if kind == "mixed" else {}

    ours, theirs = make(**given).fit(X, y, weights), make(**given).fit(take(X, rows), y[rows])

    assert np.array_equal(ours.predict_proba(X), theirs.predict_proba(X))


@SCALES
@pytest.mark.parametrize("kind", ["codes", "numbers", "sparse"])
def test_fractional_weights_match_scikit_learn(kind, scale):
    (X, y), weights = table(kind), fractional(200, scale)
    ours, theirs = {
        "codes": (NaiveBayes(scale, categorical="all"), CategoricalNB(alpha=scale)),
        "numbers": (NaiveBayes(numeric_model="gaussian"), GaussianNB()),
        "sparse": (NaiveBayes(scale), MultinomialNB(alpha=scale)),
    }[kind]

    found = ours.fit(X, y, weights).predict_proba(X)

    assert found == pytest.approx(theirs.fit(X, y, weights).predict_proba(X), abs=1e-6)


def test_a_crowd_of_tied_sparse_rows_votes_by_weight():
    X, y, weights = sparse.eye_array(400, 401).tocsr(), np.arange(400) % 2, fractional(400, 0.01)

    shares = KNeighbors(3).fit(X, y, weights).predict_proba(sparse.csr_array(([1.0], ([0], [400])), (1, 401)))

    assert shares[0] == pytest.approx(np.bincount(y, weights) / weights.sum())


@SCALES
@pytest.mark.parametrize("kind", ["numbers", "sparse"])
def test_partial_fit_equals_fit(kind, scale):
    (X, y), weights, model = table(kind), fractional(200, scale), NaiveBayes(scale, class_weight="balanced")
    for rows in np.array_split(np.argsort(y), 4):
        model.partial_fit(X[rows], y[rows], sample_weight=weights[rows])

    whole = NaiveBayes(scale, class_weight="balanced").fit(X, y, weights)

    assert np.array_equal(model.predict_proba(X), whole.predict_proba(X))


def test_rows_without_weights_weigh_1_beside_rows_with_them():
    (X, y), weights = table("numbers"), fractional(200, 1)
    weights[:50] = weights[150:] = 1
    model = NaiveBayes(class_weight={2: 4}).partial_fit(X[:50], y[:50])

    model.partial_fit(X[50:150], y[50:150], sample_weight=weights[50:150]).partial_fit(X[150:], y[150:])

    assert np.array_equal(model.predict_proba(X), NaiveBayes(class_weight={2: 4}).fit(X, y, weights).predict_proba(X))


def test_a_weighted_model_file_goes_on_learning_in_an_estimator(cli):
    rows, weights = rows_of(100, 0), fractional(100, 1)
    write_weighted("old.csv", rows[:50], weights[:50].tolist())
    write_weighted("new.csv", rows[50:], weights[50:].tolist())
    write("q.csv", rows, HEADER)
    cli(f"nb-train old.csv {READ} --row-weights n --class-weights B=3 -o old")
    cli("nb-train new.csv --update old -o theirs")
    new = pd.DataFrame(rows[50:], columns=HEADER)

    NaiveBayes.load("old").partial_fit(new.drop(columns="y"), new["y"], sample_weight=weights[50:]).save("ours")

    assert cli("nb-predict q.csv --model ours --proba") == cli("nb-predict q.csv --model theirs --proba")


def test_kneighbors_gives_positions_in_x_once_for_each_place():
    with pytest.warns(UserWarning, match="no label"):
        model = KNeighbors(4).fit([[0.0], [1.0], [2.0], [3.0]], ["A", None, "A", "B"], [0, 1, 3, 2])

    assert model.kneighbors([[0.0]], return_distance=False).tolist() == [[2, 2, 2, 3]]


@BOTH
@pytest.mark.parametrize(
    ("class_weight", "sample_weight", "message"),
    [
        (None, [1, -2], r"sample_weight\[1\] is -2"),
        (None, [None, 1], r"sample_weight\[0\] is nan"),
        (None, ["a", 1], "must hold numbers"),
        (None, [1], "X has 2 rows"),
        (None, [1e12, 1e-9], "too fine"),
        ({2: 1}, None, 'names "2", but no training row'),
        ({1: -1}, None, "the weight -1"),
        ({0: 0, 1: 0}, None, "all zero"),
        ("even", None, "must be 'balanced'"),
    ],
)
def test_bad_weights_are_refused(make, class_weight, sample_weight, message):
    with pytest.raises(UserError, match=message):
        make(class_weight=class_weight).fit([[1.0], [2.0]], [0, 1], sample_weight)


@SCALES
def test_weighted_moments_are_exact(scale):
    chance = np.random.default_rng(0)
    numbers, raw = chance.normal(size=(300, 1)) * 10.0 ** chance.integers(-20, 20, (300, 1)), fractional(300, scale)
    weights = rounded(raw, Magnitudes.of(raw).step)

    moments = Moments.merge([Moments.of(numbers[part::3], weights[part::3]) for part in range(3)])

    pairs = [(Fraction(weight), Fraction(value)) for weight, value in zip(weights, numbers[:, 0], strict=True)]
    assert Fraction(moments.counts[0]) == sum(weight for weight, _ in pairs)
    assert Fraction(moments.sums[0], 1 << POINT) == sum(weight * value for weight, value in pairs)
    assert Fraction(moments.squares[0], 1 << 2 * POINT) == sum(weight * value**2 for weight, value in pairs)


def crowded_column(rows):
    """Two labels in narrow bands of a wide range, so that bits are dropped and cells must be divided."""
    chance = np.random.default_rng(0)
    codes, values = chance.integers(2, size=rows), chance.uniform(0, 1e6, rows)
    values[::2] = 5e5 + codes[::2] * 0.01 + chance.uniform(0, 0.01, rows // 2)
    return Text(["A", "B"], codes), values


def test_a_weighted_histogram_is_that_of_repeated_rows():
    (labels, values), weights = crowded_column(12_000), np.random.default_rng(1).integers(1, 4, 12_000)
    rows = np.arange(12_000).repeat(weights)

    ours, theirs = Histogram.of(labels, values, None, weights), Histogram.of(labels.take(rows), values[rows])

    assert codec.dumps(Histogram.merge([ours])) == codec.dumps(Histogram.merge([theirs]))


@SCALES
def test_crowded_cells_are_divided_without_losing_weight_in_any_split(scale):
    (labels, values), raw = crowded_column(12_000), fractional(12_000, scale)
    magnitudes = Magnitudes.of(raw)
    weights, shards = rounded(raw, magnitudes.step), np.array_split(np.argsort(values), 3)
    lines = b"".join(codec.to_lines("0", Histogram.of(labels.take(at), values[at], None, weights[at])) for at in shards)

    merged = Histogram.merge([part for _, part in codec.from_lines(lines.splitlines())])

    assert codec.dumps(merged) == codec.dumps(Histogram.merge([Histogram.of(labels, values, None, weights)]))
    bins = table_of(merged, magnitudes.unit)
    assert list(bins.filled.values()) == np.bincount(labels.codes, weights).tolist()
    assert np.abs(bins.cuts - 500_000.01).min() < 1e-3


@pytest.mark.parametrize("weight", [1e-9, 0.7, 31_415.9])
@pytest.mark.parametrize("rows", [10, 10**7, 10**9])
def test_the_step_leaves_room_for_the_total_and_digits_for_each_weight(weight, rows):
    (exponent,) = Magnitudes.of(np.array([weight])).rows
    magnitudes = Magnitudes({exponent: rows}, whole=False)

    assert magnitudes.fault(magnitudes.step) is None
    assert weight * rows / 2**53 <= magnitudes.step <= weight / 2**18
