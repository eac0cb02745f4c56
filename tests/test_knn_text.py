"""k-NN on text, sparse rows and vectors, and the table of neighbours, against a brute force."""

import csv
import gzip
import json
import math
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import mrclassify
from mrclassify import limits
from mrclassify.estimators import KNeighbors
from mrclassify.mappers import knn_survey
from mrclassify.summaries import merging
from tests.commands import write
from tests.knn.reference import distance_table, points, rounded
from tests.texts import messages, words_of

ROUTES = ["--route ship", "--route ship --shard-rows 40 --num-cores 3", "--route join --shard-rows 70 --num-cores 2"]


def text_distances(rows, queries, min_count=1, ngrams=1):
    """(queries, rows): 1 - cos between the IDF of each text's words."""
    holders = Counter(word for text in rows for word in words_of(text, ngrams))
    idf = {word: math.log((1 + len(rows)) / (1 + n)) + 1 for word, n in holders.items() if n >= min_count}
    tables = (
        [[idf[w] * (w in own) for w in idf] for own in (words_of(t, ngrams) for t in ts)] for ts in (rows, queries)
    )
    return distance_table(*map(points, tables), 1, "cosine")


def listed(distances, labels, k, metric="euclidean"):
    """The table of neighbours of rows named r000, r001..., as (row, rank, id, label, distance)."""
    ranked = (sorted(zip(map(rounded, own), labels, range(len(labels)), strict=True))[:k] for own in distances)
    return [
        (query + 1, rank + 1, f"r{row:03}", label, pytest.approx(far**0.5 if metric == "euclidean" else far, rel=1e-8))
        for query, own in enumerate(ranked)
        for rank, (far, label, row) in enumerate(own)
    ]


def read_listed(name="n.csv"):
    with open(name, newline="") as file:
        _, *rows = csv.reader(file)
    return [(int(row), int(rank), ref, label, float(far)) for row, rank, ref, label, far in rows]


def shares(distances, labels, k):
    """Each label's share of one query's vote."""
    tied = np.array([*map(rounded, distances)])
    last = np.sort(tied)[k - 1]
    votes = (tied < last) + (tied == last) * (k - (tied < last).sum()) / (tied == last).sum()
    return {label: votes[np.array(labels) == label].sum() / k for label in sorted(set(labels))}


def winner(distances, labels, k):
    own = shares(distances, labels, k)
    leaders = [label for label, share in own.items() if share > max(own.values()) - 1e-9]
    return min((rounded(far), label) for far, label in zip(distances, labels, strict=True) if label in leaders)[1]


@pytest.fixture
def texts():
    """The rows' texts and labels, and the queries. Some are empty, copies, or of unknown words."""
    rows = messages(200, seed=1)
    rows += rows[:5]
    queries = [text for text, _ in messages(25, seed=2) + rows[:4]] + ["zebra okapi", "zebra lunch"]
    write("t.csv", [[f"r{n:03}", *row] for n, row in enumerate(rows)], ["ref", "message", "y"])
    write("q.csv", [[text, "x"] for text in queries], ["message", "other"])
    return [text for text, _ in rows], [label for _, label in rows], queries


@pytest.mark.parametrize(
    ("metric", "min_count", "ngrams"), [("euclidean", 1, 1), ("cosine", 3, 1), ("manhattan", 2, 2)]
)
def test_text_is_compared_by_the_angle_between_its_idf(cli, texts, metric, min_count, ngrams):
    rows, labels, queries = texts
    distances = text_distances(rows, queries, min_count, ngrams)
    options = f"-k 4 --metric {metric} --min-count {min_count} --ngrams {ngrams}"

    found = cli.rows(f"knn-predict t.csv --id ref --queries q.csv --proba --neighbours n.csv {options}")
    model = KNeighbors(4, metric=metric, min_count=min_count, ngrams=ngrams).fit(pd.DataFrame({"m": rows}), labels)
    far, positions = model.kneighbors(pd.DataFrame({"m": queries}))

    assert read_listed() == listed(distances, labels, 4, metric)
    assert [(f"r{row:03}", own) for row, own in zip(positions.flat, far.flat, strict=True)] == [
        (ref, own) for _, _, ref, _, own in listed(distances, labels, 4, metric)
    ]
    for row, own in zip(found, distances, strict=True):
        assert {c: float(row[f"p({c})"]) for c in "ABC"} == pytest.approx(shares(own, labels, 4), abs=1e-6)


def test_texts_beside_other_columns_give_the_same_bytes_by_any_route_and_in_any_order(cli, monkeypatch):
    chance = random.Random(3)
    pairs = zip(messages(220, seed=4), messages(220, seed=5), strict=True)
    table = [[one, other, chance.randrange(4), chance.choice("pq"), y] for (one, y), (other, _) in pairs]
    rows, queries, header = table[:200], table[200:], ["one", "other", "size", "kind", "y"]
    write("q.csv", queries, header)
    ones, others, sizes, kinds, labels = zip(*table, strict=True)
    plain = points(np.array(sizes)[:, None], np.array(kinds)[:, None])
    distances = distance_table(
        plain.take(slice(200)), plain.take(slice(200, None)), 1 / np.std(sizes[:200]), "euclidean"
    )
    distances += text_distances(ones[:200], ones[200:]) + text_distances(others[:200], others[200:])
    monkeypatch.setattr(knn_survey, "MOST_CELLS", 0)
    monkeypatch.setattr(merging, "PENDING_CELLS", 0)

    outputs, rows = set(), [[f"r{n:03}", *row] for n, row in enumerate(rows)]
    for route in [*ROUTES, "-r inline"]:
        chance.shuffle(rows)
        for part in range(3):
            write(f"t{part}.csv", rows[part::3], ["ref", *header])
        predictions = cli(f"knn-predict t?.csv --id ref --queries q.csv --explain --neighbours n.csv {route}")
        outputs.add((predictions, Path("n.csv").read_bytes()))

    assert len(outputs) == 1
    assert read_listed() == listed(distances, labels[:200], 5)


def correct(report):
    return [result["correct"] for result in report["results"]]


def test_leaving_one_out_weighs_words_by_all_the_rows(cli, texts):
    rows, labels, _ = texts
    distances = text_distances(rows, rows, min_count=2)

    report = cli.json("knn-evaluate t.csv --id ref --leave-one-out -k 1,4 --min-count 2 --shard-rows 70")

    def is_right(row, k):
        return winner(np.delete(distances[row], row), labels[:row] + labels[row + 1 :], k) == labels[row]

    assert correct(report) == [sum(is_right(row, k) for row in range(len(rows))) for k in (1, 4)]


def test_each_fold_weighs_words_by_the_other_folds_alone(cli):
    rows = messages(200, seed=6)
    write("t.csv", [["ab"[n % 2], *row] for n, row in enumerate(rows)], ["half", "message", "y"])
    expected = np.zeros(2, int)
    for half in 0, 1:
        (texts, labels), (queries, actual) = (zip(*rows[first::2], strict=True) for first in (half, 1 - half))
        pairs = [*zip(text_distances(texts, queries, min_count=2), actual, strict=True)]
        expected += [sum(winner(own, labels, k) == label for own, label in pairs) for k in (1, 4)]

    report = cli.json("knn-evaluate t.csv --group half -k 1,4 --min-count 2")

    assert correct(report) == expected.tolist()


def test_the_filters_search_text(cli, texts):
    Path("schema.json").write_text(cli("inspect t.csv --id ref --json"))
    run, options = f"{sys.executable} -m mrclassify", "--schema schema.json --survey s --queries q.csv --min-count 3"
    script = f"""{run}.mappers.knn_survey --schema schema.json < t.csv > s
        {run}.mappers.knn_search {options} < t.csv | sort | {run}.reducers.knn_vote {options}"""

    lines = subprocess.run(script, shell=True, check=True, capture_output=True, text=True).stdout

    assert lines == cli("knn-predict t.csv --id ref --queries q.csv --min-count 3").partition("\n")[2]


def test_too_many_words_are_refused_until_the_rare_ones_are_dropped(cli, texts, monkeypatch):
    monkeypatch.setattr(limits, "WORDS", 100)

    assert "--min-count" in cli.fails("knn-predict t.csv --id ref --queries q.csv")
    assert len(cli.rows("knn-predict t.csv --id ref --queries q.csv --min-count 8")) == len(texts[2])


def test_with_no_words_left_every_row_votes(cli, texts):
    ((label, rows),) = Counter(texts[1]).most_common(1)

    found = cli.predictions("knn-predict t.csv --id ref --queries q.csv --min-count 1000")

    assert found == [(label, pytest.approx(rows / len(texts[1]), abs=1e-6))] * len(texts[2])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_sparse_rows_are_neither_scaled_nor_centred(cli, metric):
    random = np.random.default_rng(7)
    table = (random.random((220, 30)) < 0.1) * random.integers(-3, 4, (220, 30)) * np.arange(1, 31) / 4
    labels = [str(label) for label in random.integers(3, size=220)]
    table[:200, 25:], table[-1] = 0, table[:200].sum(axis=0)
    cells = [" ".join(f"{place + 1}:{row[place]}" for place in np.flatnonzero(row)) for row in table]
    lines = [f"{label} {own}\n" for label, own in zip(labels, cells, strict=True)]
    write("t.svm", "".join(lines[:200]))
    write("q.svm", "".join(lines[200:]))
    expected = listed(distance_table(points(table[:200]), points(table[200:]), 1, metric), labels[:200], 5, metric)

    for route in ROUTES[1:]:
        cli(f"knn-predict t.svm --queries q.svm --metric {metric} --scale zscore --neighbours n.csv {route}")
        found = pd.read_csv("n.csv", dtype={"label": str})
        assert [*found.itertuples(index=False)] == [(row, rank, *rest) for row, rank, _, *rest in expected]
    _, positions = (
        KNeighbors(metric=metric).fit(csr_array(table[:200]), labels[:200]).kneighbors(csr_array(table[200:]))
    )
    assert [f"r{row:03}" for row in positions.flat] == [ref for _, _, ref, _, _ in expected]


@pytest.mark.parametrize("beside", [False, True])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_vector_is_not_scaled_but_a_number_beside_it_is(cli, metric, beside):
    random = np.random.default_rng(8)
    vectors = (random.normal(size=(120, 4)) * [0.1, 1, 3, 0] + 1).astype(np.float32)
    sizes, labels = 1000 * random.normal(size=120), random.choice(["A", "B"], 120).tolist()
    frame = pd.DataFrame({"v": list(vectors), "size": sizes}).iloc[:, : 1 + beside]
    frame[:100].assign(ref=[f"r{n:03}" for n in range(100)], y=labels[:100]).to_parquet("t.parquet")
    frame[100:].to_parquet("q.parquet", index=False)
    table = np.column_stack([vectors, (sizes - sizes[:100].mean()) / sizes[:100].std()])[:, : 4 + beside]
    expected = listed(distance_table(points(table[:100]), points(table[100:]), 1, metric), labels[:100], 5, metric)

    cli(f"knn-predict t.parquet --id ref --queries q.parquet --metric {metric} --scale zscore --neighbours n.csv")
    far, _ = KNeighbors(scale="zscore", metric=metric).fit(frame[:100], labels[:100]).kneighbors(frame[100:])

    assert read_listed() == expected
    assert far.ravel().tolist() == [own for *_, own in expected]


# The table of neighbours


@pytest.fixture
def small():
    write("t.csv", 'shop,rank,x,y\n"a, b",1,0.1,A\na,b 2,0.7,B\n=c,,0.7,A\nd,4,0.7,B\n')
    write("q.csv", "shop,rank,x\nq,1,0\nq,2,1\n")
    return "knn-predict t.csv --queries q.csv -k 3 --scale none"


def test_each_id_of_a_neighbour_has_its_own_column_and_ties_go_by_label_and_id(cli, small):
    cli(f"{small} --id shop,rank --neighbours n.csv")

    assert Path("n.csv").read_text().splitlines() == [
        "shop,input_rank,rank,neighbour_shop,neighbour_rank,label,distance",
        *['q,1,1,"a, b",1,A,0.1', "q,1,2,'=c,,A,0.7", "q,1,3,a,b 2,B,0.7"],
        *["q,2,1,'=c,,A,0.3", "q,2,2,a,b 2,B,0.3", "q,2,3,d,4,B,0.3"],
    ]


@pytest.mark.parametrize("options", ["", "-o parts/", "-o parts/ -r inline", "--route join --shard-rows 1"])
def test_without_ids_queries_are_numbered_and_the_format_follows_the_name(cli, small, options):
    cells = [(1, 1, "A", 0.1), (1, 2, "A", 0.7), (1, 3, "B", 0.7), (2, 1, "A", 0.3), (2, 2, "B", 0.3), (2, 3, "B", 0.3)]
    expected = [dict(zip(["row", "rank", "label", "distance"], row, strict=True)) for row in cells]

    cli(f"{small} --ignore shop,rank --neighbours n.jsonl.gz {options}")
    mrclassify.knn_predict(
        "t.csv", target="y", queries="q.csv", k=3, scale="none", ignore="shop,rank", neighbours=Path("n.parquet")
    )

    assert [*map(json.loads, gzip.decompress(Path("n.jsonl.gz").read_bytes()).splitlines())] == expected
    assert pd.read_parquet("n.parquet").to_dict("records") == expected
    assert "-o" not in options.split() or sum(len(p.read_text().splitlines()) for p in Path("parts").glob("part*")) == 2


@pytest.mark.parametrize("queries", ["x,z\n", "x,z\n1,1\n,\n2,2\n,\n,\n"])
def test_rows_are_numbered_as_the_predictions_lines(cli, queries):
    write("t.csv", "x,z,y\n1,5,A\n2,7,B\n")
    write("q.csv", queries)

    predictions = cli.rows("knn-predict t.csv --queries q.csv -k 1 --neighbours n.csv")

    assert pd.read_csv("n.csv")["row"].tolist() == list(range(1, len(predictions) + 1))


@pytest.mark.parametrize(
    ("path", "reason"), [("q.csv", "an input"), ("n/", "name of a file"), ("n.xlsx", ".csv"), ("p.csv", "two outputs")]
)
def test_a_bad_name_for_the_neighbours_is_refused(cli, small, path, reason):
    assert reason in cli.fails(f"{small} --id shop,rank -o p.csv --neighbours {path}")
