"""Finding a file's table: its delimiter, its top, its header and its rows."""

import gzip
import io

import pytest

from mrclassify import limits
from mrclassify.errors import UserError
from mrclassify.storage.local import Disk
from mrclassify.table.reader import TableReader

ROWS = [(1.5, "u", "A"), (2, "v", "B"), (3, "u", "A")]


@pytest.mark.parametrize(
    "text",
    [
        "x,c,y\n1.5,u,A\n2,v,B\n3,u,A",
        "1,5;u;A\n2,0;v;B\n3,0;u;A\n",
        "1,5 u A\n2,0 v B\n3,0 u A\n",
        "  1.5   u A\n 2\t\tv  B \n3 u A\n",
        "1.5\tu\tA\n2\t\tv\tB\n3\tu\tA\n",
        "sep=;\nx;c;y\n1.5;u;A\n2;v;B\n3;u;A\n",
        "Harvest, by field\nExported,today,\n\nx,c,y\n1.5,u,A\n2,v,B\n3,u,A\n",
        "Measures,,\nx,c,y\n1.5,u,A\n2,v,B\n3,u,A\n,,\n",
        "x,c,y\n1.5,u,A,\n2,v,B,\n3,u,A,\n",
        "x,c,y,\n1.5,u,A\n2,v,B\n3,u,A\n",
        "1.5,u,A,\n2,v,B,\n3,u,A,\n",
        "0,1,2\n1.5,u,A\n2,v,B\n3,u,A\n",
        ",x,c,y\n0,1.5,u,A\n1,2,v,B\n2,3,u,A\n",
        "# x c y\n1.5 u A\n2 v B\n3 u A\n",
        '"x" "c" "y"\n"1" 1.5 "u" "A"\n"2" 2 "v" "B"\n"3" 3 "u" "A"\n',
        '"x\n(mm)",c,y\n1.5, "u", A\n2, "v", B\n3, "u", A\n',
        "x,c,y\r\r\n1.5,u,A\r\r\n2,v,B\r\r\n3,u,A\r\r\n\x1a",
        "\ufeffx,c,y\n1.5,u,A\n\ufeffx,c,y\n2,v,B\n3,u,A\n",
        "1.5\x01u\x01A\n2\x01v\x01B\n3\x01u\x01A\n",
    ],
)
@pytest.mark.parametrize("cuts", [0, 20])
def test_the_table_is_found_without_options(desk, text, cuts):
    assert desk.train(text, cuts=cuts).rows == ROWS


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("u,u,A\nu,v,B\nv,u,A\n", 3),
        ("a,b,y\nu,u,y\nu,v,n\nv,u,y\n", 3),
        ("5more,low,A\n2,low,B\n3,high,A\n4,low,B\n", 4),
        ("12kg,A\n1,A\n2,B\n", 3),
        ("u,,2\nu,,3\nv,,n.d.\nu,,4\nw,x,5\n", 5),
        ("0,1\n5,0\n7,1\n", 3),
        ("?,u,A\n1,u,A\n2,v,B\n", 3),
        ("town,2019,2020,y\nu,5,6,A\nv,7,8,A\n", 2),
        ("Ann Lee,x|y,A\nBo Yu,x|z,B\nCy Po,x|y,A\n", 3),
    ],
)
def test_the_first_line_is_a_row_unless_it_looks_like_names(desk, text, rows):
    assert desk.train(text, target=str(text.split("\n")[0].count(",") + 1)).census.rows == rows


def test_options_overrule_the_guess_of_a_header(desk):
    assert desk.train("1,2\n3,4\n", header=True).rows == [(3, "4")]
    assert desk.train("a,b\nc,d\n", header=False).rows == [("a", "b"), ("c", "d")]
    assert desk.train("plan,y\ngold,y\ngold,n\n", target="y").census.rows == 2


def test_skipped_titles_are_reported(desk):
    assert "|1x3 Cross validator" in desk.train("|1x3 Cross validator\n1, u, A\n2, u, A\n").warnings


def test_a_header_in_a_later_hadoop_split_is_dropped(desk):
    table = desk.train("Harvest 2026\r\n\r\nx,y\r\n1,A\r\n").table
    reader = TableReader(table, 0)

    blocks = list(reader.blocks(io.BytesIO(b"x,y\n1,A\n"), 15))

    assert [block.numbers.tolist() for block in blocks] == [[[1]]]


def test_a_blank_row_just_below_the_titles_is_kept_under_any_split(desk):
    reading = desk.score("x,y\n1,A\n", "Harvest\n\nx\n\n1\n\n2\n", cuts=40)
    assert reading.rows == [(None,), (1,), (None,), (2,)]


def test_each_file_of_a_folder_has_its_own_dialect(desk):
    files = ["x,c,y\n1.5,u,A\n", "", "\n", "Y;X;C;\r\nB;2,0;v;\r\n", "x,c,y\n", "3\tu\tA\n"]
    assert desk.train(*files).rows == ROWS


def test_files_of_different_tables_are_refused(desk):
    with pytest.raises(UserError, match=r't1.csv lacks the column "c"'):
        desk.train("x,c,y\n1,u,A\n", "x,y\n2,B\n")
    with pytest.raises(UserError, match=r't3.csv has "c", which \S+t2.csv lacks'):
        desk.train("x,y\n2,B\n", "x,c,y\n1,u,A\n")


@pytest.mark.parametrize("seed", range(5))
def test_a_late_line_break_in_quotes_is_read_under_any_split(desk, small_sample, seed):
    note = "\n".join(["looks,B"] * 300)
    text = "note,y\n" + "fine,A\n" * 600 + f'"{note}\nand, does, not",A\nfine,B\n'

    reading = desk.train(text, cuts=6, seed=seed)

    assert reading.rows[-2:] == [(f"{note}\nand, does, not", "A"), ("fine", "B")]
    assert reading.census.labels == {"A": 601, "B": 1}


def test_a_late_line_break_is_seen_behind_a_space(desk, small_sample):
    reading = desk.train("x, y\n" + "u, A\n" * 600 + 'v, "B\nw, C"\nu, A\n', quotes="double")
    assert reading.census.labels == {"A": 601, "B\nw, C": 1}


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("77,B", '"77,B" has 2 cells, not 3'),
        ("77,u,B,", "has 4 cells, not 3"),
        ('77,"u,B', "unclosed quote"),
        ('77,u,"B', "unclosed quote"),
    ],
)
def test_a_bad_row_is_quoted_or_skipped(desk, small_sample, row, fault, late):
    good = "1,u,A\n" * 600
    text = f'x,c,y\n{good if late else ""}{row}\n2,"v",B\n{"" if late else good}'

    with pytest.raises(UserError, match=f"t0.csv: .*{fault}.*--bad-rows skip"):
        desk.train(text, cuts=3)
    reading = desk.train(text, cuts=3, bad_rows="skip")

    assert (reading.census.rows, reading.census.bad) == (601, 1)
    assert fault in reading.warnings


def test_a_short_first_row_is_not_a_title(desk):
    with pytest.raises(UserError, match="has 2 cells"):
        desk.train("u,A\nu,v,A\nu,v,B\nu,w,A\n")


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        ("x,y\n1,año\n".encode("latin-1"), "not UTF-8.*--encoding"),
        (b"x,y\n" + b"1,A\n" * 600 + b"1,a\xf1o\n", "not UTF-8.*--encoding"),
        ("x,y\n1,A\n".encode("utf-16"), "--encoding utf-16"),
        (b"PK\x03\x04\x14\0", "spreadsheet"),
        (bytes(range(256)), "binary"),
        (gzip.compress(b"x,y\n1,A\n"), "gzip"),
        (b'[{"x": 1, "y": "A"}]\n', "one JSON document"),
        (b"PAR1\x15\0\x15", "cut short or damaged"),
        (b"", "no rows"),
        (b"x,y\n", "no rows"),
        (b"x,y\n1,\n2,?\n", '2 rows had no "y"'),
        (b"y\nA\nB\n", "no column to learn from"),
        (b"x,y\n,A\n,B\n", "nothing to learn from"),
    ],
    ids=range(13),
)
def test_what_is_no_table_is_named(desk, small_sample, data, fault):
    with pytest.raises(UserError, match=f"t0.csv.*{fault}"):
        desk.train(data)


def test_gzip_is_read_to_its_last_member_or_refused(desk):
    data = gzip.compress(b"x,y\n1,A\n") + gzip.compress(b"2,B\n")
    assert desk.train(desk.write(data, ".GZ")).rows == [(1, "A"), (2, "B")]
    with pytest.raises(UserError, match=r"t1.gz is cut short"):
        desk.train(desk.write(data[:-5], ".gz"))


@pytest.mark.parametrize("before", [0, 600])
def test_a_line_past_the_limit_is_refused(desk, small_sample, before):
    with pytest.raises(UserError, match="a line of more than 16 MB"):
        desk.train("x,y\n" * bool(before) + "u,A\n" * before + "u" * limits.LINE_BYTES + ",A" * 9999)


def test_too_many_columns_or_classes_are_refused(desk):
    with pytest.raises(UserError, match="20,001 columns"):
        desk.train("1," * limits.COLUMNS + "A\n")
    with pytest.raises(UserError, match=r"more than 10,000 classes.*--target"):
        desk.train("x,y\n" + "".join(f"1,c{label}\n" for label in range(limits.CLASSES + 1)), cuts=3)


def test_a_folder_is_its_visible_files_in_order(tmp_path):
    for name in ["b.csv", "a/z.csv", "_SUCCESS", ".b.csv.crc", "_tmp/c.csv"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    for pattern in (tmp_path, tmp_path / "*"):
        assert [source.name for source in Disk().sources(str(pattern))] == [f"{tmp_path}/a/z.csv", f"{tmp_path}/b.csv"]
    with pytest.raises(UserError, match="no such file"):
        Disk().sources(str(tmp_path / "*.tsv"))
