"""Reading a model file, and refusing one that is damaged, foreign or newer."""

import json
import math
from typing import Any, BinaryIO

import numpy as np

from mrclassify.bayes import stored
from mrclassify.bayes.model import Model
from mrclassify.bayes.stored import amounts, check, texts
from mrclassify.bayes.tally import NUMERIC_MODELS, Tally
from mrclassify.block import Text
from mrclassify.errors import UserError
from mrclassify.model_file.checksum import checksum, file_checksum
from mrclassify.model_file.saving import FORMAT, VERSION, missing_cells
from mrclassify.model_file.trained import Trained
from mrclassify.model_file.tuning import tuning_from_json
from mrclassify.summaries.counts import Counts
from mrclassify.table.positive import class_weights_for
from mrclassify.table.schema import Schema
from mrclassify.table.updating import with_spellings


def load(file: BinaryIO, name: str) -> Trained:
    start = file.read(256)  # a large table, given by mistake, is refused unread
    if FORMAT.encode() not in start:
        raise UserError(f"{name} is not a mrclassify model; make one with nb-train")
    try:
        data = json.loads(start + file.read())
        version = data["version"]
        if version <= VERSION:
            _verify(data)
            return _parse(data)
    except stored.DAMAGE as error:
        raise UserError(f"{name} is damaged or cut short ({error}); restore it or train it again") from error
    raise UserError(f"{name} has format version {version}, newer than this mrclassify reads; upgrade mrclassify")


def _verify(data: dict[str, Any]) -> None:
    if data["version"] == 1 and "checksum" not in data:
        return
    head = {key: value for key, value in data.items() if key != "checksum"}
    if data.get("checksum") != file_checksum(head, map(checksum, data["attributes"])):
        raise ValueError("its checksum does not match")


def _parse(data: dict[str, Any]) -> Trained:
    schema, alpha, numeric_model = Schema.from_json(data["schema"]), float(data["alpha"]), data["numeric_model"]
    check(numeric_model in NUMERIC_MODELS and 0 <= alpha < math.inf, "its settings")
    labels = texts(sorted(data["classes"]))
    sizes = amounts([data["classes"][label] for label in labels])
    check(bool(labels) and sizes.min() > 0, "its classes")
    classes = Counts(Text(labels, np.arange(len(labels))), Text([""], np.zeros(len(labels), np.int64)), sizes)

    summaries, tables = [], []
    for attribute, entry in zip(schema.features, data["attributes"], strict=True):
        summary, table = attribute.load_counts(entry, numeric_model)
        agree = entry["name"] == attribute.name and entry["missing"] == missing_cells(table, data["classes"])
        check(agree, f'the counts of "{attribute.name}"')
        summaries.append(summary)
        tables.append(table)
    tally = Tally(classes, tuple(summaries))
    schema = with_spellings(schema, tally) if data["version"] == 1 else schema
    tuning = tuning_from_json(data["tuning"], schema, len(labels)) if "tuning" in data else None
    weights = class_weights_for(data.get("class_weights"), labels, "its class_weights", more_to_come=True)
    model = Model(tuple(schema.feature_names), classes, tuple(tables), alpha, tuning, weights)
    return Trained(schema, numeric_model, tally, model, int(data.get("min_count", 1)))
