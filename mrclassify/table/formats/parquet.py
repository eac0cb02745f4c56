"""Parquet files. They are split by row group, and only the columns in use are read."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any, BinaryIO
lazy from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
lazy from pyarrow.parquet import ParquetFile as ArrowFile  # slow to import, and most tables are text

from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.storage.ranged import prefetch
from mrclassify.storage.source import StorageError
from mrclassify.table import names
from mrclassify.table.formats.base import Batches, InputFile, Probe, Request
from mrclassify.table.formats.batch import Batch
from mrclassify.table.formats.expected import Expected
from mrclassify.table.formats.head import Peek
from mrclassify.wording import counted, quoted

SAMPLE_CELLS = 1 << 16
FIRST_PAGE_BYTES = 5 << 18  # writers end a page at about 1 MiB


@frozen
class ParquetFile(InputFile):
    by_lines = False

    @classmethod
    def probe(cls, peek: Peek, expected: Expected | None) -> Probe | None:
        start, source = peek.raw.read(16), peek.source
        # A header may begin with PAR1 too, but goes on in text.
        if not (start.startswith(b"PAR1") and any(byte < 32 and byte not in b"\t\r\n" for byte in start)):
            return None
        with _opened(peek.raw, source.name) as parquet:
            groups = tuple(parquet.metadata.row_group(group).num_rows for group in range(parquet.num_row_groups))
            # pandas keeps its row labels in last columns of this name.
            header = [column for column in parquet.schema_arrow.names if not column.startswith("__index_level_")]
        columns = expected.in_header(header, source.name) if expected else names.distinct(header)

        def sample(file: InputFile, request: Request) -> Batches:
            small = replace(request, block_bytes=lambda: 2 * SAMPLE_CELLS)
            with source.open() as raw:
                with _opened(raw, source.name) as parquet:
                    first = [parquet.metadata.row_group(0)] if groups else []
                chunks = (group.column(place) for group in first for place in range(group.num_columns))
                pages = ((chunk.dictionary_page_offset, chunk.data_page_offset) for chunk in chunks)
                prefetch(raw, (range(dictionary or data, data + FIRST_PAGE_BYTES) for dictionary, data in pages))
                yield from islice(file.batches(raw, range(len(groups)), small), 1)

        return Probe(
            replace(cls(**peek.identity, columns=(*columns,), row_groups=groups), compressed=False), True, sample
        )

    def batches(self, handle: BinaryIO | str, part: range, request: Request) -> Batches:
        with _opened(handle, self.name) as parquet:
            metadata, schema = parquet.metadata, parquet.schema_arrow
        fields = [schema.field(self.places[column]) for column in request.needs]
        for field in (field for field in fields if len(schema.get_all_field_indices(field.name)) > 1):
            raise UserError(f"{self.name}: {quoted(field.name)} names two columns; leave it out with --ignore")
        wanted = [field.name for field in fields]
        nested = tuple(
            f"{field.name}." for field in fields if getattr(field.type, "storage_type", field.type).num_fields
        )
        texts = [field.name for field in fields if field.type in (pa.string(), pa.large_string())]
        with _opened(handle, self.name, metadata=metadata, read_dictionary=texts, buffer_size=1 << 16) as parquet:
            for group in part:
                items = _items_a_row(metadata.row_group(group), nested) if nested else 0
                cells = len(fields) + items // 2  # a list's items need little converting
                # Asked here and not in the thread, so that every attempt at a task cuts the same blocks.
                rows = min(max(request.block_bytes() // 2 // cells, 1), request.most_rows)
                with closing(_one_ahead(parquet.iter_batches(rows, [group], wanted, use_threads=False))) as batches:
                    for turn, batch in enumerate(filter(len, batches)):
                        typed = Batch.typed(batch.select(wanted).columns, request.needs, request.ticks)
                        yield (group, turn), replace(typed, literal=True)

    def facts(self) -> dict[str, Any]:
        rows, groups = sum(self.row_groups), len(self.row_groups)
        layout = f"Parquet, {counted(rows, 'row')} in {counted(groups, 'row group')}"
        return {"format": "parquet", "layout": layout, "rows": rows, "row_groups": groups}


def _one_ahead(batches: Iterator[pa.RecordBatch]) -> Generator[pa.RecordBatch]:
    """Decode each batch while the last is in use. A row group has one reader, and is often the whole file."""
    yield from islice(batches, 1)  # all that a sample wants
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch


def _items_a_row(group: Any, paths: tuple[str, ...]) -> int:
    """Average how many items a row has in the nested columns whose paths start so."""
    chunks = map(group.column, range(group.num_columns))
    return sum(chunk.num_values for chunk in chunks if chunk.path_in_schema.startswith(paths)) // max(group.num_rows, 1)


@contextmanager
def _opened(file: BinaryIO | str, name: str, **options: Any) -> Iterator[Any]:
    try:
        # Spark's timestamps reach the year 9999, where nanoseconds would overflow.
        with ArrowFile(file, pre_buffer=False, coerce_int96_timestamp_unit="us", **options) as opened:
            yield opened
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, StorageError | MemoryError) or getattr(error, "errno", None):
            raise  # the file may be sound
        raise UserError(f"{name} is cut short or damaged ({str(error).strip()}); make or fetch it again") from error
