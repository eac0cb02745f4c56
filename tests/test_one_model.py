"""One table gives one model, in every format and through any chain of updates."""

import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mrclassify.errors import UserError
from mrclassify.estimators import NaiveBayes


def random_table(seed):
    """Some columns of every sort. Those that change their nature far down are there to trip an update."""
    chance = np.random.default_rng(seed)
    rows = int(chance.choice([12, 60, 250]))
    late = np.arange(rows) >= chance.integers(rows // 2, rows)

    def some(values, dtype=object):
        return pd.Series(chance.choice(np.array(values, object), rows), dtype=dtype)

    def gappy(column):
        return column.mask(chance.random(rows) < chance.choice([0, 0.15]))

    columns = {
        "count": gappy(pd.Series(chance.integers(-5, 500, rows))),
        "mass": gappy(pd.Series(chance.normal(size=rows).round(chance.integers(1, 5)))),
        "narrow": pd.Series(chance.normal(size=rows).round(2), dtype="float32"),
        "word": gappy(some(["red", "Zoë", "New York", "a,b", 'say "no"', "None", "two\nlines"])),
        "paid": gappy(some([True, False], "boolean")),
        "store_id": gappy(pd.Series(chance.integers(1, 4, rows))),
        "shop_id": some([2**60 + 1, 2**60 + 2, None], "Int64"),
        "area": some(["00501", "02134", "90210"]),
        "day": gappy(pd.Series(pd.Timestamp("2026-01-01") + pd.to_timedelta(chance.integers(9**7, size=rows), "s"))),
        "wait": gappy(pd.Series(pd.to_timedelta(chance.integers(1, 9**8, size=rows), "ms"))),
        "price": some([f"${n}.50" for n in range(40)]),
        "n": pd.Series(np.arange(rows) + chance.integers(2)),
        "PassengerId": pd.Series(chance.permutation(10 * rows)[:rows]),
        "email": pd.Series([f"user{n}@example.com" for n in chance.permutation(rows)]),
        "flag": pd.Series(chance.integers(2, size=rows) + late * chance.integers(2)),
        "doors": some(["2", "3", "4"]).mask(late, "5more"),
        "filled_late": pd.Series(chance.normal(size=rows).round(1)).where(late),
        "repeats_late": pd.Series(np.arange(rows)).mask(late, 3),
    }
    chosen = [name for name in columns if name == "mass" or chance.random() < 0.3]
    labels = some([["no", "yes"], [0, 1, 2]][seed % 2]).infer_objects()
    return pd.DataFrame({name: columns[name] for name in chosen} | {"region": some(["n w", "s/e"]), "label": labels})


def model(cli, line):
    cli(f"nb-train {line} --target label -o m -q")
    return Path("m").read_text()


@pytest.mark.parametrize("seed", range(24))
def test_every_format_gives_one_model(cli, seed):
    table = random_table(seed)
    numeric_model = ["bins", "gaussian"][seed % 3 == 0]
    table.to_csv("t.csv", index=False)
    table.to_parquet("t.parquet", row_group_size=25)
    json_table = table.astype({"narrow": str}).astype({"narrow": float}) if "narrow" in table else table
    json_table.to_json("t.jsonl", orient="records", lines=True, date_format="iso", date_unit="ms")
    moved = table[[*table.columns.drop("region"), "region"]]  # where Hive puts a folder's column
    moved.to_csv("moved.csv", index=False)
    moved.to_parquet("folders", partition_cols=["region"], index=False)
    with warnings.catch_warnings(action="ignore"):
        NaiveBayes(numeric_model=numeric_model).fit(table.drop(columns="label"), table.label).save("frame")

    csv, parquet, jsonl, folders, moved = (
        model(cli, f"{name} --numeric-model {numeric_model}")
        for name in ("t.csv", "t.parquet", "t.jsonl", "folders", "moved.csv")
    )

    assert csv == parquet == jsonl == Path("frame").read_text()
    assert folders == moved


def parts_of(table, seed):
    cuts = np.random.default_rng(seed).integers(1, len(table), 1 + seed % 3)
    return [table[start:stop] for start, stop in pairwise(sorted({0, *cuts, len(table)}))]


def test_a_chain_of_updates_equals_retraining_or_is_refused(cli):
    outcomes = []
    for seed in range(40):
        table = random_table(seed)
        table.to_csv("t.csv", index=False)
        first, *others = parts_of(table, seed)
        first.to_csv("part.csv", index=False)
        whole, updated = model(cli, "t.csv"), model(cli, "part.csv")
        for turn, part in enumerate(others):
            part.to_parquet("part") if turn % 2 else part.to_csv("part", index=False)
            status, _ = cli.attempt("nb-train part --update m -o m -q")
            if status:
                assert "train on all the rows at once" in cli.stderr, seed
                assert Path("m").read_text() == updated
                break
            updated = Path("m").read_text()
        else:
            assert updated == whole, seed
        outcomes.append(not status)
    assert 20 < sum(outcomes) < 40


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_chain_of_partial_fits_equals_one_fit_or_is_refused(tmp_path):
    agreed = 0
    for seed in range(40):
        table, model = random_table(seed), NaiveBayes()
        try:
            for part in parts_of(table, seed):
                model.partial_fit(part.drop(columns="label"), part.label)
        except UserError as error:
            assert "train on all the rows at once" in str(error), seed
            continue
        model.save(tmp_path / "parts")
        NaiveBayes().fit(table.drop(columns="label"), table.label).save(tmp_path / "whole")
        assert (tmp_path / "parts").read_text() == (tmp_path / "whole").read_text(), seed
        agreed += 1
    assert agreed > 20
