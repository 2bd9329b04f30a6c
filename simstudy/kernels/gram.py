"""Rows of the Gram matrix Z'Z, computed when first needed and then kept."""

from typing import NamedTuple

import numpy as np

from simstudy.arrays import WIDTH, Floats, Ints, aligned
from simstudy.kernels.bundles import bundle
from simstudy.kernels.jit import inlined, step
from simstudy.kernels.vectors import dot, four_dots

_CACHED_ENTRIES = 2**25


@bundle
class Gram(NamedTuple):
    columns: Floats  # A padded row per column of Z, each of squared length n or 0
    n: int
    rows: Floats
    slot: Ints  # Where in `rows` each column's row is, or -1
    owner: Ints  # The inverse of `slot`
    cursor: Ints  # The next slot to fill


def new_gram(columns: Floats, n: int) -> Gram:
    p = len(columns)
    capacity = min(p, max(2 * n + 64, _CACHED_ENTRIES // p))
    indexes = np.full(p + capacity, -1)
    return Gram(columns, n, aligned(capacity, p), indexes[:p], indexes[p:], np.zeros(1, np.int64))


def full_gram(columns: Floats, n: int, products: Floats) -> Gram:
    """A Gram matrix whose rows are all known already."""
    every = np.arange(len(columns))
    return Gram(columns, n, products, every, every.copy(), np.zeros(1, np.int64))


@step
def _claim_slot(gram: Gram, column: int, position: Ints) -> int:
    """Room for a column's row. A full cache gives up the row of a column with no `position`."""
    capacity = len(gram.owner)
    slot = gram.cursor[0]
    for _ in range(capacity):
        if gram.owner[slot] < 0 or position[gram.owner[slot]] < 0:
            break
        slot = (slot + 1) % capacity
    if gram.owner[slot] >= 0:
        gram.slot[gram.owner[slot]] = -1
    gram.owner[slot], gram.slot[column], gram.cursor[0] = column, slot, (slot + 1) % capacity
    return slot


@step
def compute_rows(gram: Gram, columns: Ints, count: int, position: Ints) -> None:
    """Cache the rows of the first `count` columns.

    Each block of Z serves them all while it is in the fastest cache.
    """
    for i in range(count):
        _claim_slot(gram, columns[i], position)
    for first in range(0, len(gram.columns), 2 * WIDTH):
        for i in range(count):
            row, vector = gram.rows[gram.slot[columns[i]]], gram.columns[columns[i]]
            for j in range(first, min(first + 2 * WIDTH, len(row)), 4):
                row[j], row[j + 1], row[j + 2], row[j + 3] = four_dots(
                    gram.columns, j, vector, gram.n
                )


@inlined
def products_with(gram: Gram, column: int, others: Ints, count: int, out: Floats) -> None:
    """The products of one column with `count` others, from the cache where it has them."""
    if gram.slot[column] >= 0:
        row = gram.rows[gram.slot[column]]
        for i in range(count):
            out[i] = row[np.uint64(others[i])]
        return
    for i in range(count):
        slot = gram.slot[others[i]]
        if slot >= 0:
            out[i] = gram.rows[slot, column]
        else:
            out[i] = dot(gram.columns[others[i]], gram.columns[column], gram.n)
