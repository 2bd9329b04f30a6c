"""The triangular factor of the active columns, updated as they enter and leave.

It is the inverse M of the Cholesky factor, so (Z_A'Z_A + ridge)^-1 = M'M and row i of M holds the
i-th orthonormal vector in terms of the columns. Solving is then a product, with no chain of
substitutions to wait for.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from simstudy.arrays import WIDTH, Floats, Ints, Sparse, aligned, aligned_zeros, padded
from simstudy.kernels.bundles import bundle
from simstudy.kernels.gram import Gram, compute_rows, products_with, square_of
from simstudy.kernels.jit import inlined, step
from simstudy.kernels.lanes import bit_count, load, spread, store
from simstudy.kernels.vectors import (
    add_multiple,
    clear,
    close_gap,
    dot,
    four_dots,
    peak,
    set_multiple,
    subtract_rows,
)

COLLINEAR = 1e-14  # A column with less than this share of its square left over adds nothing.
_DOUBTFUL = 1e-6  # Below this share, a difference of squares has lost too many digits.


@bundle
class Factor(NamedTuple):
    rows: Floats  # M; each row is zero from its diagonal to the next multiple of WIDTH
    size: Ints  # One entry, the number of members, in an array so that kernels can change it
    members: Ints  # The active columns, in order of entry
    position: Ints  # The inverse of `members`, or -1
    slots: Ints  # Where the members' Gram rows are
    ridge: Floats  # Added to each column's diagonal entry
    cross: Floats  # Z_A' z for the column z last examined
    span: Floats  # That column's coefficients on the members
    scores: Floats  # Z_A'y
    spare: Floats  # Work space over the members
    change: Floats  # A correction to the members' coefficients
    residual: Floats  # Work space over the rows
    marks: Ints  # A bit per column; all clear between steps
    marks_before: Ints  # How many marks come before each word of `marks`


def new_factor(gram: Gram, most: int) -> Factor:
    """Room for up to `most` active columns."""
    p, length = gram.columns.shape
    capacity = min(most, len(gram.owner))
    width = padded(capacity + 1) + WIDTH
    work = aligned_zeros(5 * width + length)
    cross, span, scores, spare, change = work[: 5 * width].reshape(5, width)
    return Factor(
        rows=aligned(capacity, width),
        size=np.zeros(1, np.int64),
        members=np.zeros(capacity, np.int64),
        position=np.full(p, -1),
        slots=np.zeros(capacity + 3, np.int64),  # Gram rows are computed in fours.
        ridge=np.zeros(p),
        cross=cross,
        span=span,
        scores=scores,
        spare=spare,
        change=change,
        residual=work[5 * width :],
        marks=np.zeros(p // 64 + 1, np.int64),
        marks_before=np.zeros(p // 64 + 1, np.int64),
    )


def reset(factor: Factor) -> None:
    """Remove every member and the ridge term. Unlike `empty`, Python can call this."""
    factor.position.fill(-1)
    factor.ridge.fill(0.0)
    factor.size[0] = 0


@step
def empty(factor: Factor) -> None:
    for i in range(factor.size[0]):
        factor.position[factor.members[i]] = -1
    factor.size[0] = 0


@step
def solve(rows: Floats, size: int, vector: Floats, out: Floats) -> float:
    """out = M'M vector, on the first `size` members. Returns vector' out."""
    clear(out, size + 1)
    stride, square = rows.shape[1], 0.0
    blocked = size - size % 4
    for i in range(0, blocked, 4):
        a, b, c, d = four_dots(rows, i, vector, i + 4)
        square += (a * a + b * b) + (c * c + d * d)
        for at in range(0, i + 4, WIDTH):
            start = i * stride + at
            part = spread(a) * load(rows, start) + spread(b) * load(rows, start + stride)
            part = part + spread(c) * load(rows, start + 2 * stride)
            part = part + spread(d) * load(rows, start + 3 * stride)
            store(out, at, load(out, at) + part)
    for i in range(blocked, size):
        a = dot(rows[i], vector, i + 1)
        square += a * a
        add_multiple(out, a, rows[i], i + 1)
    return square


@step
def refine(gram: Gram, factor: Factor, size: int, response: Floats, coef: Floats) -> float:
    """Polish least-squares coefficients against the columns themselves, and return the RSS."""
    for _ in range(2):
        subtract_rows(factor.residual, response, gram.columns, factor.members, coef, size)
        for i in range(size):
            factor.spare[i] = dot(gram.columns[factor.members[i]], factor.residual, gram.n)
        solve(factor.rows, size, factor.spare, factor.change)
        add_multiple(coef, 1.0, factor.change, size)
    subtract_rows(factor.residual, response, gram.columns, factor.members, coef, size)
    return dot(factor.residual, factor.residual, gram.n)


@step
def least_squares(
    gram: Gram, factor: Factor, size: int, response: Floats, scores: Floats, coef: Floats
) -> float:
    """OLS on the first `size` members, whose products with the response are `scores`: the RSS."""
    square = dot(response, response, gram.n)
    rss = square - solve(factor.rows, size, scores, coef)
    steepest = 0.0
    for i in range(size):
        steepest = max(steepest, abs(factor.rows[i, i]))
    is_nearly_exact = rss < 100 * _DOUBTFUL * square
    is_nearly_collinear = steepest**2 * gram.n * 100 * _DOUBTFUL > 1
    if is_nearly_exact or is_nearly_collinear:
        return refine(gram, factor, size, response, coef)
    return rss


@step
def leftover(gram: Gram, factor: Factor, column: int) -> float:
    """The squared distance of a column from the members' span, or 0 if it adds nothing.

    Needs `factor.cross` for that column, and leaves its coefficients in `factor.span`.
    """
    size, vector = factor.size[0], gram.columns[column]
    square = square_of(gram, column) + factor.ridge[column]
    distance = square - solve(factor.rows, size, factor.cross, factor.span)
    if size == len(factor.members):
        return 0.0
    rounding = _DOUBTFUL * square * (1 + dot(factor.span, factor.span, size))
    if distance < rounding and peak(factor.ridge) == 0:
        distance = refine(gram, factor, size, vector, factor.span)
    return distance if distance > COLLINEAR * square else 0.0


@step
def append(factor: Factor, column: int, distance: float) -> None:
    """Make a member of the column whose `leftover` was just found."""
    size = factor.size[0]
    inverse = 1 / math.sqrt(distance)
    set_multiple(factor.rows[size], -inverse, factor.span, size + 1)
    factor.rows[size, size] = inverse
    factor.members[size] = column
    factor.position[column] = size
    factor.size[0] = size + 1


@step
def add_column(gram: Gram, factor: Factor, column: Any) -> bool:
    """Make a column a member, unless the members span it already."""
    products_with(gram, column, factor.members, factor.size[0], factor.cross)
    distance = leftover(gram, factor, column)
    if distance > 0:
        append(factor, column, distance)
    return distance > 0


@step
def drop_column(factor: Factor, gap: int) -> None:
    """Remove the member at position `gap`.

    Rotations gather that member's part of every row into one, the direction that leaves the span.
    That row is left in `factor.spare`, indexed by the old positions.
    """
    size, rows, carried = factor.size[0], factor.rows, factor.spare
    clear(carried, size + 1)
    set_multiple(carried, 1.0, rows[gap], gap + 1)
    length = rows[gap, gap]
    square = length * length
    for i in range(gap + 1, size):
        source, target, entry = rows[i], rows[i - 1], rows[i, gap]
        square += entry * entry
        longer = math.sqrt(square)
        cos, sin = spread(length / longer), spread(entry / longer)
        for at in range(0, i + 1, WIDTH):
            old, kept = load(source, at), load(carried, at)
            store(target, at, cos * old - sin * kept)
            store(carried, at, cos * kept + sin * old)
        length = longer
    factor.position[factor.members[gap]] = -1
    for i in range(gap, size - 1):
        store(rows[i], (i + 1) // WIDTH * WIDTH + WIDTH, spread(0.0))
        close_gap(rows[i], gap, i + 2)
        factor.members[i] = factor.members[i + 1]
        factor.position[factor.members[i]] = i
    factor.size[0] = size - 1


@step
def subtract_gram_rows(
    gram: Gram, factor: Factor, out: Floats, start: Floats, coef: Floats, gradient: Floats
) -> None:
    """out = start - Z'Z_A coef, over all columns. `gradient` hints at the next to enter."""
    size, members, slots, slot_of = factor.size[0], factor.members, factor.slots, gram.slot
    missing = 0
    for i in range(size):
        # Every member is written, and only one with no row is counted. An `if` would be slower.
        slots[np.uint64(missing)] = members[i]
        missing += slot_of[np.uint64(members[i])] < 0
    if missing:
        compute_rows(gram, slots, missing, factor.position, gradient)
    for i in range(size):
        slots[i] = slot_of[np.uint64(members[i])]
    subtract_rows(out, start, gram.rows, slots, coef, size)


@inlined
def gather(factor: Factor, values: Floats, out: Floats) -> None:
    """The members' entries of a vector over all columns."""
    members = factor.members
    for i in range(factor.size[0]):
        out[i] = values[np.uint64(members[i])]


@inlined
def mark(factor: Factor, column: Any, wanted: bool) -> None:
    """Set a column's bit if it is `wanted`. That is bit column % 64 of word column // 64."""
    factor.marks[column >> 6] |= np.int64(wanted) << (column & 63)


@inlined
def is_marked(factor: Factor, column: Any) -> bool:
    return (factor.marks[column >> 6] >> (column & 63)) & 1 == 1


@inlined
def unmark_all(factor: Factor) -> None:
    for word in range(len(factor.marks)):
        factor.marks[word] = 0


@step
def emit(factor: Factor, size: int, coef: Floats, out: Sparse, row: int) -> None:
    """Write the first `size` members' non-zero coefficients as a row of `out`, by column."""
    members, marks, before, end = factor.members, factor.marks, factor.marks_before, out.indptr[row]
    for i in range(size):
        mark(factor, members[i], coef[i] != 0)
    for word in range(len(marks)):  # A column's place is the number of marks before its own.
        before[word] = end
        end += bit_count(marks[word])
    for i in range(size):
        if coef[i] != 0:
            own, bit = np.uint64(members[i] >> 6), members[i] & 63
            at = np.uint64(before[own] + bit_count(marks[own] & ((1 << bit) - 1)))
            out.support[at], out.coef[at] = members[i], coef[i]
    unmark_all(factor)
    out.indptr[row + 1] = end
