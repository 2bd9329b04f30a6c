"""Rows of the Gram matrix Z'Z, computed when first needed and then kept."""

from typing import NamedTuple

import numpy as np

from simstudy.arrays import WIDTH, Floats, Ints, aligned
from simstudy.kernels.bundles import bundle
from simstudy.kernels.jit import inlined, step
from simstudy.kernels.lanes import exceeding, load, lowest_bit, magnitude
from simstudy.kernels.vectors import dot, four_products, without_lowest_bit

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
    slot, owner = np.full(p, -1), np.full(capacity, -1)
    return Gram(columns, n, aligned(capacity, p), slot, owner, np.zeros(1, np.int64))


def start_afresh(gram: Gram, whole: bool) -> None:
    """For new columns: forget every row, or if there is room for the `whole`, compute them all."""
    gram.cursor[0] = 0
    if whole and len(gram.owner) == len(gram.columns):
        np.matmul(gram.columns, gram.columns.T, out=gram.rows)
        gram.slot[:] = gram.owner[:] = np.arange(len(gram.columns))
    else:
        gram.slot.fill(-1)
        gram.owner.fill(-1)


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
    gram.owner[slot] = column
    gram.slot[column] = slot
    gram.cursor[0] = (slot + 1) % capacity
    return slot


@step
def _likeliest_without_row(gram: Gram, gradient: Floats) -> int:
    """The column with the largest gradient of those that have no row, or -1."""
    best, size = -1, 0.0
    for at in range(0, len(gradient), WIDTH):
        lanes = exceeding(magnitude(load(gradient, at)), size)
        while lanes:
            column = at + lowest_bit(lanes)
            lanes = without_lowest_bit(lanes)
            if gram.slot[column] < 0 and abs(gradient[column]) > size:
                best, size = column, abs(gradient[column])
    return best


@step
def compute_rows(gram: Gram, wanted: Ints, count: int, position: Ints, gradient: Floats) -> None:
    """Cache the rows of the first `count` columns that `wanted` lists.

    Rows come in fours, so `wanted` is filled up with those that `gradient` says are needed next.
    Each block of Z serves them all while it is in the fastest cache.
    """
    for i in range(count):
        _claim_slot(gram, wanted[i], position)
    for i in range(count, (count + 3) // 4 * 4):
        wanted[i] = _likeliest_without_row(gram, gradient)
        if wanted[i] >= 0 and gram.owner[gram.cursor[0]] < 0:
            _claim_slot(gram, wanted[i], position)
        else:
            wanted[i] = wanted[i - 1]
    Z, rows, slot = gram.columns, gram.rows, gram.slot
    block = 4 * WIDTH if count > 4 else len(Z)
    for first in range(0, len(Z), block):
        for i in range(0, count, 4):
            a, b, c, d = wanted[i], wanted[i + 1], wanted[i + 2], wanted[i + 3]
            outs = rows[slot[a]], rows[slot[b]], rows[slot[c]], rows[slot[d]]
            four_products(Z, first, min(first + block, len(Z)), (Z[a], Z[b], Z[c], Z[d]), outs)


@inlined
def square_of(gram: Gram, column: int) -> float:
    if gram.slot[column] >= 0:
        return gram.rows[gram.slot[column], column]
    return dot(gram.columns[column], gram.columns[column], gram.n)


@inlined
def products_with(gram: Gram, column: int, others: Ints, count: int, out: Floats) -> None:
    """The products of one column with `count` others, from the cache where it has them."""
    slots, rows = gram.slot, gram.rows
    if slots[column] >= 0:
        row = rows[slots[column]]
        for i in range(count):
            out[i] = row[np.uint64(others[i])]
        return
    for i in range(count):
        slot = slots[np.uint64(others[i])]
        if slot >= 0:
            out[i] = rows[slot, np.uint64(column)]
        else:
            out[i] = dot(gram.columns[others[i]], gram.columns[column], gram.n)
