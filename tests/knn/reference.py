"""The rules of k-NN read plainly, with none of the search's code."""

import math
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np

from mrclassify.knn.points import Points


def points(numbers, categories=None):
    numbers = np.asarray(numbers)
    return Points(numbers, np.empty((len(numbers), 0), np.int32) if categories is None else np.asarray(categories))


def rounded(distance):
    fraction, exponent = math.frexp(distance)
    return distance if math.isinf(distance) else math.ldexp(math.floor(fraction * 2**30 + 0.5), exponent - 30)


def unit(vector):
    vector = np.ldexp(vector, -math.frexp(np.abs(vector).max())[1])  # exact, and it keeps the squares in range
    return vector / (math.sqrt(np.square(vector).sum()) or 1)


def distance_table(rows, queries, scale, metric):
    """(queries, rows). Euclidean distances are squared."""
    row_numbers, query_numbers = rows.numbers.astype(float), queries.numbers.astype(float)
    if metric == "cosine":
        row_units, query_units = (np.array([*map(unit, table * scale)]) for table in (row_numbers, query_numbers))
        table = np.square(row_units - query_units[:, None]).sum(axis=2) / 2
        table[table < 2.0**-90] = 0
        table[~query_units.any(axis=1)] = table[:, ~row_units.any(axis=1)] = 1
        return table
    with np.errstate(over="ignore"):
        gaps = np.abs((row_numbers - query_numbers[:, None]) * scale)
        table = (gaps if metric == "manhattan" else gaps * gaps).sum(axis=2)
    return table + (rows.categories != queries.categories[:, None]).sum(axis=2)


def nearest(table, labels, k):
    """For each query, (distance, label, count) of the rows as far as its k-th nearest."""
    found = []
    for distances in table:
        last = np.sort(distances)[:k][-1]
        near = np.flatnonzero(distances <= last * 1.001)
        counts = Counter((rounded(distances[row]), labels[row]) for row in near)
        found.append(sorted((*pair, count) for pair, count in counts.items() if pair[0] <= rounded(last)))
    return found


def entries(neighbours):
    """Neighbours in the form that `nearest` gives."""
    flat = zip(neighbours.distances.tolist(), neighbours.labels.tolist(), neighbours.counts.tolist(), strict=True)
    return [[next(flat) for _ in range(size)] for size in neighbours.sizes]


def ballot(distances, labels, k, weights):
    """One query's winner and its shares by label, in exact arithmetic, from its whole distances to all rows."""
    last = sorted(distances)[k - 1]
    places_left = k - sum(distance < last for distance in distances)
    totals = defaultdict(Fraction)
    for distance, label in zip(distances, labels, strict=True):
        vote = Fraction(distance < last) + Fraction(places_left, distances.count(last)) * (distance == last)
        if weights == "distance":
            vote *= (distance == 0) if min(distances) == 0 else Fraction(1, distance)
        totals[label] += vote
    _, _, winner = min((-totals[label], distance, label) for distance, label in zip(distances, labels, strict=True))
    return winner, {label: float(total / sum(totals.values())) for label, total in totals.items()}
