"""Writing a model file."""

import json
from typing import Any, BinaryIO

from mrclassify.bayes import stored
from mrclassify.bayes.tables import Conditional
from mrclassify.bayes.words import Words
from mrclassify.model_file.checksum import checksum, file_checksum
from mrclassify.model_file.trained import Trained
from mrclassify.model_file.tuning import tuning_to_json

FORMAT = "mrclassify naive bayes"
VERSION = 3

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode  # json.dumps builds one for each call


def save(trained: Trained, file: BinaryIO) -> None:
    model = trained.model
    sizes = dict(zip(model.labels, model.classes.counts.tolist(), strict=True))
    head = {
        "format": FORMAT,
        "version": VERSION,
        "alpha": float(model.alpha),
        "numeric_model": trained.numeric_model,
        "min_count": trained.min_count,
        "schema": trained.schema.to_json(),
        "classes": sizes,
    }
    if model.class_weights:
        head["class_weights"] = model.class_weights.choice
    if model.tuning:
        head["tuning"] = tuning_to_json(model.tuning, len(model.tables))
    file.write(f'{_format(head, "").removesuffix("}").rstrip()},\n "attributes": ['.encode())
    checksums: list[int] = []
    for attribute, summary, table in zip(trained.schema.features, trained.tally.attributes, model.tables, strict=True):
        entry = {
            "name": attribute.name,
            **attribute.dump_counts(summary, table),
            "missing": missing_cells(table, sizes),
        }
        file.write(f"{',' if checksums else ''}\n  {_format(entry, '  ')}".encode())
        checksums.append(checksum(entry))
    file.write(f'\n ],\n "checksum": "{file_checksum(head, checksums)}"\n}}\n'.encode())


def missing_cells(table: Conditional, sizes: dict[str, float]) -> dict[str, float]:
    """Count each label's rows that have no value in this attribute. sizes: the rows of each label."""
    if isinstance(table, Words):  # an empty bag is no gap
        return {}
    missing = dict(sizes)
    for label, filled in table.filled.items():
        missing[label] -= filled
    stored.check(min(missing.values(), default=0) >= 0, "its counts")
    return {label: count for label, count in missing.items() if count}


def _format(value: Any, indent: str, levels: int = 2) -> str:
    """Format as JSON, with a line for each entry of the outer objects, and each list on one line."""
    if isinstance(value, stored.Packed):
        return f'"{value}"'
    if not (isinstance(value, dict) and value and levels):
        return _encode(value)
    inner = indent + " "
    lines = (f"{inner}{_encode(key)}: {_format(item, inner, levels - 1)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
