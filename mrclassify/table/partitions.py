"""Folders named `name=value`, which are columns, as Hive and Spark mean them."""

from collections.abc import Collection, Sequence
from urllib.parse import unquote

from mrclassify.storage.source import Source
from mrclassify.table import names

NULL = "__HIVE_DEFAULT_PARTITION__"


def partitions_of(sources: Sequence[Source], known: Collection[str]) -> list[dict[str, str]]:
    """Find each file's columns and their values.

    A folder that the user spelt out counts only if the files differ in it, or if it names one of the `known` columns.
    """
    found = [_named_by(source.folders) for source in sources]
    counted = {name for source in sources for name in _named_by(source.folders[source.given :])}
    for name in set().union(*found):
        if len({own.get(name) for own in found} - {None}) > 1 or names.places([name], [*known]):
            counted.add(name)
    return [{name: value for name, value in own.items() if name in counted} for own in found]


def _named_by(folders: Sequence[str]) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder[1:])
    return {_text(name): "" if value == NULL else _text(value) for name, value in pairs}


def _text(part: str) -> str:
    return names.cleaned(unquote(part.encode(errors="surrogateescape")))
