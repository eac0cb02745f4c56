"""When to compile and load the parsing kernel. Sizes are bytes of text."""

from mrclassify.machine_code import Loader, Program

PARSER = Program(
    "mrclassify.table.formats.csv.kernel",
    load_from=12 << 20,
    compile_from=32 << 20,
    unstored_from=2 << 30,
    other_sources=("instructions.py",),
)
LOADER = Loader(PARSER)
