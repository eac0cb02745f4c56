"""A stored table, and the two files that describe its shards."""

import json
from collections.abc import Callable, Sequence
from dataclasses import fields
from posixpath import dirname
from typing import Any, Self

import numpy as np

from mrclassify.block import Text
from mrclassify.errors import UserError
from mrclassify.frozen import frozen
from mrclassify.knn.atlas import Atlas
from mrclassify.knn.boxes import Boxes
from mrclassify.knn.regions import Regions
from mrclassify.knn.space import Space
from mrclassify.knn.vocabulary import Idf
from mrclassify.model_file.checksum import checksum
from mrclassify.storage.source import Source
from mrclassify.stored.learnt import Learnt, StoredSettings, StoredWords
from mrclassify.stored.packing import damaged, naming_damage, pack
from mrclassify.stored.shards import Folder, StoredFile
from mrclassify.summaries.counts import Counts
from mrclassify.table.schema import Schema

FORMAT = "mrclassify stored table"
VERSION = 1
HEAD, INDEX = "table.json", "index.bin"


@frozen
class StoredTable:
    learnt: Learnt
    atlas: Atlas
    shards: list[StoredFile]

    def files(self) -> dict[str, bytes | bytearray]:
        """The content of each file that goes beside the shards, in the order in which to write them."""
        learnt = self.learnt
        index = pack(
            {
                "categories": learnt.categories,
                "space": {name: getattr(learnt.space, name) for name in ("means", "scale", "origin", "weights")},
                "words": [{"bag": place, **vars(idf)} for place, idf in learnt.words.weights.items()],
                "regions": vars(self.atlas.regions),
                "homes": self.atlas.homes,
                "boxes": list(map(vars, self.atlas.boxes[None])),
                "skips": self.atlas.skips,
            }
        )
        head = {
            "format": FORMAT,
            "version": VERSION,
            "settings": vars(learnt.settings),
            "classes": learnt.classes.by_label,
            "largest_k": learnt.largest_k,
            "schema": learnt.schema.to_json(),
            "index": vars(StoredFile.of(INDEX, index)),
            "shards": [vars(shard) | {"path": shard.name} for shard in self.shards],
        }
        text = json.dumps(head | {"checksum": f"{checksum(head):08x}"}, ensure_ascii=False, indent=1)
        return {INDEX: index, HEAD: f"{text}\n".encode()}

    @classmethod
    def open(cls, name: str, sources: Sequence[Source], reach: Callable[[str, str], Folder]) -> tuple[Self, Folder]:
        """Read a folder, given its files. reach: makes a Folder of its URI and name. No shard is opened."""
        heads = sorted((each for each in sources if each.uri.endswith(f"/{HEAD}")), key=_depth)
        if not heads:
            advice = "for a Naive Bayes model, use nb-predict" if ".json" in name else "make one with knn-train"
            raise UserError(f"{name} is not a whole stored table, as it has no {HEAD}; {advice}")
        source = heads[0]
        if not all(each.uri.startswith(f"{dirname(source.uri)}/") for each in heads):
            raise UserError(f"{name} holds several stored tables; give --model one, such as {dirname(source.name)}/")
        if sources == [source] and name.endswith(HEAD):
            raise UserError(f"{name} is one file of a stored table; give --model its folder")
        head, folder = _read_head(source), reach(dirname(source.uri), dirname(source.name) or ".")
        sizes = {each.uri.removeprefix(f"{folder.uri}/"): each.size for each in sources}
        with naming_damage(source.name):
            index, *shards = (StoredFile(**entry) for entry in (head["index"], *head["shards"]))
            for file in (index, *shards):
                if file.path not in sizes:
                    raise UserError(
                        f"{name} is incomplete, as it has no {file.path}; restore it, or run knn-train again"
                    )
                if sizes[file.path] != file.size:
                    raise damaged(f"{folder.name}/{file.path}", f"it has {sizes[file.path]:,} bytes, not {file.size:,}")
            return cls._parse(head, folder.read(index), shards), folder

    @classmethod
    def _parse(cls, head: dict[str, Any], index: dict[str, Any], shards: list[StoredFile]) -> Self:
        settings = StoredSettings(*(head["settings"][each.name] for each in fields(StoredSettings)))
        labels = sorted(head["classes"])
        places, sizes = np.arange(len(labels)), np.array([head["classes"][label] for label in labels])
        boxes = [Boxes(**own) for own in index["boxes"]]
        learnt = Learnt(
            Schema.from_json(head["schema"]),
            settings,
            Counts(Text(labels, places), Text([""], np.zeros_like(places)), sizes),
            head["largest_k"],
            index["categories"],
            Space(settings.metric, **index["space"]),
            StoredWords(weights={own["bag"]: Idf(own["terms"], own["weights"]) for own in index["words"]}),
        )
        return cls(learnt, Atlas(Regions(**index["regions"]), index["homes"], {None: boxes}, index["skips"]), shards)


def _depth(source: Source) -> int:
    return source.uri.count("/")


def _read_head(source: Source) -> dict[str, Any]:
    with source.open() as file, naming_damage(source.name):
        head = json.load(file)
        if head.get("format") != FORMAT:
            raise UserError(f"{source.name} does not describe a stored table; make one with knn-train")
        if head["version"] > VERSION:
            raise UserError(
                f"{source.name} has format version {head['version']}, newer than this mrclassify reads; "
                "upgrade mrclassify"
            )
        if head.pop("checksum") != f"{checksum(head):08x}":
            raise ValueError("its checksum does not match")
    return head
