"""Reading compressed files. The suffix names the codec, as it does for Hadoop."""

import bz2
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO, cast

lazy import pyarrow as pa

from mrclassify.errors import UserError
from mrclassify.storage.faults import StorageError

# Hadoop wraps these in blocks of its own, which no library here reads.
UNSUPPORTED = {".snappy": "Snappy", ".lz4": "LZ4", ".lzo": "LZO", ".lzo_deflate": "LZO", ".br": "Brotli"}
CHUNK_BYTES = 1 << 16


def is_compressed(name: str) -> bool:
    return suffix_of(name) in _OPENERS or suffix_of(name) in UNSUPPORTED


def suffix_of(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def decompressed(stream: BinaryIO, name: str) -> BinaryIO:
    """The stream's data, decompressed if the name says so. Data that is cut short or damaged raises a UserError."""
    if codec := UNSUPPORTED.get(suffix_of(name)):
        raise UserError(
            f"{name} is compressed with {codec}, which mrclassify cannot read; write it with gzip or zstd, "
            "or unpack it (for a job's output, with `hadoop fs -text`)"
        )
    opener = _OPENERS.get(suffix_of(name))
    return cast(BinaryIO, _Decompressed(opener(stream), name)) if opener else stream


def damaged(name: str, cause: object) -> UserError:
    return UserError(f"{name} is cut short or damaged ({cause}); make or fetch it again")


def check_bzip2_end(file: BinaryIO, name: str) -> None:
    """Refuse bzip2 data that lacks its end marker. Hadoop reads bzip2 block by block, and never looks for one."""
    file.seek(max(file.seek(0, io.SEEK_END) - 11, 0))
    tail = int.from_bytes(file.read())
    # The 48-bit marker is followed by a 32-bit checksum, and by up to 7 bits that fill the last byte.
    if all((tail >> 32 + padding) % (1 << 48) != 0x177245385090 for padding in range(8)):
        raise damaged(name, "its bzip2 data has no end marker")


class _Decompressed(io.BufferedIOBase):
    """Names the file when its compressed data is damaged."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.file, self.name = file, name

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        try:
            return self.file.read() if size is None or size < 0 else self.file.read(size)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if isinstance(error, StorageError) or getattr(error, "errno", None):  # the data may well be sound
                raise
            raise damaged(self.name, error) from error

    def read1(self, size: int = -1) -> bytes:
        return self.read(size)


class _Streams(io.RawIOBase):
    """Decompresses streams that lie end to end. bz2.open and lzma.open stop silently at a damaged later one."""

    def __init__(self, new_decompressor: Callable[[], Any], file: BinaryIO) -> None:
        self._new, self._file = new_decompressor, file
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._decompressor.eof:
                if not (packed := self._next_stream()):
                    return 0
                self._decompressor = self._new()
            elif self._decompressor.needs_input and not (packed := self._file.read(CHUNK_BYTES)):
                raise EOFError("the data ends before its end marker")
            data = self._decompressor.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _next_stream(self) -> bytes:
        """The first bytes of the next stream, past any zeros that pad the last one."""
        start = self._decompressor.unused_data.lstrip(b"\0")
        while not start and (chunk := self._file.read(CHUNK_BYTES)):
            start = chunk.lstrip(b"\0")
        return start


class _Borrowed(io.RawIOBase):
    """Keeps a file open when Arrow closes the stream that it has put around it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return self._file.read(size)


def _open_streams(new_decompressor: Callable[[], Any], file: BinaryIO) -> Any:
    return io.BufferedReader(_Streams(new_decompressor, file))


def _open_with_arrow(codec: str, file: BinaryIO) -> Any:
    return pa.CompressedInputStream(pa.PythonFile(_Borrowed(file), "r"), codec)


_OPENERS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": gzip.open,
    ".bz2": partial(_open_streams, bz2.BZ2Decompressor),
    ".xz": partial(_open_streams, lzma.LZMADecompressor),
    ".zst": partial(_open_with_arrow, "zstd"),
    ".deflate": partial(_open_with_arrow, "gzip"),  # Hadoop's default codec writes zlib data, which this detects
}
