"""Both methods on sparse rows and vectors, from the estimators and the functions."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.naive_bayes import GaussianNB, MultinomialNB

import mrclassify
from mrclassify import UserError
from mrclassify.estimators import KNeighbors, NaiveBayes

RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(3, size=90)
COUNTS = RANDOM.poisson(0.2 + 0.5 * (np.arange(12) % 3 == Y[:, None])) * (np.arange(12) != 4)
VECTORS = (RANDOM.normal(size=(90, 5)) + Y[:, None]).astype(np.float32)
LAYOUTS = [f"{layout}_{kind}" for layout in ("csr", "csc", "coo", "lil", "dok", "bsr") for kind in ("array", "matrix")]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("scale", [1, 0.3])
def test_a_sparse_matrix_gives_multinomial_naive_bayes(layout, scale):
    X = getattr(sparse, layout)(np.pad(COUNTS, [(0, 0), (0, 2)]) * scale)
    model, expected = NaiveBayes(alpha=0.5).fit(X, Y), MultinomialNB(alpha=0.5).fit(X, Y).predict_proba(X)
    assert model.n_features_in_ == 14 and model.feature_kinds_ == {"features": "sparse"}
    np.testing.assert_allclose(model.predict_proba(X), expected, rtol=1e-7)
    assert np.array_equal(model.predict_proba(X.toarray()), model.predict_proba(X))
    with pytest.raises(UserError, match="12 features, but NaiveBayes is expecting 14"):
        model.predict(sparse.csr_array(COUNTS))


def test_repeated_entries_are_added_and_the_matrix_is_left_as_it_was():
    X = sparse.csr_array(([1.0, 0, 2, 3], [2, 1, 2, 0], [0, 3, 4]), shape=(2, 3))
    found = NaiveBayes().fit(X, [0, 1]).predict_proba(X)
    np.testing.assert_allclose(found, MultinomialNB().fit([[0, 0, 3], [3, 0, 0]], [0, 1]).predict_proba(X.toarray()))
    assert X.indices.tolist() == [2, 1, 2, 0]


def test_numeric_all_gives_the_answer_of_the_dense_matrix():
    X = sparse.csr_array(COUNTS - 1.5 * (COUNTS > 0))
    with pytest.raises(UserError, match="numeric"):
        NaiveBayes().fit(X, Y)
    dense = NaiveBayes().fit(X.toarray(), Y)
    assert np.array_equal(NaiveBayes(numeric="all").fit(X, Y).predict_proba(X), dense.predict_proba(X))


def test_partial_fit_on_sparse_rows_equals_one_fit():
    X = sparse.csr_array(COUNTS)
    stepwise = NaiveBayes().partial_fit(X[:40], Y[:40]).partial_fit(X[40:], Y[40:])
    assert np.array_equal(stepwise.predict_proba(X), NaiveBayes().fit(X, Y).predict_proba(X))


@pytest.mark.parametrize("zero_based", [False, True])
def test_a_model_of_a_file_scores_the_matrix_loaded_from_it_and_updates_exactly(tmp_path, zero_based):
    whole, first, rest = (str(tmp_path / name) for name in ("whole", "first", "rest"))
    counts = COUNTS * np.outer(np.arange(90) >= 40, np.arange(12) > 8) + COUNTS * (np.arange(12) <= 8)
    for path, rows in [(whole, slice(None)), (first, slice(40)), (rest, slice(40, None))]:
        dump_svmlight_file(counts[rows], Y[rows], path, zero_based=zero_based)
    mrclassify.nb_train(whole, output=tmp_path / "once.json")
    mrclassify.nb_train(first, output=tmp_path / "first.json")
    mrclassify.nb_train(rest, update=tmp_path / "first.json", output=tmp_path / "twice.json")

    X, y = load_svmlight_file(whole)
    found = NaiveBayes.load(tmp_path / "once.json").predict_proba(X)

    np.testing.assert_allclose(found, MultinomialNB().fit(X, y).predict_proba(X), rtol=1e-9)
    assert (tmp_path / "once.json").read_bytes() == (tmp_path / "twice.json").read_bytes()


FRAMES = {
    "arrays": lambda: pd.DataFrame({"v": list(VECTORS)}),
    "lists": lambda: pd.DataFrame({"v": VECTORS.tolist()}),
    "mixed": lambda: pd.DataFrame({"v": [*VECTORS[:9], *VECTORS[9:].astype(float)]}),
    "series": lambda: pd.Series(list(VECTORS), name="v"),
    "polars array": lambda: pl.DataFrame({"v": VECTORS}),
    "polars list": lambda: pl.DataFrame({"v": VECTORS.tolist()}),
    "arrow": lambda: pa.table({"v": pa.chunked_array([list(VECTORS[:9]), list(VECTORS[9:])])}),
}


@pytest.mark.parametrize("make", FRAMES.values(), ids=FRAMES)
def test_naive_bayes_takes_each_position_of_a_vector_as_a_number(make):
    model, exact = NaiveBayes(numeric_model="gaussian").fit(make(), Y), VECTORS.astype(float)
    assert model.feature_kinds_ == {"v": "vector"}
    np.testing.assert_allclose(model.predict_proba(make()), GaussianNB().fit(exact, Y).predict_proba(exact), atol=1e-6)
    assert np.array_equal(model.predict_proba(VECTORS), model.predict_proba(make()))


@pytest.mark.parametrize("options", [{}, {"numeric_model": "gaussian"}, {"tune": True}])
def test_float32_vectors_lose_nothing_against_columns_of_the_same_values(options):
    frame, exact = FRAMES["arrays"](), VECTORS.astype(float)
    found, expected = (NaiveBayes(**options).fit(X, Y).predict_proba(X) for X in (frame, exact))
    assert np.array_equal(found, expected)


@pytest.mark.parametrize("numeric_model", ["bins", "gaussian"])
def test_vectors_give_one_model_from_a_frame_from_parquet_and_by_an_update(tmp_path, numeric_model):
    frame, paths = pd.DataFrame({"v": list(VECTORS), "label": Y}), [tmp_path / f"{n}.json" for n in range(3)]
    frame.to_parquet(tmp_path / "whole.parquet", row_group_size=20)
    frame[:30].to_parquet(tmp_path / "first.parquet")
    frame[30:].assign(v=VECTORS[30:].tolist()).to_csv(tmp_path / "rest.csv", index=False)
    options = {"target": "label", "numeric_model": numeric_model}

    NaiveBayes(numeric_model=numeric_model).fit(frame[["v"]], frame.label).save(paths[0])
    mrclassify.nb_train(tmp_path / "whole.parquet", output=paths[1], **options)
    mrclassify.nb_train(tmp_path / "first.parquet", output=paths[2], **options)
    mrclassify.nb_train(tmp_path / "rest.csv", update=paths[2], output=paths[2])

    assert paths[0].read_text() == paths[1].read_text() == paths[2].read_text()


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pl.Series, pa.array])
def test_a_sequence_of_strings_is_one_column_of_text(kind):
    model = NaiveBayes(ngrams=2).fit(kind(["not good", "good not", "fine"]), ["a", "b", "c"])
    assert [*model.feature_kinds_.values()] == ["text"]
    assert model.predict(pd.Series(["Not good", "so good not"], name="other")).tolist() == ["a", "b"]


def test_text_names_the_columns_to_read_word_by_word():
    frame = pd.DataFrame({"note": ["red car", "blue van"], "colour": ["red car", "blue van"]})
    assert NaiveBayes(text=["note"]).fit(frame, [0, 1]).feature_kinds_ == {"note": "text", "colour": "categorical"}
    with pytest.raises(UserError, match="both categorical= and text="):
        NaiveBayes(text=["note"], categorical=[0]).fit(frame, [0, 1])


def test_folds_of_sparse_rows_do_not_depend_on_the_files_that_the_rows_lie_in(tmp_path):
    lines = [
        f"{y} " + " ".join(f"{at + 1}:{n}" for at, n in enumerate(row) if n) for y, row in zip(Y, COUNTS, strict=True)
    ]
    lines.append("0 1:1 500:1")
    for name, own in {"whole": lines, "part-0": lines[:-1], "part-1": lines[-1:]}.items():
        (tmp_path / name).write_text("\n".join(own) + "\n")

    whole, parts = (mrclassify.nb_evaluate(str(tmp_path / name), num_cores=2) for name in ("whole", "part-*"))

    assert whole["results"] == parts["results"]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("make", [lambda: sparse.coo_array(VECTORS * (VECTORS > -0.5)), *FRAMES.values()])
def test_k_nn_neither_scales_nor_centres_them(make, metric):
    X = make()
    dense = X.toarray() if sparse.issparse(X) else VECTORS
    distances, _ = KNeighbors(metric=metric).fit(X, Y).kneighbors(X)
    np.testing.assert_allclose(
        distances, np.sort(cdist(dense, dense, metric.replace("manhattan", "cityblock")))[:, :5], atol=1e-6
    )


def test_k_nn_measures_short_decimals_alike_in_a_frame_and_in_a_file(tmp_path):
    frame = pd.DataFrame({"v": [[0.1, 0.7], [0.3, 0.9], [0.5, 0.3]], "label": [0, 1, 2]})
    frame.to_json(path := tmp_path / "t.jsonl", orient="records", lines=True)
    mrclassify.knn_predict(path, queries=path, target="label", k=3, neighbours=tmp_path / "n.csv")
    distances, _ = KNeighbors(3).fit(frame[["v"]], frame.label).kneighbors(frame[["v"]])
    np.testing.assert_allclose(distances.ravel(), pd.read_csv(tmp_path / "n.csv").distance, rtol=1e-9)


def test_a_model_of_a_matrix_refuses_a_file_that_shows_it_counts_from_one(cli):
    NaiveBayes().fit(sparse.csr_array(COUNTS), Y).save("m")
    dump_svmlight_file(COUNTS, Y, "zero.svm")
    dump_svmlight_file(COUNTS, Y, "one.svm", zero_based=False)

    found = [int(label) for label, _ in cli.predictions("nb-predict zero.svm --model m")]

    assert found == MultinomialNB().fit(COUNTS, Y).predict(COUNTS).tolist()
    assert "from 1 to 12" in cli.fails("nb-predict one.svm --model m")
    assert "from 1 to 12" in cli.fails("nb-train one.svm --update m -o m")


@pytest.mark.parametrize("command", ["nb-evaluate {} --test {}", "knn-predict {} --queries {}"])
@pytest.mark.parametrize("training", ["zero.svm", "one.svm"])
@pytest.mark.parametrize("scored", ["zero.svm", "one.svm"])
def test_files_that_seem_numbered_differently_get_a_warning(cli, command, training, scored):
    dump_svmlight_file(COUNTS, Y, "zero.svm")
    dump_svmlight_file(COUNTS, Y, "one.svm", zero_based=False)

    cli(command.format(training, scored))

    assert ("if one counts from 0" in cli.stderr) == (training != scored)


@pytest.mark.parametrize("scale", [0.3, 1e7 + 0.3])
@pytest.mark.parametrize("piece", [1, 30])
def test_sums_of_values_have_the_same_bytes_however_they_are_added(tmp_path, scale, piece):
    """Few rows are sorted and many are counted in a table; large sums need two integers."""
    X, stepwise = sparse.csr_array(COUNTS * scale), NaiveBayes()
    for start in range(0, len(Y), piece):
        stepwise.partial_fit(X[start : start + piece], Y[start : start + piece])

    found = NaiveBayes().fit(X, Y).predict_log_proba(X / scale)

    assert np.array_equal(found, stepwise.predict_log_proba(X / scale))
    np.testing.assert_allclose(found, MultinomialNB().fit(X, Y).predict_log_proba(X / scale), atol=1e-7)
