"""Unpacking a zip file of tables, which is then read as a folder would be."""

import lzma
import re
import shutil
import stat
import zipfile
import zlib
from functools import partial
from pathlib import Path

from mrclassify.errors import UserError
from mrclassify.storage.compression import damaged, suffix_of
from mrclassify.storage.faults import MORE_ROOM, StorageError, naming_full_disk
from mrclassify.storage.finding import find_files
from mrclassify.storage.local import Disk
from mrclassify.storage.logged_tables import refuse_logged_tables
from mrclassify.storage.source import Source
from mrclassify.storage.tree import Listing

_ENCRYPTED = 1  # a bit of a member's flags
_ENTRY_SIGNATURE = b"PK\x01\x02"
_SUFFIXES = re.compile(r"(?:\.\w{1,12}){0,2}\Z", re.ASCII)


def unzip(source: Source, folder: Path) -> list[Source]:
    """Unpack a zip file's tables into an empty folder. They are stored by number, so their names choose no path."""
    try:
        with source.open() as file, zipfile.ZipFile(file) as archive, naming_full_disk(folder):
            _check_directory(archive)
            members = _tables_in(archive, source.name)
            _check_room(sum(member.file_size for member in members.values()), folder, source.name)
            sources = []
            for number, (path, member) in enumerate(members.items()):
                copy = folder / f"{number:05d}{_SUFFIXES.findall(path)[0]}"
                with archive.open(member) as packed, copy.open("xb") as unpacked:
                    shutil.copyfileobj(packed, unpacked, 1 << 20)  # zipfile stops at the size that was declared
                sources.append(_member_source(source, path, copy))
            return sources
    except StorageError, UserError:
        raise
    except NotImplementedError as error:
        raise UserError(f"{source.name} cannot be unpacked here ({error}); unzip it, and give the folder") from error
    except (zipfile.BadZipFile, EOFError, OSError, ValueError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.filename:  # a file could not be opened
            raise
        raise damaged(source.name, error) from error


def _check_directory(archive: zipfile.ZipFile) -> None:
    """Look for damage that would hide a member, since the zip file's list of members has no checksum."""
    for member in archive.infolist():
        if _ENTRY_SIGNATURE in member.comment:  # a wrong length has swallowed the next entry
            raise zipfile.BadZipFile("its list of members is garbled")
        if not member.flag_bits & _ENCRYPTED:
            archive.open(member).close()  # which compares the name with the one beside the data


def _tables_in(archive: zipfile.ZipFile, name: str) -> dict[str, zipfile.ZipInfo]:
    """The members to read, in order, by path."""
    members = [(_path_of(member), member) for member in archive.infolist()]
    tree = Listing({path: member.file_size for path, member in members})
    paths = [entry.path for entry in find_files(tree, "", name)]
    refuse_logged_tables(tree, paths, f"{name}/")
    wanted = set(paths)
    tables: dict[str, zipfile.ZipInfo] = {}
    for path, member in members:
        if path in wanted:
            if fault := "is in the zip file twice" if path in tables else _fault_of(member):
                raise UserError(f"{name}/{path} {fault}; unzip {name}, and give the tables themselves")
            tables[path] = member
    return {path: tables[path] for path in paths}


def _path_of(member: zipfile.ZipInfo) -> str:
    names = re.split(r"[/\\]", member.filename)  # some Windows programs write backslashes
    path = "/".join(name for name in names if name not in ("", ".", ".."))
    return f"{path}/" if path and not names[-1] else path


def _fault_of(member: zipfile.ZipInfo) -> str:
    if member.flag_bits & _ENCRYPTED:
        return "is encrypted"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "is a link"
    return "is a zip file inside a zip file" if suffix_of(member.filename) == ".zip" else ""


def _check_room(size: int, folder: Path, name: str) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise UserError(
            f"{name} unpacks to {size / 1e6:,.0f} MB, but {folder} has only {free / 1e6:,.0f} MB free; {MORE_ROOM}"
        )


def _member_source(archive: Source, path: str, copy: Path) -> Source:
    uri, size = str(copy), copy.stat().st_size
    folders = (*archive.folders, *path.split("/")[:-1])
    name = f"{archive.name}/{path}"
    return Source(name, uri, size, partial(Disk().open, uri, size), folders, archive.given, uri, archive.uri)
