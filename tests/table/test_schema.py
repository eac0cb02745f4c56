"""A schema and an inspection are saved as JSON, and must come back whole or be refused."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from mrclassify.errors import UserError
from mrclassify.report.inspection import inspection_text
from mrclassify.storage.local import Disk
from mrclassify.table.inspect import inspect, plan_from_inspection
from mrclassify.table.options import TableOptions
from mrclassify.table.reader import TableReader
from mrclassify.table.schema import Schema
from tests.commands import ROOT

TEXT = "Harvest\nid;mass;day;tone;y\n1;1,5;13.01.2026;dark;A\n2;;14.01.2026;light;B\n3;2,5;15.01.2026;dark;B\n"


def inspected(desk, text=TEXT):
    return json.loads(json.dumps(inspect(desk.sources(text), TableOptions())))


def test_a_schema_survives_json(desk):
    schema = desk.train(TEXT, missing=("-",)).table.schema
    assert Schema.from_json(json.loads(json.dumps(schema.to_json()))) == schema


@pytest.mark.parametrize(
    "damage",
    [
        {"target": 3},
        {"target": "mass"},
        {"attributes": None},
        {"attributes": []},
        {"attributes": [{"name": "mass", "kind": "colour"}]},
        {"columns": ["y"]},
        {"columns": "abc"},
        {"missing": ["\ud800"]},
        {"named": "yes"},
        {"date_format": "%Q"},
        {"date_format": 7},
        {"surprise": 1},
    ],
)
def test_a_damaged_schema_is_refused(desk, damage):
    with pytest.raises(UserError, match="damaged"):
        Schema.from_json(desk.train(TEXT).table.schema.to_json() | damage)


def test_an_inspection_counts_rows_of_fractions_and_finds_no_fault_in_them():
    data = inspect(Disk().sources(str(ROOT / "data" / "penguins.csv")), TableOptions(target="species"))

    assert (data["sampled_rows"], data["classes"]["Adelie"], data["faults"]) == (338, 150, [])


def test_an_inspection_gives_each_column_its_kind_and_reason(desk):
    data = inspected(desk)
    text = inspection_text(data)

    assert [column["kind"] for column in data["columns"]] == ["left out", "numeric", "date", "categorical", "target"]
    assert [column["missing"] for column in data["columns"]] == [0, 1, 0, 0, 0]
    assert data["classes"] == {"A": 1, "B": 2}
    assert all(part in text for part in ("semicolons", "decimal commas", "sample of 3 rows", "--categorical 2", "dark"))


def test_an_inspection_tells_of_a_fault_without_failing(desk):
    assert "--date-format" in inspected(desk, "day,y\n01/02/2026,A\n")["faults"][0]


@pytest.mark.parametrize("top", ["", "id;mass;day;tone;y\n", "Harvest\nid;mass;day;tone;y\n"])
def test_a_filter_drops_the_header_where_it_finds_it(desk, top):
    reader = TableReader(plan_from_inspection(inspected(desk)), 0)
    (block,) = reader.blocks(io.BytesIO(f"{top}9;7,25;02.01.1970;dark;A\n".encode()), 0)
    assert block.numbers.tolist() == [[7.25, 86400]]


@pytest.mark.parametrize("row", [b"9;7.25;;dark;A\n", b"9;heavy;;dark;A\n", b"9;A\n", b'9;1;;"dark;A\n'])
def test_a_filter_raises_its_own_faults(desk, row):
    reader = TableReader(plan_from_inspection(inspected(desk)), 0)
    with pytest.raises(UserError, match="standard input"):
        list(reader.blocks(io.BytesIO(row), 0))


def test_reading_never_imports_pandas(desk):
    script = (
        "import sys; from tests.table.reading import Desk; from pathlib import Path\n"
        "desk = Desk(sys.argv[1]); reading = desk.train(*map(Path, sys.argv[2:]), bad_rows='skip', ids=('id',))\n"
        "print(len(reading.rows), 'pandas' in sys.modules)"
    )
    table = {"id": [1], "mass": pa.array([0.5], pa.float32()), "day": [None], "tone": ["NA"], "y": [1.0]}
    files = [desk.write(TEXT + '4;NA;; "NA";A\nshort\n'), desk.path()]
    write_table(pa.table(table), files[1])
    root = Path(__file__).parents[2]

    assert subprocess.check_output([sys.executable, "-c", script, desk.folder, *files], cwd=root) == b"5 False\n"


def test_an_inspection_marks_keys_and_shows_values_whole_and_in_order(desk):
    rows = (f"{n + 1},{[100, 9, 20][n % 3]},2026-01-{28 - n % 3} 08:00:00,{'AB'[n % 2]}\n" for n in range(30))
    data = inspected(desk, "n,size,at,y\n" + "".join(rows))

    assert [column["key"] for column in data["columns"]] == [True, False, False, False]
    assert [column["values"] for column in data["columns"][:2]] == [["1", "2", "3"], ["9", "20", "100"]]
    assert all(part in inspection_text(data) for part in ("key, left out", "2026-01-26 08:00:00, 2026-01-27 08:00:00"))
