"""Each mapper and reducer by itself, in a pipe."""

import json
import subprocess
import sys
from collections import Counter

import pytest

from tests.commands import write
from tests.samples import HEADER, mixed_rows

MAP, REDUCE = f"{sys.executable} -m mrclassify.mappers", f"{sys.executable} -m mrclassify.reducers"


def shell(line):
    return subprocess.check_output(["bash", "-o", "pipefail", "-c", line], text=True).splitlines()


def by_halves(mapper):
    """Two mappers, of which only the first sees the header."""
    return f"{{ head -40 t.csv | {mapper}; tail -n +41 t.csv | mapreduce_map_input_start=1 {mapper}; }}"


def confusion(lines, setting):
    cells = [(json.loads(cell), int(count)) for cell, count in (line.split("\t") for line in lines)]
    return Counter({(actual, predicted): count for (at, actual, predicted), count in cells if at == setting})


def reported(report, setting):
    table = report["results"][setting]["confusion"]
    return +Counter({(actual, predicted): count for actual, row in table.items() for predicted, count in row.items()})


@pytest.fixture
def tables(cli):
    write("t.csv", mixed_rows(100, 0), HEADER)
    write("q.csv", mixed_rows(30, 1), HEADER)
    write("schema.json", cli("inspect t.csv --json"))


@pytest.fixture
def surveyed(tables):
    shell(f"{by_halves(f'{MAP}.knn_survey --schema schema.json')} > survey")


def test_counting_makes_the_probability_tables(cli):
    write("t.csv", "plan,y\ngold,A\ngold,A\nbasic,A\nbasic,B\nbasic,B\ngold,A\n")
    write("schema.json", cli("inspect t.csv --json"))

    counted = shell(f"{MAP}.nb_count --schema schema.json < t.csv | tee counts")
    tables = shell(f"sort counts | {REDUCE}.nb_tables --alpha 2")

    assert '00000\t["A",0,"gold"]\t3' in counted
    assert tables[:2] == ['["A",0,"basic"]\t1\t0.375', '["A",0,"gold"]\t3\t0.625']
    assert tables[4] == f'["A"]\t4\t{4 / 6}'


def test_scoring_and_judging(cli, tables):
    cli("nb-train t.csv -o m")

    scored = shell(f"{MAP}.nb_score --schema schema.json --model m --proba < q.csv")
    judged = shell(
        f"{by_halves(f'{MAP}.nb_judge --schema schema.json --model m --alpha 0,9')} | sort | {REDUCE}.confusions"
    )

    assert scored == cli("nb-predict q.csv --model m --proba").splitlines()[1:]
    assert confusion(judged, 1) == reported(cli.json("nb-evaluate t.csv --test t.csv --alpha 0,9"), 1)


def test_each_fold_gets_tables(tables):
    dealing = f"{MAP}.deal --schema schema.json < t.csv | sort | {REDUCE}.deal"

    lines = shell(f"{dealing} | {MAP}.nb_count --schema schema.json --dealt | sort | {REDUCE}.nb_folds")

    keys = [*(f"{place:05d}" for place in range(6)), "classes"]
    assert [line.split("\t")[0] for line in lines] == [key for key in keys for _ in range(10)]


def test_searching_and_voting(cli, surveyed):
    options = "--schema schema.json --survey survey --queries q.csv -k 3"

    lines = shell(f"{by_halves(f'{MAP}.knn_search {options}')} | sort | {REDUCE}.knn_vote {options}")

    assert lines == cli("knn-predict t.csv --queries q.csv -k 3").splitlines()[1:]


def test_a_join_that_leaves_one_out(cli, surveyed):
    search = "--survey survey -k 4"
    tiles = by_halves(f"{MAP}.knn_tiles --schema schema.json {search} --side both --shards 2 --groups 2")

    joined = f"{tiles} | sort | {REDUCE}.knn_join {search} | sort"
    lines = shell(f"{joined} | {REDUCE}.knn_judge {search} --leave-one-out | {REDUCE}.confusions")

    assert confusion(lines, 2) == reported(cli.json("knn-evaluate t.csv --leave-one-out -k 1-3"), 2)
