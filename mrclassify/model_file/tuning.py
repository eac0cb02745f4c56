"""What tuning chose, as JSON and back. docs/model-format.md describes the keys."""

import math

import numpy as np

from mrclassify.bayes.pairs import ADDED, MOST_LEVELS, Pair, Side, Tuning
from mrclassify.bayes.stored import Entry, amounts, check, texts
from mrclassify.table.schema import Schema


def tuning_to_json(tuning: Tuning, attributes: int) -> Entry:
    weights = tuning.weights.tolist()
    pairs = [
        {
            "sides": [*map(_side_to_json, (pair.first, pair.second))],
            "weight": weight,
            "added": pair.added,
            "counts": pair.counts.tolist(),
        }
        for pair, weight in zip(tuning.pairs, weights[attributes:], strict=True)
    ]
    return {"rows": tuning.rows, "biases": tuning.biases.tolist(), "weights": weights[:attributes], "pairs": pairs}


def tuning_from_json(entry: Entry, schema: Schema, classes: int) -> Tuning:
    pairs = []
    for own in entry["pairs"]:
        first, second = (_side_from_json(side, schema) for side in own["sides"])
        counts = np.array(own["counts"]).reshape(classes, first.levels, second.levels)
        amounts(counts.ravel())
        check(0 < (added := float(own.get("added", ADDED))) < math.inf, "its pairs")
        pairs.append(Pair(first, second, counts, added))
    biases = np.array(entry["biases"], np.float64).reshape(classes)
    weights = np.array([*entry["weights"], *(own["weight"] for own in entry["pairs"])], np.float64)
    weights = weights.reshape(len(schema.features) + len(pairs))
    check(np.isfinite(np.append(biases, weights)).all() and (weights >= 0).all(), "its weights")
    return Tuning(biases, weights, tuple(pairs), int(entry["rows"]))


def _side_to_json(side: Side) -> Entry:
    levels = {"categories": list(side.categories)} if side.categories else {"cuts": list(side.cuts)}
    return {"attribute": side.place, **levels}


def _side_from_json(entry: Entry, schema: Schema) -> Side:
    side = Side(entry["attribute"], tuple(texts(entry.get("categories", []))), tuple(map(float, entry.get("cuts", []))))
    places = schema.categorical if side.categories else schema.numeric
    check(type(side.place) is int and side.place in places and side.levels <= MOST_LEVELS, "its pairs")
    return side
