"""Seeded tables that are awkward on purpose."""

import random

HEADER = ["colour", "size", "shop", "weight", "stamp", "fee", "label"]


def mixed_rows(count, seed, labels=("cat", "dog", "émeu"), gaps=0.08):
    """Few and many values, timestamps, a constant column, gaps and duplicates. The label is last."""
    chance = random.Random(seed)
    rows = []
    while len(rows) < count:
        kind = min(chance.randrange(len(labels)), chance.randrange(len(labels) + 1))
        cells = [
            ["red", "green", "blue", "grey"][(kind + chance.choice([0, 0, 1, 2])) % 4],
            float(chance.randrange(3) + kind % 5),
            f"s{int(chance.expovariate(0.2)) + kind}",
            round(chance.gauss(kind % 7, 0.8), 2),
            1_700_000_000.0 + chance.randrange(40) + 10 * (kind % 3),
            0.1,
        ]
        row = [cell if place == 0 or chance.random() >= gaps else None for place, cell in enumerate(cells)]
        rows += [[*row, labels[kind]]] * chance.choice([1, 1, 1, 1, 3])
    rows = rows[:count]
    chance.shuffle(rows)
    return rows


def unlabelled(rows):
    return [row[:-1] for row in rows]
