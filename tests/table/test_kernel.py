"""The compiled kernel gives just what Arrow does, and is loaded only when that pays."""

import ctypes
import mmap
import os
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal, localcontext
from itertools import product
from math import nextafter
from random import Random

import numpy as np
import pyarrow as pa
import pytest

from mrclassify import codec, machine_code
from mrclassify.errors import UserError
from mrclassify.runtime.shipping import zip_code
from mrclassify.table.arrays import DISTINCT
from mrclassify.table.formats.batch import Batch
from mrclassify.table.formats.csv.dialect import Dialect
from mrclassify.table.formats.csv.grid import PADDING, Grid
from mrclassify.table.formats.csv.lines import CsvLines
from mrclassify.table.formats.csv.machine_code import LOADER, PARSER

pytest.importorskip("numba")

SEEDS = range(int(os.environ.get("KERNEL_SEEDS", 60)))  # more, to fuzz
NULLS = ["", "?", "NA", " NA", "-", "-999", "1,000"]
ODD = [*NULLS, " ", "+5", ".5", "5.", "-0", "-0.0", "1e", "1e+", "e5", "1e400", "1e-320", "inf", "nan", "5 ", "1-2"]
ODD += ["007", "0x1F", "0e5", "-007", "00.5", "1.2.3", "1e5.0", "--1", "1,5", "9" * 19, "9" * 40, "1\0", "\t1", "½"]


@pytest.fixture(scope="module")
def code():
    return machine_code.compiled(PARSER)


@pytest.fixture(scope="module")
def kernel(code):
    return machine_code.Kernel(code)


def digits(random, most):
    return "".join(random.choices("0123456789", k=random.randint(1, most)))


def whole(random):
    return random.choice(["", "", "-", " ", "  -"]) + str(int(digits(random, random.choice([3, 9, 18]))))


def fraction(random):
    size = random.gauss(0, 1) * 10 ** random.choice([0, 3, random.randint(-250, 250)])
    with localcontext(prec=random.randint(16, 20)):
        between = (Decimal(size) + Decimal(nextafter(size, 0))) / 2  # the hardest to round
    tie = f"{2**53 + 2 * random.randrange(1000) + 1}{random.choice(['', '.0', '.001', '0e-1'])}"
    typed = f"{whole(random)}.{digits(random, 15)}{random.choice(['', '', 'e5', 'E-12', 'e+100'])}"
    short = f"{random.gauss(0, 1) * 10 ** random.randrange(6):.{random.randrange(8)}f}"
    return random.choice(
        [short, short, repr(size), f"{size:.18e}", f"{size % 1000:.3f}", str(between), tie, typed, whole(random)]
    )


def words(random):
    """Cells of any length, many of which differ in a single byte."""
    stem = "".join(random.choices("ab \0é0", k=random.choice([3, 8, 32, 33, 64, 200])))
    places = (random.randint(0, len(stem)) for _ in range(random.choice([2, 50, 500])))
    return [stem[:at] + random.choice(["", "\0", random.choice("xyz") + stem[at + 1 :]]) for at in places]


def lines_of(columns, delimiter):
    text = "".join(delimiter.join(row) + "\n" for row in zip(*columns, strict=True))
    return CsvLines(text.encode(), Dialect(len(columns), delimiter))


@pytest.mark.parametrize("seed", SEEDS)
def test_numbers_are_arrows_bit_for_bit_or_are_refused_as_arrow_refuses_them(kernel, seed):
    random = Random(seed)
    rows, (delimiter, decimal) = random.choice([1, 5, 300]), random.choice([";,", ";.", "|."])
    types = {place: random.choice([pa.int64(), pa.float64()]) for place in range(random.randint(1, 4))}
    columns = [[(whole if kind == pa.int64() else fraction)(random) for _ in range(rows)] for kind in types.values()]
    for _ in range(random.choice([0, 1, 1, 3])):
        scrap = "".join(random.choices("0019.-+eE ", k=random.randint(1, 6)))
        random.choice(columns)[random.randrange(rows)] = random.choice([random.choice(ODD), scrap])
    lines = lines_of([[cell.replace(".", decimal) for cell in column] for column in columns], delimiter)
    grid = Grid.of(lines, kernel)

    numbers, arrays = grid.numbers(types, [], NULLS, decimal), lines.parsed(types, NULLS, decimal)
    watchful = grid.numbers(types, [*types], NULLS, decimal)

    assert (numbers is None) == (arrays is None)
    if arrays:
        expected = Batch.of(dict(enumerate(arrays))).numbers
        assert numbers.astype(float).tobytes() == expected.astype(float).tobytes()
        assert (watchful is None) == lines.may_hold_codes


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_categories_and_strings_are_arrows(kernel, seed):
    random = Random(seed)
    rows, width, shared = random.choice([1, 200, 1000]), random.choice([1, 3, 40]), words(random)
    columns = [random.choices(random.choice([shared, words(random)]), k=rows) for _ in range(width)]
    lines, places = lines_of(columns, random.choice(",\t")), random.sample(range(width), random.randint(1, width))
    grid = Grid.of(lines, kernel)

    assert grid.categories(places, 0) == lines.parsed(dict.fromkeys(places, DISTINCT), [], ".")
    assert grid.strings(places[0]).to_pylist() == columns[places[0]]


@pytest.mark.parametrize("kind", [pa.int64(), pa.float64()])
def test_every_short_jumble_of_digits_and_signs_is_read_as_arrow_reads_it(kernel, kind):
    for cell in ("".join(letters) for length in range(1, 5) for letters in product("07.-e", repeat=length)):
        lines = lines_of([[cell]], ",")

        numbers, arrays = Grid.of(lines, kernel).numbers({0: kind}, [0], [], "."), lines.parsed({0: kind}, [], ".")

        assert numbers is None if lines.may_hold_codes or not arrays else numbers.tolist() == [arrays[0].to_pylist()]


def test_the_table_of_hashes_grows_to_hold_any_number_of_categories(kernel):
    cells = [f"{number % 70_000:x}" for number in range(100_000)]

    (encoded,) = Grid.of(lines_of([cells], ","), kernel).categories([0], 0)

    assert encoded.to_pylist() == cells and len(encoded.dictionary) == 70_000


@pytest.mark.parametrize("text", ["a,b\nc\n", "a\nb,c,d\n", "a,b,c\nd\n", "a,b\n\nc,d\n", '"a",b\n', "a,b\nc,", ""])
def test_lines_that_are_not_plain_rows_are_left_to_arrow(kernel, text):
    assert Grid.of(CsvLines(text.encode(), Dialect(2)), kernel) is None


def fenced(array, before, after, at_end):
    """Copy an array, with so many bytes to spare on each side, up against a page that it is fatal to touch."""
    size = -(-(before + array.nbytes + after) // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, size + 2 * mmap.PAGESIZE), np.uint8)
    pages[:] = ord('"')
    for start in (0, mmap.PAGESIZE + size):
        assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(pages.ctypes.data + start), mmap.PAGESIZE, 0)
    start = mmap.PAGESIZE + (size - after - array.nbytes if at_end else before)
    copy = pages[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class FencedKernel:
    """Stops the process at any access beyond an array, or beyond the text's padding."""

    def __init__(self, kernel, at_end):
        self.kernel, self.at_end = kernel, at_end

    def call(self, name, text, *others):
        copies = [fenced(each, 0, 0, self.at_end) if isinstance(each, np.ndarray) else each for each in others]
        result = self.kernel.call(name, fenced(text, PADDING, 0, self.at_end), *copies)
        for each, copy in zip(others, copies, strict=True):
            if isinstance(each, np.ndarray):
                each[...] = copy
        return result


@pytest.mark.parametrize("seed", SEEDS)
def test_no_bytes_lead_the_kernel_outside_its_arrays(kernel, seed):
    random = Random(seed)
    delimiter, width = random.choice(b", \t-e.1"), random.choice([1, 2, 7])
    alphabet = set(random.choice([bytes(range(256)), b"09", b"19.-e ", b"\xff\0"])) - {delimiter, *b'"\n'}
    longest, rows = random.choice([0, 3, 40, 130]), random.choice([1, 2, 129])
    cells = [
        [bytes(random.choices([*alphabet], k=random.randint(0, longest))) for _ in range(width)] for _ in range(rows)
    ]
    data = b"".join(bytes([delimiter]).join(row) + b"\n" for row in cells)
    dialect, guarded = Dialect(width, chr(delimiter)), FencedKernel(kernel, at_end=seed % 2)

    Grid.of(CsvLines(data[: random.randrange(len(data))], dialect), guarded)
    grid = Grid.of(CsvLines(data, dialect), guarded)
    grid.numbers({place: random.choice([pa.int64(), pa.float64()]) for place in range(width)}, [0], NULLS, ".")
    columns = [array.dictionary_decode().view(pa.binary()).to_pylist() for array in grid.categories(range(width), 0)]

    assert [*map(list, zip(*columns, strict=True))] == cells


def test_a_plain_table_needs_no_parsing_by_arrow(desk, monkeypatch, kernel):
    plan = desk.train("1,-2.5,,a long category,A\n3,1e-3,7,b,B\n" * 25, header=False, target="5").table
    monkeypatch.setattr(LOADER, "kernel_for", lambda size: kernel)
    monkeypatch.delattr(CsvLines, "parsed")

    rows = desk.read(replace(plan, settled=False)).rows

    assert rows == [(1, -2.5, None, "a long category", "A"), (3, 0.001, 7, "b", "B")] * 25


def outcome(desk, path, **hints):
    try:
        reading = desk.train(path, **hints)
    except UserError as error:
        return str(error)
    return codec.dumps(reading.table.schema), reading.rows, reading.ids, reading.warnings, reading.census.missing


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_a_table_is_read_alike_with_and_without_the_kernel(desk, small_sample, monkeypatch, kernel, seed):
    random = Random(seed)
    rows, (delimiter, decimal) = 700, random.choice([",.", ";,", "\t."])
    spellings = [
        lambda: str(random.randrange(-50, 500)),
        lambda: f"{random.gauss(0, 9):.{random.choice([2, 3])}f}".replace(".", decimal),
        lambda: random.choice(["red", "green", "01", "a much longer category than the others are"]),
    ]
    columns = [[spell() for _ in range(rows)] for spell in random.choices(spellings, k=3)]
    for _ in range(random.randint(0, 3)):  # too late for the sample to show
        random.choice(columns)[random.randrange(600, rows)] = random.choice([*ODD, "1.5", "1.234", "NULL", '"7"'])
    table = [[f"c{at}", *cells] for at, cells in enumerate(columns)] + [["label", *random.choices("ab", k=rows)]]
    path, hints = desk.write(lines_of(table, delimiter).data), {"cuts": 5, "bad_rows": random.choice(["fail", "skip"])}
    monkeypatch.setattr(LOADER, "kernel_for", lambda size: None)
    expected = outcome(desk, path, **hints)

    monkeypatch.setattr(LOADER, "kernel_for", lambda size: kernel)

    assert outcome(desk, path, **hints) == expected


@pytest.fixture
def compilations(tmp_path, monkeypatch, code):
    """Gives the cache empty folders, and lists the times that the kernel is compiled."""
    times = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(machine_code, "SHARED_FOLDER", str(tmp_path / "shared"))
    monkeypatch.setattr(machine_code, "cache_path", machine_code.cache_path.__wrapped__)
    monkeypatch.setattr(machine_code, "compiled", lambda _: times.append(1) or code)
    return times


def loads(size):
    return machine_code.Loader(PARSER).kernel_for(size) is not None


def test_the_kernel_is_compiled_once_for_a_large_table_and_then_serves_smaller_ones(compilations):
    sizes = [PARSER.load_from, PARSER.compile_from, PARSER.load_from, PARSER.load_from - 1]

    assert list(map(loads, sizes)) == [False, True, True, False]
    assert len(compilations) == 1


def test_a_damaged_cache_is_not_run_but_replaced(compilations):
    loads(PARSER.compile_from)
    path = machine_code.cache_path(PARSER)
    whole_file = path.read_bytes()
    path.write_bytes(whole_file[:-100])

    assert not loads(PARSER.load_from) and loads(PARSER.compile_from)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [whole_file]


def test_the_cache_is_only_kept_in_a_private_folder(compilations, tmp_path):
    (tmp_path / "home").touch()
    shared = machine_code.cache_path(PARSER).parent
    assert shared.parent == tmp_path / "shared"

    shared.chmod(0o777)

    assert not loads(PARSER.compile_from) and loads(PARSER.unstored_from)
    assert not [*shared.iterdir()]


def python(program, folder):
    environment = os.environ | {"XDG_CACHE_HOME": str(folder)}
    return subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True).stdout


LOAD = """
from mrclassify.table.formats.csv import machine_code
print(bool(machine_code.LOADER.kernel_for(1 << 30)), bool(sys.modules.get("numba")))
"""


def test_a_task_compiles_from_the_zip_and_the_next_needs_no_numba(tmp_path):
    zip_code(archive := tmp_path / "code.zip")
    program = f"import sys; sys.path.insert(0, {str(archive)!r}){LOAD}print('code.zip' in machine_code.__file__)"

    assert [python(program, tmp_path).split() for _ in range(2)] == [["True"] * 3, ["True", "False", "True"]]


@pytest.mark.parametrize("library", ["numba", "llvmlite"])
def test_a_node_without_numba_leaves_all_to_arrow(tmp_path, library):
    assert python(f"import sys; sys.modules[{library!r}] = None{LOAD}", tmp_path).split() == ["False", "False"]


def test_a_small_table_loads_no_compiler(tmp_path):
    program = "import sys; from mrclassify.cli import main; sys.argv[1:] = ['inspect', 'data/wine.csv']; main()"

    assert python(f"{program}; print('llvmlite' in sys.modules)", tmp_path).endswith("False\n")
