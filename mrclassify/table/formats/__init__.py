"""The formats of input files. A new one is a subclass of `InputFile`, and a place in FORMATS."""

from mrclassify import limits
from mrclassify.errors import UserError
from mrclassify.storage.source import Source
from mrclassify.table.formats.arff import ArffFile
from mrclassify.table.formats.base import InputFile, Probe
from mrclassify.table.formats.csv.file import CsvFile
from mrclassify.table.formats.expected import Expected
from mrclassify.table.formats.head import Peek
from mrclassify.table.formats.json_lines import JsonLinesFile
from mrclassify.table.formats.libsvm import LibsvmFile
from mrclassify.table.formats.parquet import ParquetFile
from mrclassify.table.options import TableOptions

FORMATS: tuple[type[InputFile], ...] = (ParquetFile, JsonLinesFile, ArffFile, LibsvmFile, CsvFile)  # tried in order


def probe(source: Source, options: TableOptions, expected: Expected | None, size: int) -> Probe | None:
    """Find a file's format, layout and columns, from about `size` bytes. Returns None if it is blank."""
    with source.open() as raw:
        peek = Peek(source, raw, options, size)
        found = next(filter(None, (kind.probe(peek, expected) for kind in FORMATS)), None)
    if found and len(found.file.columns) > limits.COLUMNS:
        raise UserError(
            f"{source.name} has {len(found.file.columns):,} columns, and the limit is {limits.COLUMNS:,}; "
            "cut it down to those that matter"
        )
    return found if found and found.file.columns else None
