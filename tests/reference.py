"""The documented answers, worked out row by row in plain Python. It shares no code with the package.

A row is a list of cells and then its label. A cell is text, a float, or None if missing.
"""

import math
import struct
from collections import Counter
from fractions import Fraction
from itertools import groupby, pairwise
from statistics import fmean, pstdev, pvariance


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def mdl_cuts(pairs):
    """pairs: sorted (value, label)."""
    labels, n = [label for _, label in pairs], len(pairs)
    costs = {
        at: (at * entropy(labels[:at]) + (n - at) * entropy(labels[at:])) / n
        for at in range(1, n)
        if pairs[at - 1][0] < pairs[at][0]
    }
    if not costs:
        return []
    at = next(at for at, cost in costs.items() if cost <= min(costs.values()) + 1e-12)
    whole, below, above = (len(set(part)) * entropy(part) for part in (labels, labels[:at], labels[at:]))
    price = math.log2(n - 1) + math.log2(3 ** len(set(labels)) - 2) - (whole - below - above)
    if entropy(labels) - costs[at] <= price / n + 1e-12:
        return []
    return [*mdl_cuts(pairs[:at]), midway(pairs[at - 1][0], pairs[at][0]), *mdl_cuts(pairs[at:])]


def midway(low, high):
    return float((Fraction(repr(low)) + Fraction(repr(high))) / 2)


def cuts(pairs):
    values = sorted({value for value, _ in pairs})
    return [midway(*pair) for pair in pairwise(values)] if len(values) <= 20 else mdl_cuts(sorted(pairs))


def _bits(value):
    return int.from_bytes(struct.pack(">d", value + 0.0))


def cells(values, most=4096):
    """Each value without the fewest low bits that leave at most so many distinct."""
    for dropped in range(64):
        kept = [struct.unpack(">d", (_bits(value) >> dropped << dropped).to_bytes(8))[0] for value in values]
        if len(set(kept)) <= most:
            break
    return kept


def sample(pairs):
    """The rows of each sampled (value, label): for each label, its values of smallest hash."""

    def hashed(pair):
        number = _bits(pair[0]) * 0xBF58476D1CE4E5B9 % 2**64
        return ~((number ^ number >> 32) * 0x94D049BB133111EB) % 2**64

    counts, labels = Counter(pairs), {label for _, label in pairs}
    ranked, each = sorted(counts, key=hashed), max(2048 // len(labels), 64)
    kept = {}
    for label in labels:
        all_round = True
        for rank, pair in enumerate(pair for pair in ranked if pair[1] == label):
            if rank < each or (all_round and hashed(pair) <= 2**64 // 32 and rank < 64 * each):
                kept[pair] = counts[pair]
            all_round &= abs(pair[0] - round(pair[0], 2)) <= abs(pair[0]) / 2**23
    return kept


def _counted_likelihood(pairs, alpha):
    counts, everyone = Counter(pairs), Counter(cell for cell, _ in pairs)
    sizes = Counter(label for _, label in pairs)

    def likelihood(cell, label):
        if cell not in everyone:
            return 1
        if not sizes[label] + alpha:
            return 1 / len(everyone)
        added = alpha * len(everyone) * everyone[cell] / len(pairs) if len(everyone) > 100 else alpha
        return (counts[cell, label] + added) / (sizes[label] + alpha * len(everyone))

    return lambda cell, label: math.log(likelihood(cell, label)) if likelihood(cell, label) else -math.inf


def _gaussian_likelihood(pairs):
    column = [value for value, _ in pairs]
    if min(column) == max(column):
        return lambda value, label: 0
    curves = {None: (fmean(column), pvariance(column))}
    for label in {label for _, label in pairs}:
        own = [value for value, other in pairs if other == label]
        curves[label] = fmean(own), pvariance(own)

    def likelihood(value, label):
        mean, variance = curves.get(label, curves[None])
        variance += 1e-9 * curves[None][1]
        return -math.log(2 * math.pi * variance) / 2 - (value - mean) ** 2 / (2 * variance)

    return likelihood


def _likelihood(pairs, alpha, gaussian):
    if not pairs or isinstance(pairs[0][0], str):
        return _counted_likelihood(pairs, alpha)
    if gaussian:
        return _gaussian_likelihood(pairs)
    edges = cuts(pairs)
    binned = _counted_likelihood([(sum(value > cut for cut in edges), label) for value, label in pairs], alpha)
    return lambda value, label: binned(sum(value > cut for cut in edges), label)


def naive_bayes(rows, queries, alpha=1.0, gaussian=False):
    """For each query, the winner and each label's probability."""
    sizes = Counter(row[-1] for row in rows)
    columns = [[(row[at], row[-1]) for row in rows if row[at] is not None] for at in range(len(rows[0]) - 1)]
    likelihoods = [_likelihood(pairs, alpha, gaussian) for pairs in columns]
    for query in queries:
        filled = [(log, cell) for log, cell in zip(likelihoods, query, strict=False) if cell is not None]
        scores = {label: math.log(n) + sum(log(cell, label) for log, cell in filled) for label, n in sizes.items()}
        if max(scores.values()) == -math.inf:
            scores = {label: math.log(n) for label, n in sizes.items()}
        odds = {label: math.exp(score - max(scores.values())) for label, score in scores.items()}
        winner = min(odds, key=lambda label: (-round(odds[label], 10), -sizes[label], label))
        yield winner, {label: odd / sum(odds.values()) for label, odd in odds.items()}


def _ruler(column, scale):
    """The gap between two cells of this column."""
    filled = [cell for cell in column if cell is not None]
    if isinstance(filled[0], str):
        return lambda a, b: float(a != b)
    width = {"zscore": pstdev(filled), "minmax": max(filled) - min(filled), "none": 1}[scale]
    mean = float(sum(map(Fraction, filled)) / len(filled))
    return lambda a, b: abs((mean if a is None else a) - (mean if b is None else b)) * (1 / width) if width else 0.0


def _rounded(distance):
    fraction, exponent = math.frexp(distance)
    return math.ldexp(math.floor(fraction * 2**30 + 0.5), exponent - 30)


def nearest_neighbours(rows, queries, k, scale="zscore", metric="euclidean", weights="uniform", own_row=False):
    """For each query, the winner and each label's share. own_row: query i is row i, which is left out."""
    rulers = [_ruler(column, scale) for column in list(zip(*rows, strict=True))[:-1]]
    power = 2 if metric == "euclidean" else 1
    for number, query in enumerate(queries):
        measured = sorted(
            (_rounded(sum(gap(a, b) ** power for gap, a, b in zip(rulers, row, query, strict=False))), row[-1])
            for place, row in enumerate(rows)
            if not (own_row and place == number)
        )
        votes, nearest, left = Counter(), {}, k
        for distance, tied in groupby(measured, lambda pair: pair[0]):
            labels = [label for _, label in tied]
            weight = 1.0
            if weights == "distance":
                weight = float(distance == 0) if measured[0][0] == 0 else distance ** (-1 / power)
            for label in labels:
                votes[label] += weight * min(left, len(labels)) / len(labels)
                nearest.setdefault(label, distance)
            left -= len(labels)
            if left <= 0:
                break
        shares = {label: vote / sum(votes.values()) for label, vote in votes.items()}
        yield min(shares, key=lambda label: (-round(shares[label], 8), nearest[label], label)), shares
