"""Choosing an output's format from its name, and compressing it."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, BinaryIO, Self

import pyarrow as pa

from mrclassify.errors import UserError
from mrclassify.frozen import frozen

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".parq": "parquet",
    ".pq": "parquet",
}
# No header records a time or a name, so the same input gives the same bytes.
COMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 3, file, mtime=0),
    ".bz2": lambda file: bz2.open(file, "wb"),  # noqa: SIM115
    ".xz": lambda file: lzma.open(file, "wb", preset=1),  # noqa: SIM115
    ".zst": lambda file: pa.CompressedOutputStream(file, "zstd"),
}
# Names that promise something we never write. Any other name, such as .txt or .out, promises nothing.
UNWRITTEN = (
    ".7z .br .bzip2 .deflate .gzip .lz4 .lzma .lzo .rar .snappy .tar .tgz .z .zip .zstd "
    ".arff .arrow .avro .db .feather .h5 .joblib .npy .npz .ods .onnx .orc .pickle .pkl .sqlite .xls .xlsx "
    ".htm .html .jpg .pdf .png .svg .xml .yaml .yml"
)
CHUNK_BYTES = 1 << 20


@frozen
class OutputFormat:
    name: str  # a value of FORMATS, or "text" for a report
    compression: str = ""  # a key of COMPRESSORS

    @classmethod
    def choose(cls, path: str | None, names: Sequence[str], asked: str | None = None) -> Self:
        """The format that a path names, or that options ask for, or else the first of the possible `names`."""
        suffix, compression = _suffixes(path or "")
        if (path or "").endswith("/") and FORMATS.get(suffix) not in names:
            suffix = ""  # a folder's name, such as Hive's sales.db/, promises nothing about its files
        name = FORMATS.get(suffix)
        if suffix in (*UNWRITTEN.split(), *COMPRESSORS) or (name and name not in names):
            endings = [".txt" if name == "text" else f".{name}" for name in names]
            raise UserError(f"cannot write {path} as {suffix}; end the name in {', '.join(endings)} or {endings[0]}.gz")
        chosen = cls(name or names[0], compression)
        if asked:
            asked_name, dot, asked_compression = asked.partition(".")
            chosen = cls(asked_name, dot + asked_compression or compression)
            if (name and name != chosen.name) or ((name or compression) and compression != chosen.compression):
                raise UserError(f"the options ask for {asked}, but the name {path} says otherwise; change one of them")
        if chosen.name == "parquet" and chosen.compression:
            raise UserError(f"Parquet is compressed already; leave out {chosen.compression}")
        return chosen

    @property
    def is_text(self) -> bool:
        return self.name != "parquet" and not self.compression

    @contextmanager
    def compressing(self, file: BinaryIO) -> Iterator[BinaryIO]:
        """A file that writes to this one, compressed if the format says so."""
        if not self.compression:
            yield file
            return
        # Closing a _Chunked leaves its file open, where Arrow's compressor would close it.
        with _Chunked(file) as kept, COMPRESSORS[self.compression](kept) as packer, _Chunked(packer) as chunked:
            yield chunked  # type: ignore[misc]


def _suffixes(path: str) -> tuple[str, str]:
    """The suffixes of a name's format and of its compression. Either may be empty."""
    name = PurePath(path.lower())
    return (name.with_suffix("").suffix, name.suffix) if name.suffix in COMPRESSORS else (name.suffix, "")


class _Chunked(io.RawIOBase):
    """Passes bytes on in chunks of one size, as a compressor's output may depend on how its input was cut."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.waiting = file, bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.waiting += data
        while len(self.waiting) >= CHUNK_BYTES:
            self.file.write(self.waiting[:CHUNK_BYTES])
            del self.waiting[:CHUNK_BYTES]
        return len(data)

    def close(self) -> None:
        rest, self.waiting = self.waiting, bytearray()
        if rest:
            self.file.write(rest)
        super().close()
