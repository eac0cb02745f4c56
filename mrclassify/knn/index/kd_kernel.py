"""The loops of the k-d tree, for Numba to compile. `kdtree.py` calls them.

Arrays arrive as bare pointers, and nothing here allocates or checks bounds. A table is flat, with `width` cells to a
row. A node is four integers: its first row, the end of its rows, its first child, which is 0 in a leaf, and the column
that is cut. The second child follows the first. A node's box is the least value in each column, and then the greatest.
"""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

Int32s = NDArray[np.int32]
Doubles = NDArray[np.float64]

LEAF_ROWS = 20
MOST_DEPTH = 120  # so that 256 items are enough for any stack

_inlined = register_jitable(error_model="numpy", forceinline=True, no_cfunc_wrapper=True)


def grow(
    table: Doubles, numbers: Int32s, rows: int, width: int, scale: Doubles, nodes: Int32s, stack: Int32s, sides: Int32s
) -> int:
    """Cut the rows into leaves, moving them and their numbers. Returns the count of nodes, which is below 2 * rows."""
    nodes[0], nodes[1], nodes[2] = 0, rows, 0
    stack[0], stack[1] = 0, 0
    count, top = 1, 2
    while top:
        top -= 2
        node, depth = stack[top], stack[top + 1]
        start, end = _rows_of(nodes, node)
        if end - start > LEAF_ROWS and depth < MOST_DEPTH:
            column, pivot = _widest(table, start, end, width, scale)
            middle = _divide(table, numbers, start, end, width, column, pivot, sides)
            nodes[4 * node + 2], nodes[4 * node + 3] = count, column
            for low, high in ((start, middle), (middle, end)):
                nodes[4 * count], nodes[4 * count + 1], nodes[4 * count + 2] = low, high, 0
                stack[top], stack[top + 1] = count, depth + 1
                count, top = count + 1, top + 2
    return count


@_inlined
def _widest(table: Doubles, start: int, end: int, width: int, scale: Doubles) -> tuple[int, float]:
    """Find the column in which a sample of these rows spreads most, and the sample's mean there."""
    size = 6 if end - start < 128 else 12 if end - start < 2048 else 48
    step = (end - start) // size
    widest, most, pivot = 0, -1.0, 0.0
    for column in range(width):
        total = spread = 0.0
        for place in range(size):
            total += table[(start + place * step) * width + column]
        mean = total / size
        for place in range(size):
            spread += abs(table[(start + place * step) * width + column] - mean)
        if spread * abs(scale[column]) > most:
            widest, most, pivot = column, spread * abs(scale[column]), mean
    return widest, pivot


@_inlined
def _divide(
    table: Doubles, numbers: Int32s, start: int, end: int, width: int, column: int, pivot: float, sides: Int32s
) -> int:
    """Move the rows above the pivot after the others, and return where they start. `sides` has room for all."""
    middle, last = start, end - 1
    for row in range(start, end):  # listing each row at both ends is faster than a branch that goes either way
        is_low = table[row * width + column] <= pivot
        sides[middle] = sides[last] = row
        middle, last = middle + is_low, last - 1 + is_low
    for turn in range(min(middle - start, end - middle)):
        low, high = np.int64(sides[middle - 1 - turn]), np.int64(sides[end - 1 - turn])
        if low < high:
            break
        numbers[low], numbers[high] = numbers[high], numbers[low]
        for cell in range(width):
            here, there = low * width + cell, high * width + cell
            table[here], table[there] = table[there], table[here]
    return middle if start < middle < end else (start + end) // 2


def enclose(table: Doubles, width: int, nodes: Int32s, count: int, boxes: Doubles) -> int:
    """Find each node's box. Children come after their parents."""
    for node in range(count - 1, -1, -1):
        child = np.int64(nodes[4 * node + 2])
        # The corners of the children's boxes lie together, as four rows.
        cells = boxes if child else table
        start, end = (2 * child, 2 * child + 4) if child else _rows_of(nodes, node)
        for column in range(width):
            least, greatest = np.inf, -np.inf
            for row in range(start, end):
                least, greatest = min(least, cells[row * width + column]), max(greatest, cells[row * width + column])
            boxes[2 * node * width + column], boxes[(2 * node + 1) * width + column] = least, greatest
    return 0


@_inlined
def _rows_of(nodes: Int32s, node: int) -> tuple[np.int64, np.int64]:
    return np.int64(nodes[4 * node]), np.int64(nodes[4 * node + 1])


def search(
    table: Doubles,
    width: int,
    nodes: Int32s,
    boxes: Doubles,
    scale: Doubles,
    power: int,
    queries: Doubles,
    order: Int32s,
    count: int,
    k: int,
    widening: Doubles,
    most_work: int,
    room: int,
    found: Int32s,
    sizes: Int32s,
    distances: Doubles,
    stack: Int32s,
    floors: Doubles,
) -> int:
    """List the rows within each query's reach, nearest first. Returns the work: the rows and boxes measured.

    A reach is the k-th distance times widening[0], plus widening[1]. Each query has `room` places in `found`.
    Its size is -1 if those are too few, and -2 if it would take more than the most work.
    """
    all_work = 0
    for turn in range(count):
        query = np.int64(order[turn])
        at, first = query * width, query * room
        reach, size, work = np.inf, 0, 0
        has_lost, nearest_lost = False, np.inf
        stack[0], floors[0], top = 0, 0.0, 1
        while top and work <= most_work:
            top -= 1
            node, floor = np.int64(stack[top]), floors[top]
            if floor <= reach < np.inf:  # a whole box is measured only if one side of it has not ruled it out
                floor, work = _floor(boxes, node, width, queries, at, scale, power), work + 4
            if floor > reach:
                continue
            child, cut = np.int64(nodes[4 * node + 2]), np.int64(nodes[4 * node + 3])
            if child:
                one = _side(boxes, child, width, cut, queries[at + cut], scale, power)
                other = _side(boxes, child + 1, width, cut, queries[at + cut], scale, power)
                flipped = other < one  # the nearer child goes on top
                stack[top], floors[top] = child + 1 - flipped, max(one, other)
                stack[top + 1], floors[top + 1] = child + flipped, min(one, other)
                top, work = top + 2, work + 2
                continue
            start, end = _rows_of(nodes, node)
            work += end - start
            for row in range(start, end):
                distance = 0.0
                for column in range(width):
                    distance += _term((table[row * width + column] - queries[at + column]) * scale[column], power)
                if distance > reach:
                    continue
                if size == room:
                    has_lost, nearest_lost = True, min(nearest_lost, max(distance, distances[size - 1]))
                    if distance >= distances[size - 1]:
                        continue
                    size -= 1
                place, size = size, size + 1
                while place and distances[place - 1] > distance:
                    distances[place], found[first + place] = distances[place - 1], found[first + place - 1]
                    place -= 1
                distances[place], found[first + place] = distance, row
                if size >= k:
                    reach = distances[k - 1] * widening[0] + widening[1]
                    while size > k and distances[size - 1] > reach:
                        size -= 1
        sizes[query] = -2 if top else -1 if has_lost and nearest_lost <= reach else size
        all_work += work
    return all_work


@_inlined
def _floor(boxes: Doubles, node: int, width: int, queries: Doubles, at: int, scale: Doubles, power: int) -> float:
    floor = 0.0
    for column in range(width):
        floor += _side(boxes, node, width, column, queries[at + column], scale, power)
    return floor


@_inlined
def _side(boxes: Doubles, node: int, width: int, column: int, value: float, scale: Doubles, power: int) -> float:
    """One column's term of a floor."""
    nearest = min(max(value, boxes[2 * node * width + column]), boxes[(2 * node + 1) * width + column])
    return _term((nearest - value) * scale[column], power)


@_inlined
def _term(gap: float, power: int) -> float:
    return gap * gap if power == 2 else abs(gap)


ENTRIES = (grow, enclose, search)
