"""Forward selection: each step adds the column that lowers the RSS most."""

import math

from simstudy.arrays import WIDTH, Bools, Floats, Sparse
from simstudy.kernels.factor import (
    Factor,
    add_column,
    empty,
    least_squares,
    subtract_gram_rows,
)
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import inlined, kernel
from simstudy.kernels.lanes import exceeding, larger, load, spread, store
from simstudy.kernels.refit import newest_share
from simstudy.kernels.vectors import clear, dot, set_multiple

_SPANNED = 1e-11  # What is left of a column's square is never taken as less than this share.


@inlined
def _best_column(gradient: Floats, squares: Floats, least: float) -> int:
    """The column that lowers the RSS most, or -1 if none lowers it by more than `least`."""
    best, gain = -1, least
    for at in range(0, len(gradient), WIDTH):
        slopes = load(gradient, at)
        if exceeding(slopes * slopes, spread(gain) * load(squares, at)):
            for column in range(at, at + WIDTH):
                if gradient[column] ** 2 > gain * squares[column]:
                    # The margin lets the first of equal columns win.
                    best, gain = column, gradient[column] ** 2 / squares[column] * (1 + 1e-12)
    return best


@inlined
def _enter(gram: Gram, factor: Factor, column: int, scores: Floats, work: Floats) -> bool:
    """Add a column, and take its direction out of the residual and of every other column."""
    gradient, squares, direction, size = work[0], work[1], work[2], factor.size[0]
    squares[column] = math.inf
    if not add_column(gram, factor, column):
        return False
    clear(direction, len(direction))
    subtract_gram_rows(gram, factor, direction, direction, factor.rows[size], gradient)
    share, floor = newest_share(factor, size, scores[column]), _SPANNED * gram.n
    for at in range(0, len(direction), WIDTH):
        part = load(direction, at)
        store(gradient, at, load(gradient, at) + share * part)
        store(squares, at, larger(load(squares, at) - part * part, floor))
    return True


@kernel
def forward(
    gram: Gram,
    factor: Factor,
    response: Floats,
    scores: Floats,
    kept: Bools,
    work: Floats,
    out: Sparse,
    rss: Floats,
) -> None:
    """Write OLS on the `kept` columns, and then after each step, for as many rows as `rss` has.

    Once nothing is left to explain, the last fit repeats. Each row is in order of entry.
    `work` has three rows over all columns: their products with the residual, what is left of their
    squares, and their products with the newest direction.
    """
    empty(factor)
    set_multiple(work[0], 1.0, scores, len(scores))
    for column in range(len(scores)):
        work[1, column] = gram.n
    for column in range(len(kept)):
        if kept[column]:
            _enter(gram, factor, column, scores, work)
    least = 1e-22 * dot(response, response, gram.n)
    for row in range(len(rss)):
        if row > 0 and factor.size[0] < len(factor.members):
            for _attempt in range(len(scores)):  # The best column may prove to be collinear.
                column = _best_column(work[0], work[1], least)
                if column < 0 or _enter(gram, factor, column, scores, work):
                    break
        size, start = factor.size[0], out.indptr[row]
        rss[row] = least_squares(gram, factor, size, response, factor.scores, factor.span)
        support, coef = out.support[start:], out.coef[start:]
        for i in range(size):
            support[i], coef[i] = factor.members[i], factor.span[i]
        out.indptr[row + 1] = start + size
